pkginclude_HEADERS += include/keel/disable.h include/keel/hierarchy.h include/keel/link.h include/keel/name.h
libkeel_la_SOURCES += \
    src/relation/disable.c src/relation/disable.h \
    src/relation/hierarchy.c src/relation/hierarchy.h \
    src/relation/names.c src/relation/names.h \
    src/relation/path.c
