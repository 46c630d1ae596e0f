check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
    tests/support/allocator.c tests/support/allocator.h \
    tests/support/system.c tests/support/system.h \
    tests/support/test.c tests/support/test.h

EXTRA_DIST += tests/support/plugins.sh

# Test programs link Keel statically, so that they can reach what the library hides.
TEST_LIBS = tests/support/libsupport.la libkeel.la -lcunit -lm
TEST_LINK = -static

# `make check` runs these with the rest. `./dev test` leaves them to `./dev test --slow`.
SLOW_TESTS =
TESTS += $(SLOW_TESTS)
