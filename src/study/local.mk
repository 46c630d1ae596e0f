pkginclude_HEADERS += include/keel/parameters.h
libkeel_la_SOURCES += \
    src/study/parameters.c src/study/parameters.h \
    src/study/scenario.c \
    src/study/settings.c \
    src/study/tables.c src/study/tables.h
