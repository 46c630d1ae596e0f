/** @file
 * Events, logs of removals, and reductions: what systems tell each other in serial order.
 *
 * A reader is a system or cursor that declares the type. It sees each entry made since it was
 * registered, once: in this run if it comes after the emitter, otherwise in the next. An entry is
 * kept until the slowest reader has seen it. With no reader, nothing is kept. A reader's own
 * direct removals count as seen when it returns. */
#ifndef KEEL_EVENT_H
#define KEEL_EVENT_H

#include <keel/world.h>

KEEL_BEGIN_C_

/** Unread entries in one log. */
#define KEEL_MAX_LOG_ENTRIES 2000000000

/** Entries that a reader has not seen, oldest first. All zeros on an error. The pointers last until
 * the system returns, even if it adds to the same log; but a cap may then destroy the values. */
typedef struct keel_log {
    size_t count; /**< Entries. With none, both pointers are null. */
    /** Each event's address, or the entity that lost a component. An integer key is in `bits`. */
    const keel_entity *entities;
    const void *values; /**< Each event, or deleted value. */
    uint64_t missed;    /**< Earlier entries that the cap dropped before this reader came. */
} keel_log;

/** Emits an event, which the world then owns. Its address is 0. Access: emit. */
KEEL_API keel_status keel_event_emit(keel_ctx *ctx, keel_value event);

/** Emits an event addressed to an entity. Access: emit. */
KEEL_API keel_status keel_event_send(keel_ctx *ctx, keel_entity entity, keel_value event);

/** Emits an event addressed to an integer key, such as a cell's number. Access: emit. */
KEEL_API keel_status keel_event_send_key(keel_ctx *ctx, uint64_t key, keel_value event);

/** All unseen events of a type. Access: KEEL_READS() or KEEL_READS_INBOX(). */
KEEL_API keel_log keel_event_read(keel_ctx *ctx, const keel_type *type);

/** The unseen events addressed to an entity. Access: KEEL_READS_INBOX(). */
KEEL_API keel_log keel_event_read_inbox(keel_ctx *ctx, keel_entity entity, const keel_type *type);

/** The unseen events addressed to an integer key. Access: KEEL_READS_INBOX(). */
KEEL_API keel_log keel_event_read_inbox_key(keel_ctx *ctx, uint64_t key, const keel_type *type);

/** The entities that lost a component, by any route; no values. Access: KEEL_READS_REMOVED(). */
KEEL_API keel_log keel_storage_read_removed(keel_ctx *ctx, const keel_type *type);

/** The values deleted, cleared or despawned, with their entities. Access: KEEL_READS_DELETED(). */
KEEL_API keel_log keel_storage_read_deleted(keel_ctx *ctx, const keel_type *type);

/** This slice's part of a reduction, to add to, or null on misuse. It starts as the type's default
 * and lasts until the system returns. Parts are combined in the order system, slice, and later
 * systems read the total as a unique. Access: emit, in a system that is not exclusive. */
KEEL_API void *keel_reduction_part(keel_ctx *ctx, const keel_type *type);

KEEL_END_C_

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/** `KEEL_EMIT(ctx, Hit, 10)`: keel_event_emit() with a KEEL_VALUE(), inlined. */
#define KEEL_EMIT(ctx, ...) keel_send_key_((ctx), 0, KEEL_SIZED_VALUE_(__VA_ARGS__))

/** `KEEL_SEND(ctx, target, Hit, 10)`: keel_event_send() with a KEEL_VALUE(), inlined. */
#define KEEL_SEND(ctx, entity, ...) keel_send_((ctx), (entity), KEEL_SIZED_VALUE_(__VA_ARGS__))

/** keel_event_send_key() with a KEEL_VALUE(), inlined. */
#define KEEL_SEND_KEY(ctx, key, ...) keel_send_key_((ctx), (key), KEEL_SIZED_VALUE_(__VA_ARGS__))

/** Runs the statement that follows for each unseen event, as `const Type *event`. */
#define KEEL_EACH_EVENT(ctx, Type, event) \
    KEEL_EACH_IN_LOG_(keel_event_read((ctx), KEEL_TYPE(Type)), Type, event)

/** KEEL_EACH_EVENT() for the events addressed to an entity. */
#define KEEL_EACH_INBOX(ctx, entity, Type, event) \
    KEEL_EACH_IN_LOG_(keel_event_read_inbox((ctx), (entity), KEEL_TYPE(Type)), Type, event)

/** KEEL_EACH_EVENT() for the events addressed to an integer key. */
#define KEEL_EACH_INBOX_KEY(ctx, key, Type, event) \
    KEEL_EACH_IN_LOG_(keel_event_read_inbox_key((ctx), (key), KEEL_TYPE(Type)), Type, event)

/** Inside one of those loops, the entity that `event` is addressed to. A key is in its `bits`. */
#define KEEL_ADDRESS_OF(event) (*keel_log_##event.entities)

/** keel_reduction_part(), as a `Type *`. */
#define KEEL_PART(ctx, Type) KEEL_CAST_(Type *, keel_reduction_part((ctx), KEEL_TYPE(Type)))

/* NOLINTEND(bugprone-macro-parentheses) */

#include <keel/detail/event.h>

#endif
