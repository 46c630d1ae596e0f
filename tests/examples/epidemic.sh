#!/bin/sh
# The epidemic example, against the final-size equation z = 1 - 0.999 exp(-r0 z) and the integrated
# SIR equations.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
epidemic=$examples/epidemic

# agrees ATTACK DEVIATION RUNS OPTION...: within four standard errors and 0.0005.
agrees() {
    attack=$1 runs=$3
    tolerance=$(LC_ALL=C awk "BEGIN { print 4 * $2 / sqrt($runs) + 0.0005 }")
    shift 3
    check "$* gives an attack of $attack" \
        gives "$tolerance" "attack=$attack" "$epidemic" --runs "$runs" "$@"
}
agrees 0.511358 0.013 16 --people 10000 --infected 1000 --until 10
if [ -z "${KEEL_SANITIZER:-}" ]; then
    agrees 0.583923 0.006 8 --r0 1.5
    agrees 0.797154 0.003 8 --r0 2
    agrees 0.940552 0.0011 8 --r0 3
else
    skip "the final sizes (they are too slow under a sanitizer)"
fi

small() {
    result "$epidemic" --people 503 --infected 20 --r0 3 --households 0.4 "$@"
}
differ() {
    [ -n "$1" ] && [ -n "$2" ] && [ "$1" != "$2" ]
}
check "threads change nothing" ignores_threads "$epidemic" --people 2000 --runs 5 --households 0.3
# glibc picks its mathematical functions by processor, and this hides FMA from it.
many() {
    result env "$@" "$epidemic" --infected 20000 --until 1
}
check "FMA changes nothing" \
    same "$(many)" "$(many GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4)"
check "--no-index changes nothing" same "$(small)" "$(small --no-index)"
check "another seed gives another run" differ "$(small)" "$(small --seed 2)"
check "one case at home infects at most its household" \
    gives 0 "cases=5" "$epidemic" --people 100 --infected 1 --r0 1000 --households 1
check "with no contacts only the first cases are ill" \
    gives 0 "cases=7" "$epidemic" --people 100 --infected 7 --r0 0

table_counts_every_case() {
    line=$(small --csv cases.csv) && same "$line" "$(small)" || return 1
    total=$(awk -F, 'NR > 1 { sum += $4 } END { print sum }' cases.csv)
    echo "$line" | grep -F " cases=$total "
}
check "the table counts every case" table_counts_every_case

from() {
    result "$epidemic" --infected 5 --r0 4 --households 0.5 --population "$@"
}
awk 'BEGIN { print "age,household"; for (i = 0; i < 200; i++) print i % 90 "," int(i / 4) }' >plain.csv
{
    printf '\357\273\277Census\r\n\r\n'
    sed 's/age/ Age /; s/,/;/; s/$/\r/' plain.csv
} >saved.csv
cut -d , -f 1 plain.csv >ages.csv
check "a population sets the number of people" \
    gives 0 people=200 "$epidemic" --population ages.csv --infected 5
check "a spreadsheet's file reads like a plain one" same "$(from plain.csv)" "$(from saved.csv)"
check "the file's households count" differ "$(from plain.csv)" "$(from ages.csv)"
sed '2,41s/,.*/,/' plain.csv >blank.csv
sed '2,41s/,.*/,NA/' plain.csv >unknown.csv
check "NA is no household" same "$(from blank.csv)" "$(from unknown.csv)"
sed "2,\$s/,/,Flat /; 2,9s/ /$(printf '\302\240')/; 3s/,.*/,Flat 0/" plain.csv >pasted.csv
check "a no-break space splits no household" same "$(from plain.csv)" "$(from pasted.csv)"
sed '1s/household/household_id/' plain.csv >id.csv
check "household_id is the household" same "$(from plain.csv)" "$(from id.csv)"
sed '1s/.*/years,homeId/' plain.csv >other.csv
check "the user names the columns" same "$(from plain.csv)" \
    "$(from other.csv --age-column years --household-column homeId)"
check "a named column must be there" \
    exits 1 "lacks 'flat'" "$epidemic" --population plain.csv --household-column flat
tells_columns() {
    from other.csv --age-column years 2>notes && grep -F "'years' is the age" notes &&
        grep -F "'homeId' is skipped" notes && grep -F "no column is the household" notes
}
check "it says which columns it used and skipped" tells_columns
sed '1s/household/name/' plain.csv >names.csv
check "a name is no household" same "$(from ages.csv)" "$(from names.csv)"
sed '2,$s/,.*/,/' plain.csv >alone.csv
awk -F , '{ print $1 "," (NR > 1 ? NR : $2) }' plain.csv >singles.csv
check "people with no household live alone" same "$(from singles.csv)" "$(from alone.csv)"
printf 'age\n30\nold\n' >bad.csv
check "a bad cell is named" exits 1 "line 3" "$epidemic" --population bad.csv --infected 1
check "a missing file is named" exits 1 absent.csv "$epidemic" --population absent.csv
check "--people with --population is refused" \
    exits 2 "not both" "$epidemic" --people 5 --population plain.csv
check "the table does not replace the population" \
    exits 2 "would replace plain.csv" "$epidemic" --population plain.csv --csv ./plain.csv
check "a range is given in whole numbers" exits 2 "0 to 9223372036854775807," "$epidemic" --seed -1
check "more cases than people are refused" exits 2 "only 5 people" "$epidemic" --people 5

finish
