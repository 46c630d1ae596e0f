pkginclude_HEADERS += include/keel/macros.h include/keel/type.h
