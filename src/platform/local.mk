libkeel_la_SOURCES += \
    src/platform/pages.c src/platform/pages.h \
    src/platform/popcount.c src/platform/popcount.h
