pkginclude_HEADERS += include/keel/verify.h
libkeel_la_SOURCES += \
    scheduler/run/cost.c scheduler/run/cost.h \
    scheduler/run/effects.c scheduler/run/effects.h \
    scheduler/run/hooks.c scheduler/run/hooks.h \
    scheduler/run/loop.c \
    scheduler/run/profiler.c \
    scheduler/run/run.c scheduler/run/run.h \
    scheduler/run/share.c \
    scheduler/run/step.c \
    scheduler/run/executor.c scheduler/run/executor.h \
    scheduler/run/verify.c
