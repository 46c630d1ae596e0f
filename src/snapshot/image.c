/* The memory of a snapshot, and the view of a storage as four lists. */
#include "snapshot/image.h"

#include "base/sort.h"
#include "snapshot/hash.h"

keel_snapshot *keel_snapshot_create(const keel_allocator *allocator)
{
    keel_allocator chosen;
    if (keel_allocator_choose(&chosen, allocator) != KEEL_OK)
        return NULL;
    keel_snapshot *image = KEEL_NEW(&chosen, keel_snapshot, 1);
    if (image)
        image->allocator = chosen;
    return image;
}

size_t keel_image_bytes(const keel_snapshot *image)
{
    size_t bytes = KEEL_ARRAY_BYTES(&image->entities.slots) + KEEL_ARRAY_BYTES(&image->parts) +
                   KEEL_ARRAY_BYTES(&image->places) + KEEL_ARRAY_BYTES(&image->groups) +
                   KEEL_ARRAY_BYTES(&image->kept);
    for (size_t i = 0; i < image->parts.count; i++) {
        const keel_image_storage *part = image->parts.items[i];
        bytes +=
            sizeof *part + KEEL_ARRAY_BYTES(&part->inserted) + KEEL_ARRAY_BYTES(&part->modified);
        for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++)
            bytes += part->lists[kind].capacity * (part->lists[kind].size + sizeof(keel_entity));
    }
    return bytes;
}

void keel_image_release(keel_snapshot *snapshot)
{
    keel_allocator allocator = snapshot->allocator;
    keel_image_sort(snapshot);
    for (size_t i = 0; i < snapshot->parts.count; i++) {
        keel_image_storage *part = snapshot->parts.items[i];
        for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++)
            keel_channel_release(&part->lists[kind], &allocator);
        KEEL_ARRAY_RELEASE(&allocator, &part->inserted);
        KEEL_ARRAY_RELEASE(&allocator, &part->modified);
        keel_type_unhold(part->record);
        KEEL_FREE(&allocator, keel_image_storage, part, 1);
    }
    KEEL_ARRAY_RELEASE(&allocator, &snapshot->entities.slots);
    KEEL_ARRAY_RELEASE(&allocator, &snapshot->parts);
    KEEL_ARRAY_RELEASE(&allocator, &snapshot->places);
    KEEL_ARRAY_RELEASE(&allocator, &snapshot->groups);
    KEEL_ARRAY_RELEASE(&allocator, &snapshot->kept);
    *snapshot = (keel_snapshot){.allocator = allocator};
}

void keel_snapshot_destroy(keel_snapshot *snapshot)
{
    if (!snapshot)
        return;
    keel_allocator allocator = snapshot->allocator;
    keel_image_release(snapshot);
    KEEL_FREE(&allocator, keel_snapshot, snapshot, 1);
}

static keel_image_storage *part_of(const keel_snapshot *image, const keel_type *type)
{
    uint32_t place = type->id < image->places.count ? image->places.items[type->id] : 0;
    return place ? image->parts.items[place - 1] : NULL;
}

keel_image_storage *keel_image_find(const keel_snapshot *image, const keel_type *type)
{
    keel_image_storage *part = part_of(image, type);
    return part && part->present ? part : NULL;
}

keel_image_storage *keel_image_add(keel_snapshot *image, const keel_type_record *record)
{
    const keel_type *type = &record->type;
    keel_image_storage *part = part_of(image, type);
    if (part)
        return part;
    if (!KEEL_ARRAY_RESERVE(&image->allocator, &image->places, (size_t)type->id + 1) ||
        !KEEL_ARRAY_RESERVE(&image->allocator, &image->parts, image->parts.count + 1))
        return NULL;
    part = KEEL_NEW(&image->allocator, keel_image_storage, 1);
    if (!part)
        return NULL;
    part->record = record;
    keel_type_hold(record);
    part->hooks = record->hooks;
    for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++) {
        bool has_values = type->size && kind != KEEL_LIST_REMOVED;
        part->lists[kind].size = has_values ? type->size : 0;
        part->lists[kind].align = type->align > KEEL_CACHE_LINE ? type->align : KEEL_CACHE_LINE;
        part->lists[kind].hooks = has_values ? &part->hooks : NULL;
    }
    while (image->places.count <= type->id)
        image->places.items[image->places.count++] = 0;
    image->parts.items[image->parts.count++] = part;
    image->places.items[type->id] = (uint32_t)image->parts.count;
    image->unsorted = true;
    return part;
}

static int by_hook_order(const void *a, const void *b)
{
    return keel_types_compare_for_hooks(&(*(keel_image_storage *const *)a)->record->type,
                                        &(*(keel_image_storage *const *)b)->record->type);
}

