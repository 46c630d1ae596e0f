#!/bin/sh
# The scripts that judge everything else must be able to fail: the total, the layering check, the
# lint of JavaScript and the run on other platforms.
# shellcheck disable=SC2317 # The cases are called through expect().
set -u
: "${abs_srcdir:?}" "${abs_builddir:?}"

if [ -n "${KEEL_SANITIZER:-}" ]; then
    echo "The scripts have no code of the library for a sanitizer to check"
    exit 77
fi

# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"

# expect NAME STATUS TEXT COMMAND...: the command exits so, and its last line contains TEXT.
expect() {
    name=$1 status=$2 text=$3
    shift 3
    "$@" >output 2>&1
    [ $? = "$status" ] && { echo && cat output; } | tail -n 1 | grep -qF "$text"
    record $? "$name"
}

# total_with OUTCOME LOG [MAKE-STATUS]: the total of that program and one with five passes.
total_with() {
    mkdir -p logs
    echo ':test-result: PASS' >logs/a.trs
    echo '5 passed, 0 failed' >logs/a.log
    echo ":test-result: $1" >logs/b.trs
    echo "$2" >logs/b.log
    : >logs/check.out
    "$abs_srcdir/tools/total.sh" logs "${3:-0}"
}

expect 'counts are added' 0 '7 passed, 0 failed' total_with PASS '2 passed, 0 failed'
expect 'failures are added' 1 '7 passed, 3 failed' total_with FAIL '2 passed, 3 failed'
expect 'a crash is a failure' 1 '5 passed, 1 failed' total_with FAIL 'Segmentation fault'
expect 'a leak at exit is a failure' 1 '7 passed, 1 failed' total_with FAIL '2 passed, 0 failed'
expect 'silence is a failure' 1 '5 passed, 1 failed' total_with PASS ''
expect 'running no test is a failure' 1 '5 passed, 1 failed' total_with PASS '0 passed, 0 failed'
expect 'a failure of make counts' 1 '7 passed, 1 failed' total_with PASS '2 passed, 0 failed' 2
expect 'programs that did not run are counted' 0 '0 failed, 1 skipped' total_with SKIP 'no browser'

# layering_with FILE HEADER: checks a tree in which only that file includes anything.
layering_with() (
    rm -rf tree
    mkdir -p tree/include tree/src tree/scheduler/run tree/addons tree/examples "tree/${1%/*}"
    cd tree || exit
    echo "#include $2" >"$1"
    "$abs_srcdir/tools/layering.sh"
)

expect 'a layer may use an earlier one' 0 '' layering_with src/view/a.c '"base/map.h"'
expect 'but not a later one' 1 'may not use src/view' layering_with src/types/a.c '"view/join.h"'
expect 'data does not use the scheduler' 1 'scheduler/jobs' layering_with src/csv/a.c '"scheduler/jobs/pool.h"'
expect 'jobs use no entities' 1 'entities' layering_with scheduler/jobs/a.c '"types/entity.h"'
expect 'examples use no internals' 1 'only public' layering_with examples/a.c '"base/map.h"'
expect 'nor does libkeel-mpi' 1 'only public' layering_with addons/mpi/a.c '"src/base/map.h"'

# symbols_with CALLER CALLEE: checks a build in which one layer calls a function of another.
symbols_with() {
    rm -rf objects
    mkdir -p "objects/$1" "objects/$2" objects/src objects/scheduler
    echo 'void keel_f(void); void keel_g(void) { keel_f(); }' | $CC -c -xc - -o "objects/$1/a.o"
    echo 'void keel_f(void) {}' | $CC -c -xc - -o "objects/$2/b.o"
    "$abs_srcdir/tools/layering.sh" objects
}

expect 'a layer may call an earlier one' 0 '' symbols_with src/view src/world
expect 'but not a later one, even by a public header' 1 'keel_f, but src/world may not use src/view' \
    symbols_with src/world src/view
expect 'nor does data call the scheduler' 1 'scheduler/run' symbols_with src/csv scheduler/run
expect "the library's symbols keep to the layers" 0 '' "$abs_srcdir/tools/layering.sh" "$abs_builddir"

# lint_with FILE TEXT
lint_with() {
    mkdir -p "${1%/*}"
    cp -f "$abs_srcdir/.eslintrc.json" .
    echo "$2" >"$1"
    "$abs_srcdir/tools/lint-file.sh" "$1"
}

if command -v eslint >/dev/null && command -v tsc >/dev/null; then
    expect 'a clean script passes' 0 '' lint_with page/a.js 'document.title = "a";'
    expect 'a script is checked for types' 1 'not assignable' lint_with page/a.js 'document.title = 1;'
    expect 'a test script is linted' 1 '1 problem' lint_with tests/a.js 'document.body.innerHTML = "";'
    expect 'a listed script is exempt' 0 '' lint_with tests/report/browser.js 'var unused'
else
    skip 'the lint of JavaScript (it needs eslint and tsc)'
fi

# cross_with [TARGET]: in a tree whose only target is macOS, with nothing to be installed.
cross_with() (
    rm -rf tree
    mkdir -p tree/tools/cross
    cp "$abs_srcdir"/tools/*.sh tree/tools
    cp "$abs_srcdir/tools/cross/macos.sh" tree/tools/cross
    cd tree && KEEL_NO_INSTALL=1 tools/cross.sh "$@"
)

if command -v zig >/dev/null; then
    skip 'a target that lacks its compiler (zig is installed)'
else
    expect 'a target that lacks its compiler is left out' 0 'macos was left out: it needs zig' cross_with
    expect 'unless it was asked for' 2 'These targets failed: macos' cross_with macos
fi

finish
