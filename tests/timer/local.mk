check_PROGRAMS += tests/timer/check
TESTS += tests/timer/check
tests_timer_check_SOURCES = \
    tests/timer/test_change_handlers.c \
    tests/timer/test_phases.c \
    tests/timer/test_queue.c \
    tests/timer/test_rounding.c \
    tests/timer/test_snapshots.c \
    tests/timer/test_systems.c \
    tests/timer/test_timers.c \
    tests/loop/fixture.c
tests_timer_check_LDADD = $(TEST_LIBS)
tests_timer_check_LDFLAGS = $(TEST_LINK)
