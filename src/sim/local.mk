pkginclude_HEADERS += include/keel/random.h
libkeel_la_SOURCES += src/sim/random.c

pkginclude_HEADERS += include/keel/grid.h
libkeel_la_SOURCES += src/sim/grid.c src/sim/grid.h src/sim/grid_search.c

pkginclude_HEADERS += include/keel/timer.h
libkeel_la_SOURCES += \
    src/sim/timer.c src/sim/timer.h \
    src/sim/timer_queue.c src/sim/timer_queue.h \
    src/sim/timer_save.c src/sim/timer_save.h src/sim/saved_fields.h \
    src/sim/timer_store.c

pkginclude_HEADERS += include/keel/csv.h
libkeel_la_SOURCES += \
    src/sim/csv_cell.c src/sim/csv_cell.h \
    src/sim/csv_column.c \
    src/sim/csv_decode.c \
    src/sim/csv_header.c src/sim/csv_header.h \
    src/sim/csv_load.c \
    src/sim/csv_number.c src/sim/csv_number.h \
    src/sim/csv_row.c src/sim/csv_text.h \
    src/sim/csv_view.c \
    src/sim/csv_write.c src/sim/csv_write.h
