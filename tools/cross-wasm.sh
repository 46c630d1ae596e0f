# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# What the two WebAssembly targets of ./dev cross share: Emscripten builds, and Node.js runs.
packages='emscripten nodejs'
host=wasm32-unknown-emscripten
cc=emcc cxx=em++ ar=emar ranlib=emranlib
# With -O0 and WASM_BIGINT, no link rewrites its module. Pages that are not used take no memory.
ldflags="-O0 -sWASM_BIGINT -sNODERAWFS -sEXIT_RUNTIME -sINITIAL_MEMORY=2047MB -sABORTING_MALLOC=0"
ldflags="$ldflags -sTOTAL_STACK=1MB --pre-js=$PWD/tools/cross/environment.js"
# Each of configure's links takes seconds.
configure_flags="$configure_flags --config-cache"
# Older releases of Emscripten would hand fetch() a file's path.
launcher='node --no-experimental-fetch'
export KEEL_PROGRAMS="${KEEL_PROGRAMS:-100}" KEEL_FAULT_STRIDE="${KEEL_FAULT_STRIDE:-7}"
if command -v ccache >/dev/null; then
    export EM_COMPILER_WRAPPER=ccache
fi
