pkginclude_HEADERS += include/keel/system.h include/keel/view.h
