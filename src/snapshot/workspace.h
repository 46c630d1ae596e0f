/* What a world keeps for snapshots and packs, so that a steady use of them allocates nothing. */
#ifndef KEEL_SRC_SNAPSHOT_WORKSPACE_H
#define KEEL_SRC_SNAPSHOT_WORKSPACE_H

#include "serial/convert.h"
#include "snapshot/image.h"

#include <keel/hierarchy.h>

/* An identity is a number that stands, in the whole process, for one state of an entity table or
 * one order of a storage's entities. It is copied along with that state. So a copy that would
 * change nothing is skipped, between any snapshots and worlds. */
typedef struct keel_identity {
    uint64_t number;  /* 0 for none. */
    uint64_t version; /* The number is valid while the owner's count of changes equals this. */
} keel_identity;

/* Where one system's entry is among saved cursors. */
typedef struct keel_cursor_entry {
    size_t start, size;
    bool taken;
} keel_cursor_entry;

/* Where a saved system was in one log. */
typedef struct keel_parked_position {
    keel_storage *storage;
    keel_list_kind log;
    uint32_t entry;
    uint64_t next; /* A shared sequence number. */
} keel_parked_position;

/* The saved system states of the latest restore. Those not taken wait for a system of their
 * name. */
typedef struct keel_parking {
    keel_bytes bytes;
    KEEL_ARRAY(keel_cursor_entry) entries;
    KEEL_ARRAY(keel_parked_position) positions; /* Of the entries that the restore left waiting. */
    keel_map by_name;
} keel_parking;

typedef KEEL_ARRAY(keel_entity) keel_handles;

typedef struct keel_workspace {
    keel_identity table;
    KEEL_ARRAY(keel_identity) orders; /* By type id. */
    keel_parking parking;
    keel_handles unpacked;
    keel_demand demand; /* Any use of the workspace counts as a use of all the buffers below. */

    /* The rest mean nothing between calls. */
    bool whole;             /* Whether the image that is being taken or restored is whole. */
    keel_snapshot *staging; /* Holds copied values until nothing more can fail. */
    keel_bytes buffer;
    keel_storages storages;
    keel_numbers numbers;
    keel_handles packed;
    keel_map places; /* From a packed handle to its place. */
    KEEL_ARRAY(keel_node) nodes;
    keel_saved_layout saved; /* Of the type that is being read. */
    keel_conversion conversion;
} keel_workspace;

/* Creates it on first use. Null if memory runs out. */
keel_workspace *keel_workspace_open(keel_state *state);

static inline keel_workspace *keel_workspace_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_SNAPSHOT].data;
}

/* Refuses a world that is busy or has queued commands, and opens its workspace. */
keel_status keel_workspace_enter(keel_world *world, const char *action);

/* keel_snapshot_take() of a world that has a workspace, has no queued commands, and is suspended.
 */
keel_status keel_take(keel_snapshot *image, keel_state *state);

/* Fills `storages` with all of the world's, in the order of their names. */
keel_status keel_list_storages(keel_state *state);

/* These treat `packed` as a set. keel_packed_find() returns a position, or KEEL_NO_ROW. */
void keel_packed_clear(keel_workspace *space);
keel_status keel_packed_add(keel_state *state, keel_entity entity);
uint32_t keel_packed_find(const keel_workspace *space, keel_entity entity);

/* Makes room for the identity of each storage that there is now. */
keel_status keel_identities_reserve(keel_state *state);

/* Get the present identity, which is new if there has been a change, or set it. */
uint64_t keel_entity_table_identity(keel_state *state);
uint64_t keel_order_identity(keel_state *state, const keel_storage *storage);
void keel_entity_table_set_identity(keel_state *state, uint64_t number);
void keel_order_set_identity(keel_state *state, const keel_storage *storage, uint64_t number);

/* Copies a list's values into `staging` with the storage's copy hook, if it has one. */
keel_status keel_stage(keel_state *state, const keel_storage *storage, keel_list_kind kind,
                       keel_list_view span);

/* `span`, with the values that were staged for it, if any were. */
keel_list_view keel_staged(const keel_state *state, const keel_storage *storage,
                           keel_list_kind kind, keel_list_view span);

#endif
