/** @file
 * Reflection: listing what there is, and reading and writing values by the paths of their fields.
 *
 *     keel_field_set(ctx, cart, KEEL_TYPE(Cart), "wheels[2].radius", keel_datum_real(0.4));
 *
 * A path is written as in C, without the type: `pos.x`, `m[1][2]`. The empty path is the whole
 * value. A type that is one scalar has that scalar at the empty path, and at `value` too. */
#ifndef KEEL_REFLECT_H
#define KEEL_REFLECT_H

#include <keel/storage.h>

KEEL_BEGIN_C_

/** Fills `types` with up to `capacity` of the registered types, in the order of their names.
 * Returns how many there are. Any thread. */
KEEL_API size_t keel_type_list(const keel_type **types, size_t capacity);

/** The live entity with the lowest index above that of `after`, which may be null or dead; or the
 * null entity. It finds hidden ones too, and a walk of all entities can be spread over frames.
 * Access: as for keel_entity_is_alive(). */
KEEL_API keel_entity keel_entity_next(keel_ctx *ctx, keel_entity after);

/** Fills `types` with up to `capacity` of the components that an entity has, managed and local ones
 * included, in the order of their names; or of the uniques and reductions, for KEEL_NO_ENTITY.
 * Returns how many there are, or 0 on an error. Access: exclusive. */
KEEL_API size_t keel_component_list(keel_ctx *ctx, keel_entity entity, const keel_type **types,
                                    size_t capacity);

/** Makes a type's default in this world at `value`, which the caller then owns. It needs no access.
 */
KEEL_API keel_status keel_storage_get_default(keel_ctx *ctx, const keel_type *type, void *value);

/** Copies the hooks that this world binds for a type, or zeros, as far as the `struct_size` of
 * `hooks` reaches. It leaves `resource` null. The type's own are in its registered
 * keel_type::hooks, which is never null. It needs no access. */
KEEL_API keel_status keel_storage_get_hooks(keel_ctx *ctx, const keel_type *type,
                                            keel_hooks_desc *hooks);

/** Which member of a keel_datum holds it. */
typedef enum keel_datum_kind {
    KEEL_DATUM_NONE = 0,  /**< No value. */
    KEEL_DATUM_BOOL = 1,  /**< `boolean` */
    KEEL_DATUM_INT = 2,   /**< `integer`, from any signed field. */
    KEEL_DATUM_UINT = 3,  /**< `unsigned_integer`, from any unsigned field. */
    KEEL_DATUM_REAL = 4,  /**< `real`, from a `float` or a `double`. */
    KEEL_DATUM_TEXT = 5,  /**< `text` and `length`. */
    KEEL_DATUM_ENTITY = 6 /**< `entity` */
} keel_datum_kind;

/** One scalar or one text. Writing back what was read gives the same bits, also of a NaN.
 *
 * An integer field takes a whole number in its range, of any of the three kinds, or one of its
 * labels as text. A `float` or `double` takes any number, rounded to the nearest, unless that makes
 * it infinite. Text must have no zero byte, and leave room for one unless the field is one `char`.
 * Another kind gives KEEL_ERROR_TYPE, what does not fit KEEL_ERROR_ARGUMENT, and an unknown label
 * KEEL_ERROR_MISSING with the nearest one. */
typedef struct keel_datum {
    keel_datum_kind kind; /**< What it is. */
    union {
        bool boolean;              /**< For KEEL_DATUM_BOOL. */
        int64_t integer;           /**< For KEEL_DATUM_INT. */
        uint64_t unsigned_integer; /**< For KEEL_DATUM_UINT. */
        double real;               /**< For KEEL_DATUM_REAL. */
        keel_entity entity;        /**< For KEEL_DATUM_ENTITY. */
    };
    /** Text, which need not end in a zero byte, and points into the value that it was read from. Of
     * an integer that was read, its label, which lasts as long as the process; or null. */
    const char *text;
    size_t length; /**< The bytes of `text`. */
} keel_datum;

