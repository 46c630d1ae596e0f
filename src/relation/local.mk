pkginclude_HEADERS += include/keel/disable.h include/keel/hierarchy.h include/keel/link.h include/keel/name.h
libkeel_la_SOURCES += \
    src/relation/disable.c src/relation/disable.h \
    src/relation/hierarchy.c src/relation/hierarchy.h \
    src/relation/link_lookup.c src/relation/link_lookup.h \
    src/relation/link_lists.c src/relation/link_lists.h \
    src/relation/link_sample.c \
    src/relation/link_table.c src/relation/link_table.h \
    src/relation/links.c \
    src/relation/names.c src/relation/names.h \
    src/relation/path.c
