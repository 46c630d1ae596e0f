/** @file
 * A type's storage as a whole: its options, its rows in bulk, and its memory.
 *
 * Hooks and the callbacks here may not use the world; if they try, they get KEEL_ERROR_BUSY. */
#ifndef KEEL_STORAGE_H
#define KEEL_STORAGE_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** Which changes a storage stamps, for the tracking terms of views. */
typedef enum keel_tracking {
    KEEL_TRACK_INSERTED = 1, /**< For KEEL_INSERTED(). Rows already there count as inserted now. */
    KEEL_TRACK_MODIFIED = 2, /**< For KEEL_MODIFIED(). */
    KEEL_TRACK_CHANGED = 3   /**< Both, for KEEL_CHANGED(). */
} keel_tracking;

/** Turns tracking on for a component or unique, for good. Each kind costs 9 bytes a row. */
KEEL_API keel_status keel_storage_track(keel_world *world, const keel_type *type,
                                        keel_tracking tracking);

/** Receives the place of a handle, and may replace what is there. */
typedef void (*keel_entity_visit_fn)(void *visitor, keel_entity *entity);

/** Callbacks for a type that owns something. Each is optional, and runs on the thread of the system
 * or flush that triggers it. They are bound to one world, or to the type itself as
 * keel_type::hooks. Without `move`, values move by their bytes. */
typedef struct keel_hooks_desc {
    size_t struct_size; /**< As in every descriptor. */
    void *user;         /**< Passed to each hook. */
    /** Frees what a value owns. Called exactly once for each value that the world still owns. */
    void (*destroy)(void *user, void *value);
    /** Makes `copy`, which starts as the bytes of `value` but is no value yet, an independent one.
     * If it fails, it leaves nothing to destroy. */
    keel_status (*copy)(void *user, void *copy, const void *value);
    /** Writes a value as bytes, for hashes and files. It takes the place of fields. */
    keel_status (*save)(void *user, const void *value, keel_write_fn write, void *sink);
    /** Makes a value, where there is none yet, from all the bytes that `save` wrote. They may come
     * from a damaged file. If it fails, it leaves nothing to destroy. */
    keel_status (*load)(void *user, void *value, const void *bytes, size_t size);
    /** An entity has gained this component. */
    void (*on_insert)(void *user, keel_entity entity, const void *value);
    /** An entity is about to lose this component, also because its world is being destroyed. */
    void (*on_remove)(void *user, keel_entity entity, const void *value);
    /** Adds a slice's part to a reduction's total. The type's default is the identity. */
    void (*combine)(void *user, void *total, const void *part);
    /** The outside resource that these hooks change. Whoever can trigger them borrows it. */
    const char *resource;
    /** For a type with KEEL_TYPE_HOLDS_ENTITIES: calls `visit` once for each handle that a value
     * holds outside its fields. Keel then checks and replaces those as it does entity fields. The
     * hook itself changes nothing, since the value may be a constant that is only being checked. */
    void (*visit_entities)(void *user, void *value, keel_entity_visit_fn visit, void *visitor);
    /** Only in keel_type::hooks. Makes the default value in memory that holds zeros. A world's own
     * default goes before it. Any thread. */
    void (*construct)(void *user, void *value);
    /** Only in keel_type::hooks, for a type that cannot be moved by its bytes. Makes a value in the
     * uninitialised memory `to`, with what `from` owns. Any thread.
     *
     * As in C++, `from` remains a value, and **whoever provided its memory destroys it**. So Keel
     * calls `destroy` for each place that a value has left, also after a keel_take_fn; the caller
     * destroys what it handed in; and keel_component_remove() moves to uninitialised memory.
     *
     * The type is a component, unique or event. It has no default without `construct`, and cannot
     * be copied, nor be read in an inbox, without `copy`. Timers, accumulations and change events
     * refuse it. Its hooks must not use a world, and nothing checks that. */
    void (*move)(void *user, void *to, void *from);
} keel_hooks_desc;

