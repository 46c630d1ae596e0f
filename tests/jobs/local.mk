check_PROGRAMS += tests/jobs/check
TESTS += tests/jobs/check
tests_jobs_check_SOURCES = \
    tests/jobs/fixture.c tests/jobs/fixture.h \
    tests/jobs/test_batches.c \
    tests/jobs/test_loops.c \
    tests/jobs/test_tasks.c
tests_jobs_check_LDADD = $(TEST_LIBS)
tests_jobs_check_LDFLAGS = $(TEST_LINK)
