check_PROGRAMS += tests/report/check
TESTS += tests/report/check
tests_report_check_SOURCES = \
    tests/plan/fixture.c \
    tests/report/fixture.c tests/report/fixture.h \
    tests/report/test_arrangement.c \
    tests/report/test_confinement.c \
    tests/report/test_formats.c \
    tests/report/test_perf.c \
    tests/report/test_predictions.c \
    tests/report/test_profiler.c \
    tests/report/test_recording.c
tests_report_check_LDADD = $(TEST_LIBS)
tests_report_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=keel_ticks_now,--wrap=keel_tick_nanoseconds \
    -Wl,--wrap=keel_prices_measure,--wrap=read,--wrap=keel_world_get_arrangement

check_PROGRAMS += tests/report/samples
tests_report_samples_SOURCES = tests/report/samples.c
tests_report_samples_LDADD = $(EXAMPLE_LIBS)
tests_report_samples_LDFLAGS = $(EXAMPLE_LINK)

TESTS += tests/report/exports.sh
dist_check_SCRIPTS += tests/report/exports.sh
EXTRA_DIST += tests/report/arrangement.js tests/report/browser.js tests/report/confinement.js \
    tests/report/exports.py
