/** @file
 * Changes of a property, stored or derived: as events with the old and the new value, and as
 * tallies by stratum. Tallies also count spawns, despawns, and who is there now.
 *
 * A change is an entity's property going from one value to a different one. Gaining or losing the
 * property is none. Each setter or command makes its own change. Writes through columns and
 * pointers make one net change when the system or the driver's callback ends; elsewhere, at the
 * next run, flush or drive. Until then tally reads count that change and snapshots hold it, and
 * neither makes it. If there is no memory to record a change, the write still stands, and the next
 * run or flush fails with KEEL_ERROR_MEMORY. */
#ifndef KEEL_CHANGE_H
#define KEEL_CHANGE_H

#include <keel/event.h>
#include <keel/query.h>
#include <keel/system.h>

KEEL_BEGIN_C_

/** From now on, each change of a property sends an event to its entity. While the events
 * have readers, a value's destroy hook waits until no unread event can show it. Between runs. */
KEEL_API keel_status keel_change_watch(keel_world *world, const keel_type *property);

/** The event type of a property's changes, or null. Its value is two of the property: before, then
 * after. It lasts as long as the process. Any thread. */
KEEL_API const keel_type *keel_change_type(const keel_type *property);

/** keel_event_read() for the changes of a watched property. Access: KEEL_READS_CHANGES(). */
KEEL_API keel_log keel_change_read(keel_ctx *ctx, const keel_type *property);

/** Handles one change, and may use the world as a keel_timer_fn may. The values last for the call.
 * The property may have changed again since, in which case another call follows. */
typedef void (*keel_change_fn)(keel_world *world, keel_entity entity, const void *before,
                               const void *after, void *user);

/** Watches a property, and sets the handler of its changes in place of any before; null for none.
 *
 * The driver (keel/driver.h) calls it with the clock still at the time of the change, once the
 * handler, workload or callback that made the change has returned. Changes made outside a drive
 * wait for the next, also in snapshots. Those of an entity that has been despawned since are
 * dropped. Between runs. */
KEEL_API keel_status keel_change_set_handler(keel_world *world, const keel_type *property,
                                             keel_change_fn handler, void *user);

/** The same, for a handler that is called through `guard` unless that is null. */
KEEL_API keel_status keel_change_set_guarded_handler(keel_world *world, const keel_type *property,
                                                     keel_change_fn handler, void *user,
                                                     keel_guard_fn guard);

/** The type that stands for a property's value before a change, in a tally's keys and in clauses on
 * them; or null. It has the property's fields and labels, and lasts as long as it. Any thread. */
KEEL_API const keel_type *keel_change_old_type(const keel_type *property);

/** The same key, of the value before a change. */
static inline keel_key keel_key_old(keel_key key)
{
    key.type = keel_change_old_type(key.type);
    return key;
}

/** The same clause, on the value before a change. */
static inline keel_clause keel_clause_old(keel_clause clause)
{
    clause.type = keel_change_old_type(clause.type);
    return clause;
}

/** Counts by stratum. Snapshots hold them by name, and a tally that is created after a restore or a
 * load starts from the counts of its name. */
typedef struct keel_tally keel_tally;

/** What a tally counts. Its *members* are the entities that a query for its kind and its keys'
 * types would match: those that have them all, and are not hidden. */
typedef enum keel_counted {
    /** The changes of `keys[0]`, by the values that the keys have just after. Keys of that property
     * may be old ones, the first too. The changes of disabled entities count as well. */
    KEEL_COUNTED_CHANGES = 0,
    /** Entities that become members, by the values that they then have: by a spawn of any sort, by
     * gaining the last of the types, or by being shown. */
    KEEL_COUNTED_SPAWNS = 1,
    /** Entities that cease to be members, by the values that they last had. */
    KEEL_COUNTED_DESPAWNS = 2,
    /** The members now: a census. It costs what a #KEEL_INDEX_COUNT does, and is never cleared. */
    KEEL_COUNTED_MEMBERS = 3
} keel_counted;

/** Describes a tally. */
typedef struct keel_tally_desc {
    size_t struct_size;    /**< As in every descriptor. */
    const char *name;      /**< Unique in the world. */
    keel_counted counted;  /**< What it counts. */
    const keel_type *kind; /**< A kind's tag, or any other component that the entities have. */
    const keel_key *keys;  /**< Its strata. An entity that lacks one is not counted. */
    size_t key_count;      /**< How many. Only a tally of changes needs any. */
} keel_tally_desc;

