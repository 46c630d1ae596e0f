pkginclude_HEADERS += include/keel/command.h include/keel/entity.h include/keel/event.h include/keel/hierarchy.h include/keel/world.h
