libkeel_la_SOURCES += \
    src/reload/handover.c src/reload/handover.h \
    src/reload/migration.c src/reload/migration.h \
    src/reload/timers.c \
    src/reload/translation.c src/reload/translation.h
