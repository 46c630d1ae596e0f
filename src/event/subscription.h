/* A system's place in one log, and its inbox. */
#ifndef KEEL_SRC_EVENT_SUBSCRIPTION_H
#define KEEL_SRC_EVENT_SUBSCRIPTION_H

#include "event/inbox.h"
#include "world/state.h"

typedef struct keel_subscription {
    keel_storage *storage;
    keel_use_kind kind; /* READ or INBOX for events; REMOVED; DELETED. */
    bool may_add;       /* The system can add to the channel while it reads it. */
    uint8_t unclaimed;  /* Inboxes sorted for it since it last ran. This decides no result. */
    keel_reader reader;
    uint64_t until; /* For events: the end of the channel when this run of the system began. */
    /* For KEEL_USE_INBOX, while the system runs: its own, or another reader's. */
    const keel_inbox *inbox;
    uint64_t missed;
    keel_inbox own_inbox;
    /* Room for keel_lead::mailed, and the view that has taken it for this run. */
    KEEL_ARRAY(uint64_t) mailed;
    const keel_view *mailed_view;
} keel_subscription;

/* Starts a run of its system. */
keel_status keel_subscription_open(keel_subscription *subscription, const keel_parallel *parallel);

/* Sorts a type's newest events, if several readers of its inbox have seen all before them. No
 * reader is running. */
void keel_subscriptions_share_inbox(keel_storage *storage, const keel_parallel *parallel);

void keel_subscription_release(keel_subscription *subscription);

/* No reader is running. */
void keel_subscription_survey(keel_subscription *subscription, keel_survey *survey);

/* The context's subscription to a type's inbox; or null, with the error recorded. */
const keel_subscription *keel_ctx_inbox_subscription(keel_ctx *ctx, const keel_type *type);

#endif
