/* Setting and deleting links at both ends, and removing an entity's links when it is despawned. */
#include "relation/link_table.h"

#include "storage/ties.h"
#include "world/components.h"

enum {
    /* The prefetch distance, in links, from a head to its list and from the list to its use. */
    LOOKAHEAD = 8
};

keel_status keel_link_check_type(const keel_type *type)
{
    return type->role == KEEL_ROLE_LINK
               ? KEEL_OK
               : KEEL_FAIL(KEEL_ERROR_TYPE, "'%s' is not a link: declare it with KEEL_LINK",
                           type->name);
}

/* A symmetric link from an entity to itself is in one list, once. */
static bool has_two_ends(const keel_type *type, keel_entity source, keel_entity target)
{
    return !keel_link_is_symmetric(type) || source.bits != target.bits;
}

const unsigned char *keel_link_find(const keel_storage *storage, keel_entity source,
                                    keel_entity target)
{
    const keel_link_table *table = keel_link_table_of(storage);
    uint32_t place = table ? keel_link_lists_find(&table->targets, source, target) : KEEL_NO_ROW;
    return place == KEEL_NO_ROW ? NULL : keel_link_value(&table->targets, source, place);
}

/* ---- One link ---- */

/* Adds, updates or removes a live entity's row after its targets have changed. The caller has
 * reserved room. */
static void update_row(keel_ctx *ctx, keel_storage *storage, keel_entity source)
{
    keel_links links = keel_links_from(storage, source);
    uint32_t row = keel_storage_row(storage, source);
    if (row == KEEL_NO_ROW && links.count)
        keel_component_add(ctx, storage, source, links.values);
    else if (row != KEEL_NO_ROW && !links.count)
        keel_component_take(ctx, storage, row, 0);
    else if (row != KEEL_NO_ROW && storage->features == KEEL_FEATURE_UNUSUAL)
        keel_value_copy(keel_storage_value(storage, row), links.values, storage->size);
    else if (row != KEEL_NO_ROW)
        keel_component_replace(ctx, storage, source, row, links.values);
}

static void update_rows(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                        keel_entity target)
{
    update_row(ctx, storage, source);
    if (keel_link_is_symmetric(storage->type) && source.bits != target.bits)
        update_row(ctx, storage, target);
}

static void remove_ends(keel_storage *storage, keel_entity source, keel_entity target)
{
    keel_link_table *table = keel_link_table_of(storage);
    keel_link_lists *sources = keel_link_table_sources(table, storage->type);
    keel_link_lists_remove(&table->targets, source,
                           keel_link_lists_find(&table->targets, source, target));
    if (has_two_ends(storage->type, source, target))
        keel_link_lists_remove(sources, target, keel_link_lists_find(sources, target, source));
    storage->revision++;
}

void keel_link_unlink(keel_ctx *ctx, keel_storage *storage, keel_entity source, keel_entity target)
{
    remove_ends(storage, source, target);
    update_rows(ctx, storage, source, target);
}

void keel_link_overwrite(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                         keel_entity target, const void *data)
{
    keel_link_table *table = keel_link_table_of(storage);
    const keel_link_lists *sources = keel_link_table_sources(table, storage->type);
    unsigned char *value = keel_link_value(&table->targets, source,
                                           keel_link_lists_find(&table->targets, source, target));
    keel_storage_fill(storage, value, data);
    if (storage->size)
        keel_value_copy(
            keel_link_value(sources, target, keel_link_lists_find(sources, target, source)), value,
            storage->size);
    update_rows(ctx, storage, source, target);
}

