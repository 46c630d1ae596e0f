/* Converting a link type's lists to ends (see links.h), and back. Nothing here trusts an end from a
 * file. */
#include "snapshot/links.h"

#include "relation/link_table.h"
#include "storage/rows.h"

enum {
    KEYS_AT_ONCE = 128,
    FEW_PAGES = 4
};

_Static_assert(KEEL_LINK_ONE_TARGET == 1 << KEEL_SAVED_LINK_SHIFT &&
                   (KEEL_LINK_SOURCE_DIES >> KEEL_SAVED_LINK_SHIFT) * 2 - 1 ==
                       KEEL_SAVED_LINK_FLAGS,
               "a file holds every flag of a link");

/* The key of an end is a bit for a list of sources, 31 bits of its owner's index, and 32 of the
 * other entity's. */
static keel_entity key_of(int side, uint32_t owner, uint32_t other)
{
    return (keel_entity){(uint64_t)side << 63 | (uint64_t)owner << 32 | other};
}

static int side_of(keel_entity key)
{
    return (int)(key.bits >> 63);
}

static uint32_t owner_of(keel_entity key)
{
    return keel_entity_generation(key) & INT32_MAX;
}

static keel_link_lists *lists_of(keel_link_table *table, int side)
{
    return side ? &table->sources : &table->targets;
}

static size_t count_ends(const keel_link_table *table)
{
    return table ? table->targets.link_count + table->sources.link_count : 0;
}

static keel_list_view list_of(const keel_image_storage *part, keel_list_kind kind)
{
    return part ? keel_list_span(&part->lists[kind]) : (keel_list_view){0};
}

/* ---- Taking and writing ---- */

keel_status keel_links_prepare_take(const keel_storage *storage, keel_image_storage *part,
                                    const keel_allocator *allocator)
{
    return keel_list_reserve(&part->lists[KEEL_LIST_ENDS], allocator,
                             count_ends(keel_link_table_of(storage)));
}

void keel_links_take(const keel_storage *storage, keel_image_storage *part)
{
    keel_link_table *table = keel_link_table_of(storage);
    keel_channel *ends = &part->lists[KEEL_LIST_ENDS];
    for (int side = 0; table && side < 2; side++) {
        const keel_link_lists *lists = lists_of(table, side);
        for (keel_entity owner = {0}; (owner = keel_link_lists_next(lists, owner)).bits;) {
            keel_links links = keel_link_list(lists, owner);
            if (ends->size && links.count)
                memcpy(ends->values + ends->end * ends->size, links.values,
                       links.count * ends->size);
            for (size_t i = 0; i < links.count; i++)
                ends->keys[ends->end++] =
                    key_of(side, keel_entity_index(owner), keel_entity_index(links.entities[i]));
        }
    }
}

/* An entity's index in what is written, or 0 if it is left out. */
static uint32_t saved_index(const keel_workspace *pack, keel_entity entity)
{
    return pack ? keel_packed_find(pack, entity) + 1 : keel_entity_index(entity);
}

/* Writes one list, and returns its number of ends. With no `output` it only counts. */
static size_t write_list(keel_stream_output *output, const keel_storage *storage,
                         const keel_workspace *pack, int side, keel_entity owner)
{
    keel_links links = keel_link_list(lists_of(keel_link_table_of(storage), side), owner);
    uint32_t owner_index = links.count ? saved_index(pack, owner) : 0, other;
    size_t total = 0;
    for (size_t first = 0; first < links.count;) {
        keel_entity keys[KEYS_AT_ONCE];
        size_t count = 0;
        for (; count < KEYS_AT_ONCE && first + count < links.count &&
               (other = saved_index(pack, links.entities[first + count]));
             count++)
            keys[count] = key_of(side, owner_index, other);
        const unsigned char *values = (const unsigned char *)links.values + first * storage->size;
        if (output)
            keel_write_rows(output, storage,
                            (keel_list_view){keys, values, count, storage->size, 0});
        total += count;
        first += count ? count : 1;
    }
    return total;
}

static size_t write_ends(keel_stream_output *output, const keel_storage *storage,
                         const keel_workspace *pack)
{
    keel_link_table *table = keel_link_table_of(storage);
    size_t total = 0;
    for (int side = 0; table && side < 2; side++) {
        for (size_t i = 0; pack && i < pack->packed.count; i++)
            total += write_list(output, storage, pack, side, pack->packed.items[i]);
        for (keel_entity owner = {0};
             !pack && (owner = keel_link_lists_next(lists_of(table, side), owner)).bits;)
            total += write_list(output, storage, NULL, side, owner);
    }
    return total;
}

