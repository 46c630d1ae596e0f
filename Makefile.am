# One non-recursive build. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -pedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) -D_GNU_SOURCE
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden $(WARNINGS)

lib_LTLIBRARIES = libkeel.la
libkeel_la_SOURCES =
libkeel_la_LIBADD = -lck -lm
pkginclude_HEADERS = include/keel/keel.h

noinst_HEADERS =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
dist_check_SCRIPTS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE autogen.sh

include src/base/local.mk
include src/types/local.mk
include src/storage/local.mk
include src/world/local.mk
include src/view/local.mk
include src/property/local.mk
include src/sim/local.mk
include src/snapshot/local.mk
include scheduler/jobs/local.mk
include scheduler/plan/local.mk
include scheduler/run/local.mk
include scheduler/report/local.mk
include scheduler/loop/local.mk
include examples/local.mk
include bench/local.mk
include mpi/local.mk
include tests/support/local.mk
include tests/base/local.mk
include tests/types/local.mk
include tests/storage/local.mk
include tests/world/local.mk
include tests/view/local.mk
include tests/property/local.mk
include tests/sim/local.mk
include tests/snapshot/local.mk
include tests/jobs/local.mk
include tests/plan/local.mk
include tests/run/local.mk
include tests/report/local.mk
include tests/loop/local.mk
include tests/examples/local.mk
include tests/model/local.mk
include tests/faults/local.mk
