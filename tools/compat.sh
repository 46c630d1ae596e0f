#!/bin/sh
# ./dev compat: the examples and tests of release 0.1, from git's history, on today's shared library.
# They are built twice: with that release's headers, as a program that is not recompiled, and with
# today's.
. tools/common.sh

release=cbb6b09
need_build_packages git g++ libcunit1-dev
configure_build compat --disable-static --without-mpi --without-json --without-inspect \
    CFLAGS='-O1 -g1'
say "Building $build"
quietly run_make libkeel.la

work=$PWD/$build/released
rm -rf "$work"
mkdir -p "$work/source"
git archive "$release" | tar -x -C "$work/source"

# These tests of that release cannot hold, and no others may fail. The first three expect a refusal
# of an enum value that now has a meaning. The others expect `auto_group` to create groups, where it
# now keeps archetype order: see docs/upgrading.md.
sort >"$work/expected" <<'TESTS'
contradictory_views_are_refused_by_name_wherever_they_are_used
impossible_declarations_are_refused_before_the_system_runs
malformed_queries_and_indexes_are_refused
a_group_comes_only_on_request_and_once_it_has_paid_for_itself
a_group_goes_when_its_upkeep_outweighs_it_and_comes_back_when_that_ends
a_rival_displaces_a_group_only_if_it_gains_twice_as_much
no_steady_load_makes_a_group_flap
TESTS

# run_with NAME HEADERS
run_with() {
    say "Building and running release 0.1's programs with the $1 headers"
    mkdir "$work/$1"
    make -s -j "$jobs" -C "$work/$1" -f "$PWD/tools/compat.mk" \
        source="$work/source" headers="$2" library="$PWD/$build/.libs"
    find "$work/$1" -name '*.log' -exec cat {} + >"$work/$1.out"
    sed -n -e 's/^  Test: \([a-z0-9_]*\) .*FAILED$/\1/p' -e 's/^FAIL //p' "$work/$1.out" | sort |
        diff "$work/expected" - || die "Other tests failed than expected. See $work/$1.out."
    awk -v expected="$(wc -l <"$work/expected")" '
        $2 == "passed," { passed += $1; failed += $3 }
        END { print passed " passed, " failed - expected " failed, " expected " known to differ"
              exit failed != expected }' "$work/$1.out"
}

run_with old "$work/source/include"
run_with new "$PWD/include"
