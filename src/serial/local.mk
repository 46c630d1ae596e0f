pkginclude_HEADERS += include/keel/upgrade.h
libkeel_la_SOURCES += \
    src/serial/convert.c src/serial/convert.h \
    src/serial/old_layout.c src/serial/old_layout.h \
    src/serial/old_value.c src/serial/old_value.h \
    src/serial/saved_fields.h \
    src/serial/section.h \
    src/serial/stream.c src/serial/stream.h \
    src/serial/upgrade.c src/serial/upgrade.h \
    src/serial/wire.c src/serial/wire.h
