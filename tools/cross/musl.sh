# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# x86-64 Linux with musl, for which Debian has no C++ library.
packages='musl-tools linux-libc-dev'
host=x86_64-linux-musl
cc=musl-gcc cxx=no ar=ar ranlib=ranlib

# The kernel's headers are the same for any C library, and musl brings none.
prepare() {
    ln -sf /usr/include/linux /usr/include/asm-generic /usr/include/x86_64-linux-gnu/asm \
        "$prefix/include"
}
