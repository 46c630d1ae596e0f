check_PROGRAMS += tests/loop/check
TESTS += tests/loop/check
tests_loop_check_SOURCES = \
    tests/loop/disease.h \
    tests/loop/fixture.c \
    tests/loop/fixture.h \
    tests/loop/test_driver.c \
    tests/loop/test_ensemble.c \
    tests/loop/test_parameters.c \
    tests/loop/test_sweeps.c
tests_loop_check_LDADD = $(TEST_LIBS)
tests_loop_check_LDFLAGS = $(TEST_LINK)