/* Both ends have claimed a slot. An entity whose only link is replaced keeps its row. */
static void insert(keel_ctx *ctx, keel_storage *storage, keel_entity source, keel_entity target,
                   const void *value)
{
    keel_link_table *table = keel_link_table_of(storage);
    const keel_type *type = storage->type;
    keel_entity old_target = KEEL_NO_ENTITY, old_source = KEEL_NO_ENTITY;
    keel_links links =
        keel_link_has_one_target(type) ? keel_links_from(storage, source) : (keel_links){0};
    if (links.count)
        remove_ends(storage, source, old_target = *links.entities);
    links = keel_link_has_one_source(type) ? keel_links_to(storage, target) : (keel_links){0};
    if (links.count)
        remove_ends(storage, old_source = *links.entities, target);
    keel_link_lists_fill(&table->targets, source, target, value);
    if (has_two_ends(type, source, target))
        keel_link_lists_fill(keel_link_table_sources(table, type), target, source, value);
    storage->revision++;
    keel_entities_mark(&ctx->state->entities, target, storage->mark, ctx->mode == KEEL_MODE_ALL);
    if (old_target.bits && keel_link_is_symmetric(type))
        update_row(ctx, storage, old_target);
    if (old_source.bits)
        update_row(ctx, storage, old_source);
    update_rows(ctx, storage, source, target);
}

/* ---- Batches ---- */

keel_status keel_link_check_unheld(keel_ctx *ctx, keel_storage *storage, bool changes_rows)
{
    for (const keel_hold *hold = ctx->holds; hold; hold = hold->next)
        for (size_t i = 0; hold->follows_links && i < hold->count; i++)
            if (hold->storages[i] == storage)
                return KEEL_REFUSE(ctx, KEEL_ERROR_BUSY,
                                   "cannot insert or delete a link '%s' inside a loop over a view "
                                   "that follows links: queue a command",
                                   storage->type->name);
    return changes_rows ? keel_ctx_check_unheld(ctx, storage) : KEEL_OK;
}

/* Whether the batch may add or remove rows: false only if each source has a row and keeps it. */
static bool may_change_rows(const keel_link_batch *batch)
{
    const keel_storage *storage = batch->storage;
    for (size_t i = 0; i < batch->count; i++)
        if (!keel_links_from(storage, batch->sources[i]).count ||
            (keel_link_is_symmetric(storage->type) &&
             !keel_links_from(storage, batch->targets[i]).count))
            return true;
    return keel_link_has_one_source(storage->type);
}

/* Makes room for the row of each list of targets, once the slots are claimed. */
static keel_status reserve_rows_of(keel_storage *storage, const keel_entity *sources, size_t count)
{
    KEEL_TRY(keel_storage_grow(storage, keel_link_table_of(storage)->targets.list_count));
    for (size_t i = 0; i < count; i++)
        if (!keel_storage_has_page(storage, keel_entity_index(sources[i])))
            KEEL_TRY(keel_storage_add_page(storage, keel_entity_index(sources[i])));
    return KEEL_OK;
}

static keel_status reserve_rows(const keel_link_batch *batch)
{
    keel_storage *storage = batch->storage;
    bool symmetric = keel_link_is_symmetric(storage->type);
    KEEL_TRY(reserve_rows_of(storage, batch->sources, batch->count));
    if (symmetric)
        KEEL_TRY(reserve_rows_of(storage, batch->targets, batch->count));
    return keel_link_has_one_source(storage->type)
               ? keel_rows_prepare_remove(storage, symmetric ? 2 * batch->count : batch->count)
               : KEEL_OK;
}

static keel_status claim(const keel_link_batch *batch)
{
    keel_storage *storage = batch->storage;
    KEEL_TRY(keel_link_table_open(storage));
    keel_link_table *table = keel_link_table_of(storage);
    size_t links = (table->targets.link_count + table->sources.link_count) / 2;
    if (batch->count > KEEL_MAX_LINKS - links)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "links '%s' would pass the limit of %d",
                         storage->type->name, KEEL_MAX_LINKS);
    KEEL_TRY(keel_link_lists_claim(&table->targets, batch->sources, batch->count));
    keel_status status = keel_link_lists_claim(keel_link_table_sources(table, storage->type),
                                               batch->targets, batch->count);
    if (status != KEEL_OK) {
        keel_link_lists_unclaim(&table->targets, batch->sources, batch->count);
        return status;
    }
    status = reserve_rows(batch);
    if (status != KEEL_OK)
        keel_link_batch_cancel(batch);
    return status;
}

