# shellcheck shell=sh disable=SC2034,SC2154 # For the scripts that source this. Make sets the rest.
# How a host and its plug-ins are linked. Link the host first: on Windows a plug-in must name where
# each symbol is, so it takes the host's import library, and Keel's for what the host lacks.
if $CC -dumpmachine | grep -q emscripten; then
    echo "SKIP on WebAssembly: Keel is built there without dynamic linking"
    exit 77
fi
if [ "${EXEEXT:=}" = .exe ]; then
    host_flags=-Wl,--export-all-symbols,--out-implib,host.a
    plugin_flags=host.a
    for dll in "$abs_builddir"/.libs/libkeel-[0-9]*.dll; do
        [ ! -e "$dll" ] || { cp "$dll" . && plugin_flags="host.a $abs_builddir/.libs/libkeel.dll.a"; }
    done
else
    host_flags='-rdynamic -ldl'
    plugin_flags=
fi
