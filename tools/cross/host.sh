# shellcheck shell=sh disable=SC2034 # tools/cross.sh reads these.
# This machine, so that it exchanges files with the others. ./dev test runs the rest of its tests.
host=$(gcc -dumpmachine 2>/dev/null || echo x86_64-linux-gnu)
cc=gcc cxx=no ar=ar ranlib=ranlib
tests=${tests:-tests/cross/check}
