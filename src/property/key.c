/* Checking keys and clauses, and compiling them to layouts and filters. */
#include "property/key.h"

#include "property/key_parts.h"
#include "types/fields.h"
#include "types/path.h"
#include "world/components.h"

#include <math.h>

size_t keel_layout_find_storage(const keel_layout *layout, const keel_storage *storage)
{
    size_t slot = 0;
    while (slot < layout->storage_count && layout->storages[slot] != storage)
        slot++;
    return slot;
}

keel_hiders keel_layout_named_hiders(const keel_layout *layout)
{
    keel_hiders named = 0;
    for (size_t slot = 0; slot < layout->storage_count; slot++)
        for (size_t i = 0; i < keel_storage_stored_count(layout->storages[slot]); i++)
            named |= keel_storage_stored(layout->storages[slot], i)->hider;
    return named;
}

size_t keel_layout_find_part(const keel_layout *layout, const keel_layout *other, size_t place)
{
    keel_key_part part = other->parts[place];
    size_t found = 0;
    while (found < layout->part_count &&
           (layout->parts[found].offset != part.offset ||
            layout->storages[layout->parts[found].slot] != other->storages[part.slot]))
        found++;
    return found;
}

static inline keel_status check_room(keel_ctx *ctx, size_t slot)
{
    if (slot == KEEL_MAX_KEY_TYPES)
        return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "a query or key names more than %d types",
                           KEEL_MAX_KEY_TYPES);
    return KEEL_OK;
}

static keel_status borrow(keel_ctx *ctx, const keel_type *type, keel_storage **storage)
{
    const keel_type_record *record =
        type ? keel_type_records[type->id <= KEEL_MAX_TYPES ? type->id : 0] : NULL;
    if (!record || !keel_type_made_old(record))
        return keel_ctx_borrow_whole(ctx, type, storage);
    KEEL_TRY(keel_ctx_check(ctx));
    return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "only a tally of the changes of %s has its old value",
                       keel_type_made_old(record)->name);
}

static keel_status add_type(keel_ctx *ctx, keel_layout *layout, const keel_type *type,
                            uint32_t *slot)
{
    keel_storage *storage = KEEL_FIND(ctx, type, reads);
    if (!storage || !storage->is_paged_component)
        KEEL_TRY(borrow(ctx, type, &storage));
    if (keel_type_is_single(storage->type))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "%s is not a property: no entity has it",
                           storage->type->name);
    *slot = (uint32_t)keel_layout_find_storage(layout, storage);
    KEEL_TRY(check_room(ctx, *slot));
    if (*slot == layout->storage_count)
        layout->storages[layout->storage_count++] = storage;
    return KEEL_OK;
}

static keel_status start_layout(keel_ctx *ctx, const keel_type *kind, keel_layout *layout)
{
    uint32_t slot;
    layout->storage_count = layout->part_count = layout->old_slot = 0;
    KEEL_TRY(add_type(ctx, layout, kind, &slot));
    if (layout->storages[0]->sources)
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE,
                           "%s is derived, so it cannot be the kind: give a stored component",
                           layout->storages[0]->type->name);
    return KEEL_OK;
}

/* Walks the parts of some fields. */
typedef struct part_walk {
    const keel_field *field, *end;
    keel_field plain; /* Stands in for the fields of a plain type, or for one element. */
    size_t done;      /* Bytes of `field`. */
    uint32_t slot;
} part_walk;

/* Handles a name that is not a field's: a nested struct, several rows of an array, or one
 * element. */
static keel_status walk_path(part_walk *walk, const keel_type *type, const char *name)
{
    keel_path path;
    if (!*name)
        return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no declared field named ''", type->name);
    if (keel_path_find(type, name, &path) != KEEL_OK)
        return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no declared field named '%.*s' (%s)",
                         type->name, KEEL_MAX_NAME, name, keel_error_message());
    walk->field = path.node->fields;
    walk->end = walk->field + path.node->field_count;
    if (path.kind == KEEL_PATH_DATUM) {
        walk->plain = (keel_field){name, path.scalar, path.offset, path.count};
        walk->field = &walk->plain;
        walk->end = walk->field + 1;
    }
    return KEEL_OK;
}

static keel_status start_walk(part_walk *walk, const keel_layout *layout, uint32_t slot,
                              const char *name)
{
    const keel_type *type = layout->storages[slot]->type;
    walk->done = 0;
    walk->slot = slot;
    walk->field = type->fields;
    walk->end = type->fields + type->field_count;
    if (name) {
        while (walk->field < walk->end && strcmp(walk->field->name, name) != 0)
            walk->field++;
        if (walk->field == walk->end)
            return walk_path(walk, type, name);
        walk->end = walk->field + 1;
    } else if (!type->field_count && type->size) {
        KEEL_TRY(keel_fields_require(type, "queried, indexed or tallied"));
        walk->plain = (keel_field){"", KEEL_SCALAR_NONE, 0, type->size};
        walk->field = &walk->plain;
        walk->end = walk->field + 1;
    }
    return KEEL_OK;
}

