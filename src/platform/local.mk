libkeel_la_SOURCES += \
    src/platform/files.c src/platform/files.h \
    src/platform/library.c src/platform/library.h \
    src/platform/locks.c src/platform/locks.h \
    src/platform/pages.c src/platform/pages.h \
    src/platform/popcount.c src/platform/popcount.h
