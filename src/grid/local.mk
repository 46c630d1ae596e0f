pkginclude_HEADERS += include/keel/grid.h include/keel/lattice.h
libkeel_la_SOURCES += \
    src/grid/grid.c src/grid/grid.h \
    src/grid/lattice.c \
    src/grid/movable.c src/grid/movable.h \
    src/grid/rows.h \
    src/grid/search.c src/grid/search.h \
    src/grid/simd.c
