/** @file
 * Systems: plain functions, and the declaration of what each one uses. */
#ifndef KEEL_SYSTEM_H
#define KEEL_SYSTEM_H

#include <keel/event.h>
#include <keel/guard.h>
#include <keel/view.h>

KEEL_BEGIN_C_

/** Slices of one split system in one run. Past it, the grain grows. */
#define KEEL_MAX_SLICES 65536

/** A kind of access. */
typedef enum keel_use_kind {
    KEEL_USE_END = 0,             /**< Ends a list. */
    KEEL_USE_VIEW = 1,            /**< Loops over a view, with the access that its terms need. */
    KEEL_USE_READ = 2,            /**< Reads a type's values, or its events. */
    KEEL_USE_WRITE = 3,           /**< Also changes values. */
    KEEL_USE_EDIT = 4,            /**< Also inserts and removes them at once. */
    KEEL_USE_EMIT = 5,            /**< Sends events, or adds to a reduction. */
    KEEL_USE_INBOX = 6,           /**< Reads events, also by their address. */
    KEEL_USE_REMOVED = 7,         /**< Reads a type, and which entities have lost it. */
    KEEL_USE_DELETED = 8,         /**< Reads a type, and the values that were deleted. */
    KEEL_USE_ENTITIES = 9,        /**< Asks whether entities are alive. */
    KEEL_USE_READ_RESOURCE = 10,  /**< Reads something outside the world, known by a name. */
    KEEL_USE_WRITE_RESOURCE = 11, /**< Changes it. */
    KEEL_USE_SUM = 12,   /**< Adds to any entity's value, or to a resource's: see accumulate.h. */
    KEEL_USE_MIN = 13,   /**< Lowers it. */
    KEEL_USE_MAX = 14,   /**< Raises it. */
    KEEL_USE_REACT = 15, /**< KEEL_USE_VIEW, and reads which entities entered and left the view. */
    KEEL_USE_DESPAWNED = 16 /**< Reads which entities were despawned. */
} keel_use_kind;

/** One thing that a system uses. KEEL_USES() makes a list of them. */
typedef struct keel_use {
    keel_use_kind kind;    /**< How. */
    const keel_type *type; /**< The type, for the kinds that have one. */
    const keel_view *view; /**< The view, for the kinds that have one. */
    const char *resource;  /**< The name, for a resource. */
} keel_use;

/** A system. It may touch only what it declared, and what no other system touches. */
typedef void (*keel_system_fn)(keel_ctx *ctx);

/** When a system, or a set of systems, runs: when every field that is set agrees, asked in this
 * order. Write `.when.every = 7`. Here tracking terms and events mean "since it last ran". */
typedef struct keel_condition {
    bool once;                   /**< Until it has run once without failing. */
    uint32_t every;              /**< The first time that its turn comes, and every Nth after. */
    const keel_view *not_empty;  /**< If this view has a row. */
    bool (*test)(keel_ctx *ctx); /**< If this returns true. It can change nothing in the world. */
    const keel_use *uses;        /**< What `test` reads. See KEEL_USES(). */
} keel_condition;

/** What a system uses, and how it runs. All of it is copied.
 *
 * A **split** system is called once per slice of a view or of a range of indices, on any threads.
 * It writes only its slice's rows, or its slice's part of a resource, and reaches everything else
 * through commands, events, accumulations and reductions. It cannot edit, create or be exclusive.
 */