static keel_key_part next_part(part_walk *walk)
{
    keel_key_parts parts = {walk->field, walk->done};
    keel_key_part part = keel_key_parts_next(&parts);
    part.slot = walk->slot;
    bool is_last = !keel_key_parts_left(&parts);
    walk->done = is_last ? 0 : parts.done;
    walk->field += is_last;
    return part;
}

static keel_status add_part(keel_layout *layout, keel_key_part part, size_t *place)
{
    for (*place = 0; *place < layout->part_count; ++*place)
        if (layout->parts[*place].offset == part.offset && layout->parts[*place].slot == part.slot)
            break;
    if (*place == KEEL_MAX_KEY_SCALARS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "with %s, a query or key has more than %d scalars: name fewer fields",
                         layout->storages[part.slot]->type->name, KEEL_MAX_KEY_SCALARS);
    if (*place == layout->part_count)
        layout->parts[layout->part_count++] = part;
    return KEEL_OK;
}

keel_status keel_key_check_list(const void *items, size_t count, const char *what)
{
    if (count && !items)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the list of %s is null", what);
    if (count > KEEL_MAX_KEY_SCALARS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu %s are more than the limit of %d", count, what,
                         KEEL_MAX_KEY_SCALARS);
    return KEEL_OK;
}

keel_status keel_layout_add_key(keel_ctx *ctx, keel_layout *layout, keel_key key, bool old,
                                uint32_t *slot)
{
    KEEL_TRY(add_type(ctx, layout, key.type, slot));
    if (old && !layout->old_slot) {
        KEEL_TRY(check_room(ctx, layout->storage_count));
        layout->old_slot = layout->storage_count++;
        layout->storages[layout->old_slot] = layout->storages[*slot];
    }
    if (old)
        *slot = (uint32_t)layout->old_slot;
    part_walk walk;
    KEEL_TRY_IN(ctx, start_walk(&walk, layout, *slot, key.field));
    for (size_t place; walk.field < walk.end;)
        KEEL_TRY_IN(ctx, add_part(layout, next_part(&walk), &place));
    return KEEL_OK;
}

keel_status keel_layout_make(keel_ctx *ctx, const keel_type *kind, const keel_key *keys,
                             size_t key_count, keel_layout *layout)
{
    KEEL_TRY_IN(ctx, keel_key_check_list(keys, key_count, "keys"));
    KEEL_TRY(start_layout(ctx, kind, layout));
    for (size_t i = 0; i < key_count; i++) {
        uint32_t slot;
        KEEL_TRY(keel_layout_add_key(ctx, layout, keys[i], false, &slot));
    }
    return KEEL_OK;
}

static keel_status narrow_part(keel_filter *filter, keel_key_part part, uint64_t low, uint64_t high)
{
    size_t known = filter->layout.part_count;
    size_t place;
    KEEL_TRY(add_part(&filter->layout, part, &place));
    if (place == known || low > filter->low[place])
        filter->low[place] = low;
    if (place == known || high < filter->high[place])
        filter->high[place] = high;
    filter->impossible |= filter->low[place] > filter->high[place];
    return KEEL_OK;
}

static bool is_one_number(const part_walk *walk)
{
    const keel_field *field = walk->field;
    return walk->end - field == 1 && field->count == 1 && field->scalar >= KEEL_SCALAR_I8 &&
           field->scalar <= KEEL_SCALAR_F64;
}

keel_status keel_layout_add_weight(keel_ctx *ctx, keel_layout *layout, keel_key weight,
                                   keel_key_part *part)
{
    uint32_t slot;
    part_walk walk;
    KEEL_TRY(add_type(ctx, layout, weight.type, &slot));
    KEEL_TRY_IN(ctx, start_walk(&walk, layout, slot, weight.field));
    if (!is_one_number(&walk))
        return KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "a weight in %s needs a field that is one number",
                           layout->storages[slot]->type->name);
    *part = next_part(&walk);
    return KEEL_OK;
}

static keel_status add_range(keel_filter *filter, part_walk *walk, const keel_clause *clause)
{
    const char *name = filter->layout.storages[walk->slot]->type->name;
    if (!is_one_number(walk))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "a range on %s needs a field that is one number", name);
    if (isnan(clause->low) || isnan(clause->high))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "a range on %s ends at NaN: use INFINITY for an open end", name);
    keel_key_part part = next_part(walk);
    uint64_t first = 0;
    uint64_t last = 0;
    filter->impossible |= !keel_key_part_bound(part, clause->low, clause->high, &first, &last);
    return narrow_part(filter, part, first, last);
}

