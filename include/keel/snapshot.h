/** @file
 * A world as a whole: hashes, differences, snapshots, files, and packs of entities.
 *
 * All of these leave out types marked KEEL_TYPE_LOCAL. Hashes, differences, files and packs read a
 * value through its save hook, or else its fields, or else its bytes if it is KEEL_TYPE_PLAIN. They
 * refuse any other type that has values, by name, with KEEL_ERROR_TYPE.
 *
 * Callbacks here may not use the world; if they try, they get KEEL_ERROR_BUSY. */
#ifndef KEEL_SNAPSHOT_H
#define KEEL_SNAPSHOT_H

#include <keel/storage.h>
#include <keel/upgrade.h>

KEEL_BEGIN_C_

/** Hashes the live entities, their components and links, the uniques and the timers. Padding, the
 * order of rows, of links, of fields and of registration, groups, tracking and unread events do not
 * count. It is for finding accidents, not forgeries. Access: exclusive. */
KEEL_API keel_status keel_world_hash(keel_ctx *ctx, uint64_t *hash);

/** Hashes one type's values with their entities. It is 0 if there are none. Access: exclusive. */
KEEL_API keel_status keel_storage_hash(keel_ctx *ctx, const keel_type *type, uint64_t *hash);

/** Hashes one value with its type's name. Add such hashes, each mixed with a key of your own, for a
 * hash that does not depend on handles. Entity fields count as they are. Access: exclusive. */
KEEL_API keel_status keel_value_hash(keel_ctx *ctx, keel_value value, uint64_t *hash);

/** Hashes a type's name, role, size and fields, to check that two programs agree. Any thread. */
KEEL_API keel_status keel_type_hash(const keel_type *type, uint64_t *hash);

/** Combines keel_type_hash() of every type that the world has a storage for, which it has once the
 * type is used or declared. Access: exclusive. */
KEEL_API keel_status keel_world_hash_layouts(keel_ctx *ctx, uint64_t *hash);

/** In what way two worlds differ. */
typedef enum keel_difference_kind {
    KEEL_DIFFERENCE_NONE = 0,      /**< They have the same hash. */
    KEEL_DIFFERENCE_ENTITY = 1,    /**< An entity is alive in only one. */
    KEEL_DIFFERENCE_COMPONENT = 2, /**< A component, unique or link is there in only one. */
    KEEL_DIFFERENCE_VALUE = 3,     /**< A value differs. */
    KEEL_DIFFERENCE_OTHER = 4      /**< Something that no type holds differs, such as timers. */
} keel_difference_kind;

/** Where two worlds first differ. Its pointers last as long as the process. */
typedef struct keel_difference {
    keel_difference_kind kind; /**< In what way. */
    keel_entity entity;        /**< The entity, a link's source, or null for a unique. */
    const keel_type *type;     /**< The type, or null. */
    const keel_field *field;   /**< The field, or null if the type is not read by fields. */
    size_t element;            /**< The index in that field, if it is an array. */
    char text[768];            /**< All of it as a sentence, with the two values. */
} keel_difference;

/** Finds the first difference in what keel_world_hash() covers: uniques first, then by the entity's
 * index, the type's name and the field's offset. Finding one is no error. Access: exclusive, to
 * both. */
KEEL_API keel_status keel_world_diff(keel_ctx *first, keel_ctx *second,
                                     keel_difference *difference);

/** A copy of all that a world's next run depends on. It belongs to no world. One thread at a time
 * may take into it; while none does, any number may restore from it. */
typedef struct keel_snapshot keel_snapshot;

/** Creates an empty snapshot, or returns null. `allocator` may be null. Any thread. */
KEEL_API keel_snapshot *keel_snapshot_create(const keel_allocator *allocator);

/** Destroys a snapshot, and its values with the hooks that they were taken with. Null is allowed.
 */
KEEL_API void keel_snapshot_destroy(keel_snapshot *snapshot);

/** Copies a world into a snapshot, in place of what it held, reusing its memory. A type with a
 * destroy hook needs a copy hook. Commands queued on the world must be flushed first. */
KEEL_API keel_status keel_snapshot_take(keel_snapshot *snapshot, keel_world *world);

/** Makes any world what the snapshot's was, all or nothing. Workloads and cursors stay valid, and
 * go back to where those of the same names were. Handles from after the snapshot are void. Local
 * components stay on the entities that are still alive. */
KEEL_API keel_status keel_snapshot_restore(const keel_snapshot *snapshot, keel_world *world);

/** Creates a world with all that a snapshot holds, and the same hooks, defaults, log caps, indexes,
 * watches and tallies; or returns null. It has no workloads or timer handlers until you add them. A
 * null `desc` gives it the options of `world`. */
