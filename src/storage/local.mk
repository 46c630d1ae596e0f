pkginclude_HEADERS += include/keel/group.h include/keel/storage.h
libkeel_la_SOURCES += \
    src/storage/channel.c src/storage/channel.h \
    src/storage/derived.c src/storage/derived.h \
    src/storage/group.c src/storage/group.h \
    src/storage/rows.c src/storage/rows.h \
    src/storage/stamps.c src/storage/stamps.h \
    src/storage/storage.c src/storage/storage.h \
    src/storage/swap.h
