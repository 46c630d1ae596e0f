pkginclude_HEADERS += include/keel/group.h include/keel/storage.h
