pkginclude_HEADERS += include/keel/event.h
libkeel_la_SOURCES += \
    src/event/events.c src/event/events.h \
    src/event/inbox.c src/event/inbox.h
