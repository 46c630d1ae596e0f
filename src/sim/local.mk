pkginclude_HEADERS += include/keel/random.h
libkeel_la_SOURCES += src/sim/random.c

pkginclude_HEADERS += include/keel/grid.h
libkeel_la_SOURCES += src/sim/grid.c src/sim/grid.h src/sim/grid_search.c

pkginclude_HEADERS += include/keel/timer.h
libkeel_la_SOURCES += \
    src/sim/timer.c src/sim/timer.h \
    src/sim/timer_queue.c src/sim/timer_queue.h \
    src/sim/timer_save.c \
    src/sim/timer_store.c
