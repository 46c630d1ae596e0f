#!/bin/sh
# Compiles each C block of the manual as a file of its own, as a user would, and runs those that
# have a main function. `make check` supplies the environment.
# shellcheck disable=SC2086 # Flags are lists of words.
set -u
: "${abs_srcdir:?}" "${abs_builddir:?}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
passed=0 failed=0 skipped=0

# try_block FILE COMPILER...
try_block() {
    file=$1
    shift
    set -- "$@" -Wall -Wextra -pedantic -Werror -I"$abs_srcdir/include" $CPPFLAGS
    if grep -q 'keel/mpi\.h' "$file"; then
        "$@" $MPI_CFLAGS -c "$file" -o block.o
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
    if [ "$available" != yes ]; then
        echo "SKIP $name (available: $available)"
        skipped=$((skipped + 1))
    elif try_block "$@" >output 2>&1; then
        echo "ok   $name"
        passed=$((passed + 1))
    else
        echo "FAIL $name (exit status $?)"
        cat output
        failed=$((failed + 1))
    fi
}

for page in "$abs_srcdir"/*.md "$abs_srcdir"/docs/*.md; do
    awk -v prefix="$(basename "$page" .md)" -f "$abs_srcdir/tests/docs/blocks.awk" "$page" >blocks
    while read -r block line; do
        place=${page#"$abs_srcdir"/}:$line
        can_build=yes
        if grep -q 'keel/mpi\.h' "$block"; then
            can_build=$HAVE_MPI
        fi
        check "$place" "$can_build" "$block" $CC -std=c11 $CFLAGS
        if [ "$block" = README-1.c ]; then
            check "$place as C++17" "$HAVE_CXX" "$block" $CXX -std=c++17 $CXXFLAGS -x c++
        fi
    done <blocks
done

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" = 0 ] && [ "$passed" != 0 ]
