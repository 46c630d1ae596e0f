#!/bin/sh
# Each misuse of keel.hpp gives one error, a static_assert that says how to fix it.
# shellcheck disable=SC2154 # Make sets the folders.
set -u
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"
host_only "it tests the messages of this machine's compilers"

source=$abs_srcdir/tests/cpp/misuse.cpp.in
sed -n 's|.*; *// ||p' "$source" >fixes

gives_one_error_each() {
    ! "$@" -std=c++17 -fsyntax-only -I"$abs_srcdir/include" -xc++ "$source" >all 2>&1 || return 1
    grep 'error:' all >output
    [ "$(wc -l <output)" = "$(wc -l <fixes)" ] || return 1
    while read -r fix; do
        [ "$(grep 'static.assert.*keel: ' output | grep -cF "$fix")" = 1 ] || return 1
    done <fixes
}

export LC_ALL=C
for compiler in g++ 'clang++ -ferror-limit=0'; do
    if command -v "${compiler%% *}" >/dev/null; then
        # shellcheck disable=SC2086 # A command with its flags.
        gives_one_error_each $compiler
        record $? "one error for each misuse: ${compiler%% *}"
    else
        skip "${compiler%% *} is not installed"
    fi
done
finish
