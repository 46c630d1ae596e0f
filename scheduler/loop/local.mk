pkginclude_HEADERS += include/keel/driver.h include/keel/ensemble.h
