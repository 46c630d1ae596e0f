/* Listing types in the order of their names. */
#include "types/listing.h"

#include "base/sort.h"
#include "platform/locks.h"
#include "types/registry.h"

#include <keel/reflect.h>

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const keel_type *const *)a)->name, (*(const keel_type *const *)b)->name);
}

static void sort(const keel_type_listing *listing, size_t count)
{
    keel_sort_in_place((void *)listing->types, count, sizeof(const keel_type *), by_name);
}

/* The array is sorted once it is full. From then on a type pushes the last one out. */
void keel_type_listing_add(keel_type_listing *listing, const keel_type *type)
{
    const keel_type **types = listing->types;
    size_t place = listing->count++;
    if (!types)
        return;
    if (place < listing->capacity) {
        types[place] = type;
        if (listing->count == listing->capacity)
            sort(listing, listing->count);
        return;
    }
    for (place = listing->capacity; place && strcmp(type->name, types[place - 1]->name) < 0;
         place--) {
        if (place < listing->capacity)
            types[place] = types[place - 1];
        types[place - 1] = type;
    }
}

size_t keel_type_listing_finish(keel_type_listing *listing)
{
    if (listing->types && listing->count < listing->capacity)
        sort(listing, listing->count);
    return listing->count;
}

/* Those derived from `source`, or all if it is null. */
static size_t list_registered(const keel_type *source, const keel_type **types, size_t capacity)
{
    keel_type_listing listing = {types, capacity, 0};
    keel_lock(KEEL_LOCK_TYPES);
    for (uint32_t id = 1; id <= keel_type_highest_id(); id++)
        if (keel_type_records[id] && keel_type_records[id]->life.stage != KEEL_STAGE_OUTGOING &&
            (!source || keel_type_depends_on(&keel_type_records[id]->type, source)))
            keel_type_listing_add(&listing, &keel_type_records[id]->type);
    keel_unlock(KEEL_LOCK_TYPES);
    return keel_type_listing_finish(&listing);
}

size_t keel_type_list(const keel_type **types, size_t capacity)
{
    return list_registered(NULL, types, capacity);
}

size_t keel_type_list_dependents(const keel_type *type, const keel_type **types, size_t capacity)
{
    const keel_type_record *record = keel_type_record_of(type);
    return record ? list_registered(&record->type, types, capacity) : 0;
}
