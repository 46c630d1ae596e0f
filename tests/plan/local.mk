check_PROGRAMS += tests/plan/check
TESTS += tests/plan/check
tests_plan_check_SOURCES = \
    tests/plan/fixture.c tests/plan/fixture.h \
    tests/plan/test_building.c \
    tests/plan/test_edges.c \
    tests/plan/test_order.c \
    tests/plan/test_overlap.c
tests_plan_check_LDADD = $(TEST_LIBS)
tests_plan_check_LDFLAGS = $(TEST_LINK)