KEEL_API keel_world *keel_world_clone(keel_world *world, const keel_world_desc *desc);

/** The version of the file format that this release writes. It reads all up to this one. */
#define KEEL_FORMAT_VERSION 1

/** Supplies up to `size` bytes and sets `count` to how many, which is 0 only at the end. Returns
 * KEEL_OK, or a failure that ends the input. */
typedef keel_status (*keel_read_fn)(void *user, void *bytes, size_t size, size_t *count);

/** Is told of data that this program has no place for: a whole type if `field` is null. Returns
 * KEEL_OK to go on without it, or a failure to refuse. The names last for the call. */
typedef keel_status (*keel_unknown_fn)(void *user, const char *type, const char *field);

/** Options for reading a world. */
typedef struct keel_load_desc {
    size_t struct_size;               /**< As in every descriptor. */
    keel_unknown_fn unknown;          /**< Null refuses unknown types and fields, by name. */
    void *user;                       /**< Passed to `unknown`. */
    const keel_upgrade_desc *upgrade; /**< How the types have changed since; or null. */
    /** Opens a world without its program: registers each type that this process lacks, from the
     * file. If the name is taken by another layout, the new type is `NAME (2)`, which changes the
     * hash. The types stay even if the load then fails. It takes no `upgrade`. */
    bool make_types;
} keel_load_desc;

/** Writes all that a snapshot holds, in the file format. */
KEEL_API keel_status keel_world_write(keel_world *world, keel_write_fn write, void *user);

/** Reads what keel_world_write() wrote, and no further, and restores it as keel_snapshot_restore()
 * does, except that a strict world drops all local components. Types and fields are matched by
 * name, as upgrade.h tells. Bind hooks and defaults first. `desc` may be null. */
KEEL_API keel_status keel_world_read(keel_world *world, keel_read_fn read, void *user,
                                     const keel_load_desc *desc);

/** keel_world_write() to a file, atomically: whatever happens, `path` holds either the old file or
 * all of the new one. Like a write, it needs permission for the old file, keeps its owner and mode,
 * follows symbolic links, and writes into a device or a pipe. */
KEEL_API keel_status keel_world_save(keel_world *world, const char *path);

/** Puts any bytes in a file, as keel_world_save() does in a world that is not strict. Any thread.
 */
KEEL_API keel_status keel_file_replace(const char *path, const void *bytes, size_t size);

/** Gives all of a file's bytes to `write`, piece by piece, until that fails. Like every path that
 * Keel takes, `path` is UTF-8 on Windows too. Any thread. */
KEEL_API keel_status keel_file_read(const char *path, keel_write_fn write, void *user);

/** keel_world_read() from a file. */
KEEL_API keel_status keel_world_load(keel_world *world, const char *path,
                                     const keel_load_desc *desc);

/** What to pack. */
typedef struct keel_pack_desc {
    size_t struct_size;            /**< As in every descriptor. */
    const keel_entity *entities;   /**< Live entities, each once. */
    size_t entity_count;           /**< How many. It may be 0. */
    const keel_type *const *types; /**< Components and links, ended by null; or null for all. */
} keel_pack_desc;

/** Writes entities and their components as bytes. Of links and of the hierarchy, it keeps what
 * lies between packed entities. Access: exclusive. */
KEEL_API keel_status keel_entity_pack(keel_ctx *ctx, const keel_pack_desc *desc,
                                      keel_write_fn write, void *user);

/** Options for unpacking. */
typedef struct keel_unpack_desc {
    size_t struct_size;      /**< As in every descriptor. */
    keel_unknown_fn unknown; /**< Null refuses unknown types and fields, by name. */
    /** Gives the handle for an entity field that names an entity outside the pack. Without it such
     * fields become null. */
    keel_entity (*remap)(void *user, keel_entity outside);
    void *user;                       /**< Passed to both. */
    const keel_upgrade_desc *upgrade; /**< How the types have changed since; or null. */
} keel_unpack_desc;

/** The entities that an unpack made. */
typedef struct keel_unpacked {
    size_t count; /**< How many. */
    /** Their handles, in the order in which they were packed. They last until the world's next
     * unpack or keel_world_trim(). */
    const keel_entity *entities;
} keel_unpacked;

/** Spawns the entities of one pack, all or nothing. Entity fields that named packed entities name
 * the new ones. `desc` and `unpacked` may be null. Access: exclusive. */
KEEL_API keel_status keel_entity_unpack(keel_ctx *ctx, const void *bytes, size_t size,
                                        const keel_unpack_desc *desc, keel_unpacked *unpacked);

KEEL_END_C_

#endif
