check_PROGRAMS += tests/sim/check
TESTS += tests/sim/check
tests_sim_check_SOURCES = \
    tests/sim/test_grid.c \
    tests/sim/test_random.c
tests_sim_check_LDADD = $(TEST_LIBS)
tests_sim_check_LDFLAGS = $(TEST_LINK)
