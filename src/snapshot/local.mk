pkginclude_HEADERS += include/keel/snapshot.h
libkeel_la_SOURCES += \
    src/snapshot/hash.c src/snapshot/hash.h \
    src/snapshot/keepers.c src/snapshot/keepers.h \
    src/world/keeper.h src/world/wire.c src/world/wire.h
