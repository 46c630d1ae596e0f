/** @file
 * Finding, counting and sampling entities by the values of their properties, and the indexes that
 * make it fast.
 *
 *     keel_query_count(ctx, KEEL_QUERY(Person, KEEL_IS(Status, ILL), KEEL_BETWEEN(Age, 0, 17)));
 *
 * Matches are in the order of their entity index, and a sample is the k-th match for a random k. So
 * an index changes the speed of a query and never its answer.
 *
 * **Access.** A query reads each type that it names. A split system cannot query a type that it
 * writes. A query sees the caller's own earlier writes, by any route; but after a query, get a
 * pointer from KEEL_GET_MUTABLE() or KEEL_LOOKUP() anew before writing through it. Outside a run,
 * the latest 32 pointers to each type are exempt. */
#ifndef KEEL_QUERY_H
#define KEEL_QUERY_H

#include <keel/random.h>
#include <keel/world.h>

KEEL_BEGIN_C_

/** Types in one query, index or tally. */
#define KEEL_MAX_KEY_TYPES 32

/** Scalars that one query, index or tally compares. Eight bytes of text count as one. */
#define KEEL_MAX_KEY_SCALARS 128

/** What a clause asks. */
typedef enum keel_test {
    KEEL_TEST_EQUAL = 0,   /**< Each field is equal. Zero equals minus zero, and NaN equals NaN. */
    KEEL_TEST_BETWEEN = 1, /**< A number is in a range, ends included. NaN is in none. */
    KEEL_TEST_TEXT = 2     /**< An array of `char` holds a text. None holds one that is too long. */
} keel_test;

/** A clause on one property, stored or derived. An entity that lacks it does not match. */
typedef struct keel_clause {
    keel_test test;        /**< What it asks. */
    const keel_type *type; /**< The property. */
    const char *field;     /**< One of its fields, or null for the whole value. */
    /** To be equal to: a whole value of the type, even with a `field`. For KEEL_TEST_TEXT it is
     * the text, which ends at a zero byte. */
    const void *value;
    double low;  /**< The least of a range; it may be infinite. */
    double high; /**< The greatest. */
} keel_clause;

/** The entities of a kind that meet all of some clauses. No function keeps it. */
typedef struct keel_query {
    const keel_type *kind;      /**< A kind's tag, or any other component that they have. */
    const keel_clause *clauses; /**< The clauses, in any order. */
    size_t clause_count;        /**< How many. */
} keel_query;

/** Some entities that match a query. */
typedef struct keel_matches {
    size_t count;                /**< How many. */
    const keel_entity *entities; /**< Their handles. */
} keel_matches;

/** How many entities match; 0 on an error. */
KEEL_API size_t keel_query_count(keel_ctx *ctx, const keel_query *query);

/** Whether an entity matches. One that is null or dead does not. */
KEEL_API bool keel_query_matches(keel_ctx *ctx, const keel_query *query, keel_entity entity);

/** The first match whose index is above that of `after`, which may be null or dead; or the null
 * entity. The world may change between calls. */
KEEL_API keel_entity keel_query_next(keel_ctx *ctx, const keel_query *query, keel_entity after);

/** All matches, for KEEL_EACH_OF(); zeros on an error. They are in keel_ctx_scratch() memory, so
 * they last until the system returns or, on a world, until the next run or flush. */
KEEL_API keel_matches keel_query_collect(keel_ctx *ctx, const keel_query *query);

/** keel_query_collect() among `count` `entities`: those that match, in the order of the list. */
KEEL_API keel_matches keel_query_filter(keel_ctx *ctx, const keel_query *query,
                                        const keel_entity *entities, size_t count);

/** A match drawn uniformly. With none, or on an error, it is the null entity and takes no draw.
 * A query with no clause takes logarithmic time without an index, after its first sample. */
KEEL_API keel_entity keel_query_sample(keel_ctx *ctx, const keel_query *query, keel_random *random);

/** keel_query_sample() among the matches other than `entity`, which need not be one. */
KEEL_API keel_entity keel_query_sample_other(keel_ctx *ctx, const keel_query *query,
                                             keel_random *random, keel_entity entity);

/** Draws `count` different matches uniformly, or takes all if there are no more than that. Puts
 * them in `entities`, in the order of their index, and returns how many; 0 on an error. */
KEEL_API size_t keel_query_sample_many(keel_ctx *ctx, const keel_query *query, keel_random *random,
                                       size_t count, keel_entity *entities);

/** What an index, a tally or a weight goes by: a property, stored or derived, or a field. */
typedef struct keel_key {
    const keel_type *type; /**< The property. */
    const char *field;     /**< One of its fields, or null for the whole value. */
} keel_key;

