pkginclude_HEADERS += include/keel/driver.h include/keel/ensemble.h
libkeel_la_SOURCES += scheduler/loop/driver.c scheduler/loop/ensemble.c