void keel_links_write(keel_stream_output *output, const keel_storage *storage,
                      const keel_workspace *pack)
{
    if (storage->type->role != KEEL_ROLE_LINK)
        return;
    keel_write_u64(&output->out, pack ? write_ends(NULL, storage, pack)
                                      : count_ends(keel_link_table_of(storage)));
    write_ends(output, storage, pack);
}

const unsigned char *keel_links_first_packed(const keel_storage *storage,
                                             const keel_workspace *pack, keel_entity source)
{
    keel_links links = keel_links_from(storage, source);
    for (size_t i = 0; i < links.count; i++)
        if (saved_index(pack, links.entities[i]))
            return (const unsigned char *)links.values + i * storage->size;
    return NULL;
}

/* ---- Building lists ---- */

/* Maps the indices in ends to entities: the live entities of a table, or else the positions in a
 * pack, as entities of generation 1. */
typedef struct index_map {
    const keel_entities *table;
    size_t bound; /* Above every index. */
} index_map;

/* Null if there is none. */
static keel_entity entity_at(index_map all, uint32_t index)
{
    uint32_t generation = !index || index >= all.bound ? 0
                          : all.table && all.table->recycles
                              ? all.table->slots.items[index].generation
                              : 1;
    return generation & 1 ? keel_entity_make(index, generation) : KEEL_NO_ENTITY;
}

static keel_status refuse(const keel_storage *storage, const char *fault)
{
    return keel_parser_refuse(&(keel_parser){0}, "in the links '%s', %s", storage->type->name,
                              fault);
}

/* Null if memory runs out. */
static keel_link_table *spare_of(keel_storage *storage)
{
    if (keel_link_table_open(storage) != KEEL_OK)
        return NULL;
    keel_link_table *table = keel_link_table_of(storage);
    if (!table->spare)
        table->spare = keel_link_table_create(storage);
    return table->spare;
}

static void drop_spare(const keel_storage *storage)
{
    keel_link_table *table = keel_link_table_of(storage);
    keel_link_table_destroy(table->spare);
    table->spare = NULL;
}

static keel_status add_list(const keel_storage *storage, keel_link_lists *lists,
                            keel_list_view ends, size_t first, size_t end, index_map all)
{
    keel_entity owner = entity_at(all, owner_of(ends.keys[first]));
    keel_new_links added;
    if (!owner.bits)
        return refuse(storage, "a list is for a dead entity");
    KEEL_TRY(keel_link_lists_add(lists, owner, (uint32_t)(end - first), &added));
    if (ends.size)
        memcpy(added.values, ends.values + first * ends.size, (end - first) * ends.size);
    for (size_t i = first; i < end; i++) {
        added.entities[i - first] = entity_at(all, keel_entity_index(ends.keys[i]));
        if (!added.entities[i - first].bits)
            return refuse(storage, "a link names a dead entity");
    }
    return keel_link_lists_index(lists, owner);
}

/* Fills the storage's spare table. */
static keel_status build(keel_storage *storage, keel_list_view ends, index_map all)
{
    keel_link_table *table = spare_of(storage);
    if (!table)
        return KEEL_ERROR_MEMORY;
    if (ends.count / 2 > KEEL_MAX_LINKS)
        return refuse(storage, "there are too many");
    size_t of_sources = 0;
    for (size_t i = 0; i < ends.count; i++)
        of_sources += (size_t)side_of(ends.keys[i]);
    if (of_sources && keel_link_is_symmetric(storage->type))
        return refuse(storage, "a symmetric link has a direction");
    KEEL_TRY(keel_link_lists_clear(&table->targets, ends.count - of_sources));
    KEEL_TRY(keel_link_lists_clear(&table->sources, of_sources));
    for (size_t first = 0, end = 0; first < ends.count; first = end) {
        uint32_t list = keel_entity_generation(ends.keys[first]);
        while (end < ends.count && keel_entity_generation(ends.keys[end]) == list)
            end++;
        if (end < ends.count && keel_entity_generation(ends.keys[end]) < list)
            return refuse(storage, "the lists are out of order");
        KEEL_TRY(
            add_list(storage, lists_of(table, side_of(ends.keys[first])), ends, first, end, all));
    }
    return KEEL_OK;
}