keel_status keel_link_batch_prepare(keel_ctx *ctx, const keel_link_batch *batch)
{
    if (ctx->holds && batch->count)
        KEEL_TRY(keel_link_check_unheld(ctx, batch->storage, may_change_rows(batch)));
    KEEL_TRY_IN(ctx, claim(batch));
    return KEEL_OK;
}

void keel_link_batch_cancel(const keel_link_batch *batch)
{
    keel_link_table *table = keel_link_table_of(batch->storage);
    keel_link_lists_unclaim(&table->targets, batch->sources, batch->count);
    keel_link_lists_unclaim(keel_link_table_sources(table, batch->storage->type), batch->targets,
                            batch->count);
}

/* Both owners have claimed a slot. It is always inlined, as gcc drops a call that only prefetches.
 */
KEEL_INLINE_ void fetch_ahead(const keel_link_lists *lists, const keel_storage *storage,
                              keel_entity soon, keel_entity later)
{
    __builtin_prefetch(keel_link_head_at(lists, keel_entity_index(later)), 1);
    keel_rows_fetch_entry(storage, later);
    const keel_link_head *head = keel_link_head_at(lists, keel_entity_index(soon));
    if (!head)
        return;
    size_t next = (size_t)head->start + head->count;
    __builtin_prefetch(lists->entities + head->start);
    __builtin_prefetch(lists->entities + next, 1);
    __builtin_prefetch(lists->values + head->start * lists->size);
    __builtin_prefetch(lists->values + next * lists->size, 1);
    keel_rows_fetch_row(storage, soon);
}

void keel_link_batch_commit(keel_ctx *ctx, const keel_link_batch *batch)
{
    keel_storage *storage = batch->storage;
    keel_link_table *table = keel_link_table_of(storage);
    bool claims_left = false;
    if (!batch->values)
        keel_storage_fill(storage, table->value, NULL);
    for (size_t i = 0; i < batch->count; i++) {
        if (i + 2 * LOOKAHEAD < batch->count) {
            fetch_ahead(&table->targets, storage, batch->sources[i + LOOKAHEAD],
                        batch->sources[i + 2 * LOOKAHEAD]);
            fetch_ahead(keel_link_table_sources(table, storage->type), storage,
                        batch->targets[i + LOOKAHEAD], batch->targets[i + 2 * LOOKAHEAD]);
        }
        keel_entity source = batch->sources[i], target = batch->targets[i];
        const unsigned char *value =
            batch->values ? batch->values + i * storage->size : table->value;
        bool exists = keel_link_lists_find(&table->targets, source, target) != KEEL_NO_ROW;
        if (exists)
            keel_link_overwrite(ctx, storage, source, target, value);
        else
            insert(ctx, storage, source, target, value);
        claims_left |= exists || !has_two_ends(storage->type, source, target);
    }
    if (claims_left)
        keel_link_batch_cancel(batch);
}

/* ---- Despawns ---- */

static keel_tie describe(const keel_storage *storage, keel_entity entity)
{
    const keel_type *type = storage->type;
    keel_links targets = keel_links_from(storage, entity);
    keel_links sources = keel_links_to(storage, entity);
    keel_tie tie = {.rows = sources.count + (targets.count != 0)};
    if (keel_link_has_flag(type, KEEL_LINK_TARGET_DIES, KEEL_LINK_SOURCE_DIES))
        tie.dependents[0] = (keel_entity_span){targets.entities, targets.count};
    if ((type->flags & KEEL_LINK_SOURCE_DIES) && !keel_link_is_symmetric(type))
        tie.dependents[1] = (keel_entity_span){sources.entities, sources.count};
    return tie;
}

