pkginclude_HEADERS += include/keel/random.h
libkeel_la_SOURCES += src/sim/random.c

pkginclude_HEADERS += include/keel/grid.h
libkeel_la_SOURCES += src/sim/grid.c src/sim/grid.h src/sim/grid_search.c

pkginclude_HEADERS += include/keel/timer.h

pkginclude_HEADERS += include/keel/csv.h
