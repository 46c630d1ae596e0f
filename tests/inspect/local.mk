if HAVE_INSPECT
check_PROGRAMS += tests/inspect/check tests/inspect/time
TESTS += tests/inspect/check tests/inspect/time
endif
tests_inspect_check_SOURCES = \
    tests/inspect/client.c tests/inspect/client.h \
    tests/inspect/listener.c tests/inspect/listener.h \
    tests/inspect/test_editing.c \
    tests/inspect/test_looking.c \
    tests/inspect/test_server.c \
    tests/inspect/zoo.h
tests_inspect_check_LDADD = libkeel-inspect.la $(TEST_LIBS) $(INSPECT_LIBS)
tests_inspect_check_LDFLAGS = $(TEST_LINK)
EXTRA_DIST += tests/inspect/fuzz_requests.c tests/inspect/fuzz_requests.seeds

tests_inspect_time_SOURCES = \
    tests/inspect/test_history.c \
    tests/inspect/test_queue.c \
    tests/inspect/test_replay.c \
    tests/inspect/time_fixture.c tests/inspect/time_fixture.h
tests_inspect_time_LDADD = libkeel-inspect.la $(TEST_LIBS) $(INSPECT_LIBS)
tests_inspect_time_LDFLAGS = $(TEST_LINK)

TESTS += tests/inspect/page.sh
dist_check_SCRIPTS += tests/inspect/page.sh
EXTRA_DIST += tests/inspect/chromium.js tests/inspect/host.js tests/inspect/page.js \
    tests/inspect/page_battle.js tests/inspect/page_file.js
