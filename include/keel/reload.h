/** @file
 * Replacing a plug-in with its next version between runs, all or nothing.
 *
 * A reload gives each world a **successor**: a new world that the program sets up as it did the
 * first, and that then takes over all of the old one's state. The host opens and closes the
 * libraries. */
#ifndef KEEL_RELOAD_H
#define KEEL_RELOAD_H

#include <keel/guard.h>
#include <keel/snapshot.h>

KEEL_BEGIN_C_

/** What to replace, and with what. The callbacks may not use the listed worlds or snapshots. */
typedef struct keel_reload_desc {
    size_t struct_size; /**< As in every descriptor. */
    /** The address of any function or static variable of the old version. Null adds a plug-in, and
     * replaces none. */
    const void *library;
    /** Optional. Opens the next version, whose types and kinds then replace the old one's. In
     * `load`, which starts as zeros, it may say how they have changed. What that points to must
     * last until the reload returns. */
    keel_status (*open)(void *user, keel_load_desc *load);
    /** Gives the empty successor of `worlds[index]` all that a program gives a world before it
     * loads a file: workloads, cursors, hooks, defaults, handlers, groups, indexes, watches and
     * tallies, the host's as well as the plug-in's. A unique that it sets stays only if the old
     * world lacks it. It may not spawn entities or post timers. */
    keel_status (*set_up)(void *user, keel_world *world, size_t index);
    void *user; /**< Passed to both. */
    /** Every world that has the plug-in's code or types, each once. A success destroys them, with
     * their workloads, cursors and tallies, and leaves their successors here. */
    keel_world **worlds;
    size_t world_count; /**< How many: at least one. */
    /** Every snapshot that has the plug-in's hooks or types, each once. They change in place. */
    keel_snapshot *const *snapshots;
    size_t snapshot_count; /**< How many. */
    keel_guard_fn guard;   /**< Optional. Calls `open` and `set_up`. */
} keel_reload_desc;

/** Replaces a plug-in. After a success Keel has no use for the old version, and the host may close
 * it. After a failure nothing has changed, and the host closes the new version.
 *
 * Entities keep their handles. A value is kept as it is while its layout is the same, and is
 * otherwise converted as upgrade.h tells. A type that the host or another library also declares
 * cannot change its layout. Pointers to Keel's copies of the types, views and kinds that changed or
 * went are refused from then on.
 *
 * One thread at a time may reload. Others may go on with worlds that are not listed. */
KEEL_API keel_status keel_reload(const keel_reload_desc *desc);

KEEL_END_C_

/** `KEEL_RELOAD(.library = old, .open = open, .set_up = set_up, .worlds = &world, .world_count =
 * 1)`: keel_reload() with these fields. From C++ it passes #KEEL_GUARD, so an exception that
 * leaves `open` or `set_up` refuses the reload. */
#define KEEL_RELOAD(...) \
    keel_reload(KEEL_GUARDED_(keel_reload_desc, KEEL_DESC_1_(keel_reload_desc, __VA_ARGS__)))

#endif
