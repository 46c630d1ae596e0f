dist_check_SCRIPTS += tests/reload/reload.sh
TESTS += tests/reload/reload.sh
EXTRA_DIST += \
    examples/reload-src/game.c examples/reload-src/game.h examples/reload-src/host.c \
    examples/reload-src/export.h examples/reload-src/loader.h \
    tests/reload/game.h tests/reload/host.c tests/reload/plugin.c tests/reload/plugin.cpp
