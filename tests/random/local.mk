check_PROGRAMS += tests/random/check
TESTS += tests/random/check
tests_random_check_SOURCES = \
    tests/random/fit.h \
    tests/random/test_continuous.c \
    tests/random/test_counts.c \
    tests/random/test_many.c \
    tests/random/test_random.c \
    tests/random/test_strict.c
tests_random_check_LDADD = $(TEST_LIBS)
tests_random_check_LDFLAGS = $(TEST_LINK)
