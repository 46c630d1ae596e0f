#!/bin/sh
# The graph example, against the same sums in awk.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
graph=$examples/graph

wanted=$(LC_ALL=C awk 'BEGIN {
    for (i = 0; i < 65536; i++) { sample = i * i % 1009; bins[int(sample / 256)]++; sum += sample }
    printf "bins=%d,%d,%d,%d mean=%.3f", bins[0], bins[1], bins[2], bins[3], sum / 65536
}')
for threads in 1 2 8; do
    check "the sums are right with --threads $threads" exits 0 "$wanted" "$graph" --threads "$threads"
done
check "--explain gives the reasons" exits 0 "draw writes samples, which bin reads" "$graph" --explain
finish
