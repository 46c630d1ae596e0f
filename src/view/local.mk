pkginclude_HEADERS += include/keel/advice.h include/keel/system.h include/keel/view.h
libkeel_la_SOURCES += \
    src/view/access.c \
    src/view/actor.c src/view/actor.h \
    src/view/advice.c \
    src/view/borrow.c \
    src/view/candidate.c src/view/candidate.h \
    src/view/cursor.c \
    src/view/depths.c src/view/depths.h \
    src/view/driver.c src/view/driver.h \
    src/view/frame.c src/view/frame.h \
    src/view/join.c src/view/join.h \
    src/view/ledger.c src/view/ledger.h src/view/ledger_keeper.c \
    src/view/lookup.c \
    src/view/loop.c src/view/loop.h \
    src/view/match.c src/view/match.h \
    src/view/properties.c src/view/properties.h \
    src/view/registry.c src/view/registry.h \
    src/view/rights.c src/view/rights.h \
    src/view/run.c
