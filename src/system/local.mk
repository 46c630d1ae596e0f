pkginclude_HEADERS += include/keel/system.h include/keel/trace.h
libkeel_la_SOURCES += \
    src/system/access.c \
    src/system/confine.c src/system/confine.h \
    src/system/cursor.c \
    src/system/cut.c src/system/cut.h \
    src/system/deaths.c \
    src/system/declare.c src/system/declare.h \
    src/system/depths.c src/system/depths.h \
    src/system/frame.c src/system/frame.h \
    src/system/memory.c \
    src/system/pipeline.c src/system/pipeline.h \
    src/system/reaction.c src/system/reaction.h \
    src/system/run.c \
    src/system/save_reactions.c \
    src/system/system.c src/system/system.h \
    src/system/trace.c src/system/trace.h