/* Removes all links from and to an entity. The despawn removes the entity's own row, along with its
 * other components. */
static void cut(keel_ctx *ctx, keel_storage *storage, keel_entity entity)
{
    keel_counters counters = ctx->counters;
    for (keel_links links; (links = keel_links_to(storage, entity)).count;) {
        keel_entity source = links.entities[links.count - 1];
        remove_ends(storage, source, entity);
        if (source.bits != entity.bits)
            update_row(ctx, storage, source);
    }
    for (keel_links links; (links = keel_links_from(storage, entity)).count;)
        remove_ends(storage, entity, links.entities[links.count - 1]);
    /* Counters are saved, so they leave out the local links that only some processes have. */
    if (keel_storage_is_local(storage))
        ctx->counters = counters;
}

/* ---- The table as a whole ---- */

static const char *fault_of_lists(const keel_link_lists *lists, const keel_link_lists *opposite,
                                  bool only_one)
{
    for (keel_entity owner = {0}; (owner = keel_link_lists_next(lists, owner)).bits;) {
        keel_links links = keel_link_list(lists, owner);
        if (only_one && links.count > 1)
            return "an end that may have one link has more";
        for (uint32_t place = 0; place < links.count; place++) {
            keel_entity other = links.entities[place];
            uint32_t twin = keel_link_lists_find(opposite, other, owner);
            if (keel_link_lists_find(lists, owner, other) != place)
                return "a link is repeated";
            if (twin == KEEL_NO_ROW ||
                memcmp(keel_link_value(opposite, other, twin), keel_link_value(lists, owner, place),
                       lists->size) != 0)
                return "the ends of a link disagree";
        }
    }
    return NULL;
}

const char *keel_link_table_fault(keel_link_table *table, const keel_type *type)
{
    const char *fault = fault_of_lists(&table->targets, keel_link_table_sources(table, type),
                                       keel_link_has_one_target(type));
    return fault ? fault
                 : fault_of_lists(&table->sources, &table->targets, keel_link_has_one_source(type));
}

uint64_t keel_links_hash_order(const keel_storage *storage)
{
    const keel_link_table *table = keel_link_table_of(storage);
    uint64_t hash = 0;
    for (int side = 0; table && side < 2; side++) {
        const keel_link_lists *lists = side ? &table->sources : &table->targets;
        for (keel_entity owner = {0}; (owner = keel_link_lists_next(lists, owner)).bits;) {
            keel_links links = keel_link_list(lists, owner);
            hash = keel_hash_bytes(links.entities, links.count * sizeof *links.entities, hash);
        }
    }
    return hash;
}

static keel_status validate_ends(const keel_storage *storage, const keel_link_lists *lists,
                                 const keel_entities *entities)
{
    size_t link_count = 0, list_count = 0;
    for (keel_entity owner = {0}; (owner = keel_link_lists_next(lists, owner)).bits; list_count++) {
        KEEL_VALIDATE(!keel_link_head_at(lists, keel_entity_index(owner))->claimed);
        KEEL_VALIDATE(keel_entities_has(entities, owner));
        KEEL_VALIDATE(keel_entities_is_marked(entities, owner, storage->mark));
        link_count += keel_link_list(lists, owner).count;
    }
    KEEL_VALIDATE(link_count == lists->link_count && list_count == lists->list_count);
    KEEL_VALIDATE(lists->end <= lists->capacity);
    for (size_t slot = 0; slot < lists->capacity; slot++)
        link_count -= slot < lists->end && lists->entities[slot].bits;
    KEEL_VALIDATE(!link_count);
    return KEEL_OK;
}

