#!/bin/sh
# ./dev lint [--quick] [FILE...]: checks those files, or every file, the layering and the API docs.
# --quick runs the same checks, but clang-tidy's analyser follows a quarter as many paths.
. tools/common.sh

if [ "${1:-}" = --quick ]; then
    export LINT_STEPS=10000
    shift
fi
for file; do
    [ -f "$file" ] || die "There is no file $file. Give paths from the top of the tree."
done
need_build_packages g++ libcunit1-dev libopenmpi-dev clang clang-format clang-tidy \
    shellcheck mypy eslint node-typescript doxygen
configure_build lint --disable-shared
quietly run_make built-sources
# The build's own flags, with their paths as seen from the top of the tree.
LINT_CPPFLAGS="-I$build $(run_make print-cppflags | sed 's|-I\.\./\.\.|-I.|g')"
export LINT_CPPFLAGS

all_files() {
    # The largest go first, so that the last job is a short one.
    find dev autogen.sh .ci tools include src scheduler addons tests examples bench -type f \
        ! -name '*~' ! -name '*.pyc' -exec ls -S {} +
}

status=0
if [ $# = 0 ]; then
    say "Checking the layering"
    tools/layering.sh || status=1
    say "Checking the API docs"
    tools/docs.sh >/dev/null || status=1
fi
say "Checking format, warnings and static analysis"
files=$(if [ $# = 0 ]; then all_files; else printf '%s\n' "$@"; fi)
echo "$files" | grep -E '\.[ch](pp)?$' |
    xargs -r -P "$jobs" -n 100 clang-format --dry-run --Werror || status=1
# One of the inspector's scripts stands for them all.
echo "$files" | awk '!/addons\/inspect\/page\/.*\.js$/ || !seen++' |
    xargs -P "$jobs" -n 1 tools/lint-file.sh || status=1

if [ "$status" = 0 ]; then say "Lint is clean"; else say "Lint failed"; fi
exit "$status"