/* Checks the spare table, and that it has as many lists as there are rows. The rows are known to be
 * distinct. */
static keel_status check(const keel_storage *storage, size_t row_count)
{
    keel_link_table *table = keel_link_table_of(storage)->spare;
    const char *fault = keel_link_table_fault(table, storage->type);
    if (!fault && row_count != table->targets.list_count)
        fault = "the rows and the lists disagree";
    return fault ? refuse(storage, fault) : KEEL_OK;
}

/* ---- Restoring ---- */

static keel_status check_rows(const keel_storage *storage, keel_list_view rows)
{
    KEEL_TRY(check(storage, rows.count));
    const keel_link_lists *lists = &keel_link_table_of(storage)->spare->targets;
    for (size_t row = 0; row < rows.count; row++) {
        keel_links links = keel_link_list(lists, rows.keys[row]);
        if (!links.count ||
            (rows.size && memcmp(links.values, rows.values + row * rows.size, rows.size) != 0))
            return refuse(storage, "the rows and the lists disagree");
    }
    return KEEL_OK;
}

/* Copies the links whose ends are both in `staying`, which may be null for none. */
static keel_status keep_links(keel_link_lists *to, const keel_link_lists *from,
                              const keel_entities *staying)
{
    KEEL_TRY(keel_link_lists_clear(to, staying ? from->link_count : 0));
    for (keel_entity owner = {0}; staying && (owner = keel_link_lists_next(from, owner)).bits;) {
        keel_links links = keel_link_list(from, owner);
        uint32_t count = 0;
        for (size_t i = 0; i < links.count; i++)
            count += keel_entities_has(staying, links.entities[i]);
        if (!count || !keel_entities_has(staying, owner))
            continue;
        keel_new_links added;
        KEEL_TRY(keel_link_lists_add(to, owner, count, &added));
        for (uint32_t i = 0; i < links.count; i++) {
            if (!keel_entities_has(staying, links.entities[i]))
                continue;
            *added.entities++ = links.entities[i];
            keel_value_copy(added.values, keel_link_value(from, owner, i), from->size);
            added.values += from->size;
        }
        KEEL_TRY(keel_link_lists_index(to, owner));
    }
    return KEEL_OK;
}

static keel_status prepare_local(keel_storage *storage, const keel_entities *staying)
{
    keel_link_table *spare = spare_of(storage), *table = keel_link_table_of(storage);
    if (!spare)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keep_links(&spare->targets, &table->targets, staying));
    KEEL_TRY(keep_links(&spare->sources, &table->sources, staying));
    return keel_rows_prepare_remove(storage, storage->count - spare->targets.list_count);
}

keel_status keel_links_prepare_restore(const keel_snapshot *image, keel_storage *storage,
                                       bool drop_local)
{
    if (storage->type->role != KEEL_ROLE_LINK)
        return KEEL_OK;
    if (!keel_image_holds(image, storage))
        return prepare_local(storage, drop_local ? NULL : &image->entities);
    const keel_image_storage *part = keel_image_find(image, storage->type);
    KEEL_TRY(build(storage, list_of(part, KEEL_LIST_ENDS),
                   (index_map){&image->entities, image->entities.slots.count}));
    return image->filled ? KEEL_OK : check_rows(storage, list_of(part, KEEL_LIST_ROWS));
}

/* Updates the rows of a local link type. Those of entities that the restore ended are already
 * removed. */
static void restore_local_rows(keel_storage *storage, uint64_t tick)
{
    for (uint32_t row = storage->count; row-- > 0;) {
        keel_entity source = storage->entities[row];
        keel_links links = keel_links_from(storage, source);
        if (links.count)
            keel_value_copy(keel_storage_value(storage, row), links.values, storage->size);
        else
            keel_rows_remove(storage, storage->features, source, row, 0, tick);
    }
    storage->revision++;
}

void keel_links_restore(const keel_snapshot *image, keel_state *state, keel_storage *storage)
{
    keel_link_table *table = keel_link_table_of(storage);
    if (!table)
        return;
    for (int side = 0; side < 2; side++) {
        keel_link_lists *lists = lists_of(table, side), old = *lists;
        *lists = *lists_of(table->spare, side);
        *lists_of(table->spare, side) = old;
    }
    for (keel_entity target = {0}; (target = keel_link_lists_next(&table->sources, target)).bits;)
        keel_entities_mark(&state->entities, target, storage->mark, true);
    if (!keel_image_holds(image, storage))
        restore_local_rows(storage, image->tick);
    /* Keep the spare table for rollbacks, which repeat, but not after a load. */
    if (!image->filled)
        drop_spare(storage);
}

