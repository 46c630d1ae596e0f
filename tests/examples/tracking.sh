#!/bin/sh
# The tracking example: its display sees each change once, and nothing else.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
tracking=$examples/tracking

check "one frame redraws a tenth" \
    gives 0 "added=100 redrawn=10 erased=0" "$tracking" --candles 100 --steps 1
check "a candle is redrawn twice, then erased with its last wax" \
    gives 0 "added=100 redrawn=200 erased=100 wax_wasted=100" "$tracking" --candles 100 --steps 50
check "threads change nothing" ignores_threads "$tracking"

finish
