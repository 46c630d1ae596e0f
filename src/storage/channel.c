/* Logs of keyed values: their memory, and adding and dropping entries. */
#include "storage/channel.h"

#include "base/error.h"
#include "storage/storage.h"

typedef struct keel_outgrown_block {
    struct keel_outgrown_block *next;
    keel_entity *keys;
    size_t capacity;
    unsigned char *values; /* With a move hook: `count` values, of which the log has copies now. */
    size_t count;
} keel_outgrown_block;

/* Keys and values share a block, so that growing cannot half succeed. */
static size_t values_offset(const keel_channel *channel, size_t capacity)
{
    return keel_align_up(capacity * sizeof(keel_entity), channel->align);
}

static size_t block_size(const keel_channel *channel, size_t capacity)
{
    return values_offset(channel, capacity) + capacity * channel->size;
}

static unsigned char *oldest_value(const keel_channel *channel)
{
    return channel->values + channel->head * channel->size;
}

/* `values` is null if they have been copied already. */
static void move_entries(keel_channel *channel, keel_entity *keys, unsigned char *values)
{
    size_t count = keel_channel_count(channel);
    if (count) {
        memmove(keys, channel->keys + channel->head, count * sizeof *keys);
        if (values)
            keel_values_relocate(channel->hooks, values, oldest_value(channel), count,
                                 channel->size);
    }
    channel->head = 0;
    channel->end = count;
}

static void release_block(const keel_channel *channel, const keel_allocator *allocator,
                          keel_entity *keys, size_t capacity)
{
    keel_release(allocator, keys, block_size(channel, capacity), 1, channel->align);
}

static void take_back(keel_channel *channel, const keel_allocator *allocator)
{
    while (channel->outgrown) {
        keel_outgrown_block *block = channel->outgrown;
        channel->outgrown = block->next;
        keel_values_destroy(channel->hooks, block->values, block->count, channel->size);
        release_block(channel, allocator, block->keys, block->capacity);
        KEEL_FREE(allocator, keel_outgrown_block, block, 1);
    }
    channel->lent = false;
}

/* Moving the entries to the start of the block pays only if that frees at least as many places as
 * it moves. */
static bool may_close_gap(const keel_channel *channel)
{
    return !channel->lent && channel->head >= keel_channel_count(channel);
}

void keel_channel_lend(keel_channel *channel, const keel_type *type)
{
    channel->lent_type = type;
    /* Entries cannot move during the loan, so move them now. Otherwise a log of steady length would
     * keep outgrowing its block. */
    if (may_close_gap(channel))
        move_entries(channel, channel->keys, channel->values);
    channel->lent = keel_channel_count(channel) != 0;
}

/* Moving from values would invalidate them for the reader that they are lent to. */
static keel_status copy_lent_values(const keel_channel *channel, unsigned char *values)
{
    size_t size = channel->size;
    for (size_t i = 0; i < keel_channel_count(channel); i++) {
        keel_status status =
            keel_value_duplicate(channel->lent_type, channel->hooks, values + i * size,
                                 oldest_value(channel) + i * size);
        if (status != KEEL_OK) {
            keel_values_destroy(channel->hooks, values, i, size);
            return status;
        }
    }
    return KEEL_OK;
}

/* Moves the entries to a new block. */
static keel_status set_capacity(keel_channel *channel, const keel_allocator *allocator,
                                size_t capacity)
{
    keel_entity *keys = keel_allocate(allocator, block_size(channel, capacity), 1, channel->align);
    if (!keys)
        return KEEL_ERROR_MEMORY;
    keel_outgrown_block *old = channel->lent ? KEEL_NEW(allocator, keel_outgrown_block, 1) : NULL;
    unsigned char *values = (unsigned char *)keys + values_offset(channel, capacity);
    bool copies = channel->lent && keel_hooks_move(channel->hooks);
    keel_status status = channel->lent && !old ? KEEL_ERROR_MEMORY
                         : copies              ? copy_lent_values(channel, values)
                                               : KEEL_OK;
    if (status != KEEL_OK) {
        KEEL_FREE(allocator, keel_outgrown_block, old, 1);
        release_block(channel, allocator, keys, capacity);
        return status;
    }
    if (old)
        *old =
            (keel_outgrown_block){channel->outgrown, channel->keys, channel->capacity,
                                  oldest_value(channel), copies ? keel_channel_count(channel) : 0};
    move_entries(channel, keys, copies ? NULL : values);
    if (old) {
        channel->outgrown = old;
        channel->lent = false;
    } else {
        release_block(channel, allocator, channel->keys, channel->capacity);
    }
    channel->keys = keys;
    channel->values = values;
    channel->capacity = capacity;
    return KEEL_OK;
}

