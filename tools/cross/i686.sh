# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# 32-bit x86 Linux with glibc, which an x86-64 kernel runs as it is.
packages='gcc-i686-linux-gnu g++-i686-linux-gnu libc6-dev-i386-cross'
host=i686-linux-gnu
# gcc would note at each 64-bit atomic that its releases before 11 aligned those differently.
cflags=-Wno-psabi
launcher="env GCONV_PATH=$prefix/gconv /usr/$host/lib/ld-linux.so.2 --library-path /usr/$host/lib"

prepare() {
    fetch_gconv i386
}
