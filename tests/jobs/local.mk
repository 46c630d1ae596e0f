check_PROGRAMS += tests/jobs/check
TESTS += tests/jobs/check
tests_jobs_check_SOURCES = \
    tests/jobs/fixture.c tests/jobs/fixture.h \
    tests/jobs/test_batches.c \
    tests/jobs/test_cores.c \
    tests/jobs/test_deque.c \
    tests/jobs/test_failures.c \
    tests/jobs/test_host.c \
    tests/jobs/test_loops.c \
    tests/jobs/test_processors.c \
    tests/jobs/test_sleep.c \
    tests/jobs/test_tasks.c \
    tests/jobs/test_windows.c
tests_jobs_check_LDADD = $(TEST_LIBS)
tests_jobs_check_LDFLAGS = $(TEST_LINK) -Wl,--wrap=pthread_create,--wrap=pthread_join \
    -Wl,--wrap=keel_worker_park,--wrap=keel_waiter_park \
    -Wl,--wrap=keel_work_exists,--wrap=ck_ec32_wait_pred_slow \
    -Wl,--wrap=sched_getaffinity,--wrap=pthread_setaffinity_np

if EMSCRIPTEN
WEB_TEST = tests/jobs/web$(EXEEXT)
check_PROGRAMS += tests/jobs/web
TESTS += tests/jobs/web
tests_jobs_web_SOURCES = tests/jobs/fixture.c tests/jobs/test_web.c
tests_jobs_web_LDADD = $(TEST_LIBS)
tests_jobs_web_LDFLAGS = $(TEST_LINK)
# These must come after the flags that the other programs are linked with.
$(WEB_TEST): LDFLAGS += -sPROXY_TO_PTHREAD=0 -sPTHREAD_POOL_SIZE=2 -sNODERAWFS=0 \
    -sINITIAL_MEMORY=64MB -sTOTAL_STACK=1MB
endif

SLOW_TESTS += tests/jobs/models.sh
EXTRA_DIST += tests/jobs/models.sh tests/jobs/deque.pml tests/jobs/marks.pml \
    tests/jobs/sleep.pml tests/jobs/tree.pml