/* ---- Unpacking ---- */

static keel_entity unpacked_at(const keel_workspace *space, uint32_t index)
{
    return space->unpacked.items[index - 1];
}

static keel_list_view staged_list(const keel_workspace *space, const keel_storage *storage,
                                  keel_list_kind kind)
{
    return list_of(keel_image_find(space->staging, storage->type), kind);
}

keel_status keel_links_check_packed(keel_storage *storage, const keel_image_storage *part,
                                    size_t entity_count)
{
    const keel_link_table *table = keel_link_table_of(storage);
    if (storage->type->role != KEEL_ROLE_LINK)
        return KEEL_OK;
    /* Clearing a large spare table that a restore has left would cost more than unpacking a small
     * pack. */
    if (table && table->spare &&
        table->spare->targets.pages.count + table->spare->sources.pages.count >
            FEW_PAGES * (entity_count / KEEL_LINK_PAGE_HEADS + 1))
        drop_spare(storage);
    KEEL_TRY(build(storage, list_of(part, KEEL_LIST_ENDS), (index_map){NULL, entity_count + 1}));
    return check_rows(storage, list_of(part, KEEL_LIST_ROWS));
}

/* Reserves a slot for each end, or with `undo` releases those of the first `count`. Returns how
 * many ends it handled. */
static size_t claim_ends(const keel_workspace *space, const keel_storage *storage, size_t count,
                         bool undo)
{
    keel_list_view ends = staged_list(space, storage, KEEL_LIST_ENDS);
    size_t done = 0;
    for (; done < ends.count && done < count; done++) {
        keel_link_lists *lists = lists_of(keel_link_table_of(storage), side_of(ends.keys[done]));
        keel_entity owner = unpacked_at(space, owner_of(ends.keys[done]));
        if (undo)
            keel_link_lists_unclaim(lists, &owner, 1);
        else if (keel_link_lists_claim(lists, &owner, 1) != KEEL_OK)
            break;
    }
    return done;
}

keel_status keel_links_prepare_unpack(const keel_workspace *space)
{
    for (size_t i = 0; i < space->storages.count; i++) {
        const keel_storage *storage = space->storages.items[i];
        size_t done = claim_ends(space, storage, SIZE_MAX, false);
        if (done == staged_list(space, storage, KEEL_LIST_ENDS).count)
            continue;
        claim_ends(space, storage, done, true);
        while (i-- > 0)
            claim_ends(space, space->storages.items[i], SIZE_MAX, true);
        return keel_error_status();
    }
    return KEEL_OK;
}

/* Makes the copies of each link's value equal. They were remapped separately, and the callback may
 * have given different answers. */
static void unify_values(const keel_storage *storage, keel_channel *rows)
{
    keel_link_table *table = keel_link_table_of(storage);
    const keel_link_lists *sources = keel_link_table_sources(table, storage->type);
    for (size_t row = 0; row < rows->end; row++) {
        keel_entity source = rows->keys[row];
        keel_links links = keel_links_from(storage, source);
        for (uint32_t i = 0; i < links.count; i++)
            keel_value_copy(
                keel_link_value(sources, links.entities[i],
                                keel_link_lists_find(sources, links.entities[i], source)),
                keel_link_value(&table->targets, source, i), storage->size);
        keel_value_copy(rows->values + row * rows->size,
                        keel_link_value(&table->targets, source, 0), storage->size);
    }
}

void keel_links_unpack(keel_state *state, keel_storage *storage)
{
    const keel_workspace *space = keel_workspace_of(state);
    keel_list_view ends = staged_list(space, storage, KEEL_LIST_ENDS);
    if (!ends.count)
        return;
    keel_link_table *table = keel_link_table_of(storage);
    for (size_t i = 0; i < ends.count; i++) {
        keel_entity owner = unpacked_at(space, owner_of(ends.keys[i]));
        keel_link_lists_fill(lists_of(table, side_of(ends.keys[i])), owner,
                             unpacked_at(space, keel_entity_index(ends.keys[i])),
                             ends.size ? ends.values + i * ends.size : table->value);
        keel_entities_mark(&state->entities, owner, storage->mark, true);
    }
    if (storage->record->entity_count)
        unify_values(storage,
                     &keel_image_find(space->staging, storage->type)->lists[KEEL_LIST_ROWS]);
}