void keel_image_sort(keel_snapshot *image)
{
    if (!image->unsorted)
        return;
    keel_sort_in_place(image->parts.items, image->parts.count, sizeof(keel_image_storage *),
                       by_hook_order);
    for (size_t i = 0; i < image->parts.count; i++)
        image->places.items[image->parts.items[i]->record->type.id] = (uint32_t)i + 1;
    image->unsorted = false;
}

void keel_image_storage_empty(keel_image_storage *part)
{
    for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++) {
        keel_channel *list = &part->lists[kind];
        if (KEEL_HAS_HOOK(&part->hooks, destroy))
            keel_channel_drop(list, keel_channel_count(list));
        list->head = list->end = 0;
        list->first = 0;
    }
}

void keel_image_empty(keel_snapshot *image, bool moved)
{
    keel_image_sort(image);
    for (size_t i = 0; i < image->parts.count; i++) {
        keel_image_storage *part = image->parts.items[i];
        for (int kind = 0; moved && kind < KEEL_IMAGE_LISTS; kind++)
            part->lists[kind].head = part->lists[kind].end = 0;
        keel_image_storage_empty(part);
        part->present = false;
        part->identity = 0;
    }
}

keel_status keel_list_reserve(keel_channel *list, const keel_allocator *allocator, size_t total)
{
    size_t count = keel_channel_count(list);
    return total > count ? keel_channel_reserve(list, allocator, total - count) : KEEL_OK;
}

void keel_list_fill(keel_channel *list, keel_list_view span)
{
    keel_copy(list->keys, span.keys, span.count * sizeof *span.keys);
    keel_values_relocate(list->hooks, list->values, span.values, span.count, span.size);
    list->head = 0;
    list->end = span.count;
    list->first = span.first;
}

void keel_entity_table_copy(keel_entities *to, const keel_entities *from)
{
    memcpy(to->slots.items, from->slots.items, from->slots.count * sizeof *from->slots.items);
    to->slots.count = from->slots.count;
    to->first_free = from->first_free;
    to->free_count = from->free_count;
    to->alive_count = from->alive_count;
    to->recycles = from->recycles;
}

keel_channel *keel_storage_log(keel_storage *storage, keel_list_kind kind)
{
    keel_channel *logs[KEEL_LIST_COUNT] = {NULL, &storage->events, &storage->removed,
                                           &storage->deleted};
    return logs[kind];
}

keel_list_view keel_list_span(const keel_channel *list)
{
    keel_list_view span = {NULL, NULL, keel_channel_count(list), list->size, list->first};
    if (span.count) {
        span.keys = list->keys + list->head;
        span.values = list->size ? list->values + list->head * list->size : list->values;
    }
    return span;
}

keel_list_view keel_storage_span(keel_storage *storage, keel_list_kind kind)
{
    if (kind == KEEL_LIST_ROWS)
        return (keel_list_view){storage->entities, storage->values, storage->count, storage->size,
                                0};
    const keel_channel *log = keel_storage_log(storage, kind);
    keel_list_view span = keel_list_span(log);
    size_t seen = (size_t)(keel_channel_first_unseen(log, false) - log->first);
    if (seen) {
        span.keys += seen;
        span.values += seen * span.size;
        span.count -= seen;
    }
    span.first = keel_channel_shared_next(log) - span.count;
    return span;
}

unsigned keel_storage_tracking(const keel_storage *storage)
{
    return (storage->inserted.rows ? KEEL_TRACK_INSERTED : 0U) |
           (keel_storage_tracks_modified(storage) ? KEEL_TRACK_MODIFIED : 0U);
}

bool keel_group_is_kept(const keel_group *group)
{
    for (uint32_t i = 0; i < group->type_count; i++)
        if (keel_storage_is_local(group->storages[i]))
            return false;
    return !group->retired;
}

bool keel_image_holds_group(const keel_snapshot *image, const keel_group *group)
{
    return image->whole ? !group->retired : keel_group_is_kept(group);
}

keel_group_image keel_group_image_of(const keel_group *group)
{
    keel_group_image image = {
        group->count, group->owned_count, group->type_count, group->automatic, {NULL}};
    for (uint32_t i = 0; i < group->type_count; i++)
        image.types[i] = group->storages[i]->type;
    return image;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const keel_type *const *)a)->name, (*(const keel_type *const *)b)->name);
}

void keel_type_list_sort(const keel_type **types, size_t count)
{
    keel_sort_in_place((void *)types, count, sizeof(const keel_type *), compare_names);
}

void keel_group_image_sort(keel_group_image *group)
{
    keel_type_list_sort(group->types, group->owned_count);
    keel_type_list_sort(group->types + group->owned_count, group->type_count - group->owned_count);
}
