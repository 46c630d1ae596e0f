pkginclude_HEADERS += include/keel/change.h include/keel/kind.h include/keel/query.h
