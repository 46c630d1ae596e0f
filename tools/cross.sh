#!/bin/sh
# ./dev cross [--quick] [TARGET...] [TEST...]: the tests, built for other platforms and run here.
# A TARGET is a file in tools/cross/. A TEST has a slash, as tests/base/check has, and with any
# given, only those are built and run. --quick takes the few that differ most between platforms.
# At the end, each target opens the files that the others have saved.
. tools/common.sh
. tools/cross-libraries.sh

quick_tests='tests/cross/check tests/jobs/check tests/math/check'

# load_target NAME: sets the defaults, and lets tools/cross/NAME.sh change them.
load_target() {
    target=$1
    # Its libraries and their headers go here.
    prefix=$PWD/build/cross-libraries/$target
    # Debian's packages, configure's --host, and the command that runs a program of the target.
    packages='' host='' launcher=env
    # The tools, where they are not named after $host. cxx=no does without C++.
    cc='' cxx='' ar='' ranlib=''
    # Flags for everything that is compiled and linked, and more arguments for configure.
    cflags='' ldflags='' configure_flags=--disable-shared
    # The ending of a program's file name.
    program_suffix=''
    # Why its programs cannot run here, if they cannot.
    cannot_run=''
    # What it needs that is not here and cannot be installed.
    lacks=''
    # Called when the packages are there, and before anything is built.
    # shellcheck disable=SC2317 # Called by the functions below.
    prepare() { :; }
    # shellcheck disable=SC1090 # Each is checked as a file of its own.
    . "tools/cross/$target.sh"
    : "${cc:=$host-gcc}" "${cxx:=$host-g++}" "${ar:=$host-ar}" "${ranlib:=$host-ranlib}"
}

configure_target() {
    # shellcheck disable=SC2086 # A list of words.
    need_build_packages xz-utils python3 $packages
    mkdir -p "$prefix/include" "$prefix/lib"
    prepare
    build_libraries
    # shellcheck disable=SC2086 # A list of words.
    configure_build "cross-$target" --build="$(gcc -dumpmachine)" --host="$host" --without-mpi \
        CC="$cc" CXX="$cxx" AR="$ar" RANLIB="$ranlib" CFLAGS="-O2 $cflags" CXXFLAGS="-O2 $cflags" \
        CPPFLAGS="-isystem $prefix/include" LDFLAGS="-L$prefix/lib $ldflags" \
        KEEL_LAUNCHER="$launcher" $configure_flags
}

test_target() {
    [ -z "$lacks" ] || die "$target needs $lacks."
    configure_target
    test_optimisation=-O0
    export KEEL_SAVE_TO="../cross-files/$target.keel"
    if [ -n "$cannot_run" ]; then
        say "Building $build"
        quietly run_make
        echo "$target builds. No test was run: $cannot_run."
    elif [ -z "$tests" ]; then
        run_tests SLOW_TESTS=
    else
        programs='' scripts=''
        for test in $tests; do
            case $test in
            *.sh) scripts="$scripts $test" ;;
            *) programs="$programs $test$program_suffix" ;;
            esac
        done
        # A script may run any program.
        set -- TESTS="$programs $scripts"
        [ -n "$scripts" ] || set -- "$@" check_PROGRAMS="$programs" noinst_PROGRAMS= \
            bin_PROGRAMS= lib_LTLIBRARIES= noinst_LTLIBRARIES= check_LTLIBRARIES=
        run_tests "$@"
    fi
}

open_files() {
    prepare
    cd "build/cross-$target"
    # shellcheck disable=SC2086 # A list of words.
    KEEL_OPEN=$(echo ../cross-files/*.keel) quietly $launcher "tests/cross/check$program_suffix" saved
    echo "$target opens the files of$savers, and runs on to the same result"
}

# on_target NAME FUNCTION: a failure ends only the subshell. Testing its status would turn off set -e.
on_target() {
    set +e
    (
        set -e
        load_target "$1"
        "$2"
    )
    status=$?
    set -e
    case "$status$failed " in
    0* | *" $1 "*) ;;
    *) failed="$failed $1" ;;
    esac
}

known=$(cd tools/cross && echo *.sh | sed 's/\.sh//g')
targets='' tests=''
for argument; do
    case $argument in
    --quick) tests="$tests $quick_tests" ;;
    */*) tests="$tests $argument" ;;
    *)
        [ -f "tools/cross/$argument.sh" ] || die "The targets are $known; not '$argument'."
        targets="$targets $argument"
        ;;
    esac
done

rm -rf build/cross-files
mkdir -p build/cross-files
failed='' savers='' left_out=''
for name in ${targets:-$known}; do
    # Only a target that was asked for by name fails for lack of a tool.
    lacks=$(load_target "$name" && echo "$lacks")
    if [ -z "$targets" ] && [ -n "$lacks" ]; then
        left_out="$left_out$name was left out: it needs $lacks.\n"
        continue
    fi
    say "Target $name"
    on_target "$name" test_target
    [ ! -f "build/cross-files/$name.keel" ] || savers="$savers $name"
done
[ -z "$savers" ] || say "Exchanging files"
for name in $savers; do
    on_target "$name" open_files
done
printf %b "$left_out"
[ -z "$failed" ] || die "These targets failed:$failed"
