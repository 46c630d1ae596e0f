check_PROGRAMS += tests/prefab/check
TESTS += tests/prefab/check
tests_prefab_check_SOURCES = \
    tests/prefab/test_prefabs.c \
    tests/world/fixture.c
tests_prefab_check_LDADD = $(TEST_LIBS)
tests_prefab_check_LDFLAGS = $(TEST_LINK)