typedef struct keel_system_desc {
    size_t struct_size;          /**< As in every descriptor. */
    void *user;                  /**< What keel_ctx_user() returns. */
    void (*cleanup)(void *user); /**< Called once, when the system goes or if it is refused. */

    const keel_view *view; /**< A view that it loops over. More can go in `uses`. */
    const keel_use *uses;  /**< What else it uses, ended by KEEL_USE_END. See KEEL_USES(). */
    bool commands;         /**< It queues commands. */
    bool creates;          /**< It spawns entities at once. */
    bool exclusive;        /**< It may do anything to the world, and runs alone. */

    const keel_view *split; /**< Splits it by this view, which it loops over. */
    /** With `split`: runs the roots of the hierarchy, then their children, and so on. A slice may
     * read what the slices of earlier depths wrote. */
    bool by_depth;
    size_t range;                      /**< Splits it over the indices below this. */
    size_t (*range_of)(keel_ctx *ctx); /**< The same, asked anew at the start of each run. */
    /** Rows or indices per slice. 0 makes up to 128 slices, of at least 1,024 rows of a view; but
     * see `confined`. */
    size_t grain;

    /** Labels that it has besides its name and its workload's name. See KEEL_LABELS(). */
    const char *const *labels;
    const char *const *before; /**< It ends before any system with one of these labels starts. */
    const char *const *after;  /**< It starts after all systems with these labels have ended. */
    const char *const *needs;  /**< Labels that some system must have. It implies no order. */
    keel_condition when;       /**< When it runs; by default, always. */
    bool main_thread; /**< It, its slices and its condition run on the thread that began the run. */

    /** It touches the components of its view, which is `split` or else `view`, only in the rows
     * that its loop yields; anything else fails it. It then overlaps confined systems whose views
     * cannot share an entity with its own. A type that is also in `uses` can be read anywhere.
     *
     * If it is split, it uses those components only through its loop's columns, unless it writes
     * one that is also in `uses`: then its loop yields one row at a time, which it may look up.
     * With no `grain`, commands, emits or written resource it is **cut by cost**: it must treat
     * each row by itself and finish its loop, and keel_ctx_slice() tells it nothing. */
    KEEL_ALIGNED_AS_POINTER_ bool confined;
    /** A promise of a confined system. Consecutive ones that are cut by cost form a **pipeline**,
     * and take turns on each piece of the rows while it is in cache. If one fails all the same, so
     * does the run, but the rest of its pipeline still runs. */
    bool never_fails;
    /** Optional. The system, `range_of` and `when.test` are called through it. See #KEEL_GUARD. */
    KEEL_ALIGNED_AS_POINTER_ keel_guard_fn guard;
} keel_system_desc;

/** The part of the work that one call of a split system has. */
typedef struct keel_slice {
    size_t index; /**< Its place among the slices of this run and depth. */
    size_t count; /**< How many those are. */
    size_t begin; /**< Its first index, in a range. With a view, loop instead. */
    size_t end;   /**< One past its last. */
    size_t depth; /**< Its depth in the hierarchy, with keel_system_desc::by_depth. */
} keel_slice;

/** This call's slice. A system that is not split, or is cut by cost, has one, with no indices. */
KEEL_API keel_slice keel_ctx_slice(keel_ctx *ctx);

/** The system's keel_system_desc::user. Null for a world. */
KEEL_API void *keel_ctx_user(keel_ctx *ctx);

/** Fails the system with a message, and returns KEEL_ERROR_SYSTEM. Its direct writes stay, systems
 * that depend on it do not start, and the run returns the first failure in plan order. */
KEEL_API keel_status keel_ctx_fail(keel_ctx *ctx, const char *format, ...) KEEL_PRINTF_(2, 3);

/** Uninitialised memory, aligned to 64 bytes, or null. It lasts until this call of the system
 * returns; on a world, until the next run, flush or trim. A steady frame reuses it. */
KEEL_API void *keel_ctx_scratch(keel_ctx *ctx, size_t size);

/** Calls `body` once for each piece below `count`, on the threads of this run, and returns when all
 * have ended. `body` may not use a context. On a world it is a plain loop. */
KEEL_API keel_status keel_ctx_parallel_for(keel_ctx *ctx, size_t count,
                                           void (*body)(void *user, size_t piece), void *user);

/** The same, with each piece called through `guard` unless that is null. Every piece runs, and the
 * failure of the lowest is the context's and is returned. */
KEEL_API keel_status keel_ctx_parallel_for_guarded(keel_ctx *ctx, size_t count,
                                                   void (*body)(void *user, size_t piece),
                                                   void *user, keel_guard_fn guard);

/** The entities that are in a view as this run of the system starts, and were not when its last run
 * started, in the order of their index. In its first run those are all of the view's. The list has
 * no values, and lasts until the system returns. Access: KEEL_REACTS_TO(). */
KEEL_API keel_log keel_view_read_entered(keel_ctx *ctx, const keel_view *view);

/** The same for those that were in the view and no longer are, alive or not. */
KEEL_API keel_log keel_view_read_left(keel_ctx *ctx, const keel_view *view);

/** The entities that were despawned since the system last ran, or was added, in the order of their
 * deaths. Access: KEEL_READS_DESPAWNED, which includes KEEL_READS_ENTITIES. */
KEEL_API keel_log keel_entity_read_despawned(keel_ctx *ctx);

