/** @file
 * Reading values that an earlier version of the program saved.
 *
 * Types and fields are matched by name, a new field takes its default, and a number is widened if
 * the new scalar holds every value of the old. A keel_upgrade_desc covers all other changes. */
#ifndef KEEL_UPGRADE_H
#define KEEL_UPGRADE_H

#include <keel/type.h>

KEEL_BEGIN_C_

#define KEEL_MAX_UPGRADES 4096 /**< Renames in one keel_upgrade_desc, and converters. */

/** Says what a type, or one of its members, used to be called. */
typedef struct keel_rename {
    const keel_type *type; /**< The type as it is now. */
    /** The member's path now, which covers all that is under it; or null for the type itself. In
     * both paths `[]` stands for each element of an array of structs. */
    const char *member;
    const char *was; /**< The saved name or path. If several match a field, the longest holds. */
} keel_rename;

/** A value as it was saved. It lasts for one call of a converter. */
typedef struct keel_old_value keel_old_value;

/** Finishes the values of a type that was saved with other fields than it has now. */
typedef struct keel_converter {
    const keel_type *type; /**< The type as it is now. */
    /** `value` starts as the default, with the old fields that carry over. The others are lost
     * unless this reads them. A failure refuses the data, and must leave `value` owning nothing,
     * unless its type has a move hook: then Keel destroys it.
     * A saved value may have copies, such as at the two ends of a link, and each must come out
     * alike. It may not use the world. */
    keel_status (*convert)(void *user, void *value, keel_old_value *old);
    /** It runs even if the fields are the same, for data whose meaning has changed: its units, or
     * the numbers of an enum. Pass such a converter only for data that you know to be old. */
    bool always;
} keel_converter;

/** How a program's types have changed. Entries that the data has no use for are passed over. */
typedef struct keel_upgrade_desc {
    size_t struct_size;               /**< As in every descriptor. */
    const keel_rename *renames;       /**< Several may lead to the same name. */
    size_t rename_count;              /**< How many. */
    const keel_converter *converters; /**< At most one for a type. */
    size_t converter_count;           /**< How many. */
    void *user;                       /**< Passed to the converters. */
} keel_upgrade_desc;

/** How many elements an old value has from `path` on, or 0 if it has no such field. A path is a
 * field's saved name, such as `muzzle.x`, or an element of one, such as `slots[2]`. A value that
 * was saved as plain bytes, or by a hook, is one array of `uint8_t` whose path is empty. */
KEEL_API size_t keel_old_value_count(const keel_old_value *old, const char *path);

/** Copies `count` elements from `path` on, as `scalar`. A number is rounded to a real, but must fit
 * an integer exactly, and text must fit in `count` bytes. A failure also fails the converter, so
 * checking the result is optional. */
KEEL_API keel_status keel_old_value_get(keel_old_value *old, const char *path, keel_scalar scalar,
                                        void *elements, size_t count);

KEEL_END_C_

/** `KEEL_OLD_GET(old, "hp", health->now)`: keel_old_value_get() into a scalar or an array. */
#define KEEL_OLD_GET(old, path, variable)                                     \
    keel_old_value_get((old), (path), KEEL_SCALAR_IN_(variable), &(variable), \
                       sizeof(variable) / KEEL_SCALAR_SIZE(KEEL_SCALAR_IN_(variable)))

#include <keel/detail/upgrade.h>

#endif
