#!/bin/sh
# What compiler flags do to the mathematical functions, and to a program's signature.
# shellcheck disable=SC2086 # Flags are lists of words.
# shellcheck disable=SC2317 # The tests are called through check().
# shellcheck source=tests/examples/common.sh
. "${abs_srcdir:?}/tests/examples/common.sh"
if [ -n "${KEEL_SANITIZER:-}" ]; then
    echo "the build without a sanitizer runs these"
    exit 77
fi
cc="${CC:?} $KEEL_SSE_FLAGS ${CPPFLAGS:-} -I$abs_srcdir/include -I$abs_srcdir/src"
launch=${KEEL_LAUNCHER:-}
keel=$abs_builddir/.libs/libkeel.a

tables_are_what_the_script_writes() {
    python3 "$abs_srcdir/src/math/tables.py" . &&
        diff tables.h "$abs_srcdir/src/math/tables.h" && diff tables.c "$abs_srcdir/src/math/tables.c"
}

# The objects come before the library, so they replace its own.
bits_are_kept_with() {
    printf '#include "math/%s.c"\n' atan exp gamma log pow sin >all.c
    $cc ${LDFLAGS:-} "$@" all.c "$abs_builddir/tests/math/test_bits.o" \
        "$abs_builddir/tests/support/.libs/libsupport.a" "$keel" -lcunit $KEEL_LIBS -o "bits$EXEEXT" &&
        $launch "./bits$EXEEXT"
}

# The C library's functions that have one right result, such as sqrt and fmod, are allowed.
library_calls_no_inexact_function() {
    inexact='a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot|erfc?|[lt]gamma'
    ! grep -E " _?($inexact)[fl]?(_r)?\$" imports
}

library_refuses() {
    ! $cc "$2" -E "$abs_srcdir/src/math/rounding.h" >/dev/null 2>refusal && grep -F -e "$1" refusal
}

cat >probe.c <<'END'
#include <keel/math.h>
#include <stdio.h>
int main(void)
{
    uint64_t plain = keel_build_signature_with(0);
    puts(keel_build_compare(plain, keel_build_signature()) ? keel_error_message() : "they agree");
}
END
probe_says() {
    text=$1
    shift
    $cc -O2 "$@" -c probe.c &&
        $cc ${LDFLAGS:-} probe.o "$keel" $KEEL_LIBS -o "probe$EXEEXT" &&
        exits 0 "$text" $launch "./probe$EXEEXT"
}

# accepts FLAG PATTERN: with that flag, the compiler defines a macro that matches.
accepts() {
    $cc "$1" -dM -E -x c /dev/null 2>/dev/null | grep -qE "$2"
}

if command -v python3 >/dev/null; then
    check "the tables are what the script writes" tables_are_what_the_script_writes
else
    skip "the tables are what the script writes: python3 is not installed"
fi
if nm -u "$keel" >imports 2>/dev/null && grep -q ' U ' imports; then
    check "the library calls none of libm's inexact functions" library_calls_no_inexact_function
else
    skip "the library's calls of libm: nm cannot read this platform's objects"
fi
check "-ffast-math is refused" library_refuses "without -ffast-math" -ffast-math
check "-ffinite-math-only is refused" library_refuses "without -ffast-math" -ffinite-math-only
check "the probe sees reassociation" probe_says "program rewrites" -funsafe-math-optimizations

# A cross compiler may know no native processor, and every 64-bit ARM one fuses.
processor=-march=native
accepts $processor . || processor=-O2
if accepts $processor '__FMA__|__ARM_FEATURE_FMA'; then
    check "contraction changes no bit" bits_are_kept_with -O2 $processor -ffp-contract=fast
    check "the probe sees contraction" probe_says "program fuses" $processor -ffp-contract=fast
    check "and its absence" probe_says "they agree" $processor -ffp-contract=off
else
    skip "contraction: this processor has no fused multiply-add"
fi
if accepts -mfpmath=387 '__FLT_EVAL_METHOD__ 2'; then
    check "x87 arithmetic is refused" library_refuses "-mfpmath=sse" -mfpmath=387
    check "the probe sees excess precision" probe_says "excess precision" -mfpmath=387
else
    skip "excess precision: this compiler has no x87 arithmetic"
fi
finish
