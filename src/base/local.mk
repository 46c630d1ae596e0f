pkginclude_HEADERS += include/keel/base.h include/keel/bitset.h include/keel/version.h
libkeel_la_SOURCES += \
    src/base/arena.c src/base/arena.h \
    src/base/arena_pool.c src/base/arena_pool.h \
    src/base/array.c src/base/array.h \
    src/base/bitset.c src/base/bitset.h \
    src/base/check.c src/base/check.h \
    src/base/entries.c src/base/entries.h \
    src/base/error.c src/base/error.h \
    src/base/file.c \
    src/base/invariant.h \
    src/base/map.c src/base/map.h \
    src/base/memory.c src/base/memory.h \
    src/base/meter.c src/base/meter.h \
    src/base/parallel.h \
    src/base/sort.c src/base/sort.h \
    src/base/survey.c src/base/survey.h \
    src/base/utf8.c src/base/utf8.h \
    src/base/version.c
