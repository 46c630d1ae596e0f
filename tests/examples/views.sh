#!/bin/sh
# The views example, against counts worked out from its rules.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
views=$examples/views

# Of 60 horses 40 have wings or a horn, and 10 both. Of those 2 are frozen, and 4 others saddled.
check "each view has its horses" \
    gives 0 "magic=40 flying=8 statues=2 miles=108" "$views" --horses 60
check "an empty world has none" gives 0 "magic=0 flying=0 statues=0 miles=0" "$views" --horses 0
check "threads change nothing" ignores_threads "$views"

finish
