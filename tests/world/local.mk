check_PROGRAMS += tests/world/check
TESTS += tests/world/check
tests_world_check_SOURCES = \
    tests/world/fixture.c \
    tests/world/fixture.h \
    tests/world/test_accessors.c \
    tests/world/test_components.c \
    tests/world/test_lists.c \
    tests/world/test_no_memory.c \
    tests/world/test_short_paths.c
tests_world_check_LDADD = $(TEST_LIBS)
tests_world_check_LDFLAGS = $(TEST_LINK)
