check_PROGRAMS += tests/released/check
TESTS += tests/released/check
tests_released_check_SOURCES = \
    tests/released/sample.c tests/released/sample.h \
    tests/released/test_files.c \
    tests/released/test_rows.c \
    tests/world/fixture.c
tests_released_check_LDADD = $(TEST_LIBS)
tests_released_check_LDFLAGS = $(TEST_LINK)
EXTRA_DIST += tests/released/release-0.2.keel tests/released/release-0.2.pack
