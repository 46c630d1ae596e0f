/* Checking the formula of a derived type, and flattening what it depends on. */
#include "types/formula.h"

#include "base/error.h"
#include "types/registry.h"

static keel_status refuse_cost(const keel_type *type)
{
    return KEEL_FAIL(KEEL_ERROR_LIMIT, "reading '%s' would compute more than %d formulas",
                     type->name, KEEL_MAX_FORMULAS);
}

static keel_status refuse_sources(const keel_type *type)
{
    return KEEL_FAIL(KEEL_ERROR_LIMIT, "derived type '%s' depends on more than %d types",
                     type->name, KEEL_MAX_SOURCES);
}

static keel_status check_shape(const keel_type *type, const keel_type_chain *outer)
{
    const keel_formula *formula = type->formula;
    if (!formula || !formula->compute || !formula->sources || !formula->source_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "derived type '%s' needs a formula with a function and sources",
                         type->name);
    if (!type->size || type->size > KEEL_MAX_DERIVED_SIZE || type->align > KEEL_MAX_DERIVED_ALIGN)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "derived type '%s' must have 1 to %d bytes, aligned to at most %d",
                         type->name, KEEL_MAX_DERIVED_SIZE, KEEL_MAX_DERIVED_ALIGN);
    if (formula->source_count > KEEL_MAX_SOURCES)
        return refuse_sources(type);
    size_t depth = 0;
    for (; outer; outer = outer->outer, depth++)
        if (strcmp(outer->name, type->name) == 0)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "derived type '%s' depends on itself",
                             type->name);
    return depth < KEEL_MAX_FORMULAS ? KEEL_OK : refuse_cost(type);
}

static keel_status add_stored(keel_derivation *derivation, const keel_type *type,
                              const keel_type *source)
{
    const keel_type **stored = derivation->stored;
    if (source->role != KEEL_ROLE_COMPONENT && source->role != KEEL_ROLE_UNIQUE)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' cannot be derived from '%s', which is an event or a reduction",
                         type->name, source->name);
    for (size_t i = 0; i < derivation->stored_count; i++)
        if (stored[i] == source)
            return KEEL_OK;
    if (derivation->stored_count == KEEL_MAX_SOURCES)
        return refuse_sources(type);
    size_t last = derivation->stored_count++;
    stored[last] = source;
    if (stored[0]->role != KEEL_ROLE_COMPONENT) {
        stored[last] = stored[0];
        stored[0] = source;
    }
    return KEEL_OK;
}

keel_status keel_derivation_make(keel_derivation *derivation, const keel_type *type,
                                 const keel_type_chain *outer)
{
    KEEL_TRY(check_shape(type, outer));
    *derivation = (keel_derivation){.formula = *type->formula, .cost = 1};
    derivation->formula.sources = derivation->sources;
    keel_type_chain chain = {type->name, outer};
    for (size_t i = 0; i < derivation->formula.source_count; i++) {
        const keel_type_record *source = keel_type_record_within(type->formula->sources[i], &chain);
        if (!source)
            return keel_error_status();
        const keel_derivation *inner = source->derivation;
        derivation->sources[i] = &source->type;
        derivation->cost += inner ? inner->cost : 0;
        if (derivation->cost > KEEL_MAX_FORMULAS)
            return refuse_cost(type);
        for (size_t k = 0; k < (inner ? inner->stored_count : 1); k++)
            KEEL_TRY(add_stored(derivation, type, inner ? inner->stored[k] : &source->type));
    }
    if (!derivation->stored_count || derivation->stored[0]->role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "derived type '%s' needs a component among its sources",
                         type->name);
    return KEEL_OK;
}

bool keel_formulas_agree(const keel_formula *a, const keel_formula *b)
{
    if (!a || !b)
        return a == b;
    bool same = a->source_count == b->source_count;
    for (size_t i = 0; same && i < a->source_count; i++)
        same = a->sources[i] == b->sources[i];
    return same;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_FORMULAS at most. */
bool keel_type_depends_on(const keel_type *type, const keel_type *source)
{
    const keel_formula *formula = type->formula;
    for (size_t i = 0; formula && i < formula->source_count; i++)
        if (formula->sources[i] == source || keel_type_depends_on(formula->sources[i], source))
            return true;
    return false;
}
