/** @file
 * Accessors: one type's storage, found and checked once for many gets, sets and removals.
 *
 * A call through an accessor does what the `keel_component_` call of its name does with the
 * accessor's context, and has the same errors. The accessor holds no row and no value, so it stays
 * good whatever happens to the storage, and needs no closing.
 *
 * A world's accessor lasts as long as the world. Any other is for the call of the system, or the
 * opening of the cursor, that made it: once that has ended, it gives KEEL_ERROR_BUSY. Use an
 * accessor only on a thread that may use its context. */
#ifndef KEEL_ACCESSOR_H
#define KEEL_ACCESSOR_H

#include <keel/entity.h>

KEEL_BEGIN_C_

/** A context and a type, with what Keel has resolved for them. It may be copied. */
typedef struct keel_accessor {
    keel_ctx *ctx;         /**< Null if it could not be made. */
    const keel_type *type; /**< Keel's own copy. */
    /** @cond INTERNAL */
    /* The rest is for the inline functions of detail/accessor.h. Each key is the type's id plus one
     * if the short path of that access may be taken, and otherwise 0. */
    uint64_t read_key_, write_key_, edit_key_;
    const uint64_t *runs_; /* In the world. Unless it equals `run_`, `ctx` may have been freed. */
    uint64_t run_;
    uint64_t *lookups_;
    struct keel_storage *storage_;
    const struct keel_row_map_ *rows_;
    uint32_t size_;
    uint32_t flagging_; /* With any of these features, handing out a row to write needs a call. */
    keel_status (*set_)(keel_ctx *ctx, keel_entity entity, struct keel_storage *storage,
                        const void *data);
    keel_status (*delete_)(keel_ctx *ctx, keel_entity entity, struct keel_storage *storage);
    /** @endcond */
} keel_accessor;

/** An accessor of a component, unique, reduction or derived type, or zeros. Every call through one
 * of zeros gives KEEL_ERROR_ARGUMENT. Access: read; and each call needs its own. */
KEEL_API keel_accessor keel_accessor_make(keel_ctx *ctx, const keel_type *type);

/** keel_component_get(). Here and below, a type other than the accessor's is KEEL_ERROR_TYPE. */
KEEL_API const void *keel_accessor_get(const keel_accessor *accessor, keel_entity entity,
                                       const keel_type *type);

/** keel_component_get_mutable(). */
KEEL_API void *keel_accessor_get_mutable(const keel_accessor *accessor, keel_entity entity,
                                         const keel_type *type);

/** keel_component_has(). */
KEEL_API bool keel_accessor_has(const keel_accessor *accessor, keel_entity entity,
                                const keel_type *type);

/** keel_component_set(). */
KEEL_API keel_status keel_accessor_set(const keel_accessor *accessor, keel_entity entity,
                                       keel_value value);

/** keel_component_remove(). */
KEEL_API keel_status keel_accessor_remove(const keel_accessor *accessor, keel_entity entity,
                                          const keel_type *type, void *value);

/** keel_component_delete(). */
KEEL_API keel_status keel_accessor_delete(const keel_accessor *accessor, keel_entity entity,
                                          const keel_type *type);

KEEL_END_C_

#include <keel/detail/accessor.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** `keel_accessor positions = KEEL_ACCESSOR(ctx, Position);` is keel_accessor_make(). */
#define KEEL_ACCESSOR(ctx, Type) keel_accessor_make((ctx), KEEL_TYPE(Type))

/** `KEEL_ACCESSOR_GET(&positions, entity, Position)`: KEEL_GET(), inline. */
#define KEEL_ACCESSOR_GET(accessor, entity, Type) \
    KEEL_CAST_(const Type *, keel_accessor_get_((accessor), (entity), KEEL_TYPE(Type)))

/** KEEL_GET_MUTABLE() through an accessor. It is inline unless the row must be flagged. */
#define KEEL_ACCESSOR_GET_MUTABLE(accessor, entity, Type) \
    KEEL_CAST_(Type *, keel_accessor_get_mutable_((accessor), (entity), KEEL_TYPE(Type)))

/** KEEL_HAS() through an accessor, inline. */
#define KEEL_ACCESSOR_HAS(accessor, entity, Type) \
    keel_accessor_has_((accessor), (entity), KEEL_TYPE(Type))

/** KEEL_SET() through an accessor. */
#define KEEL_ACCESSOR_SET(accessor, entity, ...) \
    keel_accessor_set_((accessor), (entity), KEEL_VALUE(__VA_ARGS__))

/** KEEL_REMOVE() through an accessor. */
#define KEEL_ACCESSOR_REMOVE(accessor, entity, Type, value)     \
    keel_accessor_remove((accessor), (entity), KEEL_TYPE(Type), \
                         1 ? (value) : KEEL_CAST_(Type *, KEEL_NULL_))

/** KEEL_DELETE() through an accessor. */
#define KEEL_ACCESSOR_DELETE(accessor, entity, Type) \
    keel_accessor_delete_((accessor), (entity), KEEL_TYPE(Type))

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
