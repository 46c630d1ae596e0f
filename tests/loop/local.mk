check_PROGRAMS += tests/loop/check
TESTS += tests/loop/check
tests_loop_check_SOURCES = \
    tests/loop/fixture.c tests/loop/fixture.h \
    tests/loop/test_csv_load.c \
    tests/loop/test_csv_numbers.c \
    tests/loop/test_csv_write.c \
    tests/loop/test_driver.c \
    tests/loop/test_ensemble.c \
    tests/loop/test_timer_queue.c \
    tests/loop/test_timer_snapshots.c \
    tests/loop/test_timer_systems.c \
    tests/loop/test_timers.c
tests_loop_check_LDADD = $(TEST_LIBS)
tests_loop_check_LDFLAGS = $(TEST_LINK)
EXTRA_DIST += tests/loop/fuzz_csv.c tests/loop/fuzz_csv.seeds
