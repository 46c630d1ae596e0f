check_PROGRAMS += tests/cross/check
TESTS += tests/cross/check
tests_cross_check_SOURCES = \
    tests/cross/colony.c tests/cross/colony.h tests/cross/colony_systems.c \
    tests/cross/digest.h tests/cross/hashes.h \
    tests/cross/test_colony.c \
    tests/cross/test_numbers.c
tests_cross_check_LDADD = $(TEST_LIBS)
tests_cross_check_LDFLAGS = $(TEST_LINK)
# Unoptimised, gcc would fuse no multiplication with an addition, whatever its other flags.
tests/cross/colony_systems.$(OBJEXT): CFLAGS += -O2
