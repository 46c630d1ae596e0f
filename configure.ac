AC_PREREQ([2.69])
AC_INIT([Keel], [0.1.0], [], [keel])
AC_CONFIG_SRCDIR([include/keel/keel.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
: "${CXXFLAGS=-O3 -g}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT

AC_CHECK_HEADER([ck_pr.h], [], [AC_MSG_ERROR([Concurrency Kit is missing: install libck-dev])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
