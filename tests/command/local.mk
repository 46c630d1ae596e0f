check_PROGRAMS += tests/command/check
TESTS += tests/command/check
tests_command_check_SOURCES = \
    tests/command/test_batches.c \
    tests/command/test_commands.c \
    tests/command/test_runs.c \
    tests/world/fixture.c
tests_command_check_LDADD = $(TEST_LIBS)
tests_command_check_LDFLAGS = $(TEST_LINK)
