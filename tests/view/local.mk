check_PROGRAMS += tests/view/check
TESTS += tests/view/check
tests_view_check_SOURCES = \
    tests/view/test_access.c \
    tests/view/test_joins.c \
    tests/view/test_loops.c \
    tests/view/test_slices.c \
    tests/view/test_terms.c \
    tests/view/test_tracking.c \
    tests/world/fixture.c
tests_view_check_LDADD = $(TEST_LIBS)
tests_view_check_LDFLAGS = $(TEST_LINK)
