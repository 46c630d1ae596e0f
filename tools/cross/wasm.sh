# shellcheck shell=sh disable=SC2034 # tools/cross.sh reads these.
# WebAssembly with threads. main() runs on a thread of its own, so tests can start any number more.
. tools/cross-wasm.sh
cflags=-pthread
# At exit, Emscripten 3.1.6 may check that thread's stack after freeing it, and report an overflow.
ldflags="$ldflags -sPROXY_TO_PTHREAD -sSTACK_OVERFLOW_CHECK=0"