/** Binds a type's hooks in this world, in place of any before. It is refused while the world holds
 * values that an earlier destroy hook must free, and for a hook that the type itself has. */
KEEL_API keel_status keel_storage_set_hooks(keel_world *world, const keel_type *type,
                                            const keel_hooks_desc *hooks);

/** Sets the value that stands in where none is given, in place of zeros. Its bytes are copied into
 * each row, so it must own nothing, and its type can have no move hook. */
KEEL_API keel_status keel_storage_set_default(keel_world *world, keel_value value);

/** Keeps at most `cap` unread events, removals or deletions of a type; 0 for no cap. The oldest go,
 * and keel_log::missed tells the readers that they were kept for. */
KEEL_API keel_status keel_storage_set_log_cap(keel_world *world, const keel_type *type, size_t cap);

/** All of a component's rows, to read. */
typedef struct keel_column {
    size_t count;                /**< Rows. */
    const keel_entity *entities; /**< The entity of each row. */
    const void *values;          /**< The value of each row. */
    /** Changes whenever rows are added, removed or moved. While it is the same, these pointers and
     * any row numbers that you kept still hold. With keel_world_desc::auto_group, any run or flush
     * may change it. */
    uint64_t shape;
} keel_column;

/** A component's rows, or zeros on an error. Access: read; a split system must not also write it.
 */
KEEL_API keel_column keel_storage_column(keel_ctx *ctx, const keel_type *type);

/** Makes room for `rows` rows in all. Access: edit. */
KEEL_API keel_status keel_storage_reserve(keel_ctx *ctx, const keel_type *type, size_t rows);

/** Frees the room that no row uses. Access: edit. */
KEEL_API keel_status keel_storage_shrink(keel_ctx *ctx, const keel_type *type);

/** Deletes every row. Access: edit. */
KEEL_API keel_status keel_storage_clear(keel_ctx *ctx, const keel_type *type);

/** Says whether a row stays. */
typedef bool (*keel_keep_fn)(void *user, keel_entity entity, const void *value);

/** Deletes the rows for which `keep` is false. It sees each once, last row first. Access: edit. */
KEEL_API keel_status keel_storage_retain(keel_ctx *ctx, const keel_type *type, keel_keep_fn keep,
                                         void *user);

/** Receives a removed value, and owns it; or, if its type has a move hook, may move from it. The
 * pointer lasts for the call. */
typedef void (*keel_take_fn)(void *user, keel_entity entity, void *value);

/** Removes every row and hands its value to `take`, last row first. Access: edit. */
KEEL_API keel_status keel_storage_drain(keel_ctx *ctx, const keel_type *type, keel_take_fn take,
                                        void *user);

/** Negative if value `a` goes before `b`, positive if after, and 0 to keep their order. */
typedef int (*keel_compare_fn)(void *user, const void *a, const void *b);

/** Sorts the rows, stably. Moving a row is no modification. Keel no longer arranges a storage that
 * you have sorted. A storage that one of your groups owns is sorted with keel_group_sort() instead.
 * Access: edit. */
KEEL_API keel_status keel_storage_sort(keel_ctx *ctx, const keel_type *type,
                                       keel_compare_fn compare, void *user);

/** Bytes. */
typedef struct keel_usage {
    size_t used;     /**< Holding data. */
    size_t reserved; /**< Allocated, `used` included. */
} keel_usage;

/** Where a storage's memory goes. */
typedef struct keel_memory {
    keel_usage values; /**< The column of values. */
    keel_usage ids;    /**< The entity of each row. */
    keel_usage sparse; /**< The pages or the table that map an entity to its row. */
    keel_usage stamps; /**< Tracking. */
    keel_usage logs;   /**< Events, removals and deletions that wait for readers. */
    keel_usage total;  /**< All of the above. */
} keel_memory;

/** Measures one type's storage. With a null `type` it sums all, with the entity table in `ids`.
 * Access: exclusive. */
KEEL_API keel_status keel_storage_memory(keel_ctx *ctx, const keel_type *type, keel_memory *memory);

KEEL_END_C_

#endif
