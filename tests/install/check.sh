#!/bin/sh
# Uses an installed Keel from outside the tree, as a user would. `make installcheck` runs it.
# shellcheck disable=SC2046,SC2086 # Flags are lists of words.
# shellcheck disable=SC2317 # The tests are called through check().
set -u
: "${HAVE_JSON:?}" "${HAVE_MPI:?}" "${abs_srcdir:?}"
: "${libdir:?}" "${includedir:?}" "${version:?}" "${shared:?}" "${static:?}"
: "${bindir:?}" "${mandir:?}"

here=$abs_srcdir/tests/install
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"
export PKG_CONFIG_PATH="$libdir/pkgconfig" LC_ALL=C
unset MAKEFLAGS MFLAGS MAKELEVEL
as_c="$CC -std=c11 -Wall -Wextra -pedantic -Werror"
as_cxx="$CXX -std=c++17 -Wall -Wextra -pedantic -Werror"
json=no
if [ -e "$includedir/keel/json.h" ]; then
    json=$HAVE_JSON
fi
inspect=no
if [ -e "$includedir/keel/inspect.h" ]; then
    inspect=${HAVE_INSPECT:?}
fi
mpi=no
if [ -e "$includedir/keel/mpi.h" ]; then
    mpi=$HAVE_MPI
fi

# check NEEDS TEST [ARGUMENT...]: NEEDS is the yes or no of each thing that the test needs.
check() {
    needs=$1
    shift
    if [ "${needs#*no}" != "$needs" ]; then
        skip "$*"
        return
    fi
    # Not in a condition, where the shell would ignore `set -e`.
    (set -ex && "$@") >output 2>&1
    record $? "$*"
}

compile() {
    case $1 in
    *.c) $as_c "$@" -o program ;;
    *) $as_cxx "$@" -o program ;;
    esac
}

runs_with_the_shared_library() {
    compile "$1" $(pkg-config --cflags --libs keel)
    readelf -d program | grep -E 'NEEDED.*\[libkeel\.so\.[0-9]+\]'
    LD_LIBRARY_PATH=$libdir ./program
}

runs_fully_static() {
    compile "$1" -static $(pkg-config --static --cflags --libs keel)
    ./program
}

links_with_json() {
    compile "$1" $(pkg-config --cflags --libs keel-json)
    LD_LIBRARY_PATH=$libdir ./program
}

links_json_statically() {
    compile "$1" -static $(pkg-config --static --cflags --libs keel-json)
    ./program
}

links_with_the_inspector() {
    compile "$1" $(pkg-config --cflags --libs keel-inspect)
    LD_LIBRARY_PATH=$libdir ./program
}

links_with_mpi() {
    compile "$1" $(pkg-config --cflags --libs keel-mpi)
    LD_LIBRARY_PATH=$libdir ./program
}

cmake_finds_the_package() {
    cp "$here/CMakeLists.txt" .
    cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$libdir/cmake" -DWITH_STATIC="$static" \
        -DWITH_JSON="$json" -DWITH_INSPECT="$inspect" -DWITH_MPI="$mpi"
    cmake --build cmake
    cmake/first
    cmake/agree
    [ "$static" = no ] || cmake/first-static
    [ "$json" = no ] || LD_LIBRARY_PATH=$libdir cmake/scene
    [ "$inspect" = no ] || LD_LIBRARY_PATH=$libdir cmake/inspected
    [ "$mpi" = no ] || LD_LIBRARY_PATH=$libdir cmake/ranks
}

cmake_accepts_only_fitting_versions_and_pointer_sizes() {
    cmake -S "$here/versions" -B versions -DCMAKE_PREFIX_PATH="$libdir/cmake" -DVERSION="$version"
}

cmake_serves_old_policies_and_asks_for_cxx17() {
    cmake -S "$here/old" -B old -DCMAKE_PREFIX_PATH="$libdir/cmake"
    cmake --build old
    old/old
}

