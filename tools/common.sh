# shellcheck shell=sh
# What the commands of ./dev share. Each works in a build folder of its own, build/NAME.
set -eu
. tools/packages.sh

jobs=${KEEL_JOBS:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

say() {
    printf '== %s\n' "$*"
}

die() {
    echo "$*" >&2
    exit 2
}

# need_count TEXT WHAT
need_count() {
    case $1 in
    '' | 0* | *[!0-9]*) die "$2 must be a whole number above 0, not '$1'." ;;
    esac
}
need_count "$jobs" KEEL_JOBS

# need_build_packages [PACKAGE...]: what the library and the examples need, and these.
need_build_packages() {
    need_packages gcc libc6-dev make autoconf automake libtool \
        libck-dev libxxhash-dev librandom123-dev libstb-dev "$@"
}

# need_test_packages [PACKAGE...]: what the whole test suite needs, and these.
need_test_packages() {
    # Ubuntu has Chromium only as a snap. Without a browser, the tests that need one are skipped.
    if ! command -v chromium >/dev/null && ! grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
        set -- "$@" chromium
    fi
    need_build_packages g++ libcunit1-dev libopenmpi-dev openmpi-bin spin valgrind graphviz python3 \
        libjansson-dev libcivetweb-dev libmpfr-dev pkg-config cmake eslint node-typescript \
        locales-all "$@"
}

need_clang_sanitizers() {
    need_packages clang llvm
    # Older releases have the sanitizers' libraries in clang's own packages.
    [ -e "$(clang -print-file-name=include)/sanitizer/asan_interface.h" ] ||
        need_packages libclang-rt-dev
}

# with_fixed_addresses COMMAND...
# Starts the script again without address randomisation, where that is allowed. Older sanitizers
# crash at start on kernels that randomise many bits.
with_fixed_addresses() {
    if [ -z "${KEEL_FIXED_ADDRESSES:-}" ] && setarch "$(uname -m)" -R true 2>/dev/null; then
        KEEL_FIXED_ADDRESSES=1 exec setarch "$(uname -m)" -R "$@"
    fi
}

# quietly COMMAND...: shows the output only if the command fails.
quietly() {
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# configure_build NAME [ARGUMENT...]
# Sets $build. A folder that was configured with other settings is deleted and configured again.
configure_build() {
    build=build/$1
    shift
    # shellcheck disable=SC2086 # A list of words.
    set -- "$@" ${KEEL_CONFIGURE_FLAGS:-}
    settings="$PWD $* ${CC:-} ${CXX:-} ${CPPFLAGS:-} ${LDFLAGS:-}"
    [ ! -f config.status ] || die "The source tree itself is configured: run make distclean first."
    [ -x configure ] || quietly ./autogen.sh
    if [ "$(cat "$build/settings" 2>/dev/null)" != "$settings" ]; then
        say "Configuring $build"
        rm -rf "$build"
        mkdir -p "$build"
        # libtool starts a shell for each file, and /bin/sh starts in half of bash's time.
        (cd "$build" && quietly env CONFIG_SHELL=/bin/sh /bin/sh ../../configure "$@")
        echo "$settings" >"$build/settings"
    fi
    quietly make -C "$build" Makefile
}

# run_make [ARGUMENT...]
# Where both libraries are wanted, libtool compiles each file twice. Told to compile only for the
# shared one, it makes the static one from the same objects.
run_make() {
    if grep -q '^enable_shared = yes' "$build/Makefile"; then
        set -- --eval='%.lo: AM_LIBTOOLFLAGS = --tag=disable-static' "$@"
    fi
    make -s --no-print-directory -C "$build" -j "$jobs" "$@"
}

# run_tests [VARIABLE=VALUE...]: builds and runs the tests in $build, and ends with their total.
run_tests() {
    say "Building $build"
    # Test programs take as long to optimise as the library, and gain little by it.
    if ! quietly run_make --eval="tests/%.o: CFLAGS += ${test_optimisation:=-O1}" \
        --eval="tests/%.o: CXXFLAGS += $test_optimisation" check "$@" TESTS=; then
        echo "0 passed, 1 failed"
        return 1
    fi
    say "Running the tests"
    find "$build" -name '*.trs' -exec rm {} +
    if command -v timeout >/dev/null; then
        set -- "$@" LOG_COMPILER='timeout --foreground 600'
    fi
    harness=0
    run_make check "$@" >"$build/check.out" 2>&1 || harness=$?
    tools/total.sh "$build" "$harness"
}
