#!/bin/sh
# The rollback example: however late the input is, the game ends as it does with none late.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
rollback=$examples/rollback

# ends_alike STEPS DELAY
ends_alike() {
    prompt=$(result "$rollback" --steps "$1" --delay 0) &&
        late=$(result "$rollback" --steps "$1" --delay "$2") || return 1
    printf '%s\n%s\n' "$prompt" "$late"
    [ "${prompt%% *}" = rollbacks=0 ] && [ "${late%% *}" != rollbacks=0 ] &&
        [ "${prompt#* }" = "${late#* }" ]
}
both_are_hit() {
    result "$rollback" | grep 'first_hits=[1-9].* second_hits=[1-9]'
}

for delay in 1 7 60; do
    check "input that is $delay frames late changes nothing" ends_alike 600 "$delay"
done
check "input may arrive after the last frame" ends_alike 20 60
check "shots find their mark" both_are_hit
check "threads change nothing" ignores_threads "$rollback"
check "too long a delay is refused" exits 2 "--delay takes" "$rollback" --delay 61

finish
