/* The validators of a storage, its groups and the archetypes. Each is linear in the rows. */
#include "base/invariant.h"
#include "storage/archetypes.h"
#include "storage/group.h"

static keel_status validate_stamps(const keel_stamps *stamps, const keel_storage *storage)
{
    if (!stamps->rows)
        return KEEL_OK;
    KEEL_VALIDATE(stamps->capacity >= storage->capacity);
    for (size_t row = 0; row < storage->count; row++)
        for (int level = 0; level < KEEL_STAMP_LEVELS; level++)
            KEEL_VALIDATE(stamps->summaries[level][row >> (KEEL_STAMP_SHIFT * (level + 1))] >=
                          stamps->rows[row]);
    return KEEL_OK;
}

static keel_status validate_channel(const keel_channel *channel)
{
    KEEL_VALIDATE(channel->head <= channel->end && channel->end <= channel->capacity);
    for (size_t i = 0; i < channel->readers.count; i++)
        KEEL_VALIDATE(channel->readers.items[i]->channel == channel &&
                      channel->readers.items[i]->position <= keel_channel_next(channel));
    return KEEL_OK;
}

keel_status keel_storage_validate(const keel_storage *storage)
{
    KEEL_VALIDATE(storage->count <= storage->capacity && storage->streak <= storage->count);
    KEEL_VALIDATE(storage->capacity <= storage->entity_capacity &&
                  storage->capacity <= storage->value_capacity);
    KEEL_VALIDATE(storage->features == keel_storage_features(storage));
    for (uint32_t row = 0; row < storage->count; row++) {
        keel_entity entity = storage->entities[row];
        KEEL_VALIDATE(keel_storage_row_of_live(storage, entity) == row);
        KEEL_VALIDATE(row >= storage->streak || entity.bits == storage->streak_start + row);
    }
    KEEL_VALIDATE(!keel_storage_is_hashed(storage) ||
                  (!storage->placement && !storage->pages.count &&
                   storage->capacity <= storage->hashed.rows.capacity / 2));
    size_t entries = storage->hashed.rows.count;
    for (size_t page = 0; page < storage->page_block.count; page++)
        for (size_t i = 0; i < KEEL_PAGE_ROWS; i++)
            entries += storage->page_block.items[page].rows[i] != 0;
    KEEL_VALIDATE(entries == storage->count);
    KEEL_TRY(validate_stamps(&storage->inserted, storage));
    KEEL_TRY(validate_stamps(&storage->modified, storage));
    KEEL_TRY(validate_channel(&storage->events));
    KEEL_TRY(validate_channel(&storage->removed));
    return validate_channel(&storage->deleted);
}

keel_status keel_group_validate(const keel_group *group)
{
    const keel_storage *first = group->storages[0];
    KEEL_VALIDATE(group->retired || group->count <= first->count);
    for (uint32_t row = 0; !group->retired && row < first->count; row++) {
        bool matches = true;
        for (uint32_t i = 1; i < group->type_count; i++) {
            uint32_t own = keel_storage_row_of_live(group->storages[i], first->entities[row]);
            matches &= (own != KEEL_NO_ROW) == (i < group->owned_count);
            KEEL_VALIDATE(row >= group->count || i >= group->owned_count || own == row);
        }
        KEEL_VALIDATE(matches == (row < group->count));
    }
    return KEEL_OK;
}

static keel_status validate_block(const keel_archetypes *all, uint32_t number)
{
    const keel_block *block = &all->blocks.items[number];
    const keel_archetype *archetype = &all->list.items[block->archetype];
    KEEL_VALIDATE(block->next ? block->count == KEEL_BLOCK_ROWS &&
                                    all->blocks.items[block->next].previous == number &&
                                    all->blocks.items[block->next].archetype == block->archetype
                              : archetype->last_block == number);
    for (uint32_t seat = number * KEEL_BLOCK_ROWS; seat < number * KEEL_BLOCK_ROWS + block->count;
         seat++)
        KEEL_VALIDATE(all->seats.items[all->members.items[seat]] == seat);
    return KEEL_OK;
}

static keel_status validate_members(const keel_placement *placement, uint32_t block)
{
    const keel_archetypes *all = placement->all;
    keel_block_rows rows = placement->blocks.items[block];
    uint32_t count = all->blocks.items[block].count;
    KEEL_VALIDATE(!((uint64_t)rows.changed >> count));
    KEEL_VALIDATE((rows.changed != 0) == keel_bitset_has_inline(&placement->changed, block));
    KEEL_VALIDATE(!rows.changed || placement->has_changed_members);
    for (uint32_t i = 0; i < count; i++) {
        keel_entity member = {all->members.items[block * KEEL_BLOCK_ROWS + i]};
        uint32_t row = keel_storage_row_of_live(placement->storage, member);
        if (rows.changed >> i & 1)
            continue;
        if (!(keel_block_types(all, block) & placement->bit))
            KEEL_VALIDATE(row == KEEL_NO_ROW || !placement->complete);
        else
            KEEL_VALIDATE(rows.first + i < placement->intact ? row == rows.first + i
                                                             : row != KEEL_NO_ROW);
    }
    return KEEL_OK;
}

static keel_status validate_placement(const keel_placement *placement)
{
    const keel_archetypes *all = placement->all;
    KEEL_VALIDATE(placement->storage->placement == placement);
    size_t own = 0;
    for (uint32_t block = 1; block < all->blocks.count; block++) {
        own += all->blocks.items[block].count && (keel_block_types(all, block) & placement->bit);
        KEEL_TRY(validate_members(placement, block));
    }
    KEEL_VALIDATE(own == placement->order.count);
    size_t end = 0;
    for (uint32_t place = 0; place < placement->order.count; place++) {
        uint32_t number = placement->order.items[place];
        const keel_block *block = &all->blocks.items[number];
        bool full = place < placement->full_count;
        KEEL_VALIDATE(block->count && (keel_block_types(all, number) & placement->bit));
        KEEL_VALIDATE(placement->blocks.items[number].first == end);
        KEEL_VALIDATE(full == (block->count == KEEL_BLOCK_ROWS));
        KEEL_VALIDATE(!full ||
                      keel_bitset_has_inline(&placement->breaks, place) ==
                          (!place || block->previous != placement->order.items[place - 1]));
        end += block->count;
    }
    KEEL_VALIDATE(placement->intact <= end && placement->intact <= placement->storage->count);
    return KEEL_OK;
}

keel_status keel_archetypes_validate(const keel_archetypes *all)
{
    size_t members = 0, seated = 0, free_count = 0;
    for (uint32_t block = 1; block < all->blocks.count; block++) {
        members += all->blocks.items[block].count;
        free_count += !all->blocks.items[block].count;
        if (all->blocks.items[block].count)
            KEEL_TRY(validate_block(all, block));
    }
    for (size_t index = 0; index < all->seats.count; index++)
        seated += all->seats.items[index] != 0;
    KEEL_VALIDATE(seated == members && free_count == all->free_count);
    for (size_t i = 0; i < all->list.count; i++)
        KEEL_VALIDATE(!(all->list.items[i].types & ~all->types));
    for (size_t i = 0; i < KEEL_MAX_ARRANGED_TYPES; i++)
        if (all->types >> i & 1)
            KEEL_TRY(validate_placement(&all->placements[i]));
    return KEEL_OK;
}
