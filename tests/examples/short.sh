#!/bin/sh
# The short examples. The table at the end has each command line, and then patterns for all the lines
# of its output. The numbers follow from each example's own rules, and are not copied from a run.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"

# run EXAMPLE [OPTION...]: its output goes to the file "shown", without Windows's carriage returns.
run() {
    program=$examples/$1
    shift
    "$program" "$@" </dev/null >raw && tr -d '\r' <raw >shown
}

# prints EXAMPLE [OPTION...]: each line matches the extended regular expression on that line of the
# file "wanted".
prints() {
    run "$@" && cat shown && awk '
        NR == FNR { wanted[++count] = $0; next }
        $0 !~ "^" wanted[++seen] "$" { print "wanted " wanted[seen]; wrong = 1 }
        END { exit wrong || seen != count }' wanted shown
}

# same_on_any_threads EXAMPLE
same_on_any_threads() {
    run "$1" --threads 1 && mv shown serial || return 1
    for threads in 2 3 8; do
        run "$1" --threads "$threads" && diff serial shown || return 1
    done
}

LC_ALL=C awk 'BEGIN {
    for (i = 0; i < 65536; i++) { sample = i * i % 1009; bins[int(sample / 256)]++; sum += sample }
    printf "bins=%d,%d,%d,%d mean=%.3f\n", bins[0], bins[1], bins[2], bins[3], sum / 65536
}' >wanted
check "graph has the sums that awk has" prints graph
check "graph --explain gives the reasons" \
    exits 0 "draw writes samples, which bin reads" "$examples/graph" --explain
check "groups refuses too few bodies" exits 2 "--bodies takes" "$examples/groups" --bodies 1
check "groups takes --bodies" exits 0 "Before: 500 rows" "$examples/groups" --bodies 1000
for example in graph groups hierarchy tracking views; do
    check "threads change nothing in $example" same_on_any_threads "$example"
done

# A blank line ends an entry.
while IFS= read -r line; do
    case $line in
    '#'*) ;;
    '$ '*) command=${line#??} && : >wanted ;;
    ?*) printf '%s\n' "$line" >>wanted ;;
    *)
        if [ "$command" = inventory ] && [ "${HAVE_CXX:-}" != yes ]; then
            skip "inventory (it needs a C++ compiler)"
        else
            # shellcheck disable=SC2086 # A list of words.
            check "$command" prints $command
        fi
        ;;
    esac
done <<'END'
$ commands
1000 before the flush, 2000 after it
2000 before the flush, 4000 after it
4000 before the flush, 0 after it

# Ten bidders offer 999. The first of them for each lot wins.
$ events
lot 0 goes to bidder 999 for 999
lot 1 goes to bidder 1999 for 999
lot 2 goes to bidder 2999 for 999

$ grid
9 trees within 1.5 m of .50, 50.
9 trees within 1.5 m of .0, 50.
6 trees within 1.5 m of .50, 0.

# The gain is checked in chunks, which no clock affects.
$ groups
Before: 50000 rows in 50000 chunks
After:  50000 rows in [1-9] chunks?
50000 entities have Position Velocity.
50000 entities have Position.
Mass: no system joins many.*
Position: .*archetype order.
Velocity: .*archetype order.

$ hierarchy --stars 3
moon_x=298.000 moon_y=10.000 bodies=9

$ hierarchy --stars 1 --degrees 180
moon_x=90.000 moon_y=-2.000 bodies=1

$ hierarchy
moon_x=499998.000 moon_y=10.000 bodies=19997

$ inventory
after the frame: hero has .bread. .a sword. .a map of the northern marshes.
rolled back: hero has .bread.

$ jobs
pi is 3.1415926536
one thread and all cores give the same sum

$ links
Ann, friend of Bo for 12 years, owner of the lamp, owner of the rope
Bo, friend of Ann for 12 years, friend of Cy for 3 years, owner of the rope
Ann leaves, and the lamp goes too
Bo, friend of Cy for 3 years, owner of the rope

$ prefabs
plain: armour 100, calibre 75
damaged: armour 40, calibre 75
heavy: armour 300, calibre 75
refitted: armour 300, calibre 120
4 tanks are in play

# There are ten people of each age from 0 to 89.
$ queries
70 teenagers
250 seniors are waiting
150 after the oldest had their turn
50 after a lottery for 100 doses

# At a viability of 0.5, the patterns allow at least four standard deviations.
$ sweep
scenario,run,Sowing.seeds,Sowing.viability,Sprouts
0,0,100,0.5,([3-6][0-9]|70)
0,1,100,0.5,([3-6][0-9]|70)
1,0,100,1,100
1,1,100,1,100
2,0,1000,0.5,(4[3-9]|5[0-6])[0-9]
2,1,1000,0.5,(4[3-9]|5[0-6])[0-9]
3,0,1000,1,1000
3,1,1000,1,1000

$ tallies
time,tally,old.Status,Status,count
0,changes,well,ill,30
0,changes,well,immune,5
0,changes,ill,immune,10
0,people,,well,65
0,people,,ill,20
0,people,,immune,15

$ timers
hour 0.5: 1000 mg
hour 8: 250 mg
hour 16: 250 mg
hour 24: 250 mg
hour 30: discharged

# One frame redraws a tenth of the candles.
$ tracking --candles 100 --steps 1
added=100 redrawn=10 erased=0 wax_wasted=0

# A candle is redrawn twice, and then erased with its last wax.
$ tracking --candles 100 --steps 50
added=100 redrawn=200 erased=100 wax_wasted=100

# Of 60 horses 40 have wings or a horn, and 10 both. Of those 2 are frozen, and 4 others saddled.
$ views --horses 60
magic=40 flying=8 statues=2 miles=108

$ views
magic=40000 flying=8000 statues=2000 miles=108000

$ views --horses 0
magic=0 flying=0 statues=0 miles=0

END

finish
