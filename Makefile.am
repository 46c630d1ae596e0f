# One non-recursive build. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4

CXX_WARNINGS = -Wall -Wextra -pedantic -Wshadow -Wvla $(KEEL_WERROR)
WARNINGS = $(CXX_WARNINGS) -Wstrict-prototypes -Wmissing-prototypes

# Without -ffp-contract=off, results would depend on where the compiler fuses a multiply and an add.
AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) -D_GNU_SOURCE $(KEEL_CPPFLAGS)
# A C++ exception unwinds one frame of src/world/guard.c, so that needs tables on every platform.
AM_CFLAGS = -std=c11 $(KEEL_PTHREAD) -ffp-contract=off -fvisibility=hidden -funwind-tables \
    $(WARNINGS) $(KEEL_CFLAGS)
AM_CXXFLAGS = -std=c++17 $(KEEL_PTHREAD) -ffp-contract=off -fvisibility=hidden \
    $(CXX_WARNINGS) $(KEEL_CXXFLAGS)
LIBRARY_LDFLAGS = -version-info $(KEEL_ABI_VERSION) -no-undefined $(KEEL_LDFLAGS)

lib_LTLIBRARIES = libkeel.la
libkeel_la_SOURCES =
libkeel_la_LIBADD = $(KEEL_LIBS)
libkeel_la_LDFLAGS = $(LIBRARY_LDFLAGS)
pkginclude_HEADERS = include/keel/keel.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = keel.pc keel-reproducible.pc
cmakedir = $(libdir)/cmake/keel
cmake_DATA = cmake/keel-config.cmake cmake/keel-config-version.cmake
dist_cmake_DATA = cmake/keel-usage.cmake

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
EXTRA_DIST = .clang-format .clang-tidy .eslintrc.json CONTRIBUTING.md Doxyfile LICENSE \
    CMakeLists.txt README.md autogen.sh cmake/sources.cmake dev docs tools

# What test scripts are told. KEEL_SANITIZER is "address", "thread" or empty.
AM_TESTS_ENVIRONMENT = export srcdir='$(srcdir)' builddir='$(builddir)' \
    abs_srcdir='$(abs_srcdir)' abs_builddir='$(abs_builddir)' \
    CC='$(CC)' CFLAGS='$(CFLAGS)' CXX='$(CXX)' CXXFLAGS='$(CXXFLAGS)' \
    CPPFLAGS='$(CPPFLAGS)' LDFLAGS='$(LDFLAGS)' KEEL_LIBS='$(KEEL_LIBS)' \
    KEEL_SSE_FLAGS='$(KEEL_SSE_FLAGS)' \
    HAVE_CXX='$(have_cxx)' HAVE_MPI='$(have_mpi)' \
    HAVE_JSON='$(have_json)' JSON_LIBS='$(JSON_LIBS)' \
    HAVE_INSPECT='$(have_inspect)' INSPECT_LIBS='$(INSPECT_LIBS)' \
    MPIRUN='$(MPIRUN)' MPI_CFLAGS='$(MPI_CFLAGS)' MPI_LIBS='$(MPI_LIBS)' \
    KEEL_SANITIZER='$(KEEL_SANITIZER)' KEEL_LAUNCHER='$(KEEL_LAUNCHER)' EXEEXT='$(EXEEXT)';
# This follows LOG_COMPILER, which is left for the user.
AM_LOG_FLAGS = $(srcdir)/tools/launch.sh

if !CAN_TEST
$(tests_support_libsupport_la_OBJECTS): cannot-test
endif
cannot-test:
	@echo '$(KEEL_TEST_OBSTACLE), and run configure again.' >&2; exit 1

# For ./dev: the generated sources, and the flags that every source is compiled with.
built-sources: $(BUILT_SOURCES)
print-cppflags:
	@echo -DPACKAGE_VERSION='"$(PACKAGE_VERSION)"' $(AM_CPPFLAGS) $(CPPFLAGS) \
	    `echo ' $(MPI_CFLAGS)' | sed 's/ -I/ -isystem/g'`
.PHONY: built-sources cannot-test print-cppflags

include src/platform/local.mk
include src/base/local.mk
include src/math/local.mk
include src/random/local.mk
include src/types/local.mk
include src/storage/local.mk
include src/serial/local.mk
include src/world/local.mk
include src/command/local.mk
include src/event/local.mk
include src/relation/local.mk
include src/view/local.mk
include src/system/local.mk
include src/grouping/local.mk
include src/property/local.mk
include src/timer/local.mk
include src/grid/local.mk
include src/prefab/local.mk
include src/snapshot/local.mk
include src/reload/local.mk
include src/csv/local.mk
include src/study/local.mk
include scheduler/jobs/local.mk
include scheduler/plan/local.mk
include scheduler/run/local.mk
include scheduler/report/local.mk
include scheduler/loop/local.mk
include include/keel/cpp/local.mk
include include/keel/detail/local.mk
include examples/local.mk
include bench/local.mk
include addons/json/local.mk
include addons/inspect/local.mk
include addons/mpi/local.mk
include addons/cli/local.mk
include tests/support/local.mk
# Tests start in this order. The longest go first, so that no processor waits for them at the end.
include tests/faults/local.mk
include tests/model/local.mk
include tests/base/local.mk
include tests/math/local.mk
include tests/cross/local.mk
include tests/random/local.mk
include tests/types/local.mk
include tests/storage/local.mk
include tests/world/local.mk
include tests/command/local.mk
include tests/event/local.mk
include tests/relation/local.mk
include tests/view/local.mk
include tests/system/local.mk
include tests/grouping/local.mk
include tests/property/local.mk
include tests/timer/local.mk
include tests/grid/local.mk
include tests/prefab/local.mk
include tests/snapshot/local.mk
include tests/csv/local.mk
include tests/inspect/local.mk
include tests/jobs/local.mk
include tests/plan/local.mk
include tests/run/local.mk
include tests/report/local.mk
include tests/loop/local.mk
include tests/reload/local.mk
include tests/cpp/local.mk
include tests/json/local.mk
include tests/mpi/local.mk
include tests/cli/local.mk
include tests/examples/local.mk
include tests/released/local.mk
include tests/docs/local.mk
include tests/install/local.mk
include tests/tools/local.mk
