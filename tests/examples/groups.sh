#!/bin/sh
# The groups example. Its gain is checked in chunks, which no clock affects.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
groups=$examples/groups

# says TEXT [OPTION...]
says() {
    says_text=$1
    shift
    exits 0 "$says_text" "$groups" --bodies 8192 "$@"
}

check "the shuffled join has a chunk for each row" says "Before: 4096 rows in 4096 chunks"
check "the advice has its line" says "keel_group_create(world, KEEL_GROUP(Position, Velocity));"
for threads in 1 8; do
    check "the group leaves a chunk for each slice, with --threads $threads" \
        says "After:  4096 rows in 4 chunks" --threads "$threads"
done
check "a tiny join gets no advice" exits 0 "Advice: none" "$groups" --bodies 10
check "too few bodies are refused" exits 2 "--bodies takes" "$groups" --bodies 1
finish
