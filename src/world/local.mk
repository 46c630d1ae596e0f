pkginclude_HEADERS += include/keel/accessor.h include/keel/entity.h include/keel/guard.h \
    include/keel/world.h
libkeel_la_SOURCES += \
    src/world/accessor.c \
    src/world/bulk.c \
    src/world/cascade.c \
    src/world/components.c src/world/components.h \
    src/world/context.c src/world/context.h \
    src/world/deaths.c src/world/deaths.h \
    src/world/despawn.c src/world/despawn.h \
    src/world/edits.c src/world/edits.h \
    src/world/groups.c \
    src/world/guard.c src/world/guard.h \
    src/world/hiding.c src/world/hiding.h \
    src/world/lists.c \
    src/world/memory.c src/world/memory.h \
    src/world/mention.h \
    src/world/options.c \
    src/world/reflect.c \
    src/world/spawn.c src/world/spawn.h \
    src/world/state.c src/world/state.h \
    src/world/ticks.c src/world/ticks.h \
    src/world/transfer.c \
    src/world/validate.c
