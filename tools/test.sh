#!/bin/sh
# ./dev test [TEST...]: the tests, on the library as it is optimised by default.
. tools/common.sh

need_test_packages
configure_build test CFLAGS='-O3 -g1' CXXFLAGS='-O2 -g1'
run_tests "$@"
