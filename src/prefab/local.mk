pkginclude_HEADERS += include/keel/prefab.h
