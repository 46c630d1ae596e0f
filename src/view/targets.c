/* Following the links of a view's rows. */
#include "view/targets.h"

#include "relation/link_table.h"

#include <keel/hierarchy.h>

_Static_assert(offsetof(keel_node, parent) == 0, "a node starts with its parent");

/* `row` may be KEEL_NO_ROW. */
static inline keel_entity follow(const keel_storage *links, uint32_t row)
{
    keel_entity target = KEEL_NO_ENTITY;
    if (row == KEEL_NO_ROW)
        return target;
    if (links->tie_data) {
        keel_links targets = keel_links_from(links, links->entities[row]);
        return targets.count ? *targets.entities : target;
    }
    memcpy(&target, keel_storage_value(links, row), sizeof target);
    return target;
}

/* Links never point to dead entities, and no component has a row for the null entity. */
static inline const void *value_of(const keel_storage *storage, keel_entity target)
{
    uint32_t row = keel_storage_row_of_live(storage, target);
    return row == KEEL_NO_ROW ? NULL : keel_storage_value(storage, row);
}

keel_entity keel_target_of(const keel_target_column *column, keel_storage *const *storages,
                           keel_entity entity)
{
    const keel_storage *links = storages[column->link_term];
    return follow(links, keel_storage_row_of_live(links, entity));
}

void keel_match_targets(keel_match *match, const keel_bound_view *bound)
{
    for (size_t k = 0; k < bound->view->target_count; k++) {
        const keel_target_column *column = &bound->view->targets[k];
        for (uint64_t left = column->required ? match->kept : 0; left; left &= left - 1) {
            keel_entity entity = match->entities[__builtin_ctzll(left)];
            if (!value_of(bound->storages[column->value_term],
                          keel_target_of(column, bound->storages, entity)))
                match->kept &= ~(left & -left);
        }
    }
}

/* If the link's type is arranged, its rows are in the order of the chunk. So the row after the
 * previous one is tried before a lookup. */
static void point_to_targets(const keel_storage *links, const keel_storage *storage,
                             keel_chunk chunk, const void **restrict pointers)
{
    uint32_t row = KEEL_NO_ROW;
    for (size_t i = 0; i < chunk.count; i++) {
        if (!links->placement || ++row >= links->count ||
            links->entities[row].bits != chunk.entities[i].bits)
            row = keel_storage_row_of_live(links, chunk.entities[i]);
        pointers[i] = value_of(storage, follow(links, row));
    }
}

void keel_chunks_find_targets(const keel_bound_view *bound, unsigned char *chunks, size_t count,
                              const void **pointers)
{
    const keel_view_record *view = bound->view;
    for (size_t k = 0; k < view->target_count; k++) {
        const keel_storage *links = bound->storages[view->targets[k].link_term];
        const keel_storage *storage = bound->storages[view->targets[k].value_term];
        for (size_t i = 0; i < count; i++) {
            unsigned char *chunk = chunks + i * view->chunk_size;
            keel_chunk header = keel_chunk_header(chunk);
            keel_chunk_set_word(chunk, view->targets[k].word, pointers);
            point_to_targets(links, storage, header, pointers);
            pointers += header.count;
        }
    }
}
