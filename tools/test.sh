#!/bin/sh
# ./dev test [--slow | TEST...]: the tests, on the library as it is optimised by default.
# Those that a local.mk lists in SLOW_TESTS run with --slow, or by name.
. tools/common.sh

need_test_packages
configure_build test CFLAGS='-O3 -g1' CXXFLAGS='-O2 -g1'
# shellcheck disable=SC2016 # make expands it.
case $* in
'') run_tests SLOW_TESTS= ;;
--slow) run_tests TESTS='$(SLOW_TESTS)' ;;
*) run_tests TESTS="$*" ;;
esac
