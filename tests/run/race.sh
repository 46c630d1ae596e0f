#!/bin/sh
# The scheduler hides no race of a user's from ThreadSanitizer, and shows none where there is none.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
race=$(runnable "$abs_builddir/tests/run/race")

is_reported() {
    TSAN_OPTIONS=exitcode=66 exits 66 "ThreadSanitizer: data race" "$race" planted &&
        grep -q add_to_total "$scratch/err"
}

check "systems that declare what they share do not race" "$race"
if [ "${KEEL_SANITIZER:-}" = thread ]; then
    check "a planted race between systems is reported" is_reported
else
    skip "a planted race between systems is reported (it needs ThreadSanitizer)"
fi
finish
