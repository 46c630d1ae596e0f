check_PROGRAMS += tests/types/check tests/types/full
dist_check_SCRIPTS += tests/types/plugin.sh
TESTS += tests/types/check tests/types/full tests/types/plugin.sh
EXTRA_DIST += tests/types/host.c tests/types/plugin.c tests/types/plugin.h
tests_types_check_SOURCES = \
    tests/types/test_entities.c \
    tests/types/test_fork.c \
    tests/types/test_registry.c \
    tests/world/fixture.c
tests_types_check_LDADD = $(TEST_LIBS)
tests_types_check_LDFLAGS = $(TEST_LINK)
tests_types_full_SOURCES = tests/types/test_full.c
tests_types_full_LDADD = $(TEST_LIBS)
tests_types_full_LDFLAGS = $(TEST_LINK)
