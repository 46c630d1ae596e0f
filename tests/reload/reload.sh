#!/bin/sh
# Builds the versions of the plug-ins and the host that swaps them, whose tests are in host.c; and
# then the example. They are not optimised, as compiling them takes far longer than running them.
# shellcheck disable=SC2086,SC2154 # The flags are lists, and make sets them and the folders.
set -u
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"
# shellcheck source=tests/support/plugins.sh
. "$abs_srcdir/tests/support/plugins.sh"
here=$abs_srcdir/tests/reload
example=$abs_srcdir/examples/reload-src
common="-I$abs_srcdir/include -I$abs_srcdir -D_GNU_SOURCE $CPPFLAGS"

# plugin OUTPUT SOURCE FLAG...
plugin() {
    output=$1 source=$2
    shift 2
    case $source in
    *.c) set -- $CC -std=c11 $CFLAGS "$@" ;;
    *) set -- $CXX -std=c++17 $CXXFLAGS "$@" ;;
    esac
    "$@" $common -O0 -g1 -fvisibility=hidden -fPIC -shared $LDFLAGS "$source" $plugin_flags \
        -o "$output"
}

# host SOURCE DEFINITION LINKER [LIBRARY...]
host() {
    $CC -std=c11 $common $CFLAGS -O0 -g1 $2 -c "$1" -o host.o || return
    linker=$3
    shift 3
    if [ -e "$abs_builddir/.libs/libkeel.dll.a" ]; then
        set -- "$@" "$abs_builddir/.libs/libkeel.dll.a"
    else
        set -- "$@" -Wl,--whole-archive "$abs_builddir/.libs/libkeel.a" -Wl,--no-whole-archive
    fi
    $linker $LDFLAGS host.o "$@" $KEEL_LIBS $host_flags -o "host$EXEEXT"
}

swaps() {
    set -- '' "$CC $CFLAGS"
    # The C++ library and the sanitizers' C++ runtime belong in the host, which stays.
    [ "$HAVE_CXX" != yes ] || set -- -DWITH_CXX "$CXX $CXXFLAGS -Wl,--no-as-needed"
    # The plug-ins call the host's assertions, which the built support library hides.
    $CC -std=c11 $common $CFLAGS -O0 -g1 -c "$abs_srcdir/tests/support/test.c" -o test.o &&
        host "$here/host.c" "$@" test.o "$abs_builddir/tests/support/.libs/libsupport.a" -lcunit &&
        plugin one.so "$here/plugin.c" -DEDITION=1 && plugin two.so "$here/plugin.c" -DEDITION=2 &&
        cp two.so three.so || return
    if [ "$HAVE_CXX" = yes ]; then
        plugin one++.so "$here/plugin.cpp" -DEDITION=1 &&
            plugin two++.so "$here/plugin.cpp" -DEDITION=2 || return
    fi
    ${KEEL_LAUNCHER:-} "./host$EXEEXT"
}

runs_the_example() {
    host "$example/host.c" '' "$CC $CFLAGS" &&
        plugin first.so "$example/game.c" -DEDITION=1 &&
        plugin second.so "$example/game.c" -DEDITION=2 &&
        ${KEEL_LAUNCHER:-} "./host$EXEEXT" ./first.so ./second.so ./first.so 2>refused |
        tr -d '\r' >shown
    cat shown refused
    printf '%s\n' 'fuel 90' 'fuel 80' 'tank 75, boost 5' 'tank 70, boost 5' 'tank 65, boost 5' \
        'tank 60, boost 5' | cmp - shown && grep -q 'first.so is refused: .*Ship' refused
}

swaps >output 2>&1
record $? 'a host swaps the versions of its plug-ins'
[ "$HAVE_CXX" = yes ] || skip 'a C++ plug-in keeps its objects: there is no C++ compiler'
runs_the_example >output 2>&1
record $? 'the example takes its second version, and refuses to go back'
finish
