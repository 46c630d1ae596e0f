check_PROGRAMS += tests/run/check
TESTS += tests/run/check
tests_run_check_SOURCES = \
    tests/jobs/fixture.c tests/plan/fixture.c \
    tests/run/test_conditions.c \
    tests/run/test_costs.c \
    tests/run/test_failures.c \
    tests/run/test_hooks.c \
    tests/run/test_results.c \
    tests/run/test_strict.c \
    tests/run/test_threads.c \
    tests/run/test_trace.c
tests_run_check_LDADD = $(TEST_LIBS)
tests_run_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=pthread_create,--wrap=keel_ticks_now \
    -Wl,--wrap=keel_scope_open,--wrap=keel_pool_spread

check_PROGRAMS += tests/run/race
tests_run_race_SOURCES = tests/run/race.c
tests_run_race_LDADD = libkeel.la
tests_run_race_LDFLAGS = $(TEST_LINK)
TESTS += tests/run/race.sh
dist_check_SCRIPTS += tests/run/race.sh