/** A match drawn in proportion to `weight`, which is one number. An entity that lacks it does not
 * match. If a match's weight is negative or not finite, the error names the entity. If nothing
 * weighs above 0, or on an error, it is the null entity and takes no draw. It takes logarithmic
 * time with a KEEL_INDEX_WEIGHTED index, and otherwise scans. */
KEEL_API keel_entity keel_query_sample_weighted(keel_ctx *ctx, const keel_query *query,
                                                keel_key weight, keel_random *random);

/** Draws up to `count` different matches, each by keel_query_sample_weighted() among those that are
 * left. Puts them in `entities`, in the order drawn, and returns how many; 0 on an error. */
KEEL_API size_t keel_query_sample_many_weighted(keel_ctx *ctx, const keel_query *query,
                                                keel_key weight, keel_random *random, size_t count,
                                                keel_entity *entities);

/** The sum of the weights that keel_query_sample_weighted() draws by; 0 on an error. */
KEEL_API double keel_query_total_weight(keel_ctx *ctx, const keel_query *query, keel_key weight);

/** How much an index keeps. */
typedef enum keel_index_level {
    KEEL_INDEX_NONE = 0,  /**< Nothing. */
    KEEL_INDEX_COUNT = 1, /**< How many entities have each value: counts take constant time. */
    KEEL_INDEX_FULL = 2,  /**< Also which: samples take logarithmic time. */
    /** The weights of those with each value, where the last key is the weight. It serves only
     * weighted samples and totals, and leaves an index of another level as it is. */
    KEEL_INDEX_WEIGHTED = 3
} keel_index_level;

/** Indexes the entities of `kind` by the values of `keys` together, in any order. With no keys it
 * indexes the kind itself. Asking again for the same keys changes that index's level, and
 * KEEL_INDEX_NONE drops it, and a weighted one too. Between runs, before or after there are
 * entities.
 *
 * From now on, a system that writes one of these types also reads the others. */
KEEL_API keel_status keel_index_set(keel_world *world, keel_index_level level,
                                    const keel_type *kind, const keel_key *keys, size_t key_count);

/** The level of the index that holds exactly this query's matches. With KEEL_INDEX_NONE the query
 * scans, narrowed by another index if one helps. */
KEEL_API keel_index_level keel_query_index_level(keel_ctx *ctx, const keel_query *query);

KEEL_END_C_

/** `KEEL_QUERY(Person, clauses...)`: a pointer to a keel_query with 0 to 64 clauses. */
#define KEEL_QUERY(...) KEEL_BY_COUNT_(KEEL_QUERY_, __VA_ARGS__)

/** `KEEL_IS(Status, ILL)`: a clause that a property equals a KEEL_VALUE(). With no list, that
 * the entity has it. */
#define KEEL_IS(...) KEEL_BY_COUNT_(KEEL_IS_, __VA_ARGS__)

/** `KEEL_FIELD_IS(Address, city, 7)`: a clause that one field equals a value. For an array of
 * `char` the value is any `const char *`, which must last as long as the clause is used. */
#define KEEL_FIELD_IS(Type, field, value) KEEL_FIELD_IS_(Type, field, #field, value)

/** `KEEL_BETWEEN(Age, 18, 64)`: a clause that a property of one number is in a range. */
#define KEEL_BETWEEN(Type, low, high) KEEL_CLAUSE_(BETWEEN, Type, KEEL_NULL_, KEEL_NULL_, low, high)

/** KEEL_BETWEEN() for one field. */
#define KEEL_FIELD_BETWEEN(Type, field, low, high) \
    KEEL_CLAUSE_(BETWEEN, Type, #field, KEEL_NULL_, low, high)

/** Runs the statement that follows for each match, as `keel_entity entity`. The statement may
 * change the world. `query` is evaluated anew for each step. */
#define KEEL_EACH_MATCH(ctx, query, entity)                                 \
    for (keel_entity entity = {0}; /* NOLINT(bugprone-macro-parentheses) */ \
         ((entity) = keel_query_next((ctx), (query), (entity))).bits;)

/** A keel_key: a whole property. */
#define KEEL_KEY(Type) KEEL_MAKE_(keel_key, KEEL_TYPE(Type), KEEL_NULL_)

/** A keel_key: one field. */
#define KEEL_FIELD_KEY(Type, field) KEEL_MAKE_(keel_key, KEEL_TYPE(Type), #field)

/** `KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age))`: keel_index_set() with 0 to 64
 * keys. */
#define KEEL_INDEX(world, level, ...) \
    keel_index_set((world), (level), KEEL_BY_COUNT_(KEEL_WITH_KEYS_, __VA_ARGS__))

#include <keel/detail/query.h>

#endif
