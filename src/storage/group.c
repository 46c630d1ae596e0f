/* Keeping the members of groups at the front of their storages. */
#include "storage/group.h"

#include "storage/archetypes.h"
#include "storage/sized.h"
#include "storage/swap.h"

#include <stdio.h>

static bool is_among(const keel_group *group, size_t begin, size_t end, const keel_storage *storage)
{
    for (size_t i = begin; i < end; i++)
        if (group->storages[i] == storage)
            return true;
    return false;
}

bool keel_group_owns(const keel_group *group, const keel_storage *storage)
{
    return is_among(group, 0, group->owned_count, storage);
}

bool keel_group_excludes(const keel_group *group, const keel_storage *storage)
{
    return is_among(group, group->owned_count, group->type_count, storage);
}

bool keel_group_is_within(const keel_group *inner, const keel_group *outer)
{
    for (size_t i = 0; i < outer->type_count; i++)
        if (!(i < outer->owned_count ? keel_group_owns(inner, outer->storages[i])
                                     : keel_group_excludes(inner, outer->storages[i])))
            return false;
    return true;
}

bool keel_group_clashes(const keel_group *a, const keel_group *b)
{
    for (size_t i = 0; i < a->owned_count; i++)
        if (keel_group_owns(b, a->storages[i]))
            return !keel_group_is_within(a, b) && !keel_group_is_within(b, a);
    return false;
}

void keel_group_describe(const keel_group *group, char *text, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < group->type_count && used < size; i++)
        used +=
            (size_t)snprintf(text + used, size - used, "%s%s%s%s", i ? ", " : "(",
                             i < group->owned_count ? "" : "without ",
                             group->storages[i]->type->name, i + 1 == group->type_count ? ")" : "");
}

keel_status keel_group_link(keel_group *group)
{
    for (size_t i = 0; i < group->type_count; i++) {
        keel_storage *storage = group->storages[i];
        if (!KEEL_ARRAY_RESERVE(storage->allocator, &storage->groups, storage->groups.count + 1))
            return KEEL_ERROR_MEMORY;
    }
    for (size_t i = 0; i < group->type_count; i++) {
        keel_storage *storage = group->storages[i];
        keel_group **groups = storage->groups.items;
        size_t at = storage->groups.count++;
        for (; at && groups[at - 1]->type_count > group->type_count; at--)
            groups[at] = groups[at - 1];
        groups[at] = group;
        storage->excluding_groups += i >= group->owned_count;
        if (i < group->owned_count)
            keel_storage_give_up_placement(storage);
        keel_storage_refresh(storage);
    }
    return KEEL_OK;
}

void keel_group_retire(keel_group *group)
{
    for (size_t i = 0; i < group->type_count; i++) {
        keel_storage *storage = group->storages[i];
        size_t kept = 0;
        for (size_t k = 0; k < storage->groups.count; k++)
            if (storage->groups.items[k] != group)
                storage->groups.items[kept++] = storage->groups.items[k];
        storage->excluding_groups -= i >= group->owned_count && kept < storage->groups.count;
        storage->groups.count = kept;
        keel_storage_refresh(storage);
    }
    group->retired = true;
}

KEEL_OUT_OF_LINE static void swap_any(keel_storage *storage, uint32_t a, uint32_t b)
{
    keel_storage_swap(storage, a, b);
}

#define SWAP_IF_SIZED(name, bytes)                                                        \
    if (KEEL_SIZE_CLASS_##name != KEEL_SIZE_CLASS_ANY && class == KEEL_SIZE_CLASS_##name) \
        keel_storage_swap_as(storage, 0, bytes, a, b);

void keel_storage_swap_sized(keel_storage *storage, uint32_t a, uint32_t b)
{
    keel_size_class class = storage->size_class;
    if (class == KEEL_SIZE_CLASS_ANY ||
        (storage->features & (KEEL_FEATURE_STAMPS | KEEL_FEATURE_HASHED))) {
        swap_any(storage, a, b);
        return;
    }
    KEEL_FOR_SIZE_CLASSES(SWAP_IF_SIZED)
}

/* The entity is alive, and not a member. It has already entered the outer groups. */
KEEL_INLINE_ void enter_if_matching(keel_group *group, keel_entity entity)
{
    uint32_t rows[KEEL_MAX_GROUP_TYPES];
    size_t owned = group->owned_count;
    for (size_t i = 0; i < owned; i++)
        if ((rows[i] = keel_storage_row_of_live(group->storages[i], entity)) == KEEL_NO_ROW)
            return;
    for (size_t i = owned; i < group->type_count; i++)
        if (keel_storage_row_of_live(group->storages[i], entity) != KEEL_NO_ROW)
            return;
    uint32_t end = group->count++;
    for (size_t i = 0; i < owned; i++)
        keel_storage_swap_sized(group->storages[i], rows[i], end);
}

/* Moves the member in `row` to just past the others, in every storage but `except`. It has already
 * left the inner groups. */
static inline void leave(keel_group *group, uint32_t row, const keel_storage *except)
{
    uint32_t end = --group->count;
    for (size_t i = 0; i < group->owned_count; i++)
        if (group->storages[i] != except)
            keel_storage_swap_sized(group->storages[i], row, end);
}

/* A new group's members keep the order that they have in one storage, the lead. That order must
 * survive a snapshot, so a type that is not local leads if the group owns one. */
static bool is_better_lead(const keel_storage *storage, const keel_storage *lead)
{
    bool local = storage->type->flags & KEEL_TYPE_LOCAL;
    bool lead_is_local = lead->type->flags & KEEL_TYPE_LOCAL;
    return local == lead_is_local ? storage->count < lead->count : lead_is_local;
}

void keel_group_gather(keel_group *group)
{
    const keel_storage *least = group->storages[0];
    for (size_t i = 1; i < group->owned_count; i++)
        if (is_better_lead(group->storages[i], least))
            least = group->storages[i];
    group->count = 0;
    for (uint32_t row = 0; row < least->count; row++)
        enter_if_matching(group, least->entities[row]);
}

static bool excludes(const keel_group *group, const keel_storage *storage)
{
    return storage->excluding_groups && keel_group_excludes(group, storage);
}

void keel_groups_after_insert(keel_storage *storage, keel_entity entity)
{
    keel_group *const *groups = storage->groups.items;
    size_t count = storage->groups.count;
    for (size_t i = storage->excluding_groups ? count : 0; i-- > 0;) {
        uint32_t row = keel_storage_row_of_live(groups[i]->storages[0], entity);
        if (row < groups[i]->count && excludes(groups[i], storage))
            leave(groups[i], row, NULL);
    }
    for (size_t i = 0; i < count; i++)
        if (!excludes(groups[i], storage))
            enter_if_matching(groups[i], entity);
}

uint32_t keel_groups_before_remove(keel_storage *storage, uint32_t row)
{
    for (size_t i = storage->groups.count; i-- > 0;) {
        keel_group *group = storage->groups.items[i];
        if (row >= group->count || excludes(group, storage))
            continue;
        /* If the last member is the last row, the removal itself makes the same move. */
        bool stays = i == 0 && group->count == storage->count;
        leave(group, row, stays ? storage : NULL);
        row = stays ? row : group->count;
    }
    return row;
}

void keel_groups_after_remove(keel_storage *storage, keel_entity entity)
{
    for (size_t i = 0; storage->excluding_groups && i < storage->groups.count; i++)
        if (excludes(storage->groups.items[i], storage))
            enter_if_matching(storage->groups.items[i], entity);
}
