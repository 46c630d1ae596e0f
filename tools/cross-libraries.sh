# shellcheck shell=sh disable=SC2154 # tools/cross.sh sets the target's variables.
# Builds Keel's dependencies for a target of ./dev cross, into $prefix, from the system's source
# packages. Their own build systems do not know every target, so their files are compiled directly.

sources=$PWD/build/cross-libraries/sources

# Unpacks ck, cunit and jansson in $sources. The system's own lists of packages are left alone.
fetch_sources() (
    [ ! -d "$sources" ] || return 0
    command -v apt-get >/dev/null || die "./dev cross needs Debian or Ubuntu."
    say "Downloading the sources of Concurrency Kit, CUnit and Jansson with apt-get"
    rm -rf "$sources.new"
    mkdir -p "$sources.new/apt/lists/partial" "$sources.new/apt/parts"
    cd "$sources.new/apt" || exit
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \
        /etc/apt/sources.list.d/ubuntu.sources; do
        [ ! -f "$list" ] || sed '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' \
            "$list" >"parts/${list##*/}"
    done
    set -- apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/parts" \
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD"
    # One unreachable source fails the update, though the others may have all that we need.
    quietly "$@" update || true
    quietly "$@" source --download-only ck cunit jansson
    for name in ck cunit jansson; do
        mkdir "../$name"
        tar -xf "$name"_*.orig.tar.?z -C "../$name" --strip-components=1
    done
    cd ../..
    rm -rf "$sources.new/apt"
    mv "$sources.new" "$sources"
)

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

# Keel links only its event counts. ck_md.h says how the processor orders memory, so the one that is
# installed here would drop the fences that ARM needs.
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

build_libraries() {
    recipe="$cc $cflags $(cksum <tools/cross-libraries.sh)"
    [ "$(cat "$prefix/recipe" 2>/dev/null)" != "$recipe" ] || return 0
    fetch_sources
    say "Building the libraries that Keel needs on $target"
    # These two are only headers. The rest of /usr/include is for this machine, and must stay unseen.
    ln -sf /usr/include/xxhash.h /usr/include/Random123 "$prefix/include"
    build_ck
    build_cunit
    build_jansson
    echo "$recipe" >"$prefix/recipe"
}
