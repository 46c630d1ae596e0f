#!/bin/sh
# The network example, against the final size of SIR on a Poisson network: with T = rate /
# (rate + 1 / period), u = 1 - T + 0.999 T exp(degree (u - 1)) and attack = 1 - 0.999 exp(degree (u - 1)).
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
network=$examples/network

# agrees ATTACK DEVIATION OPTION...: two runs are within four standard errors and 0.001.
agrees() {
    attack=$1
    tolerance=$(LC_ALL=C awk "BEGIN { print 4 * $2 / sqrt(2) + 0.001 }")
    shift 2
    check "$* gives an attack of $attack" gives "$tolerance" "attack=$attack" "$network" --runs 2 "$@"
}
if [ -z "${KEEL_SANITIZER:-}${KEEL_LAUNCHER:-}" ]; then
    agrees 0.749685 0.003 --degree 8 --rate 0.1
    agrees 0.878767 0.0015 --degree 4 --rate 0.5
    agrees 0.698153 0.004 --degree 16 --rate 0.04
else
    skip "the final sizes, which take too long here"
fi

cat >sweep.json <<'JSON'
{
    "Population": {"people": 600, "births": 0.004, "deaths": 0.004},
    "Disease": {"infected": 10, "rate": [0.1, 0.3], "latent": 2, "latent_shape": 3},
    "Closure": {"layer": "school", "day": [5, 1000]},
    "Study": {"runs": 2, "until": 30}
}
JSON
tables_ignore_threads() {
    serial=$(result "$network" --parameters sweep.json --threads 1) || return 1
    for threads in 1 3 8; do
        line=$(result "$network" --parameters sweep.json --threads $threads --csv $threads.csv) &&
            same "$line" "$serial" && cmp 1.csv $threads.csv || return 1
    done
}
check "a sweep gives one hash and one table on any thread count" tables_ignore_threads

# Each day's prevalence is that of the day before, with the births, deaths and flows between.
books_balance() {
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        {
            run = $at["scenario"] " " $at["run"] " " $at["AgeGroup"]
            now = run " " $at["Status"]
            tally = $at["tally"]; count = $at["count"]
            seen[tally] += count
        }
        tally == "flow" { change[now] += count; change[run " " $at["old.Status"]] -= count }
        tally == "births" { change[now] += count }
        tally == "deaths" { change[now] -= count }
        tally == "prevalence" {
            if ($at["time"] > 0 && count != last[now] + change[now]) { print; exit 1 }
            last[now] = count; change[now] = 0; days += $at["time"] == 30
        }
        END { exit !(days == 8 * 12 && seen["flow"] && seen["births"] && seen["deaths"]) }' 1.csv
}
check "the table's flows add up to its prevalence" books_balance

ends_on_a_whole_day() {
    "$network" --people 200 --infected 5 --csv days.csv &&
        awk -F, 'NR > 1 && $3 != int($3) { exit 1 } END { exit $3 < 2 }' days.csv
}
check "a run with no end given ends on a whole day" ends_on_a_whole_day

# attacks JSON: the attack of each scenario, on one line.
attacks() {
    echo "$1" >parameters.json
    "$network" --people 1000 --infected 10 --parameters parameters.json |
        sed -n 's/^scenario=.* attack=//p' | tr '\n' ' '
}
rises() {
    echo "$1" | awk '{ print; for (i = 2; i <= NF; i++) if ($i < $(i - 1)) exit 1; exit $NF <= $1 }'
}
check "with paired seeds, no rise in the rate lowers the attack" \
    rises "$(attacks '{"Disease": {"rate": [0.07, 0.071, 0.072, 0.073, 0.074, 0.075, 0.076]}}')"
check "an earlier closure infects fewer" rises "$(attacks '{"Closure": {"day": [0, 5, 10, 1000]}}')"
check "a latent period changes when people fall ill, and not who" \
    same "$(attacks '{"Disease": {"latent": [0, 5]}}' | awk '{ print $1 == $2, NF }')" "1 2"

refuses() {
    echo "$2" >bad.json
    exits 1 "$1" "$network" --people 100 --parameters bad.json --csv never.csv && [ ! -e never.csv ]
}
check "a value out of range is refused with its place" \
    refuses "Disease.rate[1]" '{"Disease": {"rate": [0.1, -1]}}'
check "a misspelt parameter gets the nearest name" refuses "period" '{"Disease": {"peroid": 2}}'
check "a scenario with too many first cases is named" \
    refuses "Disease.infected=101" '{"Disease": {"infected": [5, 101]}}'
check "a file may not contradict an option" refuses "people" '{"Population": {"people": 500}}'
check "a closure needs a layer that exists" refuses "Closure.layer" '{"Closure": {"layer": 3}}'
check "births need an end" refuses "Study.until" '{"Population": {"births": 0.1}}'
check "the seed cannot be swept" refuses "cannot be swept" '{"Study": {"seed": [1, 2]}}'
check "too many first cases are a bad option" exits 2 "only 10 people" "$network" --people 10

from() {
    result "$network" --infected 3 --rate 1 --runs 3 --edges "$@"
}
awk 'BEGIN { print "from,to,weight"
    for (i = 0; i < 300; i++) printf "18446744073709551%03d,%d,%s\n", i % 100, i * 7 % 150, i % 3 ? "0.5" : "2" }' >plain.csv
{
    printf '\357\273\277'
    sed 's/from/"From"/; s/,/;/g; s/\./,/; s/$/\r/' plain.csv
} >excel.csv
awk -F, '{ print $3 "\t" NR "\t" $1 "\t" $2 } NR > 1 { print $3 "\t" NR "\t" $2 "\t" $1 }' plain.csv >both-ways.tsv
check "edges read the same from a spreadsheet" same "$(from plain.csv)" "$(from excel.csv)"
check "edges read the same when listed both ways" same "$(from plain.csv)" "$(from both-ways.tsv)"
check "threads change nothing with edges" ignores_threads "$network" --edges plain.csv --runs 4
printf 'from,to,weight\n-1,2,1\n2,3,1\n3,4,0\n4,5,1\n5,6,1\n' >halves.csv
check "nothing passes a link of weight 0" \
    gives 0 "attack=0.5" "$network" --edges halves.csv --infected 1 --rate 1e6 --runs 4
printf 'from,to,weight\n1,2,1\n2,3,-1\n' >negative.csv
check "a negative weight is refused with its line" exits 1 "line 3" "$network" --edges negative.csv
printf 'from,to,layer\n1,2,work\n2,3,3\n' >layers.csv
check "so is a layer that does not exist" exits 1 "line 3" "$network" --edges layers.csv
printf 'from to\n1 2\n' >spaces.txt
check "columns separated by spaces are refused for that" \
    exits 1 "tabs, not spaces" "$network" --edges spaces.txt
check "the table cannot replace the edges" \
    exits 2 "plain.csv" "$network" --edges plain.csv --csv plain.csv
check "the example's own parameters are sound" \
    exits 1 "missing/table.csv" "$network" --csv missing/table.csv \
    --parameters "$abs_srcdir/examples/network-src/closure.json"

finish
