#!/bin/sh
# ./dev soak [PROGRAMS]: endurance, and a long comparison with the reference model.
# KEEL_SEED is the first program's seed, 1 by default.
. tools/common.sh

programs=${1:-100000}
need_count "$programs" PROGRAMS
need_build_packages libcunit1-dev
configure_build soak --disable-shared --enable-checks --without-mpi
say "Building $build"
quietly run_make built-sources
quietly run_make tests/faults/check tests/faults/far_limits
say "Reaching the limits on steps, edges and views"
"$build/tests/faults/far_limits"
say "Running a million frames, and fifty million entities in about 4 GB"
KEEL_SOAK=1 "$build/tests/faults/check" test_endurance.c
quietly run_make tests/model/check
say "Checking $programs generated programs"
KEEL_SOAK=$programs exec "$build/tests/model/check"
