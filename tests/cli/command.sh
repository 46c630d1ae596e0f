#!/bin/sh
# The keel command.
# shellcheck disable=SC2317 # The tests are called through check().
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
keel=$(runnable "$abs_builddir/addons/cli/keel")
write=$(runnable "$abs_builddir/tests/cli/write")
released=$abs_srcdir/tests/snapshot/version-1.keel
page=$abs_srcdir/addons/cli/keel.1

{
    "$write" zoo changed sorted late crowd odd crate &&
        "$write" crate-swapped && "$write" crate-later
} >hashes || exit 1

# prints STATUS ARGUMENT...: keel ends with that status, and prints what is on standard input.
prints() {
    prints_status=$1
    shift
    cat >wanted
    "$keel" "$@" >got </dev/null
    same $? "$prints_status" && diff wanted got
}

# table TYPES LINE...: the zoo's table of those types is those lines.
table() {
    table_types=$1
    shift
    # shellcheck disable=SC2086 # A list of words.
    printf '%s\n' "$@" | prints 0 csv zoo $table_types
}

hash_of() {
    "$keel" info "$1" | sed -n 's/^hash  *//p'
}

has_the_hashes() {
    tr -d '\r' <hashes | while read -r name hash; do
        same "$(hash_of "$name" </dev/null)" "$hash" || exit 1
    done
}
check "info gives the hash that each world had" has_the_hashes
check "and that of release 0.1's file" same "$(hash_of "$released")" 09984d48625c2c6a

pasture_agrees() {
    line=$(result "$examples/pasture" --steps 3 --save pasture) &&
        same "$(hash_of pasture)" "${line##*hash=}"
}
check "and that of pasture" pasture_agrees

lists_types() {
    "$keel" info zoo | tr -s ' ' | tee listed &&
        for line in 'entities 5' 'timers 2' 'Spot component 5 8 40 x f32, y f32' 'Caged tag 1 0 0' \
            'Diary component 2 - 5 (bytes from a save hook)' 'Neighbour symmetric link 1 0 0' \
            'Gate unique 1 4 4 price i32' 'Roar event - 2 - value u16'; do
            grep -Fxq "$line" listed || return 1
        done
}
check "info gives counts, sizes and fields" lists_types

check "csv joins types, and leaves hidden entities out" table 'Spot Diet' \
    entity,name,Spot.x,Spot.y,Diet 12884901889,,5,6,GRASS 4294967298,zebra,3,0.1,GRASS \
    4294967299,lion,1,2,MEAT
check "a tag filters, and a unique is repeated" table 'Years Caged Gate Years' \
    entity,name,Years,Gate.price 4294967299,lion,10,12
check "a unique alone is one row" table Gate price 12
check "naming a hiding type shows its entities" table 'Spot keel_prefab' \
    entity,name,Spot.x,Spot.y 4294967301,template,9,9
check "links are an edge list, without hidden ends" table Likes \
    from,to,from_name,to_name,Likes.strength 4294967299,4294967298,lion,zebra,0.5
check "unless those are asked for" table '--hidden Likes' from,to,from_name,to_name,Likes.strength \
    4294967299,4294967298,lion,zebra,0.5 4294967299,4294967300,lion,cub,1
check "a symmetric link is written once" table Neighbour \
    from,to,from_name,to_name 12884901889,4294967299,,lion
check "from the end that has the other types" table 'Caged Neighbour' \
    from,to,from_name,to_name 4294967299,12884901889,lion,
check "values with no fields are bytes" table 'Diary Chip' \
    entity,name,Diary.bytes,Chip.bytes 4294967299,lion,0x736c657074,0x0102ff
check "a type with no rows has a header" table Fever entity,name
check "a type may have a column's name" exits 0 entity,_name,name "$keel" csv odd name
check "an unknown type gets the nearest" exits 2 "the nearest is 'Spot'" "$keel" csv zoo spot
check "an event is refused" exits 2 "is an event" "$keel" csv zoo Roar
check "and so are two links" exits 2 "both links" "$keel" csv zoo Likes Neighbour

warns_of_timers() {
    "$keel" json zoo 2>&1 >scene | grep 'no timers, so this leaves out 2'
}
if [ "${HAVE_JSON:?}" = yes ]; then
    check "json says that it leaves timers out" warns_of_timers
    check "json has labels, nesting and references" \
        exits 0 '"diet": "MEAT", "haunts": [{"x": 1.0, "y": 2.0}, {"x": 3.0, "y": 4.0}]' \
        "$keel" json zoo
    # shellcheck disable=SC2016 # A key.
    check "and the bytes of hooks" exits 0 '"Diary":{"$bytes":"736c657074"}' "$keel" json --compact zoo
else
    check "json says that it was not built" exits 2 "was not built" "$keel" json zoo
fi

check "row order is no difference" prints 0 diff zoo sorted </dev/null
check "diff lists every sort of difference" prints 1 diff zoo changed <<'END'
#1 (generation 3): only in zoo
#1 (generation 5): only in changed
#3 "lion": Animal.weight: 190.5 -> -0
#3 "lion": Animal.diet: MEAT (5) -> GRASS (0)
#3 "lion": Animal.haunts[1].y: 4 -> 4.5
#3 "lion": Animal.scores[1]: 8 -> -9
#3 "lion": Animal.motto: "eat, "nap"" -> "eat"
#3 "lion": Animal.rival: #2 "zebra" -> #4 "cub"
#3 "lion": Caged: only in zoo
#3 "lion": Chip, from byte 1: 02 ff -> 03 ff
#3 "lion": Diary, from byte 5: the end -> 20 77 65 6c 6c
#2 "zebra": Fever: only in changed
Gate.price: 12 -> 15
#3 "lion": Likes(#2 "zebra").strength: 0.5 -> 0.25
#2 "zebra": Neighbour(#3 "lion"): only in changed
END
check "and counts those past its limit" prints 1 diff --max 1 crowd zoo <<'END'
#6: only in crowd
and 49999 more: --max 0 lists all 50000
END
check "timers count" prints 1 diff zoo late <<'END'
timers: as many, with other times, entities or events
END
check "a type may be in one file" prints 1 diff zoo crate <<'END'
#2 "zebra": Crate: only in crate
END
check "or have other fields in each" prints 1 diff crate-later crate <<'END'
type Crate: field paint: only in crate-later
type Crate: field nails: u32 -> i32
#2 "zebra": Crate.wood: 6 -> 5
END
check "their order and added labels do not count" prints 0 diff crate crate-swapped </dev/null

