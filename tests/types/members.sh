#!/bin/sh
# Each member that cannot be a field gives one error, which names it and says what to do.
# So does the warning for a C++ type that cannot be moved by its bytes.
# shellcheck disable=SC2154 # Make sets the folders.
set -u
# shellcheck source=tools/tally.sh
. "$abs_srcdir/tools/tally.sh"
host_only "it tests the messages of this machine's compilers"

cat >bad.c <<'END'
#include <keel/type.h>
typedef struct { float x, y, z; } Vec3;
typedef struct { float x, y; } Vec2;
KEEL_STRUCT(Vec2, x, y);
typedef struct {
    Vec3 at, path[4], wrong;
    float mass, *pointer, (*rows)[4], *pointers[4], deep[2][2][2][2];
} Body;
KEEL_COMPONENT(Body, at, path, (Vec2)wrong, mass, pointer, rows, pointers, deep);
END

gives_one_error_each() {
    ! "$@" -fsyntax-only -Wall -Wextra -pedantic -I"$abs_srcdir/include" bad.c >output 2>&1 &&
        [ "$(grep -c 'error:\|warning:' output)" = 7 ] &&
        grep -q 'error:.*Body.at cannot be a field:.*KEEL_STRUCT and write (T)at' output &&
        grep -q 'error:.*Body.wrong is no Vec2' output &&
        [ "$(grep -cE 'error:.*Body.(path|pointers?|rows|deep) cannot be a field' output)" = 5 ]
}

cat >owner.cpp <<'END'
#include <keel/workload.h>
struct Owner { ~Owner(); };
struct Hooked { ~Hooked(); };
extern const keel_hooks_desc hooks;
KEEL_COMPONENT(Owner);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_COMPONENT, 0, &hooks, Hooked);
namespace game {
struct Meant { ~Meant(); };
struct Plain { int x = 1; };
KEEL_MOVES_AS_BYTES(Meant);
KEEL_COMPONENT(Meant);
KEEL_COMPONENT(Plain, x);
}
keel_status add(keel_workload *frame, keel_system_fn run) { return KEEL_SYSTEM(frame, run); }
END

# As a system header, which an installed one is, and with exceptions off.
warns_of_the_owner_alone() {
    "$1" -std=c++17 -fno-exceptions -fsyntax-only -Wall -Wextra -pedantic \
        -isystem "$abs_srcdir/include" -include keel/storage.h owner.cpp >output 2>&1 &&
        [ "$(grep -c 'warning:' output)" = 1 ] &&
        grep -q 'warning:.*Owner.*not trivially copyable.*KEEL_MOVES_AS_BYTES' output
}

export LC_ALL=C
for compiler in 'gcc -std=c11' 'clang -std=c11' 'g++ -std=c++17 -xc++' 'clang++ -std=c++17 -xc++'; do
    if command -v "${compiler%% *}" >/dev/null; then
        # shellcheck disable=SC2086 # A command with its flags.
        gives_one_error_each $compiler
        record $? "one error for each bad member: $compiler"
        case $compiler in *++*)
            warns_of_the_owner_alone "${compiler%% *}"
            record $? "one warning for a type that is not trivially copyable: ${compiler%% *}"
            ;;
        esac
    else
        skip "${compiler%% *} is not installed"
    fi
done
finish
