pkginclude_HEADERS += include/keel/jobs.h
libkeel_la_SOURCES += \
    scheduler/jobs/batch.c \
    scheduler/jobs/bits.h \
    scheduler/jobs/cores.c scheduler/jobs/cores.h \
    scheduler/jobs/deque.h \
    scheduler/jobs/find.c scheduler/jobs/find.h \
    scheduler/jobs/float_mode.h \
    scheduler/jobs/futex.c scheduler/jobs/futex.h \
    scheduler/jobs/kit.h \
    scheduler/jobs/loop.c \
    scheduler/jobs/marks.c scheduler/jobs/marks.h \
    scheduler/jobs/monotonic.h \
    scheduler/jobs/parker.c scheduler/jobs/parker.h \
    scheduler/jobs/pool.c scheduler/jobs/pool.h \
    scheduler/jobs/processors.c scheduler/jobs/processors.h scheduler/jobs/processors_windows.c \
    scheduler/jobs/scope.c scheduler/jobs/scope.h \
    scheduler/jobs/sleep.c scheduler/jobs/sleep.h \
    scheduler/jobs/spin.h \
    scheduler/jobs/stack.h \
    scheduler/jobs/task.h \
    scheduler/jobs/thread.c scheduler/jobs/thread.h \
    scheduler/jobs/thread_posix.c scheduler/jobs/thread_windows.c \
    scheduler/jobs/ticks.c scheduler/jobs/ticks.h \
    scheduler/jobs/web.c scheduler/jobs/web.h \
    scheduler/jobs/work.c scheduler/jobs/work.h \
    scheduler/jobs/workers.c scheduler/jobs/workers.h

EXTRA_PROGRAMS += bench/queue
bench_queue_SOURCES = bench/queue.c
CLEANFILES += bench/queue$(EXEEXT)

# The job system on a simulated machine, which has a clock and a parker of its own.
check_PROGRAMS += bench/lines/count
TESTS += bench/lines/count
bench_lines_count_SOURCES = \
    bench/lines/machine.c bench/lines/machine.h bench/lines/main.c \
    scheduler/jobs/batch.c scheduler/jobs/find.c scheduler/jobs/loop.c scheduler/jobs/marks.c \
    scheduler/jobs/pool.c scheduler/jobs/scope.c scheduler/jobs/sleep.c scheduler/jobs/work.c \
    scheduler/jobs/workers.c
bench_lines_count_CPPFLAGS = $(AM_CPPFLAGS) -include bench/lines/machine.h
bench_lines_count_LDADD = libkeel.la
bench_lines_count_LDFLAGS = -static
