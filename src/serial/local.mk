libkeel_la_SOURCES += \
    src/serial/saved_fields.h \
    src/serial/section.h \
    src/serial/stream.c src/serial/stream.h \
    src/serial/wire.c src/serial/wire.h
