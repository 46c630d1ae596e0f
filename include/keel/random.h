/** @file
 * Random numbers that depend on no thread, order or earlier frame.
 *
 * A draw is a function of a seed, a stream name, your step, a key and the number of draws taken
 * so far. Make the stream once per system call, and a generator for each entity:
 *
 *     keel_random_stream births = keel_random_stream_make(seed, "births", step);
 *     for (size_t i = 0; i < count; i++) {
 *         keel_random random = keel_random_make(births, entities[i].bits);
 *         fertile[i] = keel_random_chance(&random, 0.04);
 *     }
 *
 * Both types are plain values with no pointers or padding. Any thread may call these functions,
 * one at a time for each keel_random. A bad argument takes no draw, sets keel_error_message(), and
 * gives the value that the function states. In a strict world it also fails the system, condition
 * or timer handler that drew, and so does a negative probability. The generator is Philox4x32-10:
 * it is not for secrets. */
#ifndef KEEL_RANDOM_H
#define KEEL_RANDOM_H

#include <keel/base.h>

KEEL_BEGIN_C_

/** The largest mean that keel_random_poisson() takes. */
#define KEEL_MAX_POISSON_MEAN 1e15

/** The most trials that keel_random_binomial() takes: 1e15. */
#define KEEL_MAX_BINOMIAL_TRIALS INT64_C(1000000000000000)

/** One use of chance in one step: a family of independent generators, one per key. */
typedef struct keel_random_stream {
    uint64_t bits; /**< The seed, name and step, hashed. */
} keel_random_stream;

/** The generator of one key in one stream. A copy repeats the same draws. */
typedef struct keel_random {
    uint64_t stream; /**< The stream's bits. */
    uint64_t key;    /**< Whose generator this is. */
    uint64_t draws;  /**< How many 64-bit words it has given. Do not set it. */
    uint64_t spare;  /**< The next word, when `draws` is odd. */
} keel_random;

/** The stream of this seed, name and step. `name` is not kept, and null means the empty name.
 * `step` is any count of yours, such as the frame number. */
KEEL_API keel_random_stream keel_random_stream_make(uint64_t seed, const char *name, uint64_t step);

/** The generator of `key`, at its first draw. A key is an entity's `bits`, or any integer. */
KEEL_INLINE_ keel_random keel_random_make(keel_random_stream stream, uint64_t key)
{
    keel_random random = {stream.bits, key, 0, 0};
    return random;
}

/** 64 random bits. 0 if `random` is null. */
KEEL_API uint64_t keel_random_bits(keel_random *random);

/** A uniform multiple of 2^-53, at least 0 and below 1. NaN if `random` is null. */
KEEL_API double keel_random_uniform(keel_random *random);

/** An integer from 0 to `bound` - 1, each exactly as likely. 0 if `bound` is 0. */
KEEL_API uint64_t keel_random_below(keel_random *random, uint64_t bound);

/** An integer from `low` to `high`, both included, each exactly as likely. `low` if it is above
 * `high`. */
KEEL_API int64_t keel_random_between(keel_random *random, int64_t low, int64_t high);

/** A Bernoulli trial: true with this probability. Never at 0 or less, always at 1 or more, and it
 * takes one draw either way. False for NaN. */
KEEL_API bool keel_random_chance(keel_random *random, double probability);

/** An exponential waiting time with this mean, which is 1 / rate. An infinite mean gives infinity.
 * NaN if the mean is negative or NaN. */
KEEL_API double keel_random_exponential(keel_random *random, double mean);

/** A normal value. NaN if an argument is not finite or the standard deviation is negative. */
KEEL_API double keel_random_normal(keel_random *random, double mean, double deviation);

/** e to the power of a normal value with this mean and standard deviation, so its median is
 * exp(`log_mean`). NaN if an argument is not finite or the deviation is negative. */
KEEL_API double keel_random_lognormal(keel_random *random, double log_mean, double log_deviation);

/** A gamma value with the mean `shape` x `scale`. The scale is 1 / rate. NaN if an argument is
 * negative or not finite. */
KEEL_API double keel_random_gamma(keel_random *random, double shape, double scale);

/** A beta value from 0 to 1, with the mean `a` / (`a` + `b`). NaN unless both shapes are finite and
 * above 0. */
KEEL_API double keel_random_beta(keel_random *random, double a, double b);

/** A Weibull value, which exceeds x with the probability exp(-(x / `scale`)^`shape`). NaN unless
 * both are finite, the shape is above 0 and the scale is 0 or more. */
KEEL_API double keel_random_weibull(keel_random *random, double shape, double scale);

/** A Poisson count, in bounded expected time for any mean. -1 unless the mean is from 0 to
 * #KEEL_MAX_POISSON_MEAN. */
KEEL_API int64_t keel_random_poisson(keel_random *random, double mean);

/** The number of successes in `trials` trials, in bounded expected time. -1 unless `trials` is from
 * 0 to #KEEL_MAX_BINOMIAL_TRIALS and the probability from 0 to 1. */
KEEL_API int64_t keel_random_binomial(keel_random *random, int64_t trials, double probability);

/** The number of failures before the first success: 0 or more. A count above INT64_MAX, as at a
 * probability of 0, is given as INT64_MAX. -1 unless the probability is from 0 to 1. */
KEEL_API int64_t keel_random_geometric(keel_random *random, double probability);

/** The number of failures before `successes` successes, which need not be whole. For a mean m and a
 * dispersion k, give k and k / (k + m). A count above INT64_MAX is given as INT64_MAX. -1 unless
 * `successes` is finite and 0 or more, and the probability is from 0 to 1. */
KEEL_API int64_t keel_random_negative_binomial(keel_random *random, double successes,
                                               double probability);

/** Chooses an index below `count` in proportion to `weights`, in time linear in `count`. A weight
 * of 0 is never chosen. No weight may be negative, and their sum must be finite and above 0. */
KEEL_API keel_status keel_random_choose(keel_random *random, const double *weights, size_t count,
                                        size_t *chosen);

/** Puts `count` items of `size` bytes in a uniformly random order. */
KEEL_API keel_status keel_random_shuffle(keel_random *random, void *items, size_t count,
                                         size_t size);

/** @name Draws for many keys at once
 * Each function gives result `i` the value of the first draw from `keel_random_make(stream,
 * keys[i])`, but several times faster, in the widest vector instructions that the processor has.
 * The arrays have `count` items and must not overlap. After a bad argument, nothing is written.
 *
 *     KEEL_EACH(ctx, Walkers, w) {
 *         uint32_t *ways = keel_ctx_scratch(ctx, w.count * sizeof *ways);
 *         if (keel_random_below_many(stream, &w.entities->bits, w.count, 4, ways) != KEEL_OK)
 *             return;
 *         ...
 *     }
 * @{ */

/** keel_random_bits() for each key. */
KEEL_API keel_status keel_random_bits_many(keel_random_stream stream, const uint64_t *keys,
                                           size_t count, uint64_t *results);

/** keel_random_below() for each key. `bound` is above 0. */
KEEL_API keel_status keel_random_below_many(keel_random_stream stream, const uint64_t *keys,
                                            size_t count, uint32_t bound, uint32_t *results);

/** keel_random_chance() for each key. `probability` is not NaN. */
KEEL_API keel_status keel_random_chance_many(keel_random_stream stream, const uint64_t *keys,
                                             size_t count, double probability, bool *results);

/** @} */

KEEL_END_C_

#endif
