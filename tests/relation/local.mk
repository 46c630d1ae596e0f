check_PROGRAMS += tests/relation/check
TESTS += tests/relation/check
tests_relation_check_SOURCES = \
    tests/relation/test_depths.c \
    tests/relation/test_hierarchy.c \
    tests/relation/test_link_worlds.c \
    tests/relation/test_links.c tests/relation/links.h \
    tests/relation/test_names.c \
    tests/relation/test_parents.c \
    tests/world/fixture.c
tests_relation_check_LDADD = $(TEST_LIBS)
tests_relation_check_LDFLAGS = $(TEST_LINK)
