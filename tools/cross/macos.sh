# shellcheck shell=sh disable=SC2034,SC2154 # tools/cross.sh reads these, and sets $prefix.
# macOS on ARM, through Zig, which brings Clang, a linker and Apple's headers.
host=aarch64-apple-darwin
cc=$prefix/bin/cc cxx=$prefix/bin/c++ ar=$prefix/bin/ar ranlib=$prefix/bin/ranlib
configure_flags='--disable-shared --enable-werror'
cannot_run='nothing here runs the programs of macOS'
# Libtool otherwise takes it for 10.0, and passes flags that today's linkers refuse.
export MACOSX_DEPLOYMENT_TARGET=13.0

# Debian has no Zig. conda-forge does.
zig=$(command -v zig || echo "$prefix/zig/bin/zig")
if [ ! -x "$zig" ] && { [ -n "${KEEL_NO_INSTALL:-}" ] || ! command -v micromamba >/dev/null; }; then
    lacks='zig on the PATH, or micromamba to install it with'
fi

prepare() {
    if [ ! -x "$zig" ]; then
        say "Installing zig from conda-forge, in $prefix/zig"
        quietly micromamba create -y -p "$prefix/zig" -c conda-forge zig
    fi
    # Libtool wants each tool to be one word.
    mkdir -p "$prefix/bin"
    for tool in 'cc -target aarch64-macos' 'c++ -target aarch64-macos' ar ranlib; do
        printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" "$tool" >"$prefix/bin/${tool%% *}"
        chmod +x "$prefix/bin/${tool%% *}"
    done
    # Zig has the header of macOS's libiconv, but not the stub that tells a linker what it exports.
    cat >"$prefix/lib/libiconv.tbd" <<'END'
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/lib/libiconv.2.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ _iconv, _iconv_close, _iconv_open ]
...
END
}
