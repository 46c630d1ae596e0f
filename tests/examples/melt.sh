#!/bin/sh
# The melt example, against LAMMPS 20220106 with `neigh_modify delay 0 every 1 check yes` and
# `velocity ... loop geom`.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
melt=$examples/melt

# agrees CELLS TEMPERATURE SEED STEP TEMP EPAIR ETOTAL PRESS
agrees() {
    check "$1 cells from $2 with seed $3 agree with LAMMPS at step $4" \
        gives 1e-6 "step=$4 temp=$5 epair=$6 etotal=$7 press=$8" \
        "$melt" --cells "$1" --temperature "$2" --seed "$3" --steps "$4"
}

agrees 4 3.0 87287 200 1.649815799 -4.762056624 -2.296999815 5.894622076
agrees 5 10 7 100 6.626874445 -1.743120180 8.177310865 22.992925211
agrees 10 1.44 87287 0 1.440000000 -6.773368053 -4.613908053 -5.019973182
if [ -z "${KEEL_SANITIZER:-}" ]; then
    agrees 10 1.44 87287 100 0.757164446 -5.758134077 -4.622671345 0.208558207
    agrees 10 3.0 87287 250 1.665577187 -4.777471957 -2.279730768 5.755208890
    check "the defaults are the LAMMPS benchmark" gives 1e-6 \
        "step=100 temp=0.757459983 epair=-5.758499778 etotal=-4.622345310 press=0.207299964" "$melt"
else
    skip "the long runs against LAMMPS (they are too slow under a sanitizer)"
fi

# Enough atoms for every system and the grid's build to be split, and steps to rebuild the lists.
check "threads change nothing" ignores_threads "$melt" --cells 11 --temperature 9 --steps 7

small() {
    result "$melt" --cells 4 --steps 20 "$@"
}
hash_follows_seed() {
    first=$(small) && second=$(small --seed 1) && [ "${first#*hash=}" != "${second#*hash=}" ]
}
watching_changes_nothing() {
    plain=$(small) && watched=$(small --thermo 3 --explain) && [ "$plain" = "$watched" ]
}
thermo_is_a_shorter_run() {
    short=$(small --steps=10) && exits 0 "${short% hash=*}" "$melt" --cells 4 --steps 20 --thermo 5
}
explains_overlaps() {
    exits 0 "may overlap" "$melt" --cells 4 --steps 1 --explain &&
        grep -q '^kick .* measure_pairs$' "$scratch/out" && grep -q '^build_grid .* -$' "$scratch/out"
}
check "another seed gives another hash" hash_follows_seed
check "--thermo and --explain change nothing" watching_changes_nothing
check "a --thermo line is the result of a shorter run" thermo_is_a_shorter_run
check "--explain shows which systems may overlap" explains_overlaps
check "a liquid too hot for its time step fails" \
    exits 1 "lower the temperature" "$melt" --cells 4 --temperature 1e6

check "--help gives the defaults" exits 0 "(default 87287)" "$melt" --seed 1 --help
check "an unknown option is refused" exits 2 "unknown option '--cell'" "$melt" --cell 4
for word in 4 -c - -- --c=4 --nothing; do
    check "'$word' is no option" exits 2 "unknown option '$word'" "$melt" --steps 0 "$word"
done
check "an empty value is refused" exits 2 "--steps needs a value" "$melt" --steps= 4
check "the last of a repeated option holds" gives 0 step=1 "$melt" --cells=4 --steps 2 --steps=1
check "a missing value is refused" exits 2 "--steps needs a value" "$melt" --steps
check "a value for a flag is refused" exits 2 "--explain takes no value" "$melt" --explain=1
for bad in --cells=3 --cells=4.5 --cells=4x --steps=-1 --steps=99999999999999999999 \
    --temperature=nan --temperature=-1 --seed=4294967296 --threads=0 --thermo=0; do
    check "$bad is refused" exits 2 "${bad%=*} takes" "$melt" "${bad%=*}" "${bad#*=}"
done

to_full_disk() {
    "$melt" --cells 4 --steps 0 >/dev/full
}
if [ -w /dev/full ]; then
    check "a result that cannot be written fails" exits 1 "standard output" to_full_disk
else
    skip "a result that cannot be written (there is no /dev/full)"
fi

finish
