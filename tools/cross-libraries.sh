# shellcheck shell=sh disable=SC2154 # tools/cross.sh sets the target's variables.
# Builds Keel's dependencies for a target of ./dev cross, into $prefix, from the system's source
# packages. Their own build systems do not know every target, so their files are compiled directly.

sources=$PWD/build/cross-libraries/sources

# download FOLDER deb|deb-src PACKAGES [APT-OPTION...]: downloads packages into FOLDER, which it
# empties first. It keeps its own lists of packages, and leaves the system's alone.
download() (
    command -v apt-get >/dev/null || die "./dev cross needs Debian or Ubuntu."
    rm -rf "$1"
    mkdir -p "$1/lists/partial" "$1/parts"
    cd "$1" || exit
    type=$2 names=$3 action=download
    [ "$type" = deb ] || action='source --download-only'
    shift 3
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \
        /etc/apt/sources.list.d/ubuntu.sources; do
        [ ! -f "$list" ] || sed "/^deb-src /d; s/^deb /$type /; s/^Types:.*/Types: $type/" \
            "$list" >"parts/${list##*/}"
    done
    set -- apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/parts" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" "$@"
    # One unreachable source fails the update, though the others may have all that we need.
    quietly "$@" update || true
    # shellcheck disable=SC2086 # Lists of words.
    quietly "$@" $action $names
)

# fetch_source PACKAGE...: unpacks in $sources each source package that is not there yet.
fetch_source() (
    missing=''
    for name; do
        [ -d "$sources/$name" ] || missing="$missing $name"
    done
    [ -n "$missing" ] || return 0
    say "Downloading source packages with apt-get:$missing"
    download "$sources/apt" deb-src "$missing"
    cd "$sources/apt" || exit
    for name in $missing; do
        mkdir "$name"
        tar -xf "$name"_*.orig.tar.?z -C "$name" --strip-components=1
        mv "$name" ..
    done
    rm -rf "$sources/apt"
)

# fetch_gconv ARCHITECTURE: puts glibc's iconv modules in $prefix/gconv, for GCONV_PATH. The
# libc6-*-cross packages leave them out, so they come from that architecture's own libc6.
fetch_gconv() {
    [ ! -d "$prefix/gconv" ] || return 0
    say "Downloading the iconv modules of libc6:$1 with apt-get"
    if download "$prefix/apt" deb libc6 -o APT::Architecture="$1" -o APT::Architectures="$1" \
        -o Dir::State::status=/dev/null; then
        dpkg-deb -x "$prefix"/apt/libc6_*.deb "$prefix/apt/files"
        mv "$prefix"/apt/files/usr/lib/*/gconv "$prefix/gconv"
    else
        echo "apt has no libc6:$1 here, so the tests that convert CSV text will fail." >&2
    fi
    rm -rf "$prefix/apt"
}

# archive NAME ARGUMENT...: compiles sources with flags, into the static library libNAME.a.
archive() (
    library=$prefix/lib/lib$1.a
    shift
    rm -rf "$prefix/objects" "$library"
    mkdir "$prefix/objects"
    cd "$prefix/objects" || exit
    # shellcheck disable=SC2086 # Lists of words.
    quietly $cc $cflags -O1 -fPIC -w -I"$prefix/include" -c "$@"
    $ar crs "$library" ./*.o
)

# Keel links only Concurrency Kit's event counts. ck_md.h says how the processor orders memory, so
# each target needs its own: this machine's would drop the fences that ARM needs.
build_ck() {
    case $host in
    x86_64-* | i?86-*) memory_model=CK_MD_TSO ;;
    *) memory_model=CK_MD_RMO ;;
    esac
    cp -R "$sources/ck/include/." "$prefix/include"
    sed -e "s/@MM@/$memory_model/; s/@\(RTM\|LSE\|POINTER_PACK\|PPC32_LWSYNC\)_ENABLE@/CK_MD_\1_DISABLE/" \
        -e 's/@SSE_DISABLE@/CK_MD_SSE_ENABLE/; s/@DISABLE_DOUBLE@/CK_PR_ENABLE_DOUBLE/' \
        -e 's/@VMA_BITS@/CK_MD_VMA_BITS_UNKNOWN/; s/@[A-Z_]*@//g' \
        "$sources/ck/include/ck_md.h.in" >"$prefix/include/ck_md.h"
    archive ck "$sources/ck/src/ck_ec.c"
}

build_cunit() {
    mkdir -p "$prefix/include/CUnit"
    cp "$sources"/cunit/CUnit/Headers/*.h "$prefix/include/CUnit"
    archive cunit -I"$prefix/include/CUnit" "$sources"/cunit/CUnit/Sources/Framework/*.c \
        "$sources/cunit/CUnit/Sources/Basic/Basic.c"
}

build_jansson() {
    cp "$sources/jansson/src/jansson.h" "$prefix/include"
    sed 's/@json_inline@/inline/; s/@json_have_[a-z_]*@/1/' \
        "$sources/jansson/src/jansson_config.h.in" >"$prefix/include/jansson_config.h"
    printf '#define HAVE_%s 1\n' STDINT_H UNISTD_H ATOMIC_BUILTINS \
        >"$prefix/include/jansson_private_config.h"
    archive jansson -DHAVE_CONFIG_H "$sources"/jansson/src/*.c
}

# MinGW has no iconv. Debian 12 does not package win-iconv, which is one file in the public domain,
# but GLib's source has a copy of it, without its header.
build_win_iconv() {
    fetch_source glib2.0
    cat >"$prefix/include/iconv.h" <<'END'
#include <stddef.h>
typedef void *iconv_t;
iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(iconv_t converter);
END
    archive iconv "$sources/glib2.0/glib/win_iconv.c"
}

build_libraries() {
    recipe="$cc $cflags $(cksum <tools/cross-libraries.sh)"
    [ "$(cat "$prefix/recipe" 2>/dev/null)" != "$recipe" ] || return 0
    fetch_source ck cunit jansson
    say "Building the libraries that Keel needs on $target"
    # These three are only headers. The rest of /usr/include is for this machine, and must stay unseen.
    ln -sf /usr/include/xxhash.h /usr/include/Random123 /usr/include/stb "$prefix/include"
    build_ck
    build_cunit
    build_jansson
    case $host in *-mingw32) build_win_iconv ;; esac
    echo "$recipe" >"$prefix/recipe"
}
