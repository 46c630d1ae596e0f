pkginclude_HEADERS += include/keel/derived.h include/keel/macros.h include/keel/reflect.h \
    include/keel/type.h
detail_HEADERS += include/keel/detail/macros.h include/keel/detail/members.h
libkeel_la_SOURCES += \
    src/types/entities.c src/types/entities.h \
    src/types/fields.c src/types/fields.h \
    src/types/formula.c src/types/formula.h \
    src/types/registry.c src/types/registry.h
