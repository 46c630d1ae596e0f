/* Storing timers: a pool of records for each event type, and a queue for each phase. A cancelled
 * timer keeps its slot and its queue entry until its time comes, or a sweep drops it. */
#include "timer/timer.h"

#include <math.h>

static void destroy_channel(keel_timer_channel *channel, const keel_allocator *allocator)
{
    keel_release(allocator, channel->records, channel->capacity, channel->stride, channel->align);
    keel_release(allocator, channel->firing, 1, channel->type->size, channel->align);
    keel_map_release(&channel->by_handle, allocator);
    keel_type_unhold(keel_type_records[channel->type->id]);
    KEEL_FREE(allocator, keel_timer_channel, channel, 1);
}

static void destroy(keel_state *state)
{
    keel_timers *timers = keel_timers_find(state);
    const keel_allocator *allocator = &state->allocator;
    for (size_t i = 0; i < timers->channels.count; i++)
        destroy_channel(timers->channels.items[i], allocator);
    KEEL_ARRAY_RELEASE(allocator, &timers->channels);
    KEEL_ARRAY_RELEASE(allocator, &timers->by_type);
    KEEL_ARRAY_RELEASE(allocator, &timers->file_channels);
    KEEL_ARRAY_RELEASE(allocator, &timers->sorted);
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++) {
        if (timers->queues[i])
            KEEL_ARRAY_RELEASE(allocator, &timers->queues[i]->blocks);
        if (i != KEEL_QUEUE_NORMAL)
            KEEL_FREE(allocator, keel_timer_queue, timers->queues[i], 1);
    }
    KEEL_FREE(allocator, keel_timers, timers, 1);
    state->extensions[KEEL_EXTENSION_TIMERS] = (keel_extension){0};
}

/* Firing reads a record and then its entity's slot, and both are scattered in memory. Prefetching
 * for many timers at once overlaps those cache misses. */
static void fetch_early(void *user, const keel_timer_entry *entries, size_t count)
{
    const keel_state *state = user;
    keel_timer_channel *const *channels = keel_timers_find(state)->channels.items;
    for (const keel_timer_entry *entry = entries; entry < entries + count; entry++) {
        const keel_timer_channel *channel = channels[entry->channel];
        const keel_timer_record *timer = keel_timer_at(channel, entry->slot);
        __builtin_prefetch(timer);
        __builtin_prefetch((const unsigned char *)timer + channel->stride - 1);
        if (state->entities.recycles &&
            keel_entity_index(timer->entity) < state->entities.slots.count)
            __builtin_prefetch(&state->entities.slots.items[keel_entity_index(timer->entity)]);
    }
}

static void add_queue(keel_state *state, keel_timers *timers, unsigned number,
                      keel_timer_queue *queue)
{
    queue->preview = fetch_early;
    queue->user = state;
    timers->queues[number] = queue;
}

keel_status keel_timers_reserve_queue(keel_state *state, unsigned number, size_t total)
{
    keel_timers *timers = keel_timers_find(state);
    if (!timers->queues[number]) {
        keel_timer_queue *queue = KEEL_NEW(&state->allocator, keel_timer_queue, 1);
        if (!queue)
            return KEEL_ERROR_MEMORY;
        add_queue(state, timers, number, queue);
    }
    return keel_timer_queue_reserve(timers->queues[number], &state->allocator, total);
}

static size_t queued(const keel_timers *timers, unsigned number)
{
    return timers->queues[number] ? timers->queues[number]->count : 0;
}

/* The number of queue entries, including those of cancelled timers. */
static size_t entry_count(const keel_timers *timers)
{
    return timers->queue.count + queued(timers, KEEL_QUEUE_FIRST) + queued(timers, KEEL_QUEUE_LAST);
}

keel_status keel_timers_get(keel_state *state, keel_timers **timers)
{
    *timers = keel_timers_find(state);
    if (*timers)
        return KEEL_OK;
    *timers = KEEL_NEW(&state->allocator, keel_timers, 1);
    if (!*timers)
        return KEEL_ERROR_MEMORY;
    add_queue(state, *timers, KEEL_QUEUE_NORMAL, &(*timers)->queue);
    (*timers)->normal_until = UINT64_MAX;
    state->extensions[KEEL_EXTENSION_TIMERS] =
        (keel_extension){.data = *timers, .destroy = destroy, .survey = keel_timers_survey};
    return KEEL_OK;
}

