/* Measuring the timers' memory, and packing them into no more than they need. */
#include "timer/timer.h"

static bool is_free(const keel_timer_channel *channel, uint32_t slot)
{
    return !keel_timer_at(channel, slot)->handle.bits[0];
}

/* Moves the last records into the free slots. The old copy of each keeps its new slot in its count,
 * for requeue(). */
static void close_gaps(keel_timer_channel *channel)
{
    for (uint32_t slot = 0; slot < channel->used; slot++) {
        while (slot < channel->used && is_free(channel, channel->used - 1))
            channel->used--;
        if (slot == channel->used || !is_free(channel, slot))
            continue;
        keel_timer_record *last = keel_timer_at(channel, --channel->used);
        memcpy(keel_timer_at(channel, slot), last, channel->stride);
        last->when.count = slot;
    }
    channel->free_slot = 0;
}

typedef struct requeuing {
    const keel_timers *timers;
    keel_timer_queue *queue;
} requeuing;

static bool requeue(void *user, keel_timer_entry entry)
{
    const requeuing *job = user;
    const keel_timer_channel *channel = job->timers->channels.items[entry.channel];
    if (entry.slot >= channel->used)
        entry.slot = (uint32_t)keel_timer_at(channel, entry.slot)->when.count;
    keel_timer_queue_push(job->queue, entry);
    return false;
}

/* Closes the gaps, and moves each queue's entries to the matching queue in `fresh`, which has room
 * for them and replaces it. */
static void pack(keel_timers *timers, keel_timer_queue *fresh, const keel_allocator *allocator)
{
    timers->mapped = false;
    for (size_t i = 0; i < timers->channels.count; i++) {
        keel_map_release(&timers->channels.items[i]->by_handle, allocator);
        close_gaps(timers->channels.items[i]);
    }
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++) {
        keel_timer_queue *queue = timers->queues[i];
        if (!queue)
            continue;
        fresh[i].base = queue->base;
        fresh[i].preview = queue->preview;
        fresh[i].user = queue->user;
        keel_timer_queue_filter(queue, requeue, &(requeuing){timers, &fresh[i]});
        KEEL_ARRAY_RELEASE(allocator, &queue->blocks);
        *queue = fresh[i];
    }
}

static keel_status fit_records(keel_timer_channel *channel, const keel_allocator *allocator)
{
    if (channel->used == channel->capacity)
        return KEEL_OK;
    unsigned char *records = keel_resize(allocator, channel->records, channel->capacity,
                                         channel->used, channel->stride, channel->align);
    if (!records)
        return KEEL_ERROR_MEMORY;
    channel->records = records;
    channel->capacity = channel->used;
    return KEEL_OK;
}

static keel_status trim(keel_state *state, keel_timers *timers)
{
    const keel_allocator *allocator = &state->allocator;
    /* The timers of dead entities stay: when they are swept is part of the state that snapshots
     * hold. */
    keel_timers_sweep(state, false);
    keel_timer_queue fresh[KEEL_QUEUE_COUNT] = {0};
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i] &&
            keel_timer_queue_reserve(&fresh[i], allocator, timers->queues[i]->count) != KEEL_OK) {
            while (i-- > 0)
                KEEL_ARRAY_RELEASE(allocator, &fresh[i].blocks);
            return KEEL_ERROR_MEMORY;
        }
    pack(timers, fresh, allocator);
    for (size_t i = 0; i < timers->channels.count; i++)
        KEEL_TRY(fit_records(timers->channels.items[i], allocator));
    return KEEL_OK;
}

void keel_timers_survey(keel_state *state, keel_survey *survey)
{
    keel_timers *timers = keel_timers_find(state);
    if (survey->purpose == KEEL_SURVEY_DECAY)
        return;
    survey->part = KEEL_MEMORY_TIMERS;
    keel_survey_count(survey, sizeof *timers - sizeof timers->queue);
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i])
            keel_survey_count(survey,
                              sizeof timers->queue + KEEL_ARRAY_BYTES(&timers->queues[i]->blocks));
    KEEL_SURVEY_SPARE(survey, &timers->sorted);
    for (size_t i = 0; i < timers->channels.count; i++) {
        const keel_timer_channel *channel = timers->channels.items[i];
        keel_survey_count(survey, sizeof *channel + channel->capacity * channel->stride +
                                      keel_map_bytes(&channel->by_handle));
    }
    if (survey->purpose == KEEL_SURVEY_TRIM)
        keel_survey_keep_failure(survey, trim(state, timers));
}