cmake_builds_keel_inside_a_project() {
    CFLAGS='' cmake -S "$here/parent" -B parent -DKEEL_SOURCE="$abs_srcdir" -DPROGRAMS="$PWD" \
        -DKEEL_WITH_JSON="$json" -DKEEL_WITH_INSPECT="$inspect" -DKEEL_WITH_MPI="$mpi" \
        -DCMAKE_RULE_MESSAGES=OFF ${KEEL_REUSE_OBJECTS:+-DCMAKE_C_COMPILER_LAUNCHER="$here/reuse.sh"}
    cmake --build parent -j "$(getconf _NPROCESSORS_ONLN)"
    parent/first
    parent/agree
    objdump -h "$(find parent -name agreement.c.o)" >sections
    grep -q 'eh_frame' sections
    [ "$(grep -c 'gnu\.lto' sections)" = 0 ]
    [ "$json" = no ] || parent/scene
    [ "$inspect" = no ] || parent/inspected
    [ "$mpi" = no ] || parent/ranks
    cmake_embeds_as_make_does scheduler/report/page keel_report_page
    [ "$inspect" = no ] || cmake_embeds_as_make_does addons/inspect/page keel_inspect_page
}

# cmake_embeds_as_make_does FOLDER NAME
cmake_embeds_as_make_does() {
    sh "$abs_srcdir/scheduler/report/embed.sh" "$abs_srcdir" "$1" "$2" |
        grep -E '^[ 0-9,]+$' | grep -oE '[0-9]+' >page
    od -An -v -tu1 "parent/_deps/keel-build/$2.c.html" | grep -oE '[0-9]+' | cmp - page
}

pkg_config_turns_contraction_off() {
    $CC -O2 -march=native agree.c $(pkg-config --cflags --libs keel-reproducible) -o program
    LD_LIBRARY_PATH=$libdir ./program
}

pkg_config_gives_the_version_and_no_foreign_flags() {
    [ "$(pkg-config --modversion keel)" = "$version" ]
    [ -z "$(pkg-config --static --cflags-only-other keel | tr -d ' ')" ]
}

every_public_header_is_installed() {
    for header in "$abs_srcdir"/include/keel/*.h* "$abs_srcdir"/include/keel/detail/*.h \
        "$abs_srcdir"/include/keel/cpp/*.hpp; do
        [ "${header##*/}" = json.h ] && [ "$HAVE_JSON" != yes ] && continue
        [ "${header##*/}" = inspect.h ] && [ "$HAVE_INSPECT" != yes ] && continue
        [ "${header##*/}" = mpi.h ] && [ "$HAVE_MPI" != yes ] && continue
        cmp "$header" "$includedir/keel/${header##*/include/keel/}"
    done
}

# Outside ISO mode, the C library's headers declare names such as these.
the_headers_take_no_common_name_and_pass_strict_warnings() {
    printf '#include <keel/keel.h>\nint index, ffs, random, y1;\n' >names.c
    $as_c -std=gnu11 -fno-builtin -Wshadow -Wconversion -Wcast-qual -Wdeclaration-after-statement \
        $(pkg-config --cflags keel) -c names.c
}

exports_are_the_listed_symbols() {
    "$here/symbols.sh" "$libdir" >exported
    listed=libkeel
    [ "$json" = no ] || listed="$listed|libkeel-json"
    [ "$inspect" = no ] || listed="$listed|libkeel-inspect"
    [ "$mpi" = no ] || listed="$listed|libkeel-mpi"
    grep -E "^($listed) " "$here/symbols.txt" | diff -u - exported && return
    echo "If that is meant, run ./dev symbols. A removed symbol also needs a new soname."
    return 1
}

