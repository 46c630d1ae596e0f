pkginclude_HEADERS += include/keel/macros.h include/keel/type.h
libkeel_la_SOURCES += \
    src/types/entities.c src/types/entities.h \
    src/types/fields.c src/types/fields.h \
    src/types/registry.c src/types/registry.h
