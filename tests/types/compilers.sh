#!/bin/sh
# What the headers say to compilers without GCC's extensions. Clang plays MSVC and plain ISO C.
# shellcheck disable=SC2086 # Flags are lists of words.
# shellcheck disable=SC2317 # The tests are called through check().
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
if ! command -v clang >/dev/null; then
    echo "clang is not installed"
    exit 77
fi

# Microsoft's C library is not here, and the headers need little of one.
mkdir libc
printf '#include <stddef.h>\nvoid *memcpy(void *, const void *, size_t);\n' >libc/string.h
cat >user.c <<'END'
/* <windows.h> defines these. */
#define far
#define near
#define small char
#define interface struct
#include <keel/keel.h>
typedef struct Shop { char name[8]; int floor; } Shop;
KEEL_COMPONENT(Shop, name, floor);
KEEL_KIND(Trader, KEEL_REQUIRED(Shop));
KEEL_VIEW(Shops, KEEL_WRITE_SOME(Shop, shop));
size_t visit(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Shops, shops, i)
        KEEL_MODIFY(shops, shop, i)->floor++;
    return keel_query_count(ctx, KEEL_QUERY(Trader, KEEL_FIELD_IS(Shop, name, "forge"),
                                            KEEL_FIELD_IS(Shop, floor, 2)));
}
END
cc="clang -std=c11 -ffreestanding -nostdlibinc -isystem libc -I$abs_srcdir/include"
windows=--target=x86_64-pc-windows-msvc
msvc='-U__clang__ -D_MSVC_TRADITIONAL=0'
iso='-U__clang__ -U__GNUC__'

# says TEXT FLAG...: the compiler's output has the text.
says() {
    text=$1
    shift
    $cc "$@" -fsyntax-only -fno-caret-diagnostics user.c 2>&1 | grep -F -e "$text"
}

is_silent() {
    $cc "$@" -Werror -fsyntax-only user.c >said 2>&1
    cat said
    [ ! -s said ]
}

# keeps TARGET PREFIX: each start-up pointer is where the C runtime looks, and is named to the linker.
keeps() {
    $cc --target="$1-pc-windows-msvc" $msvc -O2 -S -emit-llvm user.c -o user.ll || return 1
    for name in type_Shop kind_Trader view_of_Shops; do
        grep "^@keel_register_${name}_at_ = weak_odr .*section \"\.CRT\$XCU\"" user.ll &&
            grep -F "/include:$2keel_register_${name}_at_" user.ll || return 1
    done
}

check "clang-cl loses nothing" is_silent $windows -Wall -Wextra
check "MSVC's old preprocessor is refused" says /Zc:preprocessor $windows -U__clang__
check "MSVC's C is told of its loops" says "leave it by break" $windows $msvc
check "and that can be silenced" is_silent $windows $msvc -DKEEL_NO_COMPILER_NOTES
check "MSVC's linker keeps the start-up code" keeps x86_64 ''
check "also where names start with an underscore" keeps i686 _
check "ISO C is told to register its types" says "register them before loading" $iso
check "and that can be silenced" is_silent $iso -pedantic -DKEEL_NO_COMPILER_NOTES
finish