static keel_status validate(const keel_storage *storage, const keel_entities *entities)
{
    keel_link_table *table = keel_link_table_of(storage);
    KEEL_TRY(validate_ends(storage, &table->targets, entities));
    KEEL_TRY(validate_ends(storage, &table->sources, entities));
    KEEL_VALIDATE(!keel_link_table_fault(table, storage->type));
    KEEL_VALIDATE(storage->count == table->targets.list_count);
    for (size_t row = 0; row < storage->count; row++) {
        keel_links links = keel_links_from(storage, storage->entities[row]);
        KEEL_VALIDATE(links.count &&
                      memcmp(links.values, keel_storage_value(storage, row), storage->size) == 0);
    }
    return KEEL_OK;
}

static bool lies_in(const void *pointer, const void *start, size_t bytes)
{
    return (uintptr_t)pointer - (uintptr_t)start < bytes;
}

static bool lies_in_lists(const void *pointer, const keel_link_lists *lists)
{
    return lies_in(pointer, lists->entities, lists->capacity * sizeof(keel_entity)) ||
           lies_in(pointer, lists->values, lists->capacity * lists->size);
}

bool keel_link_storage_contains(const keel_storage *storage, const void *pointer)
{
    const keel_link_table *table = keel_link_table_of(storage);
    return table &&
           (lies_in_lists(pointer, &table->targets) || lies_in_lists(pointer, &table->sources) ||
            lies_in(pointer, storage->entities, storage->count * sizeof(keel_entity)) ||
            lies_in(pointer, storage->values, (size_t)storage->count * storage->size));
}

static keel_memory measure(const keel_storage *storage)
{
    const keel_link_table *table = keel_link_table_of(storage);
    keel_memory memory = {0};
    keel_link_lists_measure(&table->targets, &memory);
    keel_link_lists_measure(&table->sources, &memory);
    if (!table->spare)
        return memory;
    keel_memory spare = {0};
    keel_link_lists_measure(&table->spare->targets, &spare);
    keel_link_lists_measure(&table->spare->sources, &spare);
    memory.values.reserved += spare.values.reserved;
    memory.ids.reserved += spare.ids.reserved;
    memory.sparse.reserved += spare.sparse.reserved;
    return memory;
}

static keel_status trim(keel_storage *storage)
{
    keel_link_table *table = keel_link_table_of(storage);
    keel_link_table_destroy(table->spare);
    table->spare = NULL;
    KEEL_TRY(keel_link_lists_trim(&table->targets));
    return keel_link_lists_trim(&table->sources);
}

keel_link_table *keel_link_table_create(const keel_storage *storage)
{
    keel_link_table *table = KEEL_NEW(storage->allocator, keel_link_table, 1);
    if (!table)
        return NULL;
    table->targets = table->sources = (keel_link_lists){.size = storage->size,
                                                        .align = keel_storage_align(storage),
                                                        .allocator = storage->allocator};
    table->value = keel_allocate(storage->allocator, 1, storage->size, table->targets.align);
    if (table->value)
        return table;
    keel_link_table_destroy(table);
    return NULL;
}

void keel_link_table_destroy(keel_link_table *table)
{
    for (keel_link_table *spare; table; table = spare) {
        const keel_allocator *allocator = table->targets.allocator;
        spare = table->spare;
        keel_link_lists_release(&table->targets);
        keel_link_lists_release(&table->sources);
        keel_release(allocator, table->value, 1, table->targets.size, table->targets.align);
        KEEL_FREE(allocator, keel_link_table, table, 1);
    }
}

static void destroy(keel_storage *storage)
{
    keel_link_table_destroy(keel_link_table_of(storage));
}

keel_status keel_link_table_open(keel_storage *storage)
{
    static const keel_ties ties = {cut,      describe, keel_link_storage_contains, measure, trim,
                                   validate, destroy};
    if (!storage->tie_data)
        storage->tie_data = keel_link_table_create(storage);
    if (!storage->tie_data)
        return KEEL_ERROR_MEMORY;
    storage->ties = &ties;
    return KEEL_OK;
}
