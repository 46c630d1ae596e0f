#!/bin/sh
# epidemic-mpi on real ranks, against epidemic.
# shellcheck source=tests/mpi/launch.sh
. "${abs_srcdir:?}/tests/mpi/launch.sh"
# shellcheck source=tests/examples/common.sh
. "$abs_srcdir/tests/examples/common.sh"

# matches RANKS OPTION...: the same last line and the same table.
matches() {
    ranks=$1
    shift
    alone=$(result "$examples/epidemic" "$@" --csv alone.csv) &&
        spread=$(result on_ranks "$ranks" "$examples/epidemic-mpi" "$@" --csv spread.csv) &&
        printf '%s\n' "$alone" "$spread" && [ "$alone" = "$spread" ] && cmp alone.csv spread.csv
}

people=100000
[ -z "${KEEL_SANITIZER:-}" ] || people=2000
check "20 runs on 2 ranks are those of epidemic" matches 2 --runs 20 --people "$people"
check "one rank does all the runs" matches 1 --runs 5 --people 2000 --households 0.3 --threads 2
check "there may be more ranks than runs" matches 4 --runs 3 --people 2000 --seed 9 --threads 1
check "a path that cannot be written fails before the runs" \
    exits 1 "missing/cases.csv" on_ranks 2 "$examples/epidemic-mpi" --csv missing/cases.csv

finish
