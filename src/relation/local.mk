pkginclude_HEADERS += include/keel/hierarchy.h
libkeel_la_SOURCES += \
    src/relation/hierarchy.c src/relation/hierarchy.h