KEEL_API keel_datum keel_datum_bool(bool boolean);              /**< Makes a datum. Any thread. */
KEEL_API keel_datum keel_datum_int(int64_t integer);            /**< Makes a datum. Any thread. */
KEEL_API keel_datum keel_datum_uint(uint64_t unsigned_integer); /**< Makes a datum. Any thread. */
KEEL_API keel_datum keel_datum_real(double real);               /**< Makes a datum. Any thread. */
KEEL_API keel_datum keel_datum_entity(keel_entity entity);      /**< Makes a datum. Any thread. */

/** Makes a datum that points to a string: a text, or a label. Any thread. */
KEEL_API keel_datum keel_datum_text(const char *text);

/** Reads one field of a component, unique or derived value. KEEL_ERROR_MISSING says that it or the
 * path is not there. Access: read. */
KEEL_API keel_status keel_field_get(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                    const char *path, keel_datum *datum);

/** Writes one field of a component or unique that is there, and flags it as modified. No hook runs.
 * Access: write. */
KEEL_API keel_status keel_field_set(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                    const char *path, keel_datum datum);

/** Queues keel_field_set(). The path and the datum are checked now, and either entity may be
 * pending. The command is skipped if the entity is dead or lacks the component by then. */
KEEL_API keel_status keel_command_set_field(keel_ctx *ctx, keel_entity entity,
                                            const keel_type *type, const char *path,
                                            keel_datum datum);

/** What a path leads to. */
typedef enum keel_path_kind {
    KEEL_PATH_STRUCT = 0, /**< Members with names. A type with no fields is one with none. */
    KEEL_PATH_ARRAY = 1,  /**< Elements. An array of one scalar counts as that scalar. */
    KEEL_PATH_DATUM = 2   /**< One scalar, or one whole text. */
} keel_path_kind;

/** A path that has been looked up: a node of the tree that a type's fields form by their names.
 * Only Keel fills one in. It holds for every value of the type, as long as the process lasts.
 *
 * If the names form no tree, as when only `a[1]` of an array is listed, the value is a struct whose
 * members have the fields' whole names. */
typedef struct keel_path {
    const keel_type *type; /**< The registered type. */
    keel_path_kind kind;   /**< What it leads to. */
    keel_scalar scalar;    /**< Of a datum, or an array of scalars; KEEL_SCALAR_CHAR is text. */
    const char *name;      /**< Of a struct's member; otherwise null. */
    size_t count;          /**< Members, elements, the bytes of a text's field, or 1. */
    size_t offset;         /**< Bytes from the start of the value to its first field. */
    const keel_enum_label *labels;     /**< Of an enum, or an array of them; otherwise null. */
    size_t label_count;                /**< How many. */
    const struct keel_path_node *node; /**< Keel's own. */
} keel_path;

/** Looks up a path, which may be empty. An unknown member gives KEEL_ERROR_MISSING with the nearest
 * name, and an index out of range KEEL_ERROR_ARGUMENT. Any thread. */
KEEL_API keel_status keel_path_find(const keel_type *type, const char *text, keel_path *path);

/** An array's element, or a struct's member in the order of their offsets. Any thread. */
KEEL_API keel_status keel_path_child(const keel_path *path, size_t index, keel_path *child);

/** A struct's member by its name, or KEEL_ERROR_MISSING with the nearest name. Any thread. */
KEEL_API keel_status keel_path_member(const keel_path *path, const char *name, keel_path *member);

/** Reads the datum at a path of `value`, which is a whole value of the type. Any thread. */
KEEL_API keel_status keel_path_read(const keel_path *path, const void *value, keel_datum *datum);

/** Writes the datum at a path of `value`, which is a whole value of the type. Any thread. */
KEEL_API keel_status keel_path_write(const keel_path *path, void *value, keel_datum datum);

/** The first of the `names` with the least edit distance from `text`, for a "did you mean" message;
 * null if there are none. A letter in the wrong case counts for less than any other edit. Any
 * thread. */
KEEL_API const char *keel_text_nearest(const char *text, const char *const *names, size_t count);

KEEL_END_C_

#endif
