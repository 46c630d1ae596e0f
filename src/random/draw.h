/* What the distributions share: the check of their arguments, and the draws that others build on.
 */
#ifndef KEEL_SRC_RANDOM_DRAW_H
#define KEEL_SRC_RANDOM_DRAW_H

#include "base/error.h"
#include "random/words.h"

#define TWO_PI 6.283185307179586

static inline bool arguments_hold(const keel_random *random, bool valid, const char *function,
                                  const char *message)
{
    if (KEEL_LIKELY_(random && valid))
        return true;
    keel_mistake_note(random ? message : "a draw needs a generator, not null");
    if (random)
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s", message);
    else
        keel_error_set(KEEL_ERROR_ARGUMENT, "%s needs a generator from keel_random_make, not null",
                       function);
    return false;
}

/* The message is one string literal, because keel_mistake_note() keeps the pointer. */
#define HOLDS(function, random, valid, need) \
    arguments_hold((random), (valid), #function, #function " needs " need)

/* keel_random_gamma() for arguments that are known to be valid. */
double keel_random_next_gamma(keel_random *random, double shape, double scale);

#endif
