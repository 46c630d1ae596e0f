pkginclude_HEADERS += include/keel/snapshot.h
libkeel_la_SOURCES += \
    src/snapshot/check.c \
    src/snapshot/checkpoint.c src/snapshot/checkpoint.h \
    src/snapshot/clone.c src/snapshot/clone.h \
    src/snapshot/contents.c src/snapshot/contents.h \
    src/snapshot/cursors.c \
    src/snapshot/decode.c \
    src/snapshot/diff.c \
    src/snapshot/encode.c \
    src/snapshot/file.c \
    src/snapshot/format.h \
    src/snapshot/hash.c src/snapshot/hash.h \
    src/snapshot/image.c src/snapshot/image.h \
    src/snapshot/labels.c \
    src/snapshot/links.c src/snapshot/links.h \
    src/snapshot/logs.c src/snapshot/logs.h \
    src/snapshot/made_types.c src/snapshot/made_types.h \
    src/snapshot/opaque.c src/snapshot/opaque.h \
    src/snapshot/pack.c \
    src/snapshot/read.c \
    src/snapshot/regroup.c \
    src/snapshot/restore.c src/snapshot/restore.h \
    src/snapshot/sections.c src/snapshot/sections.h \
    src/snapshot/take.c \
    src/snapshot/unpack.c \
    src/snapshot/values.h \
    src/snapshot/workspace.c src/snapshot/workspace.h \
    src/snapshot/write.c
