#!/bin/sh
# Checks the models of the job system with Spin, through every interleaving, and checks that each
# one fails when an ordering is weakened or a step is left out. Exits 77, a skip, without Spin.
set -eu

if [ -n "${KEEL_SANITIZER:-}" ]; then
    echo "The models have no code of the library for a sanitizer to check"
    exit 77
fi
if ! command -v spin >/dev/null; then
    echo "Spin is missing: install spin"
    exit 77
fi
models=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
passed=0
failed=0

# check MODEL OPTION PATTERN: the verifier's output must match PATTERN, and be from a whole search.
check() {
    spin "-D$2" -a "$models/$1.pml"
    cc -w -DSAFETY -DNOFAIR -DNOCOMP -o pan pan.c
    ./pan -m100000 -w20 >output || true
    if grep -q "$3" output && ! grep -q -e 'too small' -e 'out of memory' output; then
        passed=$((passed + 1))
        echo "$1 with $2: $3, $(awk '/states, stored/ { print $1 }' output) states"
    else
        failed=$((failed + 1))
        echo "$1 with $2: expected '$3', but got:"
        cat output
    fi
}

holds='errors: 0'
wrong_task='pan:1: assertion violated'
too_late='pan:1: assertion violated (latencies<3)'
lost_wake='pan:1: invalid end state'

check deque AS_WRITTEN "$holds"
check deque WEAK_POP "$wrong_task"
check deque WEAK_PUSH "$wrong_task"
for shape in CORES=1 CORES=2 CORES=3 SIZE=1; do
    check sleep "$shape" "$holds"
done
for fault in WEAK_PUSH WEAK_WAIT NO_HAND_OVER NO_RELIST; do
    check sleep "$fault" "$lost_wake"
done
check marks AS_WRITTEN "$holds"
check marks QUIET_MARK "$lost_wake"
check tree AS_WRITTEN "$holds"
check tree CHAIN "$too_late"

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
