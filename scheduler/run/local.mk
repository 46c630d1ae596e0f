libkeel_la_SOURCES += \
    scheduler/run/cost.c scheduler/run/cost.h \
    scheduler/run/hooks.c scheduler/run/hooks.h \
    scheduler/run/loop.c \
    scheduler/run/run.c scheduler/run/run.h \
    scheduler/run/share.c \
    scheduler/run/step.c \
    scheduler/run/team.c scheduler/run/team.h
