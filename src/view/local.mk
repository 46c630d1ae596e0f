pkginclude_HEADERS += include/keel/view.h
libkeel_la_SOURCES += \
    src/view/begin.c \
    src/view/borrow.c \
    src/view/direct.c src/view/direct.h \
    src/view/draft.c src/view/draft.h \
    src/view/flagger.c src/view/flagger.h \
    src/view/hidden.c src/view/hidden.h \
    src/view/join.c src/view/join.h \
    src/view/lead.c src/view/lead.h \
    src/view/lookup.c \
    src/view/loop.c src/view/loop.h \
    src/view/inboxes.c src/view/inboxes.h \
    src/view/match.c src/view/match.h \
    src/view/pieces.c src/view/pieces.h \
    src/view/properties.c src/view/properties.h \
    src/view/registry.c src/view/registry.h \
    src/view/runs.c src/view/runs.h \
    src/view/shuffle.c \
    src/view/targets.c src/view/targets.h \
    src/view/whole.c src/view/whole.h