every_declared_function_is_exported() {
    cat "$includedir"/keel/*.h | grep -v '^#define KEEL_API' | tr '\n' ' ' |
        grep -oE 'KEEL_API [^(;]*\(' | grep -oE 'keel_[a-z0-9_]+\($' | tr -d '(' | sort -u >declared
    [ -s declared ]
    "$here/symbols.sh" "$libdir" | cut -d ' ' -f 2 | sort | comm -23 declared - >undefined
    diff /dev/null undefined
}

the_core_links_no_library_of_an_addon() {
    readelf -d "$libdir/libkeel.so" >dynamic
    ! grep -E 'NEEDED.*(mpi|jansson|civetweb)' dynamic
}

the_command_is_installed_with_its_page() {
    export LD_LIBRARY_PATH="$libdir"
    [ "$("$bindir/keel" --version)" = "keel $version" ]
    "$bindir/keel" info "$abs_srcdir/tests/snapshot/version-1.keel" | grep '^entities  *48$'
    cmp "$abs_srcdir/addons/cli/keel.1" "$mandir/man1/keel.1"
}

# An archive hides nothing, so its internal names can clash with a program's too.
static_symbols_start_with_keel() {
    nm -g --defined-only "$libdir"/libkeel*.a >globals
    ! awk 'NF == 3 { print $3 }' globals | grep -vE '^(keel_|_)'
}

awk -v prefix=README -f "$abs_srcdir/tests/docs/blocks.awk" "$abs_srcdir/README.md" >/dev/null
cp README-1.c README-1.cpp || exit 1
printf '#include <keel/keel.h>\n#include <keel/mpi.h>\n%s\n' \
    'int main(void) { int up; return MPI_Initialized(&up) || keel_version() != KEEL_VERSION; }' >ranks.c
cp ranks.c ranks.cpp
cat >scene.c <<'END'
#include <keel/json.h>
#include <keel/keel.h>
int main(void)
{
    keel_world *world = KEEL_WORLD();
    bool read = !keel_json_read_scene(world, KEEL_DESC(keel_json_read_desc, .text = "{\"entities\": [{}]}"));
    return !read || keel_entity_count(world) != 1 || keel_world_destroy(world);
}
END
cp scene.c scene.cpp
cat >inspected.c <<'END'
#include <keel/inspect.h>
#include <keel/keel.h>
int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_inspector *inspector = keel_inspector_start(world, KEEL_DESC(keel_inspector_desc, .title = "a"));
    bool runs = keel_inspector_address(inspector) && keel_inspector_update(inspector);
    return !runs || keel_inspector_stop(inspector) || keel_world_destroy(world);
}
END
cp inspected.c inspected.cpp
cat >agree.c <<'END'
#include <keel/math.h>
int main(void)
{
    return keel_build_compare(keel_build_signature(), keel_build_signature()) != KEEL_OK;
}
END

check "$shared" runs_with_the_shared_library README-1.c
check "$shared $HAVE_CXX" runs_with_the_shared_library README-1.cpp
check "$static" runs_fully_static README-1.c
check "$static $HAVE_CXX" runs_fully_static README-1.cpp
check "$shared $json" links_with_json scene.c
check "$shared $json $HAVE_CXX" links_with_json scene.cpp
check "$static $json" links_json_statically scene.c
check "$shared $inspect" links_with_the_inspector inspected.c
check "$shared $inspect $HAVE_CXX" links_with_the_inspector inspected.cpp
check "$shared $mpi" links_with_mpi ranks.c
check "$shared $mpi $HAVE_CXX" links_with_mpi ranks.cpp
check yes cmake_finds_the_package
check yes cmake_accepts_only_fitting_versions_and_pointer_sizes
check "$HAVE_CXX" cmake_serves_old_policies_and_asks_for_cxx17
check yes cmake_builds_keel_inside_a_project
check "$shared" pkg_config_turns_contraction_off
check yes pkg_config_gives_the_version_and_no_foreign_flags
check yes every_public_header_is_installed
check yes the_command_is_installed_with_its_page
check yes the_headers_take_no_common_name_and_pass_strict_warnings
check "$shared" exports_are_the_listed_symbols
check "$shared" every_declared_function_is_exported
check "$shared" the_core_links_no_library_of_an_addon
check "$static" static_symbols_start_with_keel

finish
