check_PROGRAMS += tests/event/check
TESTS += tests/event/check
tests_event_check_SOURCES = \
    tests/event/test_accumulations.c \
    tests/event/test_events.c \
    tests/event/test_inbox_terms.c \
    tests/event/test_inboxes.c \
    tests/event/test_reductions.c \
    tests/world/fixture.c
tests_event_check_LDADD = $(TEST_LIBS)
tests_event_check_LDFLAGS = $(TEST_LINK)
