check_PROGRAMS += tests/base/check
TESTS += tests/base/check
tests_base_check_SOURCES = \
    tests/base/test_bitset.c \
    tests/base/test_errors.c \
    tests/base/test_map.c \
    tests/base/test_memory.c \
    tests/base/test_sort.c
tests_base_check_LDADD = $(TEST_LIBS)
tests_base_check_LDFLAGS = $(TEST_LINK)
