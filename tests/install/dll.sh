#!/bin/sh
# Windows's DLLs export what symbols.txt lists, and serve programs in C and C++.
# shellcheck disable=SC2086,SC2154 # The flags are lists, and make sets them and the folders.
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
libs=$abs_builddir/.libs
if [ ! -e "$libs/libkeel.dll.a" ]; then
    echo "skipped: this build has no DLL"
    exit 77
fi
cp "$libs"/libkeel*.dll .
objdump=$($CC -print-prog-name=objdump)
flags="-O0 -Wall -Wextra -Werror -I$abs_srcdir/include -I$abs_srcdir -L$libs"

exports_its_list() {
    grep "^$1 " "$abs_srcdir/tests/install/symbols.txt" >listed
    $objdump -p "$1"-[0-9]*.dll | sed -n "/Name Pointer\\] Table/,/^\$/s/.*\\] \\([^ ]*\\)\$/$1 \\1/p" |
        sed 1d | LC_ALL=C sort | diff listed -
}

imports() {
    $objdump -p "$1" | grep -q "DLL Name: $2-[0-9]"
}

c_agrees_with_the_static_example() {
    $CC -std=c11 -ffp-contract=off $flags "$abs_srcdir/examples/rollback.c" \
        "$abs_builddir/examples/support/.libs/libexample.a" -lkeel -o c.exe &&
        imports c.exe libkeel && result "$examples/rollback" --threads 3 >wanted &&
        result $KEEL_LAUNCHER ./c.exe --threads 3 | diff wanted -
}

cxx_agrees_with_the_static_example() {
    $CXX -std=c++17 $flags "$abs_srcdir/examples/inventory.cpp" -lkeel -o cxx.exe &&
        imports cxx.exe libkeel && "$examples/inventory" >wanted && $KEEL_LAUNCHER ./cxx.exe >shown &&
        diff wanted shown
}

json_shares_types_and_errors() {
    cat >json.c <<'END'
#include <keel/json.h>
#include <keel/keel.h>
#include <stdio.h>
typedef double Mass;
KEEL_COMPONENT(Mass);
int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_entity read = keel_json_read_entity(
        world, KEEL_DESC(keel_json_read_desc, .text = "{\"components\": {\"Mass\": 2.5}}"));
    keel_json_read_scene(world, KEEL_DESC(keel_json_read_desc, .path = "absent"));
    printf("%g %s\n", *KEEL_GET(world, read, Mass), keel_error_message());
}
END
    $CC -std=c11 $flags json.c -lkeel-json -lkeel -o json.exe && imports json.exe libkeel-json &&
        exits 0 "2.5 absent: cannot open" $KEEL_LAUNCHER ./json.exe
}

check "libkeel exports its list" exports_its_list libkeel
check "a C program runs with the DLL" c_agrees_with_the_static_example
if [ "$HAVE_CXX" = yes ]; then
    check "a C++ program runs with the DLL" cxx_agrees_with_the_static_example
else
    skip "C++: there is no compiler"
fi
if [ "$HAVE_JSON" = yes ]; then
    check "libkeel-json exports its list" exports_its_list libkeel-json
    check "the two DLLs share types and errors" json_shares_types_and_errors
else
    skip "libkeel-json: it is not built"
fi
finish
