check_PROGRAMS += tests/view/check
TESTS += tests/view/check
tests_view_check_SOURCES = \
    tests/view/test_hiding.c \
    tests/view/test_joins.c \
    tests/view/test_loops.c \
    tests/view/test_reactions.c \
    tests/view/test_shuffled.c \
    tests/view/test_terms.c \
    tests/view/test_tracking.c \
    tests/world/fixture.c
tests_view_check_LDADD = $(TEST_LIBS)
tests_view_check_LDFLAGS = $(TEST_LINK)

if HAVE_CXX
check_PROGRAMS += tests/view/macros
TESTS += tests/view/macros
tests_view_macros_SOURCES = tests/view/test_iso.cpp tests/view/test_macros.cpp
tests_view_macros_CXXFLAGS = $(AM_CXXFLAGS) -Werror
tests_view_macros_LDADD = $(TEST_LIBS)
tests_view_macros_LDFLAGS = $(TEST_LINK)
endif
