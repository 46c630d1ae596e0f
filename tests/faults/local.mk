check_PROGRAMS += tests/faults/check
TESTS += tests/faults/check
tests_faults_check_SOURCES = \
    tests/faults/calls_alone.c \
    tests/faults/calls_prefabs.c \
    tests/faults/calls_reflect.c \
    tests/faults/calls_scheduler.c \
    tests/faults/calls_simulation.c \
    tests/faults/calls_study.c \
    tests/faults/calls_world.c \
    tests/faults/misuse.c tests/faults/misuse.h \
    tests/faults/story.h tests/faults/story_game.c \
    tests/faults/tape.h \
    tests/faults/test_arguments.c \
    tests/faults/test_callbacks.c \
    tests/faults/test_endurance.c \
    tests/faults/test_limits.c \
    tests/faults/test_memory.c \
    tests/faults/test_moments.c \
    tests/faults/test_no_memory.c \
    tests/faults/test_system_calls.c \
    tests/faults/village.c tests/faults/village.h \
    tests/faults/village_audit.c \
    tests/faults/village_systems.c
tests_faults_check_LDADD = $(TEST_LIBS)
tests_faults_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=pthread_create
if !EMSCRIPTEN
tests_faults_check_LDFLAGS += -Wl,--wrap=malloc
endif

# Built with the tests so that it stays current, and run only by ./dev soak.
check_PROGRAMS += tests/faults/far_limits
tests_faults_far_limits_SOURCES = tests/faults/test_far_limits.c
tests_faults_far_limits_LDADD = $(TEST_LIBS)
tests_faults_far_limits_LDFLAGS = $(TEST_LINK)

check_PROGRAMS += tests/faults/growth
tests_faults_growth_SOURCES = \
    tests/faults/growth.c tests/faults/growth.h \
    tests/faults/growth_models.c \
    tests/faults/growth_world.c
tests_faults_growth_LDADD = $(TEST_LIBS)
tests_faults_growth_LDFLAGS = $(TEST_LINK)
SLOW_TESTS += tests/faults/growth.sh
dist_check_SCRIPTS += tests/faults/growth.sh
