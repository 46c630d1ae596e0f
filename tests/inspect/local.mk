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

TESTS += tests/inspect/page.sh
dist_check_SCRIPTS += tests/inspect/page.sh
EXTRA_DIST += tests/inspect/chromium.js tests/inspect/host.js tests/inspect/page.js \
    tests/inspect/page_battle.js tests/inspect/page_file.js
