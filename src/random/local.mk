pkginclude_HEADERS += include/keel/random.h
libkeel_la_SOURCES += \
    src/random/random.c
