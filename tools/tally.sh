# shellcheck shell=sh
# Sourced by test scripts. Moves to a scratch folder that goes away at exit, and counts results.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
passed=0 failed=0 skipped=0

# record STATUS NAME: a status other than 0 is a failure, and shows the file "output".
record() {
    if [ "$1" = 0 ]; then
        echo "ok   $2"
        passed=$((passed + 1))
    else
        echo "FAIL $2 (status $1)"
        sed 's/^/    /' output
        failed=$((failed + 1))
    fi
}

skip() {
    echo "SKIP $1"
    skipped=$((skipped + 1))
}

# host_only REASON: skips the whole script in a build for another platform.
host_only() {
    [ -n "${KEEL_LAUNCHER:-}" ] || return 0
    echo "SKIP on another platform: $1"
    exit 77
}

# runnable PROGRAM: prints a path that runs a built program, through KEEL_LAUNCHER if there is one.
runnable() {
    if [ -z "${KEEL_LAUNCHER:-}" ]; then
        echo "$1"
        return
    fi
    mkdir -p "$scratch/.launch"
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$KEEL_LAUNCHER" "$1${EXEEXT:-}" \
        >"$scratch/.launch/${1##*/}"
    chmod +x "$scratch/.launch/${1##*/}"
    echo "$scratch/.launch/${1##*/}"
}

# The script's last line, and its exit status.
finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" = 0 ] && [ "$passed" != 0 ]
}
