#!/bin/sh
# Lints one file for lint.sh, which has checked its format, and prints its findings in one piece.
# shellcheck disable=SC2086 # Flags are lists of words.
set -u
file=${1#./}
status=0

warnings='-Werror -Wall -Wextra -pedantic -Wshadow -Wvla -Wundef -Wformat=2 -Wpointer-arith
          -Wwrite-strings -Wimplicit-fallthrough -Wredundant-decls'
c_warnings="$warnings -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition"
# Public headers are compiled with their users' flags, so they must stand more.
header_warnings='-Wconversion -Wsign-conversion -Wcast-qual -Wdouble-promotion'
cxx_header_warnings="$header_warnings -Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual"

check() {
    "$@" || status=1
}

# compile C-OR-C++ ARGUMENT...
compile() {
    compilers='gcc clang'
    [ "$1" = c ] || compilers='g++ clang++'
    for compiler in $compilers; do
        check "$compiler" -fsyntax-only -x "$@"
    done
}

lint_public_header() {
    # Without the build's -D flags and private paths, which a user does not have.
    mpi=$(echo "$LINT_CPPFLAGS" | tr ' ' '\n' | grep '^-isystem')
    set -- -Iinclude $mpi $header_warnings -include "$file" -include stddef.h /dev/null
    compile c -std=c11 $c_warnings "$@"
    compile c++ -std=c++17 $warnings "$@"
}

# Parsing finds little in a template, so the tests of keel.hpp get its warnings too, and clang-tidy
# sees each header through them.
lint_cxx_header() {
    set -- -std=c++17 -Iinclude $warnings $cxx_header_warnings
    if [ "$file" = include/keel/keel.hpp ]; then
        compile c++ "$@" -fno-exceptions -fno-rtti -include "$file" /dev/null
        compile c++ "$@" -std=c++20 -include "$file" /dev/null
        check clang-tidy --quiet "$file" -- -xc++ "$@" -fno-caret-diagnostics
    else
        check g++ -fsyntax-only -xc++ "$@" -include "$file" /dev/null
    fi
}

# lint_source C-OR-C++ FLAG...
lint_source() {
    language=$1
    shift
    set -- "$@" $LINT_CPPFLAGS
    if [ "${file%%/*}" = bench ]; then
        set -- "$@" -isystem "${KEEL_BENCH_PEERS:-build/bench/peers}/include" \
            ${FLECS_PREFIX:+-isystem "$FLECS_PREFIX/include"}
        peer=$(clang -x "$language" -E "$@" "$file" 2>&1 >/dev/null |
            sed -nE "s/.*'((entt|taskflow|tbb|oneapi|flecs)[^']*)' file not found.*/\1/p")
        if [ -n "$peer" ]; then
            echo "$file: only its format is checked, for <$peer> is not installed"
            return
        fi
    fi
    # clang-tidy gives clang's warnings. The C tests get gcc's when they are built.
    case $file in
    tests/*.c) ;;
    *) check gcc -fsyntax-only -x "$language" "$@" "$file" ;;
    esac
    # The analyser's steps per function. Its default of 225,000 takes several times as long.
    steps=${LINT_STEPS:-40000}
    [ "${file%%/*}" != tests ] || steps=$((steps / 4))
    check clang-tidy --quiet "$file" -- "$@" -fno-caret-diagnostics \
        -Xclang -analyzer-config -Xclang max-nodes="$steps"
}

lint_script() {
    case $file in
    # These are exempt. Every other script is checked.
    scheduler/report/page/common.js | scheduler/report/page/graph.js | \
        scheduler/report/page/overview.js | scheduler/report/page/tables.js | \
        scheduler/report/page/timeline.js | tests/report/browser.js) return ;;
    esac
    # Only Debian's own build of Node looks for Debian's modules by itself.
    export NODE_PATH="/usr/share/nodejs${NODE_PATH:+:$NODE_PATH}"
    case $file in
    # The inspector's scripts use each other's names, so they are checked together.
    addons/inspect/page/*) set -- addons/inspect/page/*.js ;;
    *) set -- "$file" ;;
    esac
    check eslint --format unix --max-warnings 0 "$@"
    [ "${file%%/*}" = tests ] ||
        check tsc --allowJs --checkJs --noEmit --strict --target es2020 --skipLibCheck "$@"
}

lint() {
    case $file in
    include/*.h) lint_public_header ;;
    include/*.hpp) lint_cxx_header ;;
    tests/cpp/*no_exceptions.cpp) lint_source c++ -std=c++17 $warnings -fno-exceptions -fno-rtti ;;
    tests/cpp/*.cpp) lint_source c++ -std=c++17 $warnings $header_warnings ;;
    *.h | *.hpp | *.mk) ;; # A private header is checked with the sources that include it.
    *.c) lint_source c -std=c11 $c_warnings ;;
    bench/*.cpp) lint_source c++ -std=c++20 $warnings ;;
    *.cpp) lint_source c++ -std=c++17 $warnings ;;
    *.js) lint_script ;;
    *.py) check mypy --strict --follow-imports=silent --no-error-summary --cache-dir=build/lint/mypy "$file" ;;
    *.sh) check shellcheck -x -f gcc "$file" ;;
    *) ! head -n 1 "$file" | grep -aqE '^#!.*[/ ](ba)?sh$' || check shellcheck -x -f gcc "$file" ;;
    esac
    return "$status"
}

findings=$(lint 2>&1)
status=$?
[ -z "$findings" ] || printf '%s\n' "$findings"
exit "$status"
