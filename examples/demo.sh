#!/bin/sh
# The demo: runs examples on one thread and on all cores, and compares the two runs.
set -eu

if [ $# != 1 ] || [ ! -x "$1/examples/melt" ]; then
    echo "usage: $0 BUILD_DIR, where the examples are built. ./dev demo does it all." >&2
    exit 2
fi
examples=$1/examples

# value KEY OUTPUT: from the last line of an example's output.
value() {
    printf '%s\n' "$2" | sed -n "\$s/.* $1=\([^ ]*\).*/\1/p"
}

# compare EXAMPLE [OPTION...]: fails unless both runs end in the same state.
compare() {
    program=$examples/$1
    shift
    printf '\nOn one thread:\n'
    one=$("$program" "$@" --threads 1)
    printf '%s\n\nOn all cores:\n' "$one"
    all=$("$program" "$@" --explain)
    printf '%s\n\n' "$all"

    LC_ALL=C awk -v one="$(value seconds "$one")" -v all="$(value seconds "$all")" \
        'BEGIN { printf "Speed-up: %.2f times (%.3f s, then %.3f s)\n", one / all, one, all }'
    one=$(value hash "$one") all=$(value hash "$all")
    if [ -z "$one" ] || [ "$one" != "$all" ]; then
        echo "The hashes differ: $one and $all. That is a bug." >&2
        return 1
    fi
    echo "Hashes:   $one and $all, equal: threads changed no bit of the result."
}

echo "melt: 32,000 Lennard-Jones atoms for 100 steps, the standard LAMMPS benchmark."
echo "Its systems are serial C, in examples/melt-src/systems.c. A split one runs on every core."
compare melt

echo
echo "pasture: 130,000 wolves and sheep on 262,144 cells, born and eaten in a dozen systems."
echo "They are in examples/pasture-src/systems.c."
compare pasture --steps 200

"$examples/pasture" --steps 50 --report "$1/report.html" >/dev/null
# A build without stb refuses --picture with status 2, and says why.
picture=0
"$examples/pasture" --size 256 --patches 5 --steps 200 --picture "$1/pasture.png" >/dev/null ||
    picture=$?
[ "$picture" = 0 ] || [ "$picture" = 2 ] || exit "$picture"
echo
echo "Open these in a browser:"
echo "  $1/report.html  where a step of the pasture spends its time"
[ "$picture" != 0 ] || echo "  $1/pasture.png  herds that spread from five patches"

if [ -x "$examples/skirmish" ] && [ -f "$1/libkeel-inspect.la" ]; then
    echo
    echo "To look inside a running battle, edit it and step back in time, open the address from:"
    echo "  $examples/skirmish --inspect"
fi
