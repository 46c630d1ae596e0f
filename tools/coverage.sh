#!/bin/sh
# ./dev coverage: the lines of src/ and scheduler/ that the tests run. Fails below 95%.
. tools/common.sh

need_test_packages gcovr
flags='-Og -g1 --coverage -fprofile-update=atomic -fprofile-abs-path'
configure_build coverage --disable-shared CC=gcc CXX=g++ CFLAGS="$flags" CXXFLAGS="$flags"
find "$build" -name '*.gcda' -exec rm {} +
status=0
run_tests || status=1
mkdir -p "$build/html"
gcovr --root . --filter src/ --filter scheduler/ -j "$jobs" --txt --print-summary \
    --fail-under-line 95 --html-details "$build/html/index.html" \
    "$build/src" "$build/scheduler" || status=1
echo "Line by line: $build/html/index.html"
exit "$status"
