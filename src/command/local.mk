pkginclude_HEADERS += include/keel/command.h
libkeel_la_SOURCES += \
    src/command/append.h \
    src/command/batch.c src/command/batch.h \
    src/command/boxes.c src/command/boxes.h \
    src/command/field.c \
    src/command/flush.c \
    src/command/flusher.h \
    src/command/hash.c \
    src/command/local.c src/command/local.h \
    src/command/queue.c src/command/queue.h \
    src/command/runs.c src/command/runs.h \
    src/command/spawn.c
