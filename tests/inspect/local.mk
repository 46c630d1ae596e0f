if HAVE_INSPECT
check_PROGRAMS += tests/inspect/time
TESTS += tests/inspect/time
endif
tests_inspect_time_SOURCES = \
    tests/inspect/test_history.c \
    tests/inspect/test_replay.c \
    tests/inspect/time_fixture.c tests/inspect/time_fixture.h
tests_inspect_time_LDADD = libkeel-inspect.la $(TEST_LIBS) $(INSPECT_LIBS)
tests_inspect_time_LDFLAGS = $(TEST_LINK)
