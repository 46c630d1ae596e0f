#!/bin/sh
# melt-mpi on real ranks, against the LAMMPS figures that melt is held to.
# shellcheck source=tests/mpi/launch.sh
. "${abs_srcdir:?}/tests/mpi/launch.sh"
# shellcheck source=tests/examples/common.sh
. "$abs_srcdir/tests/examples/common.sh"
melt=$examples/melt-mpi

# agrees "RANKS..." CELLS TEMPERATURE STEP TEMP EPAIR ETOTAL PRESS
agrees() {
    for ranks in $1; do
        check "$2 cells from $3 agree with LAMMPS at step $4 on $ranks ranks" \
            gives 1e-6 "step=$4 temp=$5 epair=$6 etotal=$7 press=$8" \
            on_ranks "$ranks" "$melt" --cells "$2" --temperature "$3" --steps "$4" --threads 1
    done
}

# These bricks are thinner than an atom's reach.
agrees 3 4 3.0 200 1.649815799 -4.762056624 -2.296999815 5.894622076
agrees "1 2 4" 10 1.44 0 1.440000000 -6.773368053 -4.613908053 -5.019973182
if [ -z "${KEEL_SANITIZER:-}" ]; then
    agrees "1 2 4" 10 1.44 100 0.757164446 -5.758134077 -4.622671345 0.208558207
    agrees "1 2 4" 10 3.0 250 1.665577187 -4.777471957 -2.279730768 5.755208890
    agrees "1 2 4" 20 1.44 100 0.757459983 -5.758499778 -4.622345310 0.207299964
fi

# Enough atoms for the systems to be split, and steps for atoms to migrate.
threads_and_watching_change_nothing() {
    set -- on_ranks 2 "$melt" --cells 11 --temperature 9 --steps 7
    serial=$(result "$@" --threads 1) && threaded=$(result "$@" --threads 3 --thermo 3 --explain) &&
        cat result && [ "$serial" = "$threaded" ] && [ "$(grep -c '^step=' result)" = 4 ] &&
        grep -q '^rank 0 has .* sent [1-9][0-9]* bytes' result
}
check "threads, --thermo and --explain change nothing" threads_and_watching_change_nothing

# says_once STATUS TEXT OPTION...
says_once() {
    once_status=$1 once_text=$2
    shift 2
    exits "$once_status" "$once_text" on_ranks 2 "$melt" "$@" &&
        [ "$(cat out err | grep -Fc -e "$once_text")" = 1 ]
}
check "--help is printed once" says_once 0 "Usage: melt-mpi" --help
check "a bad option is refused once" says_once 2 "--cells takes" --cells 3
check "a liquid too hot for its time step fails once" \
    says_once 1 "lower the temperature" --cells 4 --temperature 1e6

finish
