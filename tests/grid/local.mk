check_PROGRAMS += tests/grid/check
TESTS += tests/grid/check
tests_grid_check_SOURCES = \
    tests/grid/scene.c tests/grid/scene.h \
    tests/grid/test_grid.c \
    tests/grid/test_lattice.c \
    tests/grid/test_movable.c
tests_grid_check_LDADD = $(TEST_LIBS)
tests_grid_check_LDFLAGS = $(TEST_LINK)
