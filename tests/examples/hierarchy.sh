#!/bin/sh
# The hierarchy example, against positions worked out from its geometry.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
hierarchy=$examples/hierarchy

check "a moon follows its planet and its star" \
    gives 0.001 "moon_x=298 moon_y=10 bodies=9" "$hierarchy" --stars 3
check "turning a planet turns its moons" \
    gives 0.001 "moon_x=90 moon_y=-2 bodies=1" "$hierarchy" --stars 1 --degrees 180
check "threads change nothing" ignores_threads "$hierarchy"

finish
