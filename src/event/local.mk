pkginclude_HEADERS += include/keel/accumulate.h include/keel/event.h
libkeel_la_SOURCES += \
    src/event/accumulate.c src/event/accumulate.h \
    src/event/combine.c src/event/combine.h \
    src/event/partition.c src/event/partition.h \
    src/event/events.c src/event/events.h \
    src/event/inbox.c src/event/inbox.h \
    src/event/outbox.c src/event/outbox.h \
    src/event/subscription.c src/event/subscription.h
