if HAVE_JSON
check_PROGRAMS += tests/json/check
TESTS += tests/json/check
endif
tests_json_check_SOURCES = \
    tests/json/game.h \
    tests/json/test_parameters.c \
    tests/json/test_refusals.c \
    tests/json/test_scenes.c \
    tests/storage/pins.c
tests_json_check_LDADD = libkeel-json.la $(TEST_LIBS) $(JSON_LIBS)
tests_json_check_LDFLAGS = $(TEST_LINK)
EXTRA_DIST += tests/json/fuzz_json.c tests/json/fuzz_json.seeds
