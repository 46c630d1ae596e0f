pkginclude_HEADERS += include/keel/grid.h
libkeel_la_SOURCES += \
    src/grid/grid.c src/grid/grid.h \
    src/grid/rows.h \
    src/grid/search.c src/grid/search.h \
    src/grid/sift.c