escapes_controls() {
    { "$keel" info odd; "$keel" diff zoo odd; "$keel" csv odd "odd[2J"; } >said 2>&1
    cat said
    grep -Fq 'odd\u001b[2J  ' said && grep -Fq 'we\u001b]0;\u009b\u000a"' said &&
        grep -Fq "nearest is 'odd\\u001b[2J'" said && ! grep -q "$(printf '\033')" said
}
check "control characters are escaped" escapes_controls
check "but not in a table that goes to a file" exits 0 "$(printf 'we\033]0;')" "$keel" csv odd name

head -c 1000 zoo >short
{ head -c 500 zoo && printf '\377\376' && tail -c +503 zoo; } >flipped
{ head -c 8 zoo && printf '\2' && tail -c +10 zoo; } >newer
"$keel" csv zoo Spot >table.csv
: >empty
mkdir folder
check "a truncated file is refused" exits 2 "short: the data is truncated" "$keel" info short
check "and an empty one" exits 2 "after 0 bytes" "$keel" info empty
check "and changed bytes" exits 2 "fails its checksum" "$keel" diff zoo flipped
check "and a newer version" exits 2 "format version 2" "$keel" csv newer Spot
check "and a table" exits 2 "not a saved Keel world" "$keel" info table.csv
check "and a folder" exits 2 "folder: cannot" "$keel" info folder
check "and a missing file" exits 2 "absent: cannot open" "$keel" info absent

check "--version" exits 0 "keel 0." "$keel" --version
for name in info csv json diff view; do
    check "--help lists $name" exits 0 "  keel $name " "$keel" --help
    check "$name --help" exits 0 "Usage: keel $name" "$keel" "$name" --help
done
check "a command is needed" exits 2 "keel --help" "$keel"
check "an unknown one gets the nearest" exits 2 "nearest is 'diff'" "$keel" dif
check "operands are counted" exits 2 "usage: keel diff A B" "$keel" diff zoo
check "an option belongs to its command" exits 2 "not take '--max'" "$keel" info --max 3 zoo
check "a number is checked" exits 2 "whole number" "$keel" diff --max -1 zoo zoo
check "and its size" exits 2 "too large" "$keel" view --port 65536 zoo

reads_a_pipe() {
    # shellcheck disable=SC2002 # A pipe cannot seek.
    cat zoo | "$keel" diff sorted -
}
stops_at_a_closed_pipe() {
    { "$keel" csv crowd Spot 2>complaint; echo $? >status; } | head -n 1
    cat status complaint
    # The signal ends it, unless whatever started the tests ignores that.
    { [ "$(cat status)" -gt 128 ] && [ ! -s complaint ]; } || grep -q 'cannot write' complaint
}
reports_a_full_disk() {
    for arguments in 'info zoo' 'csv crowd Spot' 'diff zoo changed' --help; do
        # shellcheck disable=SC2086 # A list of words.
        "$keel" $arguments >/dev/full 2>complaint
        same $? 2 && grep 'cannot write the output' complaint || return 1
    done
}
if [ -z "${EXEEXT:-}" ] && [ -c /dev/full ]; then
    check "- is standard input" reads_a_pipe
    check "a closed pipe ends it" stops_at_a_closed_pipe
    check "a full disk is reported" reports_a_full_disk
else
    skip "pipes and a full disk: they need POSIX and /dev/full"
fi

serves_until_interrupted() {
    "$keel" view zoo >address &
    server=$!
    while [ ! -s address ] && kill -0 "$server"; do sleep 0.05; done
    python3 - "$(cat address)" <<'END'
import json, sys, urllib.request
request = urllib.request.Request(sys.argv[1] + "api/state", b"{}", {"Content-Type": "application/json"})
state = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60))
print(state)
sys.exit((state["title"], state["entities"], state["readOnly"], state["frame"]) != ("zoo", 5, True, 0))
END
    answered=$?
    kill -INT "$server"
    wait "$server" && [ "$answered" = 0 ]
}
if [ "${HAVE_INSPECT:?}" != yes ]; then
    check "view says that it was not built" exits 2 "was not built" "$keel" view zoo
elif command -v python3 >/dev/null; then
    check "view serves the world, read-only, until an interrupt" serves_until_interrupted
else
    skip "view: its test needs python3"
fi

page_is_sound() {
    groff -man -ww -z "$page" 2>warnings && diff /dev/null warnings
}
page_has_each_option() {
    for name in csv json diff view; do "$keel" "$name" --help; done |
        sed -n 's/^      --\([a-z]*\).*/\1/p' >options
    same "$(grep -c . options)" 4 && while read -r name; do
        grep -E '^\.BI? \\-\\-'"$name" "$page" || return 1
    done <options
}
check "the manual page has each option" page_has_each_option
if command -v groff >/dev/null; then
    check "and is rendered with no warning" page_is_sound
else
    skip "rendering the manual page: it needs groff"
fi

finish
