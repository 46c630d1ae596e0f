# shellcheck shell=sh
# WebAssembly without threads.
. tools/cross-wasm.sh
