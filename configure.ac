AC_PREREQ([2.69])
AC_INIT([Keel], [0.2.0], [], [keel])
AC_CONFIG_SRCDIR([include/keel/keel.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

# Libtool's current:revision:age. The soname's number is current - age.
AC_SUBST([KEEL_ABI_VERSION], [1:0:1])
AC_SUBST([KEEL_SONAME_NUMBER], [$((${KEEL_ABI_VERSION%%:*} - ${KEEL_ABI_VERSION##*:}))])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AC_ARG_ENABLE([checks],
  [AS_HELP_STRING([--enable-checks], [assert Keel's own invariants, for work on Keel])])
AC_ARG_ENABLE([fallbacks],
  [AS_HELP_STRING([--enable-fallbacks],
    [use the portable fallbacks in place of futexes, cgroups, perf and x86 instructions])])
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi], [build libkeel-mpi @<:@default: if MPI is found@:>@])],
  [], [with_mpi=auto])
AC_ARG_WITH([json],
  [AS_HELP_STRING([--with-json], [build libkeel-json @<:@default: if Jansson is found@:>@])],
  [], [with_json=auto])
AC_ARG_WITH([inspect],
  [AS_HELP_STRING([--with-inspect],
    [build libkeel-inspect @<:@default: if CivetWeb and Jansson are found@:>@])],
  [], [with_inspect=auto])

AC_ARG_VAR([KEEL_LAUNCHER],
  [the command that runs the tests' programs when they are built for another platform])

# Compilers
: "${CFLAGS=-O3 -g}"
: "${CXXFLAGS=-O3 -g}"
AC_CHECK_TOOLS([CC], [gcc cc clang])
AS_IF([test -z "$CC"], [KEEL_MISSING([A C compiler], [gcc])])
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
: "${AR_FLAGS=cr}"
AC_CANONICAL_HOST
AS_CASE([$host_os], [mingw*], [windows=yes], [windows=no])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])
AS_IF([test "$windows" = yes], [
  # A DLL may link static libraries, but libtool would silently build no DLL if libck is static.
  lt_cv_deplibs_check_method=pass_all
  # Libtool's default, -DDLL_EXPORT, would make the objects require the DLL of winpthreads.
  lt_cv_prog_compiler_pic=-DKEEL_BUILDING_DLL])
LT_INIT([win32-dll])
# Without this, a 32-bit program cannot look at a file that is large or has a large inode number.
AC_SYS_LARGEFILE
KEEL_CHECK_C11
KEEL_CHECK_CXX17

AS_IF([test "$enable_werror" = yes], [AC_SUBST([KEEL_WERROR], [-Werror])])
AS_IF([test "$enable_fallbacks" = yes], [KEEL_CPPFLAGS=-DKEEL_PORTABLE])
AS_IF([test "$enable_checks" = yes], [KEEL_CPPFLAGS="$KEEL_CPPFLAGS -DKEEL_CHECKED"])
AC_SUBST([KEEL_CPPFLAGS])

# The shared library calls its own functions directly, and may inline them.
AS_IF([test "$enable_shared" = yes], [
  KEEL_CHECK_FLAG([KEEL_CFLAGS], [-fno-semantic-interposition])
  KEEL_CHECK_FLAG([KEEL_LDFLAGS], [-Wl,-Bsymbolic-functions])])

# Intel's Skylake family does not cache a decoded branch that crosses a 32-byte boundary. That slows
# Keel's short functions by up to a quarter, depending on where the linker puts them. gcc takes the
# first spelling of the flag, and clang the second.
KEEL_CHECK_FLAG([KEEL_CFLAGS], [-Wa,-mbranches-within-32B-boundaries])
KEEL_CHECK_FLAG([KEEL_CFLAGS], [-mbranches-within-32B-boundaries])

# On Windows, GCC aligns the stack to 16 bytes only, and yet keeps AVX registers on it.
AS_IF([test "$windows" = yes],
  [KEEL_CHECK_FLAG([KEEL_CFLAGS], [-Wa,-muse-unaligned-vector-move])
   KEEL_SYSTEM_LIBS=' -lsynchronization -ladvapi32'])

# The x87 unit keeps extra bits, so its results are not those of other processors.
AS_CASE([$host_cpu], [i?86], [KEEL_SSE_FLAGS='-msse2 -mfpmath=sse'])
AC_SUBST([KEEL_SSE_FLAGS])
KEEL_CFLAGS="$KEEL_CFLAGS $KEEL_SSE_FLAGS"

# CFLAGS come after the Makefile's own -ffp-contract=off, and must not undo it.
AS_CASE([$CFLAGS], [*-ffp-contract=* | *-ffp-model=*], [CFLAGS="$CFLAGS -ffp-contract=off"])

AS_CASE([$CFLAGS],
  [*-fsanitize=*thread*], [KEEL_SANITIZER=thread],
  [*-fsanitize=*address*], [KEEL_SANITIZER=address],
  [KEEL_SANITIZER=])
AC_SUBST([KEEL_SANITIZER])

# Libraries. Each target names its own, so none is added to LIBS.
KEEL_NEED_HEADER([pthread.h], [POSIX threads], [libc6-dev])
# WebAssembly has threads only if the user's flags ask for them, as all of a program must agree.
AC_CHECK_DECL([__EMSCRIPTEN__], [emscripten=yes], [emscripten=no], [[/* The compiler's own. */]])
AM_CONDITIONAL([EMSCRIPTEN], [test "$emscripten" = yes])
KEEL_PTHREAD=-pthread
AS_IF([test "$emscripten" = yes],
  [AC_CHECK_DECL([__EMSCRIPTEN_PTHREADS__], [], [KEEL_PTHREAD=], [[/* The compiler's own. */]])])
AC_SUBST([KEEL_PTHREAD])
# By default, Emscripten compiles C++ so that it catches no exception.
AS_CASE([$emscripten:$CXXFLAGS], [*-fwasm-exceptions*], [], [yes:*], [KEEL_CXXFLAGS=-fexceptions])
AC_SUBST([KEEL_CXXFLAGS])
KEEL_CHECK_LIBRARY([pthread_create], [$KEEL_PTHREAD], [],
  [KEEL_MISSING([POSIX threads], [libc6-dev])])
KEEL_NEED_HEADER([ck_pr.h], [Concurrency Kit], [libck-dev])
KEEL_CHECK_LIBRARY([ck_ec32_wake], [-lck], [],
  [KEEL_MISSING([Concurrency Kit 0.7 or later], [libck-dev])])
KEEL_NEED_HEADER([xxhash.h], [xxHash], [libxxhash-dev])
AC_CHECK_DECL([XXH3_64bits_withSeed], [], [KEEL_MISSING([xxHash 0.8 or later], [libxxhash-dev])],
  [[#include <xxhash.h>]])
AC_CHECK_HEADER([Random123/philox.h], [], [KEEL_MISSING([Random123], [librandom123-dev])],
  [[#ifdef __wasm__ /* As in src/random/block.h. */
    #define __s390x__ 1
    #endif]])
KEEL_CHECK_ICONV
AC_SUBST([KEEL_LIBS], ["-lck${KEEL_ICONV_LIBS:+ $KEEL_ICONV_LIBS} -lm $KEEL_PTHREAD$KEEL_SYSTEM_LIBS"])

have_cunit=no
AC_CHECK_HEADER([CUnit/Basic.h],
  [KEEL_CHECK_LIBRARY([CU_initialize_registry], [-lcunit], [have_cunit=yes])])
AS_IF([test "$have_cunit" = no], [tests="no: CUnit is missing: install libcunit1-dev"],
  [test "$enable_static" = no], [tests="no: the tests link the static library: leave it enabled"],
  [tests=yes])
AC_SUBST([KEEL_TEST_OBSTACLE], [${tests#no: }])
AM_CONDITIONAL([CAN_TEST], [test "$tests" = yes])

have_mpfr="no: install libmpfr-dev"
AC_CHECK_HEADER([mpfr.h], [KEEL_CHECK_LIBRARY([mpfr_lngamma], [-lmpfr], [have_mpfr=yes])])
AM_CONDITIONAL([HAVE_MPFR], [test "$have_mpfr" = yes])

# Only the examples use stb, to write PNG pictures.
AC_CHECK_HEADER([stb/stb_image_write.h], [have_stb=yes], [have_stb="no: install libstb-dev"])

KEEL_CHECK_JSON
KEEL_CHECK_INSPECT
KEEL_CHECK_MPI

AC_COMPUTE_INT([KEEL_POINTER_SIZE], [sizeof(void *)])
AC_SUBST([KEEL_POINTER_SIZE])
AC_SUBST([enable_shared])
AC_SUBST([enable_static])
AC_CONFIG_FILES([Makefile keel.pc keel-inspect.pc keel-json.pc keel-mpi.pc keel-reproducible.pc
                 cmake/keel-config.cmake cmake/keel-config-version.cmake])
AC_OUTPUT

AC_MSG_NOTICE([Keel $PACKAGE_VERSION
  prefix              $prefix
  compiler            $CC $CFLAGS
  libraries           shared: $enable_shared, static: $enable_static
  portable fallbacks  ${enable_fallbacks:-no}
  libkeel-json        $have_json
  libkeel-inspect     $have_inspect
  libkeel-mpi         $have_mpi
  example pictures    $have_stb
  tests               $tests
  accuracy tests      $have_mpfr
  C++ tests           $have_cxx])
