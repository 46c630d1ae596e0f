/* A vector kernel, included once for each instruction set. The includer defines:
 *
 *   NAMED(name)        the name with the set's suffix
 *   TARGET             the set, as the compiler calls it
 *   LANES              the 64-bit lanes in a vector
 *   VECTORS            how many vectors are worked on together, to hide the multiplier's latency
 *   NARROWER           the kernel for fewer keys than fill those vectors
 *   MULTIPLY(a, b)     the 64-bit products of the lanes' low halves
 *   HIGH(a)            each lane's high half in its low half, with anything above it
 *   PUT_HIGHS(to, a)   stores the lanes' high halves as uint32_t
 *   PUT_SIGNS(to, a)   stores the lanes' top bits as bool
 *
 * Each of Philox's 32-bit words has the low half of a lane. The high halves hold rubbish, which
 * MULTIPLY ignores, so nothing is masked until the end. */

#define GROUP ((size_t)LANES * VECTORS)
#define FUNCTION static __attribute__((target(TARGET)))
#define INLINED FUNCTION inline __attribute__((always_inline))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `v`. */
#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (size_t v = 0; v < VECTORS; v++)
#define VECTOR NAMED(vector)

typedef uint64_t VECTOR __attribute__((vector_size(8 * LANES)));

typedef struct NAMED(schedule) {
    VECTOR keys[10][2];
} NAMED(schedule);

INLINED void NAMED(plan)(uint64_t stream, NAMED(schedule) * schedule)
{
    schedule->keys[0][0] = (VECTOR){0} + stream;
    schedule->keys[0][1] = (VECTOR){0} + (stream >> 32);
    _Pragma("GCC unroll 9") for (size_t round = 1; round < 10; round++)
    {
        schedule->keys[round][0] = schedule->keys[round - 1][0] + PHILOX_W32_0;
        schedule->keys[round][1] = schedule->keys[round - 1][1] + PHILOX_W32_1;
    }
}

/* Gives the halves of the first word of each of GROUP keys. */
INLINED void NAMED(philox)(const NAMED(schedule) * schedule, const uint64_t *keys, VECTOR *low,
                           VECTOR *high)
{
    const VECTOR zero = {0}, first = zero + PHILOX_M4x32_0, second = zero + PHILOX_M4x32_1;
    VECTOR third[VECTORS], fourth[VECTORS];
    /* The draw number is 0, which spares the first round a product. */
    EACH_VECTOR(v)
    {
        VECTOR key;
        memcpy(&key, keys + v * LANES, sizeof key);
        low[v] = HIGH(key) ^ schedule->keys[0][0];
        high[v] = zero;
        fourth[v] = MULTIPLY(key, first);
        third[v] = HIGH(fourth[v]) ^ schedule->keys[0][1];
    }
    _Pragma("GCC unroll 9") for (size_t round = 1; round < 10; round++)
    {
        EACH_VECTOR(v)
        {
            VECTOR left = MULTIPLY(low[v], first), right = MULTIPLY(third[v], second);
            low[v] = HIGH(right) ^ high[v] ^ schedule->keys[round][0];
            third[v] = HIGH(left) ^ fourth[v] ^ schedule->keys[round][1];
            high[v] = right;
            fourth[v] = left;
        }
    }
}

INLINED VECTOR NAMED(join)(VECTOR low, VECTOR high)
{
    return (low & UINT32_MAX) | high << 32;
}

/* In each function below, a last group that is not whole overlaps the one before it. */
#define EACH_GROUP(at, count)                                                             \
    for (size_t next = 0, at;                                                             \
         next < (count) && ((at) = next + GROUP <= (count) ? next : (count)-GROUP, true); \
         next += GROUP)

FUNCTION void NAMED(bits)(uint64_t stream, const uint64_t *keys, size_t count, uint64_t *results)
{
    if (count < GROUP) {
        NARROWER.bits(stream, keys, count, results);
        return;
    }
    NAMED(schedule) schedule;
    NAMED(plan)(stream, &schedule);
    EACH_GROUP(at, count)
    {
        VECTOR low[VECTORS], high[VECTORS];
        NAMED(philox)(&schedule, keys + at, low, high);
        EACH_VECTOR(v)
        {
            VECTOR words = NAMED(join)(low[v], high[v]);
            memcpy(results + at + v * LANES, &words, sizeof words);
        }
    }
}

FUNCTION bool NAMED(below)(uint64_t stream, const uint64_t *keys, size_t count, uint32_t bound,
                           uint32_t *results)
{
    if (count < GROUP)
        return NARROWER.below(stream, keys, count, bound, results);
    NAMED(schedule) schedule;
    NAMED(plan)(stream, &schedule);
    VECTOR bounds = (VECTOR){0} + bound, doubts = {0};
    EACH_GROUP(at, count)
    {
        VECTOR low[VECTORS], high[VECTORS];
        NAMED(philox)(&schedule, keys + at, low, high);
        EACH_VECTOR(v)
        {
            /* Bits 32 to 95 of word x bound. Only if bits 32 to 63 are 0 can a word be rejected. */
            VECTOR product = MULTIPLY(high[v], bounds) + (MULTIPLY(low[v], bounds) >> 32);
            doubts |= (product & UINT32_MAX) - 1;
            PUT_HIGHS(results + at + v * LANES, product);
        }
    }
    uint64_t doubt = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        doubt |= doubts[lane];
    return !(doubt >> 63);
}

FUNCTION void NAMED(chance)(uint64_t stream, const uint64_t *keys, size_t count, uint64_t limit,
                            bool *results)
{
    if (count < GROUP) {
        NARROWER.chance(stream, keys, count, limit, results);
        return;
    }
    NAMED(schedule) schedule;
    NAMED(plan)(stream, &schedule);
    EACH_GROUP(at, count)
    {
        VECTOR low[VECTORS], high[VECTORS];
        NAMED(philox)(&schedule, keys + at, low, high);
        EACH_VECTOR(v)
        PUT_SIGNS(results + at + v * LANES, (NAMED(join)(low[v], high[v]) >> 11) - limit);
    }
}

static const keel_random_kernel NAMED(kernel) = {TARGET, NAMED(bits), NAMED(below), NAMED(chance)};

#undef EACH_GROUP
#undef VECTOR
#undef EACH_VECTOR
#undef INLINED
#undef FUNCTION
#undef GROUP
#undef PUT_SIGNS
#undef PUT_HIGHS
#undef HIGH
#undef MULTIPLY
#undef NARROWER
#undef VECTORS
#undef LANES
#undef TARGET
#undef NAMED
