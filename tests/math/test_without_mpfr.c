/* Reports a skip in a build that leaves out test_accuracy.c. */
#include "tests/support/test.h"

SKIPPED_TEST(errors_stay_within_their_bounds, "this build has no MPFR: install libmpfr-dev")
