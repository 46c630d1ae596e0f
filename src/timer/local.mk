pkginclude_HEADERS += include/keel/timer.h
libkeel_la_SOURCES += \
    src/timer/choose.c \
    src/timer/clock.c \
    src/timer/fire.h \
    src/timer/queue.c src/timer/queue.h \
    src/timer/save.c src/timer/save.h \
    src/timer/store.c \
    src/timer/timer.c src/timer/timer.h \
    src/timer/trim.c \
    src/timer/upgrade.c
