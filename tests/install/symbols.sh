#!/bin/sh
# Prints "LIBRARY SYMBOL" for all that Keel's shared libraries in a folder export, as symbols.txt
# lists them.
set -eu
for library in "${1:?usage: symbols.sh FOLDER}"/libkeel.so "$1"/libkeel-inspect.so \
    "$1"/libkeel-json.so "$1"/libkeel-mpi.so; do
    [ -e "$library" ] || continue
    nm -D --defined-only "$library" | awk -v library="$(basename "$library" .so)" '{ print library, $3 }'
done | LC_ALL=C sort
