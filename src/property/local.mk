pkginclude_HEADERS += include/keel/change.h include/keel/kind.h include/keel/query.h
libkeel_la_SOURCES += \
    src/property/clone.c src/property/clone.h \
    src/property/follower.c src/property/follower.h \
    src/property/index.c src/property/index.h \
    src/property/keeper.c \
    src/property/key.c src/property/key.h \
    src/property/kind.c \
    src/property/members.c src/property/members.h \
    src/property/part.c \
    src/property/query.c \
    src/property/route.c \
    src/property/search.c src/property/search.h \
    src/property/table.c src/property/table.h \
    src/property/tally.c \
    src/property/watch.c src/property/watch.h
