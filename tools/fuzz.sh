#!/bin/sh
# ./dev fuzz [SECONDS]: runs each tests/*/fuzz_NAME.c under libFuzzer, ASan and UBSan.
# Inputs that reach new code, and those that fail, are kept in build/fuzz-corpus/NAME.
# A folder fuzz_NAME.seeds beside the source holds inputs to start from.
. tools/common.sh

with_fixed_addresses "$0" "$@"
seconds=${1:-60}
need_count "$seconds" SECONDS
need_build_packages libjansson-dev libcivetweb-dev
need_clang_sanitizers
flags='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
configure_build fuzz --disable-shared --enable-checks --with-json --with-inspect --without-mpi \
    CC=clang CFLAGS="$flags -fsanitize=fuzzer-no-link"
say "Building $build"
quietly run_make built-sources
quietly run_make libkeel.la libkeel-json.la libkeel-inspect.la

passed=0 failed=0
for source in tests/*/fuzz_*.c; do
    [ -e "$source" ] || die "There is no tests/*/fuzz_*.c."
    name=$(basename "$source" .c)
    kept=build/fuzz-corpus/${name#fuzz_}
    mkdir -p "$kept/inputs"
    if [ -d "${source%.c}.seeds" ]; then
        cp -f "${source%.c}.seeds"/* "$kept/inputs"
    fi
    # shellcheck disable=SC2086 # A list of words.
    clang -std=c11 -D_GNU_SOURCE -Iinclude -Isrc -I. $flags -fsanitize=fuzzer "$source" \
        "$build/.libs/libkeel-json.a" "$build/.libs/libkeel-inspect.a" "$build/.libs/libkeel.a" \
        -lcivetweb -ljansson -lck -lm -pthread -o "$build/$name"
    say "Fuzzing with $source for $seconds seconds"
    if "$build/$name" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$kept/" \
        "$kept/inputs" >"$build/$name.log" 2>&1; then
        tail -n 2 "$build/$name.log"
        passed=$((passed + 1))
    else
        tail -n 80 "$build/$name.log"
        echo "To repeat it: $build/$name FILE"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
