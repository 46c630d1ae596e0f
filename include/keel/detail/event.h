/* The inlined part of sending, and the loops over a log. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_EVENT_H
#define KEEL_DETAIL_EVENT_H

#include <keel/detail/outbox.h>
#include <keel/event.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
KEEL_INLINE_ keel_status keel_send_(keel_ctx *ctx_, keel_entity entity_, keel_value event_,
                                    size_t size_)
{
    return keel_outbox_add_(ctx_, KEEL_FOR_EVENTS_, entity_.bits, entity_, event_, size_)
               ? KEEL_OK
               : keel_event_send(ctx_, entity_, event_);
}

KEEL_INLINE_ keel_status keel_send_key_(keel_ctx *ctx_, uint64_t key_, keel_value event_,
                                        size_t size_)
{
    return keel_outbox_add_(ctx_, KEEL_FOR_EVENTS_, key_, KEEL_NO_ENTITY, event_, size_)
               ? KEEL_OK
               : keel_event_send_key(ctx_, key_, event_);
}

/* clang-format off */
#define KEEL_EACH_IN_LOG_(log, Type, event) \
    for (keel_log keel_log_##event = log; keel_log_##event.count; keel_log_##event.count = 0) \
        for (const Type *event = KEEL_CAST_(const Type *, keel_log_##event.values); \
             keel_log_##event.count; keel_log_##event.count--, \
             keel_log_##event.entities++, event++)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
