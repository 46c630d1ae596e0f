#!/bin/sh
# Compiles each C or C++ block of the manual as a file of its own, as a user would, and runs those
# that have a main function. `make check` supplies the environment.
# shellcheck disable=SC2086 # Flags are lists of words.
set -u
: "${abs_srcdir:?}" "${abs_builddir:?}"

# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"

# try_block FILE COMPILER...
try_block() {
    file=$1
    shift
    set -- "$@" -Wall -Wextra -pedantic -Werror -I"$abs_srcdir/include" $CPPFLAGS
    if grep -q 'keel/mpi\.h' "$file"; then
        "$@" $MPI_CFLAGS -c "$file" -o block.o
    elif grep -q 'keel/json\.h' "$file" && grep -Eq '^ *int main *\(' "$file"; then
        "$@" "$file" -x none "$abs_builddir/.libs/libkeel-json.a" "$abs_builddir/.libs/libkeel.a" \
            $LDFLAGS $JSON_LIBS $KEEL_LIBS -o block && ./block </dev/null
    elif grep -q 'keel/inspect\.h' "$file" && grep -Eq '^ *int main *\(' "$file"; then
        "$@" "$file" -x none "$abs_builddir/.libs/libkeel-inspect.a" "$abs_builddir/.libs/libkeel.a" \
            $LDFLAGS $INSPECT_LIBS $KEEL_LIBS -o block && ./block </dev/null
    elif grep -Eq '^ *int main *\(' "$file"; then
        "$@" "$file" -x none "$abs_builddir/.libs/libkeel.a" $LDFLAGS $KEEL_LIBS -o block &&
            ./block </dev/null
    else
        "$@" -c "$file" -o block.o
    fi
}

# check NAME AVAILABLE FILE COMPILER...
check() {
    name=$1 available=$2
    shift 2
    if [ "$available" = yes ]; then
        try_block "$@" >output 2>&1
        record $? "$name"
    else
        skip "$name (available: $available)"
    fi
}

for page in "$abs_srcdir"/*.md "$abs_srcdir"/docs/*.md; do
    awk -v prefix="$(basename "$page" .md)" -f "$abs_srcdir/tests/docs/blocks.awk" "$page" >blocks
    while read -r block line; do
        place=${page#"$abs_srcdir"/}:$line
        if [ "${block##*.}" = cpp ]; then
            # Optimising would double the time, and find nothing wrong with a page.
            check "$place" "$HAVE_CXX" "$block" $CXX -std=c++17 $CXXFLAGS -O0 -g0
            continue
        fi
        can_build=yes
        if grep -q 'keel/mpi\.h' "$block"; then
            can_build=$HAVE_MPI
        elif grep -q 'keel/json\.h' "$block"; then
            can_build=$HAVE_JSON
        elif grep -q 'keel/inspect\.h' "$block"; then
            can_build=$HAVE_INSPECT
        fi
        check "$place" "$can_build" "$block" $CC -std=c11 $CFLAGS
        if [ "$block" = README-1.c ]; then
            check "$place as C++17" "$HAVE_CXX" "$block" $CXX -std=c++17 $CXXFLAGS -x c++
        fi
    done <blocks
done

finish
