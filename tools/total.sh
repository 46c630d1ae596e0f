#!/bin/sh
# total.sh BUILD MAKE-STATUS
# Reports on the logs that `make check` left: failures in full, a line per test program, and one
# total. A program that fails or ends without its own "N passed, N failed" counts as a failure.
set -eu
build=$1 harness=$2
passed=0 failed=0 skipped=0 table=

for result in $(cd "$build" && find . -name '*.trs' | LC_ALL=C sort); do
    name=${result#./}
    name=${name%.trs}
    log=$build/$name.log
    outcome=$(sed -n 's/^:test-result: *//p' "$build/$result")
    counts=$(grep -aE '^[0-9]+ passed, [0-9]+ failed(, [0-9]+ skipped)?$' "$log" | tail -n 1)
    # shellcheck disable=SC2046 # Splits into the numbers.
    set -- $(echo "$counts" | tr -c '0-9' ' ')
    its_passed=${1:-0} its_failed=${2:-0} its_skipped=${3:-0}
    if [ "$outcome" = SKIP ]; then
        [ "$its_skipped" != 0 ] || its_skipped=1
    elif [ "$outcome" != PASS ] || [ $((its_passed + its_skipped)) = 0 ]; then
        [ "$its_failed" != 0 ] || its_failed=1
    fi
    note=
    if [ "$its_failed" != 0 ]; then
        outcome=FAIL
        printf '\n== %s\n' "$log"
        sed 's/^/  | /' "$log"
        [ -n "$counts" ] || note=' (it ended without its counts)'
    elif [ "$its_skipped" != 0 ]; then
        note=$(echo && grep -aiE '(^|[^_[:alnum:]])skip(ped)?[ :]' "$log" | grep -av 'exit status' | sed 's/^/        /')
    fi
    table=$table$(printf '\n%-5s %-40s %4d ok %3d failed %3d skipped%s' "$outcome" "$name" \
        "$its_passed" "$its_failed" "$its_skipped" "$note")
    passed=$((passed + its_passed))
    failed=$((failed + its_failed))
    skipped=$((skipped + its_skipped))
done

if [ "$failed" = 0 ] && { [ "$harness" != 0 ] || [ -z "$table" ]; }; then
    cat "$build/check.out"
    failed=1
fi
printf '%s\n\n' "$table"
if [ "$skipped" = 0 ]; then
    echo "$passed passed, $failed failed"
else
    echo "$passed passed, $failed failed, $skipped skipped"
fi
[ "$failed" = 0 ]
