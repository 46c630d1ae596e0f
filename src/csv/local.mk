pkginclude_HEADERS += include/keel/csv.h
libkeel_la_SOURCES += \
    src/csv/cell.c src/csv/cell.h \
    src/csv/column.c \
    src/csv/decode.c \
    src/csv/header.c src/csv/header.h \
    src/csv/links.c \
    src/csv/load.c src/csv/load.h \
    src/csv/names.c \
    src/csv/number.c src/csv/number.h \
    src/csv/open.c \
    src/csv/periodic.c src/csv/periodic.h \
    src/csv/row.c \
    src/csv/strata.c src/csv/strata.h \
    src/csv/tallies.c src/csv/tallies.h \
    src/csv/text.h \
    src/csv/view.c \
    src/csv/write.c src/csv/write.h
