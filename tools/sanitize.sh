#!/bin/sh
# ./dev sanitize [--quick] [RUN...]: the tests under sanitizers, with no suppressions.
# --quick leaves out the slow tests, and takes a share of the generated programs and of the failed
# allocations.
. tools/common.sh

if [ "${1:-}" = --quick ]; then
    export KEEL_PROGRAMS=100 KEEL_FAULT_STRIDE=7 KEEL_QUICK=1
    shift
fi
if [ $# != 1 ]; then
    [ $# != 0 ] || set -- gcc-address clang-address gcc-thread clang-thread \
        gcc-address-fallbacks clang-address-fallbacks gcc-thread-fallbacks clang-thread-fallbacks
    failed=
    for run; do
        "$0" "$run" || failed="$failed $run"
    done
    [ -z "$failed" ] || die "These runs failed:$failed"
    exit
fi

with_fixed_addresses "$0" "$@"
run=$1
case ${run%-fallbacks} in
gcc-address | clang-address) sanitizers=address,undefined ;;
gcc-thread | clang-thread) sanitizers=thread ;;
*) die "A run is gcc or clang, then -address or -thread, then optionally -fallbacks; not '$run'." ;;
esac
need_test_packages
if [ "${run%%-*}" = gcc ]; then
    set -- CC=gcc CXX=g++
else
    need_clang_sanitizers
    set -- CC=clang CXX=clang++
fi
case $run in
*-fallbacks) set -- "$@" --enable-fallbacks ;;
esac

export ASAN_OPTIONS="detect_stack_use_after_return=1:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="print_stacktrace=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS="second_deadlock_stack=1:${TSAN_OPTIONS:-}"
flags="-O1 -g1 -fno-omit-frame-pointer -fsanitize=$sanitizers -fno-sanitize-recover=all"
configure_build "$run" --disable-shared --enable-checks CFLAGS="$flags" CXXFLAGS="$flags" "$@"
# Optimising doubles the time to compile a test, and only the model runs long enough to repay that.
test_optimisation=-O0
run_tests --eval='tests/model/%.o: CFLAGS += -O1' ${KEEL_QUICK:+SLOW_TESTS=}
