# shellcheck shell=sh
# What the tests of the example programs share. A test sources this, makes checks, and calls finish.
set -u

# shellcheck source=tools/tally.sh
. "${abs_srcdir:?}/tools/tally.sh"

# The folder of the example programs, or of scripts that launch them.
examples=${abs_builddir:?}/examples
if [ -n "${KEEL_LAUNCHER:-}" ]; then
    for built in "$examples"/*"${EXEEXT:-}"; do
        [ ! -f "$built" ] || runnable "${built%"${EXEEXT:-}"}" >/dev/null
    done
    examples=$scratch/.launch
fi

# check NAME COMMAND...: passes if the command succeeds, and otherwise shows what it printed.
check() {
    check_name=$1
    shift
    "$@" >"$scratch/output" 2>&1
    record $? "$check_name"
}

# exits STATUS TEXT COMMAND...: it ends with that status and says TEXT, on standard output for
# status 0 and on standard error for any other.
exits() {
    exits_status=$1 exits_text=$2
    shift 2
    "$@" >"$scratch/out" 2>"$scratch/err"
    set -- $?
    echo "status $1"
    cat "$scratch/out" "$scratch/err"
    [ "$1" = "$exits_status" ] || return 1
    if [ "$1" = 0 ]; then set -- out; else set -- err; fi
    grep -Fq -e "$exits_text" "$scratch/$1"
}

# result COMMAND...: prints its last line, without the time. Fails if the command does, or if that
# line has no hash.
result() {
    "$@" >"$scratch/result" && sed -n '$ { s/ seconds=[0-9.]*//; p; }' "$scratch/result" |
        grep ' hash='
}

# same TEXT TEXT: they are equal, and not empty.
same() {
    echo "$1, $2"
    [ -n "$1" ] && [ "$1" = "$2" ]
}

# gives TOLERANCE "KEY=VALUE..." COMMAND...: its last line has each key, near that value.
gives() {
    gives_tolerance=$1 gives_wanted=$2
    shift 2
    result "$@" | awk -v tolerance="$gives_tolerance" -v wanted="$gives_wanted" '
        { print; for (i = 1; i <= NF; i++) { split($i, pair, "="); got[pair[1]] = pair[2] } }
        END {
            for (i = split(wanted, pairs, " "); i > 0; i--) {
                split(pairs[i], pair, "=")
                gap = got[pair[1]] - pair[2]
                if (got[pair[1]] !~ /^-?[0-9]/ || gap > tolerance || -gap > tolerance) {
                    print "wanted " pairs[i]
                    exit 1
                }
            }
        }'
}

# ignores_threads COMMAND...: its last line is the same on 1, 2, 3 and 8 threads.
ignores_threads() {
    serial=$(result "$@" --threads 1) || return 1
    for threads in 2 3 8; do
        threaded=$(result "$@" --threads "$threads") || return 1
        printf '1: %s\n%s: %s\n' "$serial" "$threads" "$threaded"
        [ "$threaded" = "$serial" ] || return 1
    done
}
