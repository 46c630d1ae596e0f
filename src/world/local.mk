pkginclude_HEADERS += include/keel/entity.h include/keel/world.h
libkeel_la_SOURCES += \
    src/world/bulk.c \
    src/world/components.c src/world/components.h \
    src/world/context.c src/world/context.h \
    src/world/despawn.c src/world/despawn.h \
    src/world/groups.c \
    src/world/memory.c src/world/memory.h \
    src/world/options.c \
    src/world/spawn.c src/world/spawn.h \
    src/world/state.c src/world/state.h \
    src/world/ticks.c src/world/ticks.h \
    src/world/transfer.c \
    src/world/validate.c
