#!/bin/sh
# Checks that each folder includes only those before it in this list, and that the examples and
# libkeel-mpi use only public headers. Public headers go by topic, not by layer, so their one rule
# is that the data side never includes those that scheduler/ installs.
set -eu
layers='src/base src/types src/storage src/world src/view src/property src/sim src/snapshot
        scheduler/jobs scheduler/plan scheduler/run scheduler/report scheduler/loop'

# shellcheck disable=SC2016 # An awk program.
find include src scheduler addons examples -name '*.[ch]' -o -name '*.[ch]pp' | LC_ALL=C sort |
    xargs awk -v layers="$(echo "$layers" | tr '\n' ' ')" '
    # The layer of a path from the top of the tree, or "" if it is in none.
    function layer_of(path,    parts) {
        if (path in installed_by)
            return installed_by[path]
        split(path, parts, "/")
        return rank[parts[1] "/" parts[2]] ? parts[1] "/" parts[2] : ""
    }
    function refuse(why) {
        printf "%s:%d: includes %s, but %s\n", FILENAME, FNR, header, why
        failed = 1
    }
    /^ *# *include *["<]/ {
        header = $0
        sub(/^[^"<]*["<]/, "", header)
        sub(/[">].*/, "", header)
        public = header ~ /^keel\//
        from = FILENAME ~ /^(src|scheduler|include)\// ? layer_of(FILENAME) : ""
        to = layer_of(public ? "include/" header : header)
        if (to == "")
            to = layer_of("src/" header)

        if (header ~ /\.\.\//)
            refuse("paths start at the top of the tree or at src/")
        else if (FILENAME ~ /^(src|scheduler)\// && from == "")
            refuse("its folder is not a layer in tools/layering.sh")
        else if (FILENAME !~ /^(src|scheduler)\// && !public && to != "")
            refuse("it may use only public headers")
        else if (from != "" && header ~ /^(keel\/keel\.h|keel\/mpi\.h|(mpi|tests|examples|bench)\/)/)
            refuse("the library may use only its own lower layers")
        else if (from ~ /^src/ && to ~ /^scheduler/ || from != "" && !public && rank[to] > rank[from])
            refuse(from " may not use " to)
        else if (from == "scheduler/jobs" && to != "" && to != from && to != "src/base")
            refuse("the job system knows nothing of entities")
    }
    BEGIN {
        count = split(layers, names, " ")
        for (i = 1; i <= count; i++) {
            rank[names[i]] = i
            while ((getline line < (names[i] "/local.mk")) > 0)
                while (match(line, /include\/keel\/[a-z_]+\.h/)) {
                    installed_by[substr(line, RSTART, RLENGTH)] = names[i]
                    line = substr(line, RSTART + RLENGTH)
                }
        }
    }
    END { exit failed }' || exit 1
