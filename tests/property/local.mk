check_PROGRAMS += tests/property/check
TESTS += tests/property/check
tests_property_check_SOURCES = \
    tests/property/people.h \
    tests/property/test_books.c \
    tests/property/test_changes.c \
    tests/property/test_derived.c \
    tests/property/test_growth.c \
    tests/property/test_indexes.c \
    tests/property/test_keys.c \
    tests/property/test_kinds.c \
    tests/property/test_looking.c \
    tests/property/test_members.c \
    tests/property/test_model.c \
    tests/property/test_queries.c \
    tests/property/test_routes.c \
    tests/property/test_sampling.c \
    tests/property/test_short_paths.c \
    tests/property/test_snapshots.c \
    tests/property/test_weights.c
tests_property_check_LDADD = $(TEST_LIBS)
tests_property_check_LDFLAGS = $(TEST_LINK)
