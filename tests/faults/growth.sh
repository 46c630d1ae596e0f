#!/bin/sh
# Ten times as many objects of each kind cost about ten times as much to make, use and remove.
# Work is in instructions, as Callgrind counts them between the calls of growth_mark().
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
growth=$abs_builddir/tests/faults/growth

if [ -n "${KEEL_SANITIZER:-}" ] || ! command -v valgrind >/dev/null; then
    echo "counting instructions needs Valgrind, and a build without a sanitizer"
    exit 77
fi
# Otherwise glibc puts off merging small freed blocks, and a later phase pays for it.
export GLIBC_TUNABLES=glibc.malloc.mxfast=0
valgrind -q --tool=callgrind --dump-before=growth_mark --callgrind-out-file=counts "$growth" \
    >phases 2>output
status=$?
if grep -q 'unhandled instruction\|Valgrind: debuginfo reader' output; then
    echo "this Valgrind cannot run what the compiler made"
    exit 77
fi
record "$status" "every call succeeds, and all memory comes back"

# Each line of "phases" belongs to the count of its number. A kind's smaller run comes first.
awk '{
    work = 0
    file = "counts." NR
    while ((getline line <file) > 0)
        if (split(line, words, " ") == 2 && words[1] == "totals:")
            work = words[2]
    close(file)
    if ($1 == "-")
        next
    name = $1 " " $2
    if (name in few_work)
        printf "%s %d %d\n", name, work && few_work[name] ? work / few_work[name] : 999,
            $3 / few_bytes[name]
    few_work[name] = work
    few_bytes[name] = $3
}' phases >ratios

# The limit leaves room for a logarithm, and for an array that has just doubled.
is_linear() {
    echo "$1 times the work, and $2 times the memory"
    [ "$1" -lt 20 ] && [ "$2" -lt 20 ]
}

while read -r kind phase work bytes; do
    # These two search or close up a list, at a few instructions an entry.
    case "$kind $phase" in
    "views use" | "groups remove")
        skip "$kind: $phase (a known limit: $work times the work)"
        ;;
    *) check "$kind: $phase" is_linear "$work" "$bytes" ;;
    esac
done <ratios
finish