static keel_status add_text(keel_filter *filter, part_walk *walk, const keel_clause *clause)
{
    const char *name = filter->layout.storages[walk->slot]->type->name;
    const keel_field *field = walk->field;
    if (walk->end - field != 1 || field->scalar != KEEL_SCALAR_CHAR)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "comparing %s with text needs a field that is text",
                         name);
    const char *text = clause->value;
    if (!text)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the text to compare %s with is null", name);
    size_t length = strnlen(text, field->count + 1);
    filter->impossible |= length > field->count;
    while (walk->field < walk->end) {
        keel_key_part part = next_part(walk);
        uint64_t word = part.lead < length ? keel_key_word_of_text(text + part.lead, part.size) : 0;
        KEEL_TRY(narrow_part(filter, part, word, word));
    }
    return KEEL_OK;
}

static keel_status add_clause(keel_filter *filter, uint32_t slot, const keel_clause *clause)
{
    if ((unsigned)clause->test > KEEL_TEST_TEXT)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a clause has the unknown test %d", clause->test);
    if (clause->test == KEEL_TEST_EQUAL && !clause->value && !clause->field)
        return KEEL_OK;
    part_walk walk;
    KEEL_TRY(start_walk(&walk, &filter->layout, slot, clause->field));
    if (clause->test == KEEL_TEST_BETWEEN)
        return add_range(filter, &walk, clause);
    if (clause->test == KEEL_TEST_TEXT)
        return add_text(filter, &walk, clause);
    if (!clause->value)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the clause on field '%s' has no value",
                         clause->field);
    while (walk.field < walk.end) {
        keel_key_part part = next_part(&walk);
        uint64_t word = keel_key_part_read(part, clause->value);
        KEEL_TRY(narrow_part(filter, part, word, word));
    }
    return KEEL_OK;
}

keel_status keel_filter_make(keel_ctx *ctx, const keel_query *query, keel_filter *filter)
{
    if (!query) {
        KEEL_TRY(keel_ctx_check(ctx));
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the query is null");
    }
    KEEL_TRY(start_layout(ctx, query->kind, &filter->layout));
    KEEL_TRY_IN(ctx, keel_key_check_list(query->clauses, query->clause_count, "clauses"));
    filter->impossible = false;
    for (size_t i = 0; i < query->clause_count; i++) {
        uint32_t slot;
        KEEL_TRY(add_type(ctx, &filter->layout, query->clauses[i].type, &slot));
        KEEL_TRY_IN(ctx, add_clause(filter, slot, &query->clauses[i]));
    }
    filter->hiders = keel_layout_hiders(&filter->layout);
    return KEEL_OK;
}

static size_t find_key_type(const keel_layout *layout, const keel_state *state,
                            const keel_type_record *record)
{
    if (layout->old_slot && keel_type_made_old(record) == layout->storages[layout->old_slot]->type)
        return layout->old_slot;
    return keel_layout_find_storage(layout, keel_state_find(state, &record->type));
}

keel_status keel_filter_narrow(keel_filter *filter, const keel_state *state,
                               const keel_clause *clauses, size_t count)
{
    KEEL_TRY(keel_key_check_list(clauses, count, "clauses"));
    size_t part_count = filter->layout.part_count;
    for (size_t i = 0; i < count; i++) {
        const keel_type_record *record = keel_type_record_of(clauses[i].type);
        if (!record)
            return keel_error_status();
        size_t slot = find_key_type(&filter->layout, state, record);
        if (slot < filter->layout.storage_count)
            KEEL_TRY(add_clause(filter, (uint32_t)slot, &clauses[i]));
        if (slot == filter->layout.storage_count || filter->layout.part_count > part_count)
            return KEEL_FAIL(
                KEEL_ERROR_ARGUMENT,
                "the clause on %s tests a type or field that is not a key of the tally",
                record->type.name);
    }
    return KEEL_OK;
}

bool keel_filter_accepts(const keel_filter *filter, keel_entity entity)
{
    const keel_layout *layout = &filter->layout;
    /* The kind is tested last, as it is the least likely to reject the entity. */
    for (size_t slot = layout->storage_count; slot-- > 0;) {
        keel_derived_value room;
        const unsigned char *value = keel_storage_read(layout->storages[slot], entity, &room);
        if (!value)
            return false;
        for (size_t i = 0; i < layout->part_count; i++)
            if (layout->parts[i].slot == slot &&
                !keel_filter_allows(filter, i, keel_key_part_read(layout->parts[i], value)))
                return false;
    }
    return !keel_hiders_hide(layout->storages[0]->hiding, filter->hiders, entity);
}
