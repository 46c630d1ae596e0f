/* A context: who is using the world, what they may do, and what they have produced.
 * There is one for the world itself, one for flushes, and one per slice of each system. */
#ifndef KEEL_SRC_WORLD_CONTEXT_H
#define KEEL_SRC_WORLD_CONTEXT_H

#include "base/arena.h"
#include "base/bitset.h"
#include "base/error.h"
#include "base/parallel.h"
#include "storage/storage.h"

#include <keel/detail/outbox.h>
#include <keel/system.h>

typedef struct keel_state keel_state;

typedef enum keel_access_mode {
    KEEL_MODE_NONE,     /* A world that is running, a system that has returned, or a hook. */
    KEEL_MODE_DECLARED, /* Only what its system or cursor declared. */
    KEEL_MODE_ALL       /* Nothing else is running. */
} keel_access_mode;

/* A type whose values a system accumulates. */
typedef struct keel_accumulation {
    keel_storage *storage;
    keel_use_kind kind; /* SUM, MIN or MAX. */
    bool in_arrays;
    struct keel_accumulation_buffers *buffers; /* Null until many threads apply it. */
} keel_accumulation;

/* What a system declared. Its slices share it, and it is constant while they run. */
typedef struct keel_declared_access {
    uint64_t since; /* The tick of its last good run; it sees later stamps. */
    void *user;
    /* By storage resource, each a subset of the one before. */
    keel_bitset reads, writes, edits;
    /* What a split system writes. These are in none of the masks above, because access to them
     * depends on the row. */
    keel_bitset shared;
    /* What a confined system may use only in its own rows, and those of them that it writes. These
     * are not in the first three either. */
    keel_bitset confined, confined_writes;
    const keel_view *confined_to;
    bool (*reaches)(const keel_ctx *ctx, keel_entity entity, bool to_write);
    bool creates, commands, sees_entities;
    bool read_only;   /* A condition: it may not visit a view that writes. */
    bool local;       /* It changes only local types, and its counters may decide nothing. */
    bool sees_stamps; /* One of its views has a tracking term. */
    /* Its slices follow measured time, so no result may depend on where they end. */
    bool cut_by_cost;
    bool counts_later; /* In this run, the system counts the split view's chunks for its slices. */
    KEEL_ARRAY(keel_use) uses; /* With registered types, views and names. */
    const keel_view *split;
    const struct keel_lead
        *split_lead; /* What the slices of `split` divide, in the run under way. */
    KEEL_ARRAY(struct keel_subscription *) subscriptions;
    KEEL_ARRAY(keel_storage *) emits;
    KEEL_ARRAY(keel_accumulation) accumulations;
    const char *kind,
        *name; /* For messages: "system" or "cursor", and which. Null for the world. */
} keel_declared_access;

/* The storages whose rows an open loop relies on. Their rows may not come, go or move until it
 * ends. */
typedef struct keel_hold {
    struct keel_hold *next;
    keel_storage *const *storages;
    uint32_t count;
    bool follows_links; /* The loop also relies on the targets of the links among them. */
} keel_hold;

struct keel_ctx {
    _Alignas(KEEL_CACHE_LINE) union {
        keel_ctx_head_ inlined; /* As programs see it. */
        struct {
            struct keel_outbox *outboxes; /* Null unless its system sends something. */
            keel_access_mode mode;
            keel_status status;       /* Of the first failure. */
            struct keel_queue *queue; /* Null until it may queue commands. */
        };
    };
    keel_state *state;
    const keel_declared_access *declared;
    uint64_t tick; /* What its writes are stamped with. The world's is the clock. */
    keel_hold *holds;
    keel_loop *loops; /* Like `outboxes` and `queue`, a higher layer defines, sets and frees it. */

    /* A short run touches only two cache lines: the fields above, and those from here to
     * `counters.runs`. */
    const keel_parallel *parallel;
    keel_arena scratch;
    keel_counters counters; /* Rows and chunks are counted by the loops. */
    /* In the world's context: it has handed out rows to write since the observers' last sync. */
    bool has_dirty_rows;
    keel_slice slice;
    uint32_t number; /* Its slice's place among those of the system's run. */
    /* The loop over the split view yields one row at a time, so that a lookup of another entity
     * than the current one can be detected. `reached` is then the position after the latest of
     * those rows. */
    bool stepping;
    size_t reached;
    keel_journal journal; /* Of a slice. */
    keel_error error;
};

/* Records the calling thread's latest failure on the context, under the system's name, and returns
 * its status. Use it for misuse and failed allocations, which fail a system. */
keel_status keel_ctx_record(keel_ctx *ctx);

/* The long path of keel_world_keep(). */
void keel_world_keep_latest(keel_world *world);

/* Keeps the failure, if `status` is one, of a call on a world that a program may try and then do
 * without, such as a load. It ends a drive or an ensemble's run only in a strict world. Returns
 * `status`. `world` may be null or busy. */
static inline keel_status keel_world_keep(keel_world *world, keel_status status)
{
    if (status != KEEL_OK)
        keel_world_keep_latest(world);
    return status;
}

/* Returns and clears the world's first failure of those that end a drive or an ensemble's run. */
keel_status keel_world_take_failure(keel_world *world);

/* Sets a failure and records it. */
#define KEEL_REFUSE(ctx, status, ...) \
    (keel_error_set((status), __VA_ARGS__), keel_ctx_record(ctx), (status))

/* KEEL_TRY() that records the failure. */
#define KEEL_TRY_IN(ctx, call)                        \
    do {                                              \
        keel_status try_status_ = (call);             \
        if (try_status_ != KEEL_OK)                   \
            return keel_ctx_record(ctx), try_status_; \
    } while (0)

void keel_ctx_explain_suspended(const keel_ctx *ctx);

