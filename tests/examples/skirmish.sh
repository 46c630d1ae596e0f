#!/bin/sh
# The skirmish example.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
skirmish=$examples/skirmish
scene=$abs_srcdir/examples/skirmish-src/scene.json

check "the armies are those of the scene" gives 0 "red=1751 blue=1581" "$skirmish" --steps 0
check "threads change nothing" ignores_threads "$skirmish" --steps 150

resumes() {
    whole=$(result "$skirmish" --steps 200 --threads 1) &&
        "$skirmish" --steps 150 --threads 2 --save saved &&
        resumed=$(result "$skirmish" --load saved --steps 50 --threads 3) &&
        echo "$whole, $resumed" && [ "$whole" = "$resumed" ] &&
        awk "BEGIN { $(echo "${whole% hash=*}" | tr ' ' ';'); exit !(red < 1700 && blue < 1550) }"
}
check "both sides lose units, and a saved run goes on as an unbroken one" resumes

follows_seed_and_scene() {
    first=$(result "$skirmish" --steps 3) &&
        [ "$first" = "$(result "$skirmish" --steps 3 --scene "$scene")" ] &&
        second=$(result "$skirmish" --steps 3 --seed 2) && [ "$first" != "$second" ]
}
check "the scene's file gives the same battle, and another seed another" follows_seed_and_scene

# David has 500 points and a medkit of 30, and Goliath's turret takes 80 every 45 steps.
sed 's/"count": [0-9]*/"count": 0/' "$scene" >duel.json
check "a veteran outlives six shells" gives 0 "red=1 blue=1" "$skirmish" --scene duel.json --steps 280
check "and falls to the seventh" gives 0 "red=1 blue=0" "$skirmish" --scene duel.json --steps 320

sed 's/"Health": 300/"Helth": 300/' "$scene" >misspelt.json
check "a misspelt type is refused with the right name" \
    exits 1 Health "$skirmish" --scene misspelt.json
echo '{}' >empty.json
check "a scene with no battle is refused" exits 1 "has no Battle" "$skirmish" --scene empty.json
check "a missing scene is refused" exits 1 absent "$skirmish" --scene absent
check "a scene is not saved over" \
    exits 2 "would replace" "$skirmish" --scene duel.json --save duel.json
check "--load refuses a scene" exits 2 "its own scene" "$skirmish" --load saved --scene duel.json

finish
