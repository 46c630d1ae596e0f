pkginclude_HEADERS += include/keel/group.h include/keel/storage.h
libkeel_la_SOURCES += \
    src/storage/archetypes.c src/storage/archetypes.h \
    src/storage/arrange.c \
    src/storage/channel.c src/storage/channel.h \
    src/storage/derived.c src/storage/derived.h \
    src/storage/dirty.c src/storage/dirty.h \
    src/storage/group.c src/storage/group.h \
    src/storage/handles.c src/storage/handles.h \
    src/storage/hiding.h \
    src/storage/lists.c src/storage/lists.h \
    src/storage/observer.c src/storage/observer.h \
    src/storage/place.c src/storage/place.h \
    src/storage/ranks.c src/storage/ranks.h \
    src/storage/reader.c \
    src/storage/reorder.c \
    src/storage/rows.c src/storage/rows.h \
    src/storage/sized.h \
    src/storage/sparse.c \
    src/storage/stamps.c src/storage/stamps.h \
    src/storage/storage.c src/storage/storage.h \
    src/storage/swap.h src/storage/ties.h \
    src/storage/turnover.c src/storage/turnover.h \
    src/storage/validate.c
