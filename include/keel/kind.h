/** @file
 * Kinds of entity, such as Person or Household, and the properties that each is spawned with.
 *
 *     KEEL_KIND(Person, KEEL_REQUIRED(Age), KEEL_DEFAULT(Status, SUSCEPTIBLE));
 *
 * A property is a component, and a kind is a tag with a list of them. So views, setters, commands
 * and snapshots work on both, and `KEEL_WITH(Person)` selects the kind. */
#ifndef KEEL_KIND_H
#define KEEL_KIND_H

#include <keel/entity.h>

KEEL_BEGIN_C_

/** Properties of one kind, together with any other components given to one of its spawns. */
#define KEEL_MAX_PROPERTIES 255

/** One property of a kind. */
typedef struct keel_property {
    const keel_type *type; /**< A stored component. */
    bool required;         /**< A spawn must supply it. */
    /** Otherwise its value, which must own nothing; or null for the type's default. */
    const void *default_value;
} keel_property;

/** Describes a kind. KEEL_KIND() makes one; so can a program, at run time. */
typedef struct keel_kind {
    size_t struct_size;              /**< As in every descriptor. */
    const struct keel_kind *copy;    /**< Leave it null. It is Keel's own copy, once registered. */
    const keel_type *type;           /**< The tag that its entities have. Its name is the kind's. */
    const keel_property *properties; /**< Its properties. */
    size_t property_count;           /**< How many. */
} keel_kind;

/** Registers a kind, or finds it registered. The same name with other properties is an error.
 * Returns Keel's own copy, which lasts as long as the process unless keel_reload() drops it, or
 * null. Every function accepts an unregistered keel_kind too, but then looks it up on each call.
 * Any thread. */
KEEL_API const keel_kind *keel_kind_register(const keel_kind *kind);

/** The registered kind of this name, or null. Any thread. */
KEEL_API const keel_kind *keel_kind_find(const char *name);

/** Fills `kinds` with up to `capacity` of the registered kinds, in the order of their names, and
 * returns how many there are. Any thread. */
KEEL_API size_t keel_kind_list(const keel_kind **kinds, size_t capacity);

/** Creates an entity of a kind, all or nothing. Returns it, or the null entity.
 *
 * `values` must give each required property, or the call fails with KEEL_ERROR_MISSING. Properties
 * left out, or given with null data, take their defaults. Other components may be given too.
 * Access: create, and edit of the kind's tag and of each type. */
KEEL_API keel_entity keel_kind_spawn(keel_ctx *ctx, const keel_kind *kind, const keel_value *values,
                                     size_t value_count);

/** Creates `count` entities of a kind, all or nothing. Each of `columns` points to `count` values.
 * `entities` receives the handles, and may be null. Otherwise it is like keel_kind_spawn(). */
KEEL_API keel_status keel_kind_spawn_many(keel_ctx *ctx, const keel_kind *kind, size_t count,
                                          const keel_value *columns, size_t column_count,
                                          keel_entity *entities);

/** Queues keel_kind_spawn(), as keel_command_spawn() does. A missing property is refused now. */
KEEL_API keel_entity keel_command_spawn_kind(keel_ctx *ctx, const keel_kind *kind,
                                             const keel_value *values, size_t value_count);

KEEL_END_C_

/** `KEEL_KIND(Person, properties...);` declares a kind and its tag, at file scope or in a header.
 * It takes up to 64 of KEEL_REQUIRED() and KEEL_DEFAULT(). */
#define KEEL_KIND(...)                                             \
    KEEL_MAP_(KEEL_PROPERTY_VALUE_, __VA_ARGS__)                   \
    KEEL_KIND_(KEEL_FIRST_(__VA_ARGS__), KEEL_COUNT_(__VA_ARGS__), \
               KEEL_MAP_(KEEL_PROPERTY_ITEM_, __VA_ARGS__))

/** A property that each spawn must supply. */
#define KEEL_REQUIRED(Type) (KEEL_UNSET_, Type, true, ~)

/** `KEEL_DEFAULT(Status, SUSCEPTIBLE)`: a property with a default, from a list of constants. With
 * no list it is the type's default. */
#define KEEL_DEFAULT(...) KEEL_BY_COUNT_(KEEL_DEFAULT_, __VA_ARGS__)

/** The `const keel_kind *` of a declared kind. */
#define KEEL_KIND_OF(Name) (&KEEL_PASTE_(keel_kind_of_, Name))

/** `KEEL_SPAWN_KIND(ctx, Person, KEEL_VALUE(Age, 30))`: keel_kind_spawn() with 0 to 64 values. */
#define KEEL_SPAWN_KIND(ctx, ...) keel_kind_spawn((ctx), KEEL_WITH_KIND_(__VA_ARGS__))

/** keel_command_spawn_kind(), written like KEEL_SPAWN_KIND(). */
#define KEEL_COMMAND_SPAWN_KIND(ctx, ...) \
    keel_command_spawn_kind((ctx), KEEL_WITH_KIND_(__VA_ARGS__))

#include <keel/detail/kind.h>

#endif
