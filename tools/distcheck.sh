#!/bin/sh
# ./dev distcheck [--quick]: `make distcheck`, which ends in tests/install/check.sh.
# --quick leaves out optimisation, and all but one of the test programs that ./dev test runs.
# It also lets the build through CMake reuse most objects.
. tools/common.sh

case $* in
'') ;;
--quick)
    export KEEL_REUSE_OBJECTS=1
    set -- DISTCHECK_CONFIGURE_FLAGS='CFLAGS=-O0 CXXFLAGS=-O0' \
        check_PROGRAMS=tests/base/check TESTS=tests/base/check
    ;;
*) die "usage: ./dev distcheck [--quick]" ;;
esac
need_test_packages git
configure_build dist

say "Checking that the tarball holds every file"
quietly make -C "$build" dist
missing=
if [ -e .git ]; then
    tar -tzf "$build"/keel-*.tar.gz | cut -d / -f 2- | LC_ALL=C sort >"$build/shipped"
    missing=$(git ls-files | grep -vE '^\.(git|ci/)' | LC_ALL=C sort | LC_ALL=C comm -23 - "$build/shipped")
    [ -z "$missing" ] || printf '%s\n' "List these in their folder's local.mk:" "$missing" >&2
fi

say "Building, testing, installing and using the tarball"
if ! make -C "$build" -j "$jobs" distcheck "$@" >"$build/distcheck.out" 2>&1; then
    tail -n 150 "$build/distcheck.out"
    die "make distcheck failed. All of its output is in $build/distcheck.out."
fi
ls "$build"/keel-*.tar.gz
grep -E '^(ok  |SKIP) |^[0-9]+ passed, ' "$build/distcheck.out"
[ -z "$missing" ] || die "The tarball lacks the files listed above."
