pkginclude_HEADERS += include/keel/driver.h include/keel/ensemble.h include/keel/reload.h
libkeel_la_SOURCES += \
    scheduler/loop/driver.c \
    scheduler/loop/ensemble.c scheduler/loop/ensemble.h \
    scheduler/loop/ensemble_threads.c \
    scheduler/loop/reload.c \
    scheduler/loop/successor.c scheduler/loop/successor.h \
    scheduler/loop/trial.c
