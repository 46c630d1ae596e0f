pkginclude_HEADERS += include/keel/change.h include/keel/kind.h include/keel/query.h
libkeel_la_SOURCES += \
    src/property/change.c \
    src/property/clone.c src/property/clone.h \
    src/property/handler.c src/property/handler.h \
    src/property/index.c src/property/index.h \
    src/property/key.c src/property/key.h \
    src/property/key_part.c \
    src/property/key_parts.h \
    src/property/kind.c \
    src/property/kinds.c src/property/kinds.h \
    src/property/match.c \
    src/property/members.c src/property/members.h \
    src/property/observer.c src/property/observer.h \
    src/property/pending.c \
    src/property/query.c \
    src/property/retired.c src/property/retired.h \
    src/property/saved_tally.c src/property/saved_tally.h \
    src/property/search.c src/property/search.h \
    src/property/section.c src/property/section.h \
    src/property/selection.c \
    src/property/spawn_counter.c src/property/spawn_counter.h \
    src/property/stale.c src/property/stale.h \
    src/property/sums.c src/property/sums.h \
    src/property/table.c src/property/table.h \
    src/property/tally.c src/property/tally.h \
    src/property/tally_create.c \
    src/property/tally_read.c \
    src/property/trim.c src/property/trim.h \
    src/property/upgrade_pending.c \
    src/property/upgrade_tally.c \
    src/property/visit.c \
    src/property/watch.c src/property/watch.h \
    src/property/weighted.c
