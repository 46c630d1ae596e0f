/* Opening files in one process as if it had never met their types. */
#ifndef KEEL_TESTS_CLI_STRANGERS_H
#define KEEL_TESTS_CLI_STRANGERS_H

#include "platform/locks.h"
#include "tests/cli/zoo.h"
#include "tests/snapshot/tape.h"
#include "types/registry.h"

#include <stdlib.h>

enum {
    STRANGERS_MOST = 1024
};

static const keel_load_desc strangers_desc = {.struct_size = sizeof strangers_desc,
                                              .make_types = true};

/* The zoo's file. The first call also takes its types' names out of the registry. */
static inline tape strangers_save_zoo(uint64_t *hash)
{
    static tape saved;
    static uint64_t saved_hash;
    if (!saved.bytes.count) {
        keel_world *world = zoo_create().world;
        const keel_type *types[STRANGERS_MOST] = {KEEL_TYPE(Feeding)};
        size_t count = 1 + keel_world_list_types(world, types + 1, STRANGERS_MOST - 1);
        saved = tape_of(world);
        if (keel_world_hash(world, &saved_hash) != KEEL_OK || keel_ctx_status(world) != KEEL_OK)
            abort();
        keel_world_destroy(world);
        for (size_t i = 0; i < count; i++) {
            const keel_type *listed = keel_type_find(types[i]->name);
            if (!listed || strncmp(listed->name, "keel_", strlen("keel_")) == 0)
                continue;
            keel_lock(KEEL_LOCK_TYPES);
            keel_type_record_unlist(keel_type_record_of(listed));
            keel_unlock(KEEL_LOCK_TYPES);
        }
    }
    if (hash)
        *hash = saved_hash;
    tape copy = {0};
    tape_write(&copy, saved.bytes.items, saved.bytes.count);
    return copy;
}

/* Whether a world can be hashed, saved, and taken apart. */
static inline bool strangers_is_sound(keel_world *world)
{
    uint64_t hash;
    tape again = tape_of(world);
    bool is_sound = again.bytes.count && keel_world_hash(world, &hash) == KEEL_OK;
    tape_release(&again);
    for (keel_entity each = {0}; is_sound && (each = keel_entity_next(world, each)).bits;)
        is_sound = keel_entity_despawn(world, each) == KEEL_OK;
    return is_sound;
}

/* Opens `stream`, and then retires the types that it added to those of `sound`. Returns the load's
 * status, or KEEL_ERROR_SYSTEM if it left a world that is not sound. */
static inline keel_status strangers_try(tape *sound, tape *stream)
{
    static bool is_kept[KEEL_MAX_TYPES + 1];
    static size_t kept_count;
    const keel_world_desc options = {.threads = 1, .auto_group = true};
    if (!kept_count) {
        keel_world *first = keel_world_create(&options);
        if (tape_load(sound, first, &strangers_desc) != KEEL_OK)
            abort();
        keel_world_destroy(first);
        for (size_t id = 1; id <= KEEL_MAX_TYPES; id++)
            kept_count += is_kept[id] = keel_type_records[id];
    }
    keel_world *world = keel_world_create(&options);
    keel_status status = tape_load(stream, world, &strangers_desc);
    if (status == KEEL_OK ? !strangers_is_sound(world) : keel_entity_count(world) != 0)
        status = KEEL_ERROR_SYSTEM;
    keel_world_destroy(world);
    keel_lock(KEEL_LOCK_TYPES);
    for (uint32_t id = 1; id <= keel_type_highest_id(); id++) {
        if (keel_type_records[id] && !is_kept[id]) {
            keel_type_record_unlist(keel_type_records[id]);
            keel_type_record_retire(keel_type_records[id]);
        }
    }
    keel_unlock(KEEL_LOCK_TYPES);
    return status;
}

#endif