/* Refuses a context that is null or is suspended. */
static inline keel_status keel_ctx_check(const keel_ctx *ctx)
{
    if (!ctx)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the world or context is null");
    if (ctx->mode != KEEL_MODE_NONE)
        return KEEL_OK;
    keel_ctx_explain_suspended(ctx);
    return KEEL_ERROR_BUSY;
}

/* Refuses all but the world and exclusive systems. `action` completes "cannot ...". */
static inline keel_status keel_ctx_check_exclusive(keel_ctx *ctx, const char *action)
{
    if (KEEL_LIKELY_(ctx && ctx->mode == KEEL_MODE_ALL))
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check(ctx));
    return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS, "cannot %s unless it declares .exclusive", action);
}

/* Refuses all but a world that is outside any run, loop or hook. */
keel_status keel_world_check_idle(keel_world *world, const char *action);

/* Checks the context, the type and the declared access, which is READ, WRITE or EDIT, and gives the
 * storage, creating it if the context may. Event types are refused, and so is changing a managed
 * type. What a split system writes passes for READ and WRITE: see keel_ctx_check_row(). What a
 * system is confined to is refused. */
keel_status keel_ctx_borrow(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                            keel_storage **storage);

/* The same for a caller that passes each row to keel_ctx_check_row(), so confined types pass. */
keel_status keel_ctx_borrow_row(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                                keel_storage **storage);

/* Borrows every row to read, which a slice may not if its system writes them. */
keel_status keel_ctx_borrow_whole(keel_ctx *ctx, const keel_type *type, keel_storage **storage);

/* Refuses a derived type, for whatever needs rows. */
keel_status keel_type_check_stored(const keel_type *type);

/* Scratch memory for one value; or null, with the error recorded. */
void *keel_ctx_take_value(keel_ctx *ctx, const keel_type *type);

/* Whether to tell a storage of the rows that this context hands out to be written. Slices do not,
 * as they would race: their system does it for them when it ends. */
static inline bool keel_ctx_marks_dirty(const keel_ctx *ctx, const keel_storage *storage)
{
    return storage->dirty.ring &&
           !keel_bitset_has_inline(&ctx->declared->shared, storage->resource);
}

static inline void keel_ctx_mark_dirty(keel_ctx *ctx, keel_storage *storage, keel_entity entity)
{
    if (!keel_ctx_marks_dirty(ctx, storage))
        return;
    ctx->has_dirty_rows = true;
    keel_storage_mark_dirty(storage, entity);
}

/* The parts of keel_ctx_borrow(), for a registered type and a checked context. */
keel_status keel_type_check_use(const keel_type *type, keel_use_kind access);
keel_status keel_ctx_check_declared(keel_ctx *ctx, const keel_type *type, keel_use_kind access,
                                    keel_storage **storage);

/* Refuses a row that another slice may be writing, or could be if there were more rows; and one
 * that is not a confined system's own. */
keel_status keel_ctx_check_row(keel_ctx *ctx, const keel_storage *storage, keel_entity entity,
                               bool to_write);

/* Whether one of the context's open loops relies on the storage's rows. Every loop relies on the
 * rows of a type that hides. */
static inline bool keel_ctx_holds(const keel_ctx *ctx, const keel_storage *storage)
{
    for (const keel_hold *hold = ctx->holds; hold; hold = hold->next)
        for (size_t i = 0; i < hold->count; i++)
            if (hold->storages[i] == storage || storage->hider)
                return true;
    return false;
}

/* Refuses a change of the storage's rows that would disturb one of the context's open loops. */
keel_status keel_ctx_check_unheld(keel_ctx *ctx, keel_storage *storage);

/* Refuses a pending handle as misuse, and answers KEEL_ERROR_ENTITY for one that is not alive. */
keel_status keel_ctx_check_alive(keel_ctx *ctx, keel_entity entity);
keel_status keel_ctx_refuse_pending(keel_ctx *ctx);

/* keel_value_visit_entities() with this world's hooks, for a visitor that changes nothing. */
void keel_ctx_visit_entities(keel_ctx *ctx, const keel_type_record *record, const void *data,
                             keel_entity_visit_fn visit, void *visitor);

/* The long path of keel_value_has_pending(). */
bool keel_ctx_find_pending(keel_ctx *ctx, const keel_type_record *record, const void *data);

/* `data` may be null. */
static inline bool keel_value_has_pending(keel_ctx *ctx, const keel_type_record *record,
                                          const void *data)
{
    if (!record->has_entities || !data)
        return false;
    if (record->type.flags & KEEL_TYPE_HOLDS_ENTITIES)
        return keel_ctx_find_pending(ctx, record, data);
    for (size_t i = 0; i < record->entity_count; i++)
        if (keel_value_entity(record, data, i).bits & KEEL_PENDING_BIT)
            return true;
    return false;
}

/* Refuses a value that is about to be stored with a pending handle in it. */
static inline keel_status keel_ctx_check_value(keel_ctx *ctx, const keel_type_record *record,
                                               const void *data)
{
    return keel_value_has_pending(ctx, record, data) ? keel_ctx_refuse_pending(ctx) : KEEL_OK;
}

/* Suspends the context while user code runs that may not use it, and returns its mode. */
static inline keel_access_mode keel_ctx_suspend(keel_ctx *ctx)
{
    keel_access_mode mode = ctx->mode;
    ctx->mode = KEEL_MODE_NONE;
    return mode;
}

/* Resumes the context, and then records `status` if it is a failure. Returns it. */
static inline keel_status keel_ctx_resume(keel_ctx *ctx, keel_access_mode mode, keel_status status)
{
    ctx->mode = mode;
    return status == KEEL_OK ? KEEL_OK : keel_ctx_record(ctx);
}

#endif
