#!/bin/sh
# A host and a plugin share types however Keel is linked: statically, as a shared library, or with
# the host and the plugin optimised at link time.
# shellcheck disable=SC2086,SC2154 # The flags are lists, and make sets them and the folders.
set -u
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"
# shellcheck source=tests/support/plugins.sh
. "$abs_srcdir/tests/support/plugins.sh"
here=$abs_srcdir/tests/types
libs=$abs_builddir/.libs

compile() {
    $CC -std=c11 -fvisibility=hidden -I"$abs_srcdir/include" -I"$abs_srcdir" $CPPFLAGS $CFLAGS \
        $LDFLAGS "$@"
}

# check NAME FLAGS LIBRARY...
check() {
    name=$1 flags=$2
    shift 2
    {
        compile $flags "$here/host.c" "$@" $KEEL_LIBS $host_flags -o "host$EXEEXT" &&
            compile $flags -fPIC -shared "$here/plugin.c" $plugin_flags -o plugin.so &&
            ${KEEL_LAUNCHER:-} "./host$EXEEXT" ./plugin.so | tr -d '\r'
    } >output 2>&1 &&
        grep -qxF 'refused=1 place=42 OnlyInPlugin.value Place.value Speed.value' output
    record $? "a host and a plugin share types: $name"
}

check static '' -Wl,--whole-archive "$libs/libkeel.a" -Wl,--no-whole-archive
if [ -e "$libs/libkeel.so" ] || [ -e "$libs/libkeel.dll.a" ]; then
    check shared '' -L"$libs" -Wl,-rpath,"$libs" -lkeel
else
    skip 'shared: this build has no shared library'
fi
if echo 'int main(void) { return 0; }' | compile -flto -x c - -o probe 2>/dev/null; then
    check LTO '-O2 -flto -Wl,--gc-sections' \
        -Wl,--whole-archive "$libs/libkeel.a" -Wl,--no-whole-archive
else
    skip 'LTO: this toolchain cannot link with -flto'
fi
finish
