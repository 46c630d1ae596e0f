#!/bin/sh
# ./dev symbols: rewrites the list of exported symbols that `make installcheck` compares.
. tools/common.sh

need_build_packages libjansson-dev libcivetweb-dev libopenmpi-dev
configure_build symbols --disable-static --with-json --with-inspect --with-mpi CFLAGS=-O0
say "Building $build"
quietly run_make
tests/install/symbols.sh "$build/.libs" >"$build/symbols.txt"
diff -U 0 tests/install/symbols.txt "$build/symbols.txt" && echo "The list is up to date."
cp "$build/symbols.txt" tests/install/symbols.txt
