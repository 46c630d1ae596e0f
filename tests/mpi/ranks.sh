#!/bin/sh
# Runs tests/mpi/check on three ranks, handing on any arguments. A test passes if it does on each.
set -u
# shellcheck source=tests/mpi/launch.sh
. "${abs_srcdir:?}/tests/mpi/launch.sh"
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"

on_ranks 3 "${abs_builddir:?}/tests/mpi/check" "$@" >launcher 2>&1
status=$?

sed -n 's/^ *Test: \([a-z0-9_]*\) .*/\1/p' rank-0.log >names
while read -r name; do
    awk -v name="$name" '/^ *(Test|Suite|Run Summary):/ { shown = $2 == name }
                         shown { print FILENAME ": " $0 }' rank-*.log >output
    [ "$(grep -c '\.\.\.passed$' output)" = 3 ]
    record $? "$name"
done <names
mv launcher output
record "$status" "every rank ends well"

finish
