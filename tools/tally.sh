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

# The script's last line, and its exit status.
finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" = 0 ] && [ "$passed" != 0 ]
}
