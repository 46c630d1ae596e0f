libkeel_la_SOURCES += \
    src/platform/errors.c src/platform/errors.h \
    src/platform/files.c src/platform/files.h src/platform/files_windows.c \
    src/platform/heap.h \
    src/platform/library.c src/platform/library.h \
    src/platform/locks.c src/platform/locks.h \
    src/platform/pages.c src/platform/pages.h src/platform/pages_windows.c \
    src/platform/popcount.c src/platform/popcount.h \
    src/platform/win32.h
