check_PROGRAMS += tests/grouping/check
TESTS += tests/grouping/check
tests_grouping_check_SOURCES = \
    tests/grouping/drift.h \
    tests/grouping/test_advice.c \
    tests/grouping/test_arranging.c \
    tests/grouping/test_choices.c \
    tests/world/fixture.c
tests_grouping_check_LDADD = $(TEST_LIBS)
tests_grouping_check_LDFLAGS = $(TEST_LINK)
