#!/bin/sh
# tools/layering.sh [BUILD]
# Checks that each folder uses only those before it in this list, and that the examples and the
# add-ons use only public headers. It reads the includes; or, given a build folder, the symbols of
# the library's objects, which also show the calls that go through public headers.
set -eu
layers='src/platform src/base src/math src/random src/types src/storage src/serial src/world
        src/command src/event src/relation src/view src/system src/grouping src/property
        src/timer src/grid src/prefab src/snapshot src/reload src/csv src/study
        scheduler/jobs scheduler/plan scheduler/run scheduler/report scheduler/loop'
layers=$(echo "$layers" | tr '\n' ' ')

# shellcheck disable=SC2016 # Awk programs.
rules='
    # The layer of a path from the top of the tree, or "" if it is in none.
    function layer_of(path,    parts) {
        split(path, parts, "/")
        return rank[parts[1] "/" parts[2]] ? parts[1] "/" parts[2] : ""
    }
    # Why one layer may not use another, or "".
    function objection(from, to) {
        if (rank[to] > rank[from])
            return from " may not use " to
        if (from == "scheduler/jobs" && to != from && rank[to] > rank["src/base"])
            return "the job system knows nothing of entities"
        return ""
    }
    BEGIN {
        count = split(layers, names, " ")
        for (i = 1; i <= count; i++)
            rank[names[i]] = i
    }'

# shellcheck disable=SC2016
check_includes() {
    find include src scheduler addons examples -name '*.[ch]' -o -name '*.[ch]pp' | LC_ALL=C sort |
        xargs awk -v layers="$layers" "$rules"'
    function refuse(why) {
        printf "%s:%d: includes %s, but %s\n", FILENAME, FNR, header, why
        failed = 1
    }
    /^ *# *include *["<]/ {
        header = $0
        sub(/^[^"<]*["<]/, "", header)
        sub(/[">].*/, "", header)
        from = layer_of(FILENAME)
        to = layer_of(header) != "" ? layer_of(header) : layer_of("src/" header)

        if (header ~ /\.\.\//)
            refuse("paths start at the top of the tree or at src/")
        else if (FILENAME ~ /^(src|scheduler)\// && from == "")
            refuse("its folder is not a layer in tools/layering.sh")
        else if (from == "" && to != "")
            refuse("it may use only public headers")
        else if (from != "" && header ~ /^(keel\/(keel|inspect|json|mpi)\.h|(addons|tests|examples|bench)\/)/)
            refuse("the library may use only its own lower layers")
        else if (to != "" && objection(from, to) != "")
            refuse(objection(from, to))
    }
    END { exit failed }'
}

# shellcheck disable=SC2016
check_symbols() {
    cd "$1"
    find src scheduler -name '*.o' | LC_ALL=C sort | xargs "${NM:-nm}" -A -P -g |
        awk -v layers="$layers" "$rules"'
    $3 == "U" { used[$1, $2] = 1; next }
    { home[$2] = layer_of($1) }
    END {
        for (use in used) {
            split(use, pair, SUBSEP)
            if (!(pair[2] in home))
                continue
            checked++
            why = objection(layer_of(pair[1]), home[pair[2]])
            if (why != "") {
                printf "%s uses %s, but %s\n", pair[1], pair[2], why
                failed = 1
            }
        }
        if (!checked)
            print "there are no objects to check"
        exit failed || !checked
    }'
}

if [ $# = 0 ]; then check_includes || exit 1; else check_symbols "$1" || exit 1; fi
