pkginclude_HEADERS += include/keel/prefab.h
libkeel_la_SOURCES += \
    src/prefab/copy.c src/prefab/copy.h \
    src/prefab/links.c \
    src/prefab/prefab.c \
    src/prefab/recipe.c src/prefab/recipe.h
