#!/bin/sh
# The demo script. Its runs are full-sized, so under a sanitizer only its failures are tried.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
demo=$abs_srcdir/examples/demo.sh

if [ -z "${KEEL_SANITIZER:-}" ]; then
    mkdir "$scratch/build" && ln -s "$examples" "$scratch/build/examples"
    library=$abs_builddir/libkeel-inspect.la
    [ ! -f "$library" ] || ln -s "$library" "$scratch/build"
    check "the demo ends with equal hashes" exits 0 "equal:" "$demo" "$scratch/build"
    check "the demo writes a report" grep -q fall_prey "$scratch/build/report.html"
    cp "$scratch/out" "$scratch/shown"
    for text in "may overlap" "ms per run" "Speed-up: " "wolves=" "/build/report.html"; do
        check "the demo shows '$text'" grep -F "$text" "$scratch/shown"
    done
    if [ "${HAVE_INSPECT:-}" = yes ] && [ "${HAVE_JSON:-}" = yes ]; then
        check "the demo ends with the command that opens the inspector" \
            same "$(tail -n 1 "$scratch/shown")" "  $scratch/build/examples/skirmish --inspect"
    else
        skip "the demo's last command (it needs libkeel-inspect and libkeel-json)"
    fi
else
    skip "the full-sized demo (it is too slow under a sanitizer)"
fi

mkdir "$scratch/examples"
printf '#!/bin/sh\necho "step=1 seconds=1.0 hash=$#"\n' >"$scratch/examples/melt"
chmod +x "$scratch/examples/melt"
check "the demo fails if the hashes differ" exits 1 "hashes differ" "$demo" "$scratch"
check "the demo refuses a folder with no build" exits 2 usage "$demo" "$scratch/none"

finish
