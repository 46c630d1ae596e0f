#!/bin/sh
# The pasture example.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
pasture=$examples/pasture

# holds CONDITION OPTION...: an awk condition on the values of the last line.
holds() {
    condition=$1
    shift
    line=$(result "$pasture" "$@") || return 1
    echo "$line"
    awk "BEGIN { $(echo "${line% hash=*}" | tr ' ' ';'); exit !($condition) }"
}
books='sheep + wolves == initial + births - deaths && births > 0 && deaths > 0'
check "births and deaths account for every animal" holds "$books" --size 64 --steps 200
check "a field of one cell works" holds "step == 50" --size 1 --steps 50
check "patches leave most of the field empty" \
    holds "initial > 0 && initial < 300" --size 64 --steps 0 --patches 3
if [ -z "${KEEL_SANITIZER:-}" ]; then
    check "both species persist at the default size" \
        holds "$books && step == 500 && sheep > 1000 && wolves > 1000 && sheep + wolves >= 100000"
else
    skip "the default size (it is too slow under a sanitizer)"
fi

# Every split system has several slices at this size.
check "threads change nothing" ignores_threads "$pasture" --size 128 --steps 25

hash_follows_seed() {
    first=$(result "$pasture" --size 16 --steps 5) &&
        second=$(result "$pasture" --size 16 --steps 5 --seed 2) && [ "$first" != "$second" ]
}
check "another seed gives another field" hash_follows_seed

resumes() {
    whole=$(result "$pasture" --size 64 --steps 200 --threads 1) &&
        "$pasture" --size 64 --steps 100 --threads 2 --save saved &&
        resumed=$(result "$pasture" --load saved --steps 100 --threads 3) &&
        echo "$whole, $resumed" && [ "$whole" = "$resumed" ]
}
check "a saved run goes on as an unbroken one" resumes
head -c 1000 saved >short
check "a truncated world is refused" exits 1 short "$pasture" --load short
check "a missing world is refused" exits 1 absent "$pasture" --load absent
check "--load refuses another size" exits 2 "its own size" "$pasture" --load saved --size=8

writes_files() {
    plain=$(result "$pasture" --size 32 --steps 20) &&
        watched=$(result "$pasture" --size 32 --steps 20 --explain --csv table.csv \
            --report report.html) && [ "$plain" = "$watched" ]
}
table_ends_with_the_result() {
    cat table.csv
    last=$(result "$pasture" --size 32 --steps 20 | sed 's/ hash=.*//; s/[a-z]*=//g; s/ /,/g')
    [ "$(wc -l <table.csv)" = 22 ] && [ "$(tail -n 1 table.csv | tr -d '\r')" = "$last" ]
}
picture_has_each_colour() {
    python3 -c '
import struct, zlib
data, at, chunks = open("field.png", "rb").read(), 8, {}
assert data[:8] == b"\x89PNG\r\n\x1a\n"
while at < len(data):
    size, = struct.unpack_from(">I", data, at)
    body = data[at + 4:at + 8 + size]
    assert struct.unpack_from(">I", data, at + 8 + size)[0] == zlib.crc32(body)
    chunks[body[:4]] = chunks.get(body[:4], b"") + body[4:]
    at += size + 12
assert struct.unpack_from(">IIBB", chunks[b"IHDR"]) == (32, 32, 8, 2)
lines, above, colours = zlib.decompress(chunks[b"IDAT"]), [0] * 99, set()
assert len(lines) == 97 * 32
# Each line starts with a filter, which predicts a byte from those of the neighbouring pixels.
for start in range(0, len(lines), 97):
    row = [0] * 3
    for x, byte in enumerate(lines[start + 1:start + 97]):
        left, up, corner = row[x], above[x + 3], above[x]
        nearest = min(left, up, corner, key=lambda near: abs(left + up - corner - near))
        row.append((byte + (0, left, up, (left + up) // 2, nearest)[lines[start]]) % 256)
    colours.update(zip(row[3::3], row[4::3], row[5::3]))
    above = row
assert colours == {(122, 96, 62), (62, 168, 66), (245, 245, 238), (190, 24, 24)}'
}
check "writing files changes nothing" writes_files
check "the table has a row per step" table_ends_with_the_result
if exits 2 "needs stb" "$pasture" --size 1 --steps 0 --picture field.png >/dev/null; then
    skip "the picture (it needs libstb-dev)"
else
    check "drawing changes nothing" same "$(result "$pasture" --size 32 --steps 20)" \
        "$(result "$pasture" --size 32 --steps 20 --picture field.png)"
    check "the picture is a PNG of soil, grass, sheep and wolves" picture_has_each_colour
fi
check "the report names the systems" grep -q claim_grass report.html
for option in --csv --picture --report --save; do
    # These runs would never end.
    check "$option fails at once where it cannot write" \
        exits 1 absent/file "$pasture" --size 4 --steps 1000000000000 "$option" absent/file
    check "$option fails at once on a folder" \
        exits 1 directory "$pasture" --size 4 --steps 1000000000000 "$option" .
done
check "a table does not replace the world that it is of" \
    exits 2 "would replace saved" "$pasture" --load saved --csv ./saved
check "two outputs do not share a file" exits 2 "would replace both" "$pasture" --csv both --save both
check "a world is saved over the one that it goes on from" \
    gives 0 step=101 "$pasture" --load saved --steps 1 --save saved
check "an option is not taken for a file's name" \
    exits 2 "--csv needs a value" "$pasture" --csv --explain
check "--size 0 is refused" exits 2 "--size takes" "$pasture" --size 0

finish
