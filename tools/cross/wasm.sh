# shellcheck shell=sh disable=SC2034 # tools/cross.sh reads these.
# WebAssembly with threads. main() has one of its own, so that tests can start any number more.
. tools/cross-wasm.sh
cflags=-pthread
ldflags="$ldflags -sPROXY_TO_PTHREAD"
