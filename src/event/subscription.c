/* Reading events and removals, and sorting an inbox once for all who read it. */
#include "event/subscription.h"

#include "event/events.h"

enum {
    /* A reader that has left this many shared inboxes unused seldom runs, so sorting its growing
     * backlog in advance would be wasted. */
    MOST_UNUSED_INBOXES = 3
};

/* The sequence number of the first of a reader's unseen events. */
static uint64_t start_of(const keel_subscription *subscription, keel_log unseen)
{
    return subscription->reader.position + unseen.missed;
}

keel_status keel_subscription_open(keel_subscription *subscription, const keel_parallel *parallel)
{
    const keel_channel *channel = subscription->reader.channel;
    subscription->until = keel_channel_next(channel);
    if (subscription->kind != KEEL_USE_INBOX)
        return KEEL_OK;
    keel_log unseen = keel_reader_unseen(&subscription->reader);
    subscription->missed = unseen.missed;
    subscription->unused_inboxes = 0;
    subscription->recipients_view = NULL;
    static const keel_inbox empty;
    subscription->inbox = &empty;
    if (channel->sorted.inbox != &subscription->own_inbox)
        keel_inbox_drop_copies(&subscription->own_inbox);
    if (!unseen.count)
        return KEEL_OK;
    const keel_sorted_entries *sorted = &channel->sorted;
    if (sorted->inbox && sorted->from == start_of(subscription, unseen) &&
        sorted->until == subscription->until) {
        subscription->inbox = sorted->inbox;
        return KEEL_OK;
    }
    subscription->inbox = &subscription->own_inbox;
    return keel_inbox_build(&subscription->own_inbox, subscription->storage, unseen, parallel);
}

static keel_subscription *inbox_reader(const keel_channel *channel, size_t place)
{
    keel_reader *reader = channel->readers.items[place];
    if (reader == &channel->awaited)
        return NULL;
    keel_subscription *subscription =
        (keel_subscription *)((char *)reader - offsetof(keel_subscription, reader));
    return subscription->kind == KEEL_USE_INBOX ? subscription : NULL;
}

/* The shared inbox is the `own_inbox` of one of the readers. That reader rebuilds it only after the
 * log has changed, and by then the other readers cannot use the old contents either. */
void keel_subscriptions_share_inbox(keel_storage *storage, const keel_parallel *parallel)
{
    keel_channel *channel = &storage->events;
    if (channel->readers.count < 2 ||
        (channel->sorted.inbox && channel->sorted.until == keel_channel_next(channel)))
        return;
    keel_subscription *owner = NULL;
    size_t sharers = 0;
    bool expected = false;
    for (size_t i = 0; i < channel->readers.count; i++) {
        keel_subscription *reader = inbox_reader(channel, i);
        if (!reader || reader->reader.position == keel_channel_next(channel) ||
            (owner && reader->reader.position < owner->reader.position))
            continue;
        if (!owner || reader->reader.position > owner->reader.position) {
            owner = reader;
            sharers = 0;
            expected = false;
        }
        sharers++;
        expected |= reader->unused_inboxes < MOST_UNUSED_INBOXES;
        reader->unused_inboxes += reader->unused_inboxes < MOST_UNUSED_INBOXES;
    }
    channel->sorted.inbox = NULL;
    if (sharers < 2 || !expected)
        return;
    keel_log unseen = keel_reader_unseen(&owner->reader);
    /* If memory runs out, each reader builds its own inbox, and reports any failure itself. */
    if (keel_inbox_build(&owner->own_inbox, storage, unseen, parallel) == KEEL_OK)
        channel->sorted = (keel_sorted_entries){&owner->own_inbox, start_of(owner, unseen),
                                                keel_channel_next(channel)};
}

/* A reader of an inbox may read the events as a list too. */
static const keel_subscription *find_subscription(const keel_ctx *ctx, uint32_t id,
                                                  keel_use_kind kind)
{
    for (size_t i = 0; i < ctx->declared->subscriptions.count; i++) {
        const keel_subscription *subscription = ctx->declared->subscriptions.items[i];
        if (subscription->storage->type->id == id &&
            (subscription->kind == kind ||
             (kind == KEEL_USE_READ && subscription->kind == KEEL_USE_INBOX)))
            return subscription;
    }
    return NULL;
}

