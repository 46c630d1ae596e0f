#!/bin/sh
# ./dev demo: builds the examples for this processor, and runs the demo.
. tools/common.sh

if [ $# != 0 ]; then
    echo "./dev demo takes no arguments." >&2
    exit 2
fi
need_build_packages libjansson-dev libcivetweb-dev
flags=-O3
if "${CC:-gcc}" -march=native -x c -fsyntax-only /dev/null 2>/dev/null; then
    flags="$flags -march=native"
fi
configure_build demo --disable-shared --without-mpi CFLAGS="$flags"
say "Building $build with $flags"
quietly run_make
exec examples/demo.sh "$build"
