/* The state of the generator, and its random choices. */
#ifndef KEEL_TESTS_MODEL_MAKER_H
#define KEEL_TESTS_MODEL_MAKER_H

#include "tests/model/program.h"

typedef struct maker {
    program *made;
    uint64_t draws;
    unsigned weights[OP_KINDS];
    mask usable; /* Types and resources. */
    bool large;
} maker;

static inline unsigned below(maker *make, unsigned bound)
{
    return (unsigned)(mix(mix(0, make->made->seed), make->draws++) % bound);
}

static inline bool one_in(maker *make, unsigned count)
{
    return below(make, count) == 0;
}

/* One of a set that is not empty. */
static inline int pick(maker *make, mask set)
{
    for (unsigned skip = below(make, (unsigned)__builtin_popcount(set)); skip; skip--)
        set &= set - 1;
    return __builtin_ctz(set);
}

static inline mask some_of(maker *make, mask set, unsigned most)
{
    mask chosen = 0;
    for (unsigned count = below(make, most + 1); set && count; count--)
        chosen |= BIT(pick(make, set));
    return chosen;
}

static inline mask components(const maker *make)
{
    return BITS(0, make->made->components);
}

static inline mask keyed_components(const maker *make)
{
    mask keyed = 0;
    for (int type = 0; type < make->made->components; type++)
        keyed |= make->made->types[type].shape != SHAPE_TAG ? BIT(type) : 0;
    return keyed;
}

/* Those whose fields are all numbers, and which own nothing. */
static inline mask numeric_components(const maker *make)
{
    mask numeric = 0;
    for (int type = 0; type < make->made->components; type++) {
        const type_spec *spec = &make->made->types[type];
        if ((spec->shape == SHAPE_KEY || spec->shape == SHAPE_DATA) && !spec->owns)
            numeric |= BIT(type);
    }
    return numeric;
}

static inline bool is_within(group_spec inner, group_spec outer)
{
    return !(outer.owned & ~inner.owned) && !(outer.excluded & ~inner.excluded);
}

static inline index_spec make_keys(maker *make)
{
    index_spec keys = {pick(make, components(make)), 0};
    keys.keys = some_of(make, keyed_components(make) | (make->usable & BIT(DERIVED)), 2);
    return keys;
}

/* ---- generate_views.c ---- */

void make_views(maker *make);

/* ---- generate_legal.c ---- */

/* Whether Keel promises the result of all a script's ops, or of one op for that runner. */
bool script_is_legal(const program *made, int runner);
bool op_suits_runner(const program *made, int runner, const op_spec *op);

/* ---- generate_scripts.c ---- */

void make_script(maker *make, int runner);
void make_condition(maker *make, int runner);

#endif