/** What a system has done so far. No count depends on threads or timing. */
typedef struct keel_counters {
    uint64_t runs;         /**< Times that it ran. */
    uint64_t skips;        /**< Times that a condition, or being disabled, held it back. */
    uint64_t rows;         /**< Rows that its loops yielded. */
    uint64_t chunks;       /**< Chunks that they came in. */
    uint64_t lookups;      /**< Components and views looked up by entity; 0 if cut by cost. */
    uint64_t rows_flagged; /**< Rows of tracked or indexed types that it flagged. */
    /** Components inserted and removed, by its commands too; but not the local ones that a despawn,
     * a strip, a clone or a move takes along. */
    uint64_t structural_changes;
    uint64_t commands_skipped; /**< Commands whose entity had died before they applied. */
    uint64_t commands_dropped; /**< Commands lost to a failed run. */
} keel_counters;

/** Lets code outside systems see each change and event once, as a system does. */
typedef struct keel_cursor keel_cursor;

/** Creates a cursor with a unique name, which may use `uses` and queue commands; or returns null.
 * It lasts until it or its world is destroyed. */
KEEL_API keel_cursor *keel_cursor_create(keel_world *world, const char *name, const keel_use *uses);

/** The same for a **local** cursor, such as a renderer's. It changes only types that are
 * KEEL_TYPE_LOCAL, and a world computes and saves the same with it as without. Snapshots leave it
 * out: after a restore or a load, its tracking terms match every row once, and its logs of removals
 * and deletions have the rows that went. */
KEEL_API keel_cursor *keel_cursor_create_local(keel_world *world, const char *name,
                                               const keel_use *uses);

/** Returns a context that sees what has happened since the cursor was last closed, or null. Until
 * keel_cursor_close(), the world counts as running. */
KEEL_API keel_ctx *keel_cursor_open(keel_cursor *cursor);

/** Applies the context's commands and moves the cursor on. If the context failed, returns that, and
 * the cursor stays. */
KEEL_API keel_status keel_cursor_close(keel_cursor *cursor);

/** Destroys a closed cursor, between runs. Null is allowed. */
KEEL_API keel_status keel_cursor_destroy(keel_cursor *cursor);

KEEL_END_C_

/** `KEEL_USES(KEEL_READS(Position), KEEL_EMITS(Hit))`: a list for keel_system_desc::uses. */
#define KEEL_USES(...) KEEL_LIST_(keel_use, __VA_ARGS__, KEEL_USE_(END, KEEL_NULL_))

/** A use: loops over a view. */
#define KEEL_BORROWS(View) \
    KEEL_MAKE_(keel_use, KEEL_USE_VIEW, KEEL_NULL_, KEEL_VIEW_OF(View), KEEL_NULL_)

/** KEEL_USE_REACT. The view has no tracking term, and no inbox term that is required. */
#define KEEL_REACTS_TO(View) \
    KEEL_MAKE_(keel_use, KEEL_USE_REACT, KEEL_NULL_, KEEL_VIEW_OF(View), KEEL_NULL_)

#define KEEL_READS(Type) KEEL_USE_(READ, KEEL_TYPE(Type))            /**< KEEL_USE_READ */
#define KEEL_WRITES(Type) KEEL_USE_(WRITE, KEEL_TYPE(Type))          /**< KEEL_USE_WRITE */
#define KEEL_EDITS(Type) KEEL_USE_(EDIT, KEEL_TYPE(Type))            /**< KEEL_USE_EDIT */
#define KEEL_EMITS(Type) KEEL_USE_(EMIT, KEEL_TYPE(Type))            /**< KEEL_USE_EMIT */
#define KEEL_READS_INBOX(Type) KEEL_USE_(INBOX, KEEL_TYPE(Type))     /**< KEEL_USE_INBOX */
#define KEEL_READS_REMOVED(Type) KEEL_USE_(REMOVED, KEEL_TYPE(Type)) /**< KEEL_USE_REMOVED */
#define KEEL_READS_DELETED(Type) KEEL_USE_(DELETED, KEEL_TYPE(Type)) /**< KEEL_USE_DELETED */
#define KEEL_READS_ENTITIES KEEL_USE_(ENTITIES, KEEL_NULL_)          /**< KEEL_USE_ENTITIES */
#define KEEL_READS_DESPAWNED KEEL_USE_(DESPAWNED, KEEL_NULL_)        /**< KEEL_USE_DESPAWNED */

/** KEEL_USE_READ_RESOURCE */
#define KEEL_READS_RESOURCE(name) \
    KEEL_MAKE_(keel_use, KEEL_USE_READ_RESOURCE, KEEL_NULL_, KEEL_NULL_, (name))

/** KEEL_USE_WRITE_RESOURCE */
#define KEEL_WRITES_RESOURCE(name) \
    KEEL_MAKE_(keel_use, KEEL_USE_WRITE_RESOURCE, KEEL_NULL_, KEEL_NULL_, (name))

#include <keel/detail/system.h>

#endif
