check_PROGRAMS += tests/system/check
TESTS += tests/system/check
tests_system_check_SOURCES = \
    tests/system/test_access.c \
    tests/system/test_confined.c \
    tests/system/test_counters.c \
    tests/system/test_pipelines.c \
    tests/system/test_slices.c \
    tests/system/test_upkeep.c \
    tests/world/fixture.c
tests_system_check_LDADD = $(TEST_LIBS)
tests_system_check_LDFLAGS = $(TEST_LINK)
