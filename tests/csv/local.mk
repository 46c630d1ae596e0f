check_PROGRAMS += tests/csv/check
TESTS += tests/csv/check
tests_csv_check_SOURCES = \
    tests/csv/test_links.c \
    tests/csv/test_load.c \
    tests/csv/test_numbers.c \
    tests/csv/test_tallies.c \
    tests/csv/test_write.c \
    tests/loop/fixture.c
tests_csv_check_LDADD = $(TEST_LIBS)
tests_csv_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=qsort,--wrap=iconv_open,--wrap=libiconv_open
EXTRA_DIST += tests/csv/fuzz_csv.c tests/csv/fuzz_csv.seeds
