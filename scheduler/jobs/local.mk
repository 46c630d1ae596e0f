pkginclude_HEADERS += include/keel/jobs.h
libkeel_la_SOURCES += \
    scheduler/jobs/task.h \
    scheduler/jobs/ticks.c scheduler/jobs/ticks.h
