pkginclude_HEADERS += include/keel/derived.h include/keel/macros.h include/keel/reflect.h \
    include/keel/type.h
libkeel_la_SOURCES += \
    src/types/datum.c \
    src/types/entities.c src/types/entities.h \
    src/types/fields.c src/types/fields.h \
    src/types/formula.c src/types/formula.h \
    src/types/hooks.c src/types/hooks.h \
    src/types/labels.c src/types/labels.h \
    src/types/life.h \
    src/types/listing.c src/types/listing.h \
    src/types/nearest.c src/types/nearest.h \
    src/types/path.c src/types/path.h \
    src/types/registry.c src/types/registry.h \
    src/types/scalar.h \
    src/types/schema.c src/types/schema.h \
    src/types/type_reload.c src/types/type_reload.h \
    src/types/tree.c src/types/tree.h
