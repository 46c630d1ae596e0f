# The checks that configure.ac is made of.

# KEEL_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([KEEL_MISSING],
  [AC_MSG_ERROR([$1 is missing: install $2 (its name on Debian and Ubuntu)])])

# KEEL_NEED_HEADER(HEADER, WHAT, DEBIAN-PACKAGE)
AC_DEFUN([KEEL_NEED_HEADER], [AC_CHECK_HEADER([$1], [], [KEEL_MISSING([$2], [$3])])])

# KEEL_CHECK_LIBRARY(FUNCTION, LINK-FLAGS, IF-FOUND, IF-NOT)
AC_DEFUN([KEEL_CHECK_LIBRARY], [
  keel_saved_libs=$LIBS
  LIBS="$2 $LIBS"
  AC_CHECK_FUNC([$1], [keel_found=yes], [keel_found=no])
  LIBS=$keel_saved_libs
  AS_IF([test "$keel_found" = yes], [$3], [$4])])

# KEEL_CHECK_FLAG(VARIABLE, FLAG)
# Appends a compiler or linker flag to an output variable, if it is accepted without a warning.
AC_DEFUN([KEEL_CHECK_FLAG], [
  AC_MSG_CHECKING([whether $CC accepts $2])
  keel_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_LINK_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
    [AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
  CFLAGS=$keel_saved_cflags
  AC_SUBST([$1])])

AC_DEFUN([KEEL_CHECK_C11], [
  AC_MSG_CHECKING([for C11 with atomics and thread-local storage])
  keel_saved_cflags=$CFLAGS
  CFLAGS="-std=c11 $CFLAGS"
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <stdatomic.h>
                       static _Thread_local atomic_int count;]],
                     [[return atomic_fetch_add(&count, 1);]])],
    [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); KEEL_MISSING([A C11 compiler], [gcc])])
  CFLAGS=$keel_saved_cflags])

# Sets KEEL_ICONV_LIBS. iconv is part of glibc and musl, and a library of its own on macOS and
# Windows. The test includes the header, as GNU libiconv renames the functions there.
AC_DEFUN([KEEL_CHECK_ICONV], [
  AC_MSG_CHECKING([for iconv])
  keel_saved_libs=$LIBS keel_found=no
  for KEEL_ICONV_LIBS in '' -liconv; do
    LIBS="$KEEL_ICONV_LIBS $keel_saved_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <iconv.h>]], [[return !iconv_open("", "");]])],
      [keel_found=yes])
    test "$keel_found" = no || break
  done
  LIBS=$keel_saved_libs
  AC_MSG_RESULT([$keel_found${KEEL_ICONV_LIBS:+, with $KEEL_ICONV_LIBS}])
  AS_IF([test "$keel_found" = no],
    [AC_MSG_ERROR([iconv is missing: install win-iconv or GNU libiconv for $host])])
  AC_SUBST([KEEL_ICONV_LIBS])])

# Sets have_cxx and the conditional HAVE_CXX. The library itself needs no C++.
AC_DEFUN([KEEL_CHECK_CXX17], [
  AC_LANG_PUSH([C++])
  AC_MSG_CHECKING([for C++17])
  keel_saved_cxxflags=$CXXFLAGS
  CXXFLAGS="-std=c++17 $CXXFLAGS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <optional>]], [[return *std::optional<int>(0);]])],
    [have_cxx=yes], [have_cxx="no: install g++"])
  CXXFLAGS=$keel_saved_cxxflags
  AC_MSG_RESULT([$have_cxx])
  AC_LANG_POP([C++])
  AC_SUBST([have_cxx])
  AM_CONDITIONAL([HAVE_CXX], [test "$have_cxx" = yes])])

# Sets have_mpi, the conditional HAVE_MPI, MPI_CFLAGS, MPI_LIBS and MPIRUN. The flags are read from
# MPI's compiler wrapper, so that one compiler builds everything and the core never links MPI.
AC_DEFUN([KEEL_CHECK_MPI], [
  AC_ARG_VAR([MPICC], [MPI's C compiler wrapper, which is asked for its flags])
  AC_ARG_VAR([MPIRUN], [the command that starts MPI programs in the tests])
  AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, in place of the wrapper's])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, in place of the wrapper's])
  have_mpi=no
  AS_IF([test "$with_mpi" != no], [
    AC_CHECK_PROGS([MPICC], [mpicc])
    AC_CHECK_PROGS([MPIRUN], [mpirun mpiexec])
    AS_IF([test -n "$MPICC" && test -z "$MPI_CFLAGS$MPI_LIBS"], [
      for keel_word in `$MPICC -show 2>/dev/null`; do
        AS_CASE([$keel_word],
          [-I* | -D*], [MPI_CFLAGS="$MPI_CFLAGS $keel_word"],
          [-L* | -l* | -Wl,*], [MPI_LIBS="$MPI_LIBS $keel_word"])
      done])
    AC_MSG_CHECKING([for MPI])
    keel_saved_cflags=$CFLAGS keel_saved_libs=$LIBS
    CFLAGS="$CFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Barrier(MPI_COMM_WORLD);]])],
      [have_mpi=yes], [have_mpi="no: install libopenmpi-dev"])
    CFLAGS=$keel_saved_cflags LIBS=$keel_saved_libs
    AC_MSG_RESULT([$have_mpi])])
  AS_IF([test "$with_mpi" = yes && test "$have_mpi" != yes], [KEEL_MISSING([MPI], [libopenmpi-dev])])
  AC_SUBST([have_mpi])
  AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])])

# KEEL_CHECK_JSON
# Sets have_json, JSON_LIBS and the conditional HAVE_JSON. json_sprintf came with Jansson 2.11.
AC_DEFUN([KEEL_CHECK_JSON], [
  have_json=no
  AS_IF([test "$with_json" != no], [
    have_json="no: install libjansson-dev"
    AC_CHECK_HEADER([jansson.h],
      [KEEL_CHECK_LIBRARY([json_sprintf], [-ljansson], [have_json=yes JSON_LIBS=-ljansson])])])
  AS_IF([test "$with_json" = yes && test "$have_json" != yes],
    [KEEL_MISSING([Jansson 2.11 or later], [libjansson-dev])])
  AC_SUBST([have_json])
  AC_SUBST([JSON_LIBS])
  AM_CONDITIONAL([HAVE_JSON], [test "$have_json" = yes])])

# KEEL_CHECK_INSPECT
# Sets have_inspect, INSPECT_LIBS and the conditional HAVE_INSPECT. The server uses POSIX calls.
AC_DEFUN([KEEL_CHECK_INSPECT], [
  have_inspect=no
  AS_IF([test "$with_inspect" != no && test "$windows$emscripten" = nono], [
    have_inspect="no: install libcivetweb-dev and libjansson-dev"
    AC_CHECK_HEADER([civetweb.h], [AC_CHECK_HEADER([jansson.h],
      [KEEL_CHECK_LIBRARY([mg_start2], [-lcivetweb -ljansson],
        [have_inspect=yes INSPECT_LIBS='-lcivetweb -ljansson'])])])])
  AS_IF([test "$with_inspect" = yes && test "$have_inspect" != yes],
    [KEEL_MISSING([CivetWeb 1.15 or later, with Jansson,], [libcivetweb-dev libjansson-dev])])
  AS_IF([test "$have_inspect" = yes], [KEEL_CPPFLAGS="$KEEL_CPPFLAGS -DHAVE_INSPECT"])
  AC_SUBST([have_inspect])
  AC_SUBST([INSPECT_LIBS])
  AM_CONDITIONAL([HAVE_INSPECT], [test "$have_inspect" = yes])])
