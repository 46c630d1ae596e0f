#!/bin/sh
# reuse.sh COMPILER ARGUMENT...: a launcher that spares CMake most of a second build of the library,
# by copying the object that make has already compiled. Linking still shows a source that CMake
# missed. The files that show its flags, and a user of each dependency, are really compiled.
set -eu
previous=
for argument; do
    case $previous in
    -o) object=$argument ;;
    -c) source=${argument#"${abs_srcdir:?}"/} ;;
    esac
    previous=$argument
done
case $source in
/* | */agreement.c | */random/random.c | */jobs/parker.c | */json/parse.c | */mpi/link.c) exec "$@" ;;
*/inspect/server.c) exec "$@" ;;
esac
folder=${abs_builddir:?}/${source%/*} name=${source##*/}
for made in "$folder/${name%.c}.o" "$folder"/lib*_la-"${name%.c}.o"; do
    [ ! -e "$made" ] || exec cp "$made" "$object"
done
exec "$@"
