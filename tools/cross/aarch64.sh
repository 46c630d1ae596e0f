# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# 64-bit ARM Linux with glibc, emulated by QEMU.
packages='gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user'
host=aarch64-linux-gnu
# The default processor has pointer authentication and SVE, which are slow to emulate.
launcher="qemu-aarch64 -cpu neoverse-n1 -L /usr/$host -E GCONV_PATH=$prefix/gconv"
export KEEL_PROGRAMS="${KEEL_PROGRAMS:-100}" KEEL_FAULT_STRIDE="${KEEL_FAULT_STRIDE:-7}"

prepare() {
    fetch_gconv arm64
}
