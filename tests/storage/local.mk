check_PROGRAMS += tests/storage/check
TESTS += tests/storage/check
tests_storage_check_SOURCES = \
    tests/storage/pins.c tests/storage/pins.h \
    tests/storage/test_groups.c \
    tests/storage/test_hooks.c \
    tests/storage/test_moves.c \
    tests/storage/test_sparse.c \
    tests/world/fixture.c
tests_storage_check_LDADD = $(TEST_LIBS)
tests_storage_check_LDFLAGS = $(TEST_LINK)