/** Starts a tally, which lasts until the world is destroyed. Returns null on failure. Between runs.
 *
 * From now on, a system that writes the counted property also reads the tally's other types. With
 * any other tally than one of changes, that holds for a system that writes any of its types. */
KEEL_API keel_tally *keel_tally_create_from(keel_world *world, const keel_tally_desc *desc);

/** keel_tally_create_from() for a tally of changes. */
KEEL_API keel_tally *keel_tally_create(keel_world *world, const char *name, const keel_type *kind,
                                       const keel_key *keys, size_t key_count);

/** The world's tally of this name, as a clone has, or null. Between runs. */
KEEL_API keel_tally *keel_tally_find(keel_world *world, const char *name);

/** Sums the rows that meet some clauses on the tally's keys; 0 on an error. Access: read of the
 * counted property, for a tally of changes; otherwise as for a query of its kind and keys. */
KEEL_API uint64_t keel_tally_count(keel_ctx *ctx, keel_tally *tally, const keel_clause *clauses,
                                   size_t clause_count);

/** Receives one row of a tally. `values` has a whole value for each key, with zeros in fields that
 * are no key, and lasts for the call. It may not use the world. A failure ends the listing. */
typedef keel_status (*keel_tally_fn)(void *user, const keel_value *values, uint64_t count);

/** Calls `visit` for each row whose count is not 0, in ascending order of the keys. Access: as for
 * a count. */
KEEL_API keel_status keel_tally_list(keel_ctx *ctx, keel_tally *tally, keel_tally_fn visit,
                                     void *user);

/** Sets every count to zero, as at the start of a reporting period. A tally that lost a change for
 * lack of memory refuses to be read until then. A census stays as it is. Access: exclusive. */
KEEL_API keel_status keel_tally_clear(keel_ctx *ctx, keel_tally *tally);

KEEL_END_C_

/** A use: reads the changes of a property. */
#define KEEL_READS_CHANGES(Type) KEEL_USE_(READ, keel_change_type(KEEL_TYPE(Type)))

/** Runs the statement that follows for each unseen change, with `keel_entity entity` and
 * `const Type *before, *after`. */
#define KEEL_EACH_CHANGE(ctx, Type, entity, before, after) \
    KEEL_EACH_CHANGE_(keel_change_read((ctx), KEEL_TYPE(Type)), Type, entity, before, after)

/** `KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup))`:
 * keel_tally_create(). */
#define KEEL_TALLY(world, name, Kind, ...) \
    keel_tally_create((world), (name), KEEL_WITH_KEYS_1_(Kind, __VA_ARGS__))

/** `KEEL_TALLY_SPAWNS(world, "births", Person, keys...)`: #KEEL_COUNTED_SPAWNS, by 0 to 64 keys. */
#define KEEL_TALLY_SPAWNS(world, name, ...) KEEL_TALLY_OF_(SPAWNS, world, name, __VA_ARGS__)

/** The same for #KEEL_COUNTED_DESPAWNS. */
#define KEEL_TALLY_DESPAWNS(world, name, ...) KEEL_TALLY_OF_(DESPAWNS, world, name, __VA_ARGS__)

/** The same for #KEEL_COUNTED_MEMBERS. */
#define KEEL_CENSUS(world, name, ...) KEEL_TALLY_OF_(MEMBERS, world, name, __VA_ARGS__)

/** A keel_key: the counted property's value before the change. */
#define KEEL_OLD_KEY(Type) keel_key_old(KEEL_KEY(Type))

/** `KEEL_WAS(Status, ILL)`: KEEL_IS() for a KEEL_OLD_KEY(). */
#define KEEL_WAS(...) keel_clause_old(KEEL_IS(__VA_ARGS__))

/** `KEEL_TALLY_COUNT(ctx, cases, KEEL_IS(Status, ILL))`: keel_tally_count() with 0 to 64 clauses.
 */
#define KEEL_TALLY_COUNT(ctx, ...) \
    keel_tally_count((ctx), KEEL_BY_COUNT_(KEEL_WITH_CLAUSES_, __VA_ARGS__))

#include <keel/detail/change.h>

#endif
