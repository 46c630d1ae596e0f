/* A system's read position in one log, and its inbox. */
#ifndef KEEL_SRC_EVENT_SUBSCRIPTION_H
#define KEEL_SRC_EVENT_SUBSCRIPTION_H

#include "event/inbox.h"
#include "world/state.h"

typedef struct keel_subscription {
    keel_storage *storage;
    keel_use_kind kind; /* READ or INBOX for events; REMOVED; DELETED. */
    bool may_add;       /* The system can add to the channel while it reads it. */
    /* Shared inboxes sorted for this reader since it last ran. No result depends on it. */
    uint8_t unused_inboxes;
    keel_reader reader;
    uint64_t until; /* For events: the end of the channel when this run of the system began. */
    /* For KEEL_USE_INBOX, while the system runs: `own_inbox`, or that of another reader. */
    const keel_inbox *inbox;
    uint64_t missed;
    keel_inbox own_inbox;
    /* The memory of keel_lead::recipients, and the view that uses it in this run. */
    KEEL_ARRAY(uint64_t) recipients;
    const keel_view *recipients_view;
} keel_subscription;

/* Prepares the subscription for a run of its system. */
keel_status keel_subscription_open(keel_subscription *subscription, const keel_parallel *parallel);

/* Sorts a type's newest events once for all, if several inbox readers have exactly those left to
 * read. No reader may be running. */
void keel_subscriptions_share_inbox(keel_storage *storage, const keel_parallel *parallel);

void keel_subscription_release(keel_subscription *subscription);

/* No reader may be running. */
void keel_subscription_survey(keel_subscription *subscription, keel_survey *survey);

/* The context's subscription to a type's inbox; or null, with the error recorded. */
const keel_subscription *keel_ctx_inbox_subscription(keel_ctx *ctx, const keel_type *type);

#endif
