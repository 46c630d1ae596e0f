EXTRA_DIST += tests/mpi/launch.sh

if HAVE_MPI
check_PROGRAMS += tests/mpi/check
endif
TESTS += tests/mpi/ranks.sh
dist_check_SCRIPTS += tests/mpi/ranks.sh
tests_mpi_check_SOURCES = \
    tests/mpi/fixture.c tests/mpi/fixture.h \
    tests/mpi/test_arranged.c \
    tests/mpi/test_connection.c \
    tests/mpi/test_ensemble.c \
    tests/mpi/test_failures.c \
    tests/mpi/test_ghosts.c \
    tests/mpi/test_migration.c \
    tests/mpi/test_reduction.c \
    tests/mpi/test_sweeps.c
tests_mpi_check_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
tests_mpi_check_LDADD = libkeel-mpi.la $(TEST_LIBS) $(MPI_LIBS)
tests_mpi_check_LDFLAGS = $(TEST_LINK)

SLOW_TESTS += tests/mpi/melt.sh
TESTS += tests/mpi/epidemic.sh tests/mpi/manual.sh
dist_check_SCRIPTS += tests/mpi/melt.sh tests/mpi/epidemic.sh tests/mpi/manual.sh
