#!/bin/sh
# The groups example. Its gain is checked in chunks, which no clock affects.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
groups=$examples/groups

ends_with_few_chunks() {
    "$groups" | tee shown && grep -Eq '^After:  25000 rows in [1-9] chunks?$' shown
}
says_the_same_on_any_threads() {
    "$groups" --threads 1 >one && "$groups" --threads 8 >eight && cmp one eight
}

check "the shuffled join has a chunk for each row" \
    exits 0 "Before: 25000 rows in 25000 chunks" "$groups"
check "running it leaves fewer than ten chunks" ends_with_few_chunks
for text in "75000 entities have Position." "25000 entities have Position Velocity." \
    "Mass: no system joins many"; do
    check "the arrangement shows '$text'" grep -F "$text" shown
done
check "threads change nothing" says_the_same_on_any_threads
finish
