check_PROGRAMS += tests/types/check tests/types/full
dist_check_SCRIPTS += tests/types/members.sh tests/types/plugin.sh
TESTS += tests/types/check tests/types/full tests/types/members.sh tests/types/plugin.sh
dist_check_SCRIPTS += tests/types/compilers.sh
TESTS += tests/types/compilers.sh
EXTRA_DIST += tests/types/host.c tests/types/plugin.c tests/types/plugin.h
tests_types_check_SOURCES = \
    tests/types/cart.h \
    tests/types/iso.h \
    tests/types/test_entities.c \
    tests/types/test_fork.c \
    tests/types/test_iso.c \
    tests/types/test_reflection.c \
    tests/types/test_registry.c \
    tests/types/test_schemas.c \
    tests/world/fixture.c
tests_types_check_LDADD = $(TEST_LIBS)
tests_types_check_LDFLAGS = $(TEST_LINK)
tests_types_full_SOURCES = tests/types/test_full.c
tests_types_full_LDADD = $(TEST_LIBS)
tests_types_full_LDFLAGS = $(TEST_LINK)

if HAVE_CXX
check_PROGRAMS += tests/types/cxx
TESTS += tests/types/cxx
tests_types_cxx_SOURCES = tests/types/test_cxx.cpp
tests_types_cxx_CXXFLAGS = $(AM_CXXFLAGS) -Werror
tests_types_cxx_LDADD = $(TEST_LIBS)
tests_types_cxx_LDFLAGS = $(TEST_LINK)
endif
