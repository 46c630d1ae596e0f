/** @file
 * Worlds, and the contexts through which code reaches them.
 *
 * A system is handed a context that allows what it declared. A world is itself a context, the one
 * that allows everything, so every function that takes a context reads the same outside a system.
 *
 * **Threads.** A context is used by one thread at a time: a system's by the thread that it was
 * handed to, until the system returns; a world by any one thread, while no run is under way. That
 * is the rule for every function that takes either, unless it says otherwise.
 *
 * **Misuse in a system** (undeclared access, a bad argument, a failed allocation) also fails that
 * system, so its run reports it even if the system ignores the result. A dead entity or a missing
 * component does not: those are ordinary results. */
#ifndef KEEL_WORLD_H
#define KEEL_WORLD_H

#include <keel/type.h>

KEEL_BEGIN_C_

/** What a system may do to its world. */
typedef struct keel_ctx keel_ctx;

/** A world. A function that takes a world and not a context works only between runs. */
typedef struct keel_ctx keel_world;

struct keel_pool;

/** Options of a world. */
typedef struct keel_world_desc {
    size_t struct_size;              /**< As in every descriptor. */
    const keel_allocator *allocator; /**< Null for the default. */
    unsigned threads;       /**< Threads that run systems, the caller included; 0 for all usable. */
    struct keel_pool *pool; /**< A pool to use in place of `threads`. It must outlive the world. */
    bool force_sharing;     /**< Hands even the cheapest work to other threads. For tests. */
    /** Keel arranges the rows so that joins run at the speed of arrays. In return, any run or flush
     * may move any component's rows. */
    bool auto_group;
    /** What would otherwise go wrong in silence, or only at some size, is an error. */
    KEEL_ALIGNED_AS_POINTER_ bool strict;
} keel_world_desc;

/** Creates an empty world, or returns null. `desc` may be null. It starts no thread until a run
 * wants one. Any thread. */
KEEL_API keel_world *keel_world_create(const keel_world_desc *desc);

/** Destroys a world: its workloads and cursors, then its components, its events and last its
 * uniques, each in the order of their names. Null is allowed. It is refused during a run or a loop.
 */
KEEL_API keel_status keel_world_destroy(keel_world *world);

/** Fills `types` with up to `capacity` of the types that the world has a storage for, in the order
 * of their names, and returns how many there are. Access: exclusive. */
KEEL_API size_t keel_world_list_types(keel_ctx *ctx, const keel_type **types, size_t capacity);

/** Returns unused memory to the allocator: spare capacity for rows, events, commands and timers,
 * and caches. It changes no later result. It may move values, so it invalidates every pointer to
 * one, and to the world's scratch memory. Shrinking can need memory: after KEEL_ERROR_MEMORY the
 * world is whole, and partly trimmed. */
KEEL_API keel_status keel_world_trim(keel_world *world);

/** What a world's memory is for. The other categories add up to KEEL_MEMORY_ALL. */
typedef enum keel_memory_category {
    KEEL_MEMORY_ALL = 0,    /**< Exactly what its allocator has given it and not had back. */
    KEEL_MEMORY_STORAGES,   /**< All that keel_storage_memory() shows as reserved. */
    KEEL_MEMORY_ARCHETYPES, /**< The tables by which rows are arranged. */
    KEEL_MEMORY_COMMANDS,   /**< Queues, and the lists of a flush. */
    KEEL_MEMORY_EVENTS,     /**< Events on their way to a log, and inboxes. */
    KEEL_MEMORY_SCRATCH,    /**< For keel_ctx_scratch() and queries. */
    KEEL_MEMORY_VIEWS,      /**< Loops and the chunks that they keep. */
    KEEL_MEMORY_SYSTEMS,    /**< Systems and cursors, with a context for each slice. */
    KEEL_MEMORY_PROPERTIES, /**< Indexes, watches and tallies. */
    KEEL_MEMORY_TIMERS,     /**< Timers and their queue. */
    KEEL_MEMORY_SNAPSHOTS,  /**< Room for loading, saving and packing; not a keel_snapshot's own. */
    KEEL_MEMORY_OTHER       /**< The rest, such as plans, reports, names and its own pool. */
} keel_memory_category;

/** Measures one category of a world's memory, in bytes as they were asked of its allocator.
 * Access: exclusive. */
KEEL_API keel_status keel_world_memory(keel_ctx *ctx, keel_memory_category category, size_t *bytes);

/** The first misuse or failure on this context, with its message, or KEEL_OK. It catches what a
 * loop or a run of unchecked calls could not return, but not a dead entity or a missing component.
 * Asking a world clears it. */
KEEL_API keel_status keel_ctx_status(keel_ctx *ctx);

/** Calls `body` and returns its result. Failures inside `body` do not reach keel_ctx_status(),
 * which is afterwards as it was before. It is for tools that try what a user asks for. `body`
 * cannot destroy the world. */
KEEL_API keel_status keel_world_try(keel_world *world,
                                    keel_status (*body)(void *user, keel_world *world), void *user);

KEEL_END_C_

/** `KEEL_WORLD()` or `KEEL_WORLD(.threads = 2)`: keel_world_create() with `auto_group`, `strict`
 * and any other fields of keel_world_desc. No later release makes it set more. */
#define KEEL_WORLD(...) keel_world_create(KEEL_WORLD_DESC(__VA_ARGS__))

/** The descriptor that KEEL_WORLD() passes, for an ensemble or a clone. */
#define KEEL_WORLD_DESC(...) \
    KEEL_DESC_OR_NONE_(keel_world_desc, .auto_group = true, .strict = true, __VA_ARGS__)

#endif
