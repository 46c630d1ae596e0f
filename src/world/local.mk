pkginclude_HEADERS += include/keel/command.h include/keel/entity.h include/keel/event.h include/keel/hierarchy.h include/keel/world.h
libkeel_la_SOURCES += \
    src/world/bulk.c \
    src/world/commands.c src/world/commands.h \
    src/world/components.c src/world/components.h \
    src/world/context.c src/world/context.h \
    src/world/despawn.c src/world/despawn.h \
    src/world/events.c src/world/events.h \
    src/world/flush.c \
    src/world/groups.c \
    src/world/hierarchy.c src/world/hierarchy.h \
    src/world/inbox.c src/world/inbox.h \
    src/world/options.c \
    src/world/spawn.c src/world/spawn.h \
    src/world/state.c src/world/state.h \
    src/world/transfer.c
