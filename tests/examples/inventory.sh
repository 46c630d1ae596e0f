#!/bin/sh
# The inventory example, before and after its rollback.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"

prints() {
    "$examples/inventory" | tr -d '\r' | grep -Fx "$1"
}

check "the loot is packed in order" \
    prints "after the frame: hero has [bread] [a sword] [a map of the northern marshes]"
check "a restore brings the old bag back" prints "rolled back: hero has [bread]"

finish
