/* The links of one type in both directions, kept consistent with each other and with the type's
 * rows.
 *
 * Each link is in the lists of both its ends, with its value. The storage has a row for each entity
 * that has a target. The entities at both ends have the storage's mark, so a despawn finds the
 * link. */
#ifndef KEEL_SRC_RELATION_LINK_TABLE_H
#define KEEL_SRC_RELATION_LINK_TABLE_H

#include "relation/link_lists.h"
#include "world/state.h"

typedef struct keel_link_table {
    keel_link_lists targets;
    keel_link_lists sources; /* Empty if the type is symmetric. */
    /* A copy of the value being set, as the caller's may lie in a list that moves. */
    unsigned char *value;
    struct keel_link_table *spare; /* A restore fills this table, and then swaps the two. */
} keel_link_table;

static inline bool keel_link_is_symmetric(const keel_type *type)
{
    return type->flags & KEEL_LINK_SYMMETRIC;
}

/* A symmetric type has a flag for both ends if it has it for either. */
static inline bool keel_link_has_flag(const keel_type *type, unsigned flag, unsigned opposite)
{
    return type->flags & (keel_link_is_symmetric(type) ? flag | opposite : flag);
}

static inline bool keel_link_has_one_target(const keel_type *type)
{
    return keel_link_has_flag(type, KEEL_LINK_ONE_TARGET, KEEL_LINK_ONE_SOURCE);
}

static inline bool keel_link_has_one_source(const keel_type *type)
{
    return keel_link_has_flag(type, KEEL_LINK_ONE_SOURCE, KEEL_LINK_ONE_TARGET);
}

/* Refuses a registered type of another role. */
keel_status keel_link_check_type(const keel_type *type);

/* Null unless the storage is of a link type, and has had a link. */
static inline keel_link_table *keel_link_table_of(const keel_storage *storage)
{
    return storage->type->role == KEEL_ROLE_LINK ? storage->tie_data : NULL;
}

/* The lists that hold the sources of links. */
static inline keel_link_lists *keel_link_table_sources(keel_link_table *table,
                                                       const keel_type *type)
{
    return keel_link_is_symmetric(type) ? &table->targets : &table->sources;
}

/* These two accept a null or stale handle, and a storage that is not of a link type. */
static inline keel_links keel_links_from(const keel_storage *storage, keel_entity source)
{
    const keel_link_table *table = keel_link_table_of(storage);
    return table ? keel_link_list(&table->targets, source) : (keel_links){0};
}

static inline keel_links keel_links_to(const keel_storage *storage, keel_entity target)
{
    keel_link_table *table = keel_link_table_of(storage);
    return table ? keel_link_list(keel_link_table_sources(table, storage->type), target)
                 : (keel_links){0};
}

/* The value of a link, or null. */
const unsigned char *keel_link_find(const keel_storage *storage, keel_entity source,
                                    keel_entity target);

/* A hash of the order of all the storage's lists, or 0 if it has no link. Compare it only within
 * one process. */
uint64_t keel_links_hash_order(const keel_storage *storage);

/* Whether a pointer is into the storage's lists or columns. */
bool keel_link_storage_contains(const keel_storage *storage, const void *pointer);

/* Creates an empty table that is not attached to the storage, or returns null. Destroying a table
 * also destroys its spare. */
keel_link_table *keel_link_table_create(const keel_storage *storage);
void keel_link_table_destroy(keel_link_table *table);

/* Gives the storage of a link type its table, unless it has one. */
keel_status keel_link_table_open(keel_storage *storage);

/* Describes the first inconsistency in a table, or returns null. The lists may come from a damaged
 * file, but their lookup tables must be valid. */
const char *keel_link_table_fault(keel_link_table *table, const keel_type *type);

/* Links to be set in order, as part of a larger all-or-nothing change. An end need not be alive
 * until the commit, so handles from keel_entities_peek() are allowed. The arrays must not lie in
 * a list or column of the type. */
typedef struct keel_link_batch {
    keel_storage *storage;
    const keel_entity *sources, *targets;
    const unsigned char *values; /* Null for the default. */
    size_t count;
} keel_link_batch;

/* Checks the context's loops, and makes room. After KEEL_OK the caller must commit or cancel, and
 * meanwhile use that type's links in no other way. */
keel_status keel_link_batch_prepare(keel_ctx *ctx, const keel_link_batch *batch);
void keel_link_batch_commit(keel_ctx *ctx, const keel_link_batch *batch);
void keel_link_batch_cancel(const keel_link_batch *batch);

/* Refuses a change of links that would disturb one of the context's open loops. */
keel_status keel_link_check_unheld(keel_ctx *ctx, keel_storage *storage, bool changes_rows);

/* Gives an existing link a new value. A slice may call it for a directed link whose source is one
 * of the slice's own entities. */
void keel_link_overwrite(keel_ctx *ctx, keel_storage *storage, keel_entity source,
                         keel_entity target, const void *data);

/* Deletes a link that exists. The logs have room for both ends. */
void keel_link_unlink(keel_ctx *ctx, keel_storage *storage, keel_entity source, keel_entity target);

#endif
