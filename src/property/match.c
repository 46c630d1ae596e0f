/* Testing given entities against a query. */
#include "property/key.h"

#include "types/scalar.h"
#include "world/components.h"

typedef enum verdict {
    FAILS,
    HOLDS,
    NEEDS_FILTER
} verdict;

static bool is_small_integer(const keel_type *type)
{
    return type->field_count == 1 && type->fields->count == 1 && type->size <= sizeof(uint32_t) &&
           keel_scalar_is_integer(type->fields->scalar) &&
           KEEL_SCALAR_SIZE(type->fields->scalar) == type->size;
}

/* Decides a clause that asks only for a component, or compares one that is a small integer. */
static verdict try_clause(const keel_clause *clause, const keel_storage *storage,
                          keel_entity entity)
{
    uint32_t row = keel_storage_row(storage, entity);
    bool equal = clause->test == KEEL_TEST_EQUAL;
    if (clause->field ||
        (!equal && !(clause->test == KEEL_TEST_BETWEEN && clause->low <= clause->high)))
        return NEEDS_FILTER;
    if (equal && !clause->value)
        return row != KEEL_NO_ROW ? HOLDS : FAILS;
    if (!is_small_integer(storage->type))
        return NEEDS_FILTER;
    if (row == KEEL_NO_ROW)
        return FAILS;
    uint64_t bits = keel_load_bits(keel_storage_value(storage, row), storage->size);
    if (equal)
        return bits == keel_load_bits(clause->value, storage->size) ? HOLDS : FAILS;
    keel_key_part part = {.size = (uint8_t)storage->size,
                          .scalar = (uint8_t)storage->type->fields->scalar};
    double number = keel_key_part_number(part, bits ^ keel_key_part_bias(part));
    return number >= clause->low && number <= clause->high ? HOLDS : FAILS;
}

/* The fast path: making a filter costs several times as much as one test. It checks the remaining
 * clauses after one fails, so that an invalid query is refused whichever entity is tested. */
static verdict try_query(const keel_ctx *ctx, const keel_query *query, keel_entity entity)
{
    const keel_storage *kind = query ? KEEL_FIND(ctx, query->kind, reads) : NULL;
    if (!kind || !kind->is_paged_component || (entity.bits & KEEL_PENDING_BIT) ||
        query->clause_count >= KEEL_MAX_KEY_TYPES || (query->clause_count && !query->clauses))
        return NEEDS_FILTER;
    bool holds = keel_storage_row(kind, entity) != KEEL_NO_ROW;
    keel_hiders hiders = keel_hiders_in_use(kind->hiding) & ~kind->hider;
    for (size_t i = 0; i < query->clause_count; i++) {
        const keel_storage *storage = KEEL_FIND(ctx, query->clauses[i].type, reads);
        verdict own = storage && storage->is_paged_component
                          ? try_clause(&query->clauses[i], storage, entity)
                          : NEEDS_FILTER;
        if (own == NEEDS_FILTER)
            return own;
        holds &= own == HOLDS;
        hiders &= ~storage->hider;
    }
    return holds && !keel_hiders_hide(kind->hiding, hiders, entity) ? HOLDS : FAILS;
}

KEEL_OUT_OF_LINE static bool match_by_filter(keel_ctx *ctx, const keel_query *query,
                                             keel_entity entity)
{
    keel_filter filter;
    if (keel_filter_make(ctx, query, &filter) != KEEL_OK)
        return false;
    if (entity.bits & KEEL_PENDING_BIT) {
        keel_ctx_refuse_pending(ctx);
        return false;
    }
    return !filter.impossible && keel_filter_accepts(&filter, entity);
}

bool keel_query_matches(keel_ctx *ctx, const keel_query *query, keel_entity entity)
{
    verdict quick = try_query(ctx, query, entity);
    return quick == NEEDS_FILTER ? match_by_filter(ctx, query, entity) : quick == HOLDS;
}

static keel_status check_entities(keel_ctx *ctx, const keel_entity *entities, size_t count)
{
    if ((count && !entities) || count > PTRDIFF_MAX / sizeof *entities)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the list of entities is null or too long");
    for (size_t i = 0; i < count; i++)
        if (entities[i].bits & KEEL_PENDING_BIT)
            return keel_ctx_refuse_pending(ctx);
    return KEEL_OK;
}

keel_matches keel_query_filter(keel_ctx *ctx, const keel_query *query, const keel_entity *entities,
                               size_t count)
{
    keel_filter filter;
    if (keel_filter_make(ctx, query, &filter) != KEEL_OK ||
        check_entities(ctx, entities, count) != KEEL_OK || filter.impossible)
        return (keel_matches){0};
    keel_entity *kept = NULL;
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!keel_filter_accepts(&filter, entities[i]))
            continue;
        if (!kept && !(kept = keel_ctx_scratch(ctx, (count - i) * sizeof *kept)))
            break;
        kept[kept_count++] = entities[i];
    }
    return (keel_matches){kept_count, kept};
}
