# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# 64-bit Windows through MinGW-w64, run by Wine.
packages='gcc-mingw-w64-x86-64-posix g++-mingw-w64-x86-64-posix wine wine64'
host=x86_64-w64-mingw32
cc=$host-gcc-posix cxx=$host-g++-posix
configure_flags='--enable-shared --enable-werror'
program_suffix=.exe
# Wine spells the names of files by the locale.
launcher='env LC_ALL=C.UTF-8 wine'
export KEEL_PROGRAMS="${KEEL_PROGRAMS:-100}" KEEL_FAULT_STRIDE="${KEEL_FAULT_STRIDE:-7}"

prepare() {
    # No .NET and no browser, which Wine would offer to download, and no debugger after a crash.
    export WINEPREFIX="$prefix/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe='
    # Where the compiler's own DLLs are.
    WINEPATH=$(for dll in libwinpthread-1.dll libstdc++-6.dll; do
        printf 'Z:%s;' "$(dirname "$($cxx -print-file-name=$dll)")"
    done)
    export WINEPATH
    # The server and its services stay until the end. Started by a test, they would keep its
    # output open, and cost it seconds.
    mkdir -p "$WINEPREFIX"
    trap 'wineserver -k' EXIT
    wineserver -p >/dev/null 2>&1 || true
    $launcher wineboot >"$prefix/wineboot.log" 2>&1 || die "Wine does not start: see $prefix/wineboot.log."
}