keel_status keel_channel_reserve(keel_channel *channel, const keel_allocator *allocator,
                                 size_t count)
{
    /* This is refused even if there is room, so that the error does not depend on the log's
     * capacity. */
    if (channel->lent && count && keel_hooks_move(channel->hooks) &&
        !KEEL_HAS_HOOK(channel->hooks, copy))
        return KEEL_FAIL(KEEL_ERROR_BUSY,
                         "'%s' cannot be copied, so a system that has read its log cannot add to "
                         "it at once: queue a command, or emit from a system that is not exclusive",
                         channel->lent_type->name);
    if (count <= channel->capacity - channel->end)
        return KEEL_OK;
    size_t kept = keel_channel_count(channel);
    if (count > KEEL_MAX_LOG_ENTRIES - kept)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "a log would pass the limit of %d unread entries",
                         KEEL_MAX_LOG_ENTRIES);
    if (may_close_gap(channel) && kept + count <= channel->capacity) {
        move_entries(channel, channel->keys, channel->values);
        return KEEL_OK;
    }
    size_t capacity = channel->capacity * 2 > kept + count ? channel->capacity * 2 : kept + count;
    if (capacity > SIZE_MAX / 2 / (channel->size + sizeof(keel_entity)))
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory for a log of %zu entries", capacity);
    keel_demand_note(&channel->demand, kept + count);
    return set_capacity(channel, allocator, capacity);
}

void keel_channel_append(keel_channel *channel, const keel_entity *keys, const void *values,
                         size_t count)
{
    if (!count)
        return;
    memcpy(channel->keys + channel->end, keys, count * sizeof *keys);
    unsigned char *to = channel->values + channel->end * channel->size;
    if (keel_hooks_move(channel->hooks))
        keel_values_relocate(channel->hooks, to, values, count, channel->size);
    else
        keel_value_copy(to, values, count * channel->size);
    channel->end += count;
    keel_channel_apply_cap(channel);
}

bool keel_channel_take_block(keel_channel *channel, keel_channel *outbox)
{
    /* Exchange blocks only if neither the log nor the outbox would have to grow again. */
    if (channel->end || channel->lent || channel->capacity < outbox->end ||
        outbox->capacity < channel->demand.peak)
        return false;
    keel_demand_note(&outbox->demand, outbox->end);
    keel_entries_ empty = channel->inlined;
    channel->inlined = outbox->inlined;
    outbox->inlined = empty;
    keel_channel_apply_cap(channel);
    return true;
}

void keel_channel_apply_cap(keel_channel *channel)
{
    if (channel->cap && keel_channel_count(channel) > channel->cap)
        keel_channel_drop(channel, keel_channel_count(channel) - channel->cap);
}

void keel_channel_drop(keel_channel *channel, size_t count)
{
    if (count)
        keel_values_destroy(channel->hooks, oldest_value(channel), count, channel->size);
    keel_demand_note(&channel->demand, keel_channel_count(channel));
    if (count)
        channel->sorted.inbox = NULL;
    channel->head += count;
    channel->first += count;
    if (channel->head == channel->end)
        channel->head = channel->end = 0;
}

void keel_channel_trim(keel_channel *channel, const keel_allocator *allocator)
{
    take_back(channel, allocator);
    if (!keel_channel_count(channel))
        return;
    uint64_t slowest = keel_channel_next(channel);
    /* The search starts at the reader that was slowest last time. So if many readers catch up in
     * turn, with a trim after each, all those trims cost one pass over the readers. */
    size_t count = channel->readers.count;
    for (size_t asked = 0, at = channel->slowest_reader; asked < count; asked++, at++) {
        at = at < count ? at : 0;
        uint64_t position = channel->readers.items[at]->position;
        if (position <= channel->first) {
            channel->slowest_reader = at;
            return;
        }
        slowest = position < slowest ? position : slowest;
    }
    keel_channel_drop(channel, (size_t)(slowest - channel->first));
}

static void release_entries(keel_channel *channel, const keel_allocator *allocator)
{
    release_block(channel, allocator, channel->keys, channel->capacity);
    channel->keys = NULL;
    channel->values = NULL;
    channel->head = channel->end = channel->capacity = 0;
}

void keel_channel_survey(keel_channel *channel, keel_survey *survey)
{
    size_t count = keel_channel_count(channel);
    if (!keel_survey_buffer(survey, &channel->demand, count, channel->capacity,
                            channel->size + sizeof(keel_entity)))
        return;
    take_back(channel, survey->allocator);
    if (count)
        keel_survey_keep_failure(survey, set_capacity(channel, survey->allocator, count));
    else
        release_entries(channel, survey->allocator);
}

void keel_channel_release(keel_channel *channel, const keel_allocator *allocator)
{
    keel_channel_drop(channel, keel_channel_count(channel));
    take_back(channel, allocator);
    release_entries(channel, allocator);
    KEEL_ARRAY_RELEASE(allocator, &channel->readers);
}