static keel_status create_channel(keel_state *state, const keel_type *type,
                                  keel_timer_channel **made)
{
    const keel_allocator *allocator = &state->allocator;
    keel_timers *timers;
    KEEL_TRY(keel_timer_check_hooks(type, &keel_type_records[type->id]->hooks));
    KEEL_TRY(keel_timers_get(state, &timers));
    if (!KEEL_ARRAY_RESERVE(allocator, &timers->by_type, (size_t)type->id + 1) ||
        !KEEL_ARRAY_RESERVE(allocator, &timers->channels, timers->channels.count + 1))
        return KEEL_ERROR_MEMORY;
    keel_timer_channel *channel = KEEL_NEW(allocator, keel_timer_channel, 1);
    if (!channel)
        return KEEL_ERROR_MEMORY;
    size_t align =
        type->align > _Alignof(keel_timer_record) ? type->align : _Alignof(keel_timer_record);
    channel->type = type;
    keel_type_hold(keel_type_records[type->id]);
    channel->holds_entities = keel_type_records[type->id]->has_entities;
    channel->number = (uint32_t)timers->channels.count;
    channel->event_offset = keel_align_up(sizeof(keel_timer_record), align);
    channel->stride = keel_align_up(channel->event_offset + type->size, align);
    channel->align = align > KEEL_CACHE_LINE ? align : KEEL_CACHE_LINE;
    channel->firing = keel_allocate(allocator, 1, type->size, channel->align);
    if (!channel->firing) {
        destroy_channel(channel, allocator);
        return KEEL_ERROR_MEMORY;
    }
    while (timers->by_type.count <= type->id)
        timers->by_type.items[timers->by_type.count++] = NULL;
    *made = timers->by_type.items[type->id] = timers->channels.items[timers->channels.count++] =
        channel;
    return KEEL_OK;
}

keel_status keel_timers_channel(keel_state *state, const keel_type *type,
                                keel_timer_channel **channel)
{
    *channel = keel_timers_find_channel(keel_timers_find(state), type);
    return *channel ? KEEL_OK : create_channel(state, type, channel);
}

keel_status keel_timer_channel_reserve(keel_state *state, keel_timer_channel *channel, size_t total)
{
    if (total <= channel->capacity)
        return KEEL_OK;
    size_t capacity = total > 2 * (size_t)channel->capacity ? total : 2 * (size_t)channel->capacity;
    capacity = capacity < KEEL_MAX_TIMERS ? capacity : KEEL_MAX_TIMERS;
    unsigned char *records = keel_resize(&state->allocator, channel->records, channel->capacity,
                                         capacity, channel->stride, channel->align);
    if (!records)
        return KEEL_ERROR_MEMORY;
    channel->records = records;
    channel->capacity = (uint32_t)capacity;
    return KEEL_OK;
}

static uint64_t hash_handle(keel_timer handle)
{
    return keel_hash_bytes(&handle, sizeof handle, 0);
}

void keel_timer_channel_unmap(keel_timer_channel *channel, uint32_t slot)
{
    keel_map_remove(&channel->by_handle, hash_handle(keel_timer_at(channel, slot)->handle), slot);
}

typedef struct sweep {
    keel_state *state;
    bool dead_too;
} sweep;

static bool survives(void *user, keel_timer_entry entry)
{
    const sweep *rule = user;
    keel_timers *timers = keel_timers_find(rule->state);
    keel_timer_channel *channel = timers->channels.items[entry.channel];
    keel_timer_record *timer = keel_timer_at(channel, entry.slot);
    if (rule->dead_too ? keel_timer_is_live(rule->state, timer) : timer->handle.bits[0] != 0)
        return true;
    keel_timers_release(timers, channel, timer, entry.slot);
    return false;
}

void keel_timers_sweep(keel_state *state, bool dead_too)
{
    keel_timers *timers = keel_timers_find(state);
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i])
            keel_timer_queue_filter(timers->queues[i], survives, &(sweep){state, dead_too});
    if (dead_too)
        timers->swept_count = timers->count;
}

