#!/bin/sh
# Links the programs in docs/mpi.md, and runs each on three ranks.
# shellcheck disable=SC2086 # Flags are lists of words.
# shellcheck source=tests/mpi/launch.sh
. "${abs_srcdir:?}/tests/mpi/launch.sh"
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"

awk -v prefix=mpi -f "$abs_srcdir/tests/docs/blocks.awk" "$abs_srcdir/docs/mpi.md" >blocks
while read -r block line; do
    {
        $CC -std=c11 $CFLAGS -I"$abs_srcdir/include" $CPPFLAGS $MPI_CFLAGS "$block" \
            "${abs_builddir:?}/.libs/libkeel-mpi.a" "$abs_builddir/.libs/libkeel.a" \
            $LDFLAGS $KEEL_LIBS $MPI_LIBS -o block && on_ranks 3 ./block
    } >output 2>&1
    record $? "docs/mpi.md:$line"
done <blocks

finish