KEEL_OUT_OF_LINE static const keel_subscription *
subscription_checked(keel_ctx *ctx, const keel_type *type, keel_use_kind kind)
{
    const keel_type_record *record;
    if (keel_ctx_find_type(ctx, type, &record) != KEEL_OK || !record)
        return NULL;
    const keel_subscription *subscription = find_subscription(ctx, record->type.id, kind);
    if (subscription)
        return subscription;
    if (kind == KEEL_USE_REMOVED)
        keel_ctx_refuse_undeclared(ctx, "read the removals of", "READS_REMOVED", &record->type);
    else if (kind == KEEL_USE_DELETED)
        keel_ctx_refuse_undeclared(ctx, "read the deletions of", "READS_DELETED", &record->type);
    else if (record->type.role != KEEL_ROLE_EVENT)
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_TYPE, "'%s' was not declared with KEEL_EVENT",
                          record->type.name);
    else
        keel_ctx_refuse_undeclared(ctx, "read the events of",
                                   kind == KEEL_USE_READ ? "READS" : "READS_INBOX", &record->type);
    return NULL;
}

static keel_log read_log(keel_ctx *ctx, const keel_type *type, keel_use_kind kind)
{
    const keel_subscription *subscription = subscription_checked(ctx, type, kind);
    if (!subscription)
        return (keel_log){0};
    if (subscription->may_add)
        keel_channel_lend(subscription->reader.channel, subscription->storage->type);
    keel_log log = keel_reader_unseen(&subscription->reader);
    /* Like any other system, an exclusive one sees its own events only in its next run. */
    uint64_t own = keel_channel_next(subscription->reader.channel) - subscription->until;
    if (kind == KEEL_USE_READ)
        log.count = own < log.count ? log.count - (size_t)own : 0;
    return log.count ? log : (keel_log){.missed = log.missed};
}

keel_log keel_event_read(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_READ);
}

keel_log keel_storage_read_removed(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_REMOVED);
}

keel_log keel_storage_read_deleted(keel_ctx *ctx, const keel_type *type)
{
    return read_log(ctx, type, KEEL_USE_DELETED);
}

keel_log keel_event_read_inbox_key(keel_ctx *ctx, uint64_t key, const keel_type *type)
{
    const keel_subscription *subscription =
        ctx && type && ctx->mode ? find_subscription(ctx, type->id, KEEL_USE_INBOX) : NULL;
    if (!subscription)
        subscription = subscription_checked(ctx, type, KEEL_USE_INBOX);
    if (!subscription)
        return (keel_log){0};
    const keel_inbox *inbox = subscription->inbox;
    keel_inbox_run run = keel_inbox_find(inbox, key);
    size_t size = inbox->sorted.size;
    return (keel_log){run.count, run.count ? inbox->sorted.keys + run.first : NULL,
                      run.count && size ? inbox->sorted.values + run.first * size : NULL,
                      subscription->missed};
}

keel_log keel_event_read_inbox(keel_ctx *ctx, keel_entity entity, const keel_type *type)
{
    if (!(entity.bits & KEEL_PENDING_BIT))
        return keel_event_read_inbox_key(ctx, entity.bits, type);
    if (keel_ctx_check(ctx) == KEEL_OK)
        keel_ctx_refuse_pending(ctx);
    return (keel_log){0};
}

void keel_subscription_release(keel_subscription *subscription)
{
    keel_inbox_release(&subscription->own_inbox, subscription->storage->allocator);
    KEEL_ARRAY_RELEASE(subscription->storage->allocator, &subscription->recipients);
}

void keel_subscription_survey(keel_subscription *subscription, keel_survey *survey)
{
    KEEL_SURVEY_SPARE(survey, &subscription->recipients);
    keel_inbox_survey(&subscription->own_inbox, survey);
    keel_sorted_entries *sorted = &subscription->reader.channel->sorted;
    if (sorted->inbox == &subscription->own_inbox && !sorted->inbox->sorted.end)
        sorted->inbox = NULL;
}

const keel_subscription *keel_ctx_inbox_subscription(keel_ctx *ctx, const keel_type *type)
{
    return subscription_checked(ctx, type, KEEL_USE_INBOX);
}