keel_status keel_timers_add(keel_state *state, const keel_timer_record *timer, keel_value event)
{
    keel_timer_channel *channel;
    KEEL_TRY(keel_timers_channel(state, event.type, &channel));
    keel_timers *timers = keel_timers_find(state);
    unsigned number = keel_timer_queue_number(timer->handle);
    const keel_timer_queue *queue = timers->queues[number];
    if (!queue || queue->count >= queue->room || !channel->free_slot) {
        if (entry_count(timers) >= KEEL_MAX_TIMERS)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "a world holds %d timers at most", KEEL_MAX_TIMERS);
        KEEL_TRY(keel_timers_reserve_queue(state, number, queued(timers, number) + 1));
        KEEL_TRY(keel_timer_channel_reserve(state, channel,
                                            (size_t)channel->used + !channel->free_slot));
    }
    if (timers->mapped)
        KEEL_TRY(
            keel_map_reserve(&channel->by_handle, &state->allocator, channel->by_handle.count + 1));
    uint32_t slot = keel_timer_channel_take_slot(channel);
    if (timers->mapped)
        keel_map_add(&channel->by_handle, NULL, hash_handle(timer->handle), slot);
    *keel_timer_at(channel, slot) = *timer;
    if (event.data)
        keel_value_copy(keel_timer_event(channel, slot), event.data, event.type->size);
    else
        keel_value_construct(channel->type, keel_state_default(state, channel->type),
                             keel_timer_event(channel, slot));
    uint64_t key = keel_timer_key(keel_recurrence_time(timer->when));
    if (number != KEEL_QUEUE_NORMAL)
        timers->normal_until = 0;
    keel_timers_enqueue(state, timers, timers->queues[number],
                        (keel_timer_entry){key, channel->number, slot});
    return KEEL_OK;
}

static keel_status map_handles(keel_timers *timers, const keel_allocator *allocator)
{
    for (size_t i = 0; i < timers->channels.count; i++) {
        keel_timer_channel *channel = timers->channels.items[i];
        keel_map_clear(&channel->by_handle);
        for (uint32_t slot = 0; slot < channel->used; slot++) {
            keel_timer handle = keel_timer_at(channel, slot)->handle;
            if (handle.bits[0])
                KEEL_TRY(keel_map_add(&channel->by_handle, allocator, hash_handle(handle), slot));
        }
    }
    timers->mapped = true;
    return KEEL_OK;
}

keel_status keel_timers_look_up(keel_state *state, keel_timer handle, keel_timer_channel **channel,
                                uint32_t *slot)
{
    keel_timers *timers = keel_timers_find(state);
    *channel = NULL;
    if (!timers || !handle.bits[0])
        return KEEL_OK;
    if (!timers->mapped)
        KEEL_TRY(map_handles(timers, &state->allocator));
    uint64_t hash = hash_handle(handle);
    for (size_t i = 0; i < timers->channels.count; i++) {
        keel_map_probe probe = keel_map_find(&timers->channels.items[i]->by_handle, hash);
        while (keel_map_next(&probe, slot))
            if (!memcmp(&keel_timer_at(timers->channels.items[i], *slot)->handle, &handle,
                        sizeof handle)) {
                *channel = timers->channels.items[i];
                return KEEL_OK;
            }
    }
    return KEEL_OK;
}

void keel_timers_cancel(keel_state *state, keel_timer_channel *channel, uint32_t slot)
{
    keel_timers *timers = keel_timers_find(state);
    keel_timers_retire(timers, channel, keel_timer_at(channel, slot), slot);
    /* This sweep keeps the timers of dead entities. Otherwise the count of timers would depend on
     * cancelled ones, which snapshots do not hold. */
    if (entry_count(timers) > 2 * timers->count + KEEL_TIMER_SWEEP_SLACK)
        keel_timers_sweep(state, false);
}

void keel_timers_repeat(keel_timers *timers, const keel_timer_channel *channel, uint32_t slot)
{
    keel_timer_record *timer = keel_timer_at(channel, slot);
    double fired = keel_recurrence_time(timer->when);
    timer->when.count++;
    keel_timers_align(timers, &timer->when);
    /* If the time is so large that adding the period rounds to nothing, the timer must still
     * advance. */
    if (keel_recurrence_time(timer->when) <= fired)
        timer->when = (keel_recurrence){nextafter(fired, INFINITY), timer->when.period, 0};
    keel_timer_entry entry = {keel_timer_key(keel_recurrence_time(timer->when)), channel->number,
                              slot};
    keel_timer_queue_push(timers->queues[keel_timer_queue_number(timer->handle)], entry);
}
