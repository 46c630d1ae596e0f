check_PROGRAMS += tests/math/check
TESTS += tests/math/check
tests_math_check_SOURCES = \
    tests/math/functions.h \
    tests/math/test_agreement.c \
    tests/math/test_bits.c
tests_math_check_LDADD = $(TEST_LIBS)
tests_math_check_LDFLAGS = $(TEST_LINK)

if HAVE_MPFR
check_PROGRAMS += tests/math/accuracy
TESTS += tests/math/accuracy
else
tests_math_check_SOURCES += tests/math/test_without_mpfr.c
endif
tests_math_accuracy_SOURCES = tests/math/test_accuracy.c
tests_math_accuracy_LDADD = $(TEST_LIBS) -lmpfr
tests_math_accuracy_LDFLAGS = $(TEST_LINK)

TESTS += tests/math/flags.sh
dist_check_SCRIPTS += tests/math/flags.sh
