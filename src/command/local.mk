pkginclude_HEADERS += include/keel/command.h
libkeel_la_SOURCES += \
    src/command/batch.c src/command/batch.h \
    src/command/flush.c \
    src/command/flusher.h \
    src/command/local.c src/command/local.h \
    src/command/queue.c src/command/queue.h
