/* The readers of a log, and the part of it that does not depend on local readers. */
#include "base/error.h"
#include "base/invariant.h"
#include "storage/channel.h"

keel_status keel_reader_join(keel_reader *reader, keel_channel *channel, bool local,
                             const keel_allocator *allocator)
{
    if (!KEEL_ARRAY_PUSH(allocator, &channel->readers, reader))
        return KEEL_ERROR_MEMORY;
    uint64_t next = keel_channel_next(channel);
    *reader = (keel_reader){channel, next, local, channel->readers.count - 1};
    if (!local && !channel->shared_readers++) {
        channel->shared.from = next;
        channel->shared.offset = next - channel->shared.next;
    }
    return KEEL_OK;
}

void keel_reader_leave(keel_reader *reader)
{
    keel_channel *channel = reader->channel;
    if (!channel)
        return;
    channel->sorted.inbox = NULL;
    keel_reader **readers = channel->readers.items;
    KEEL_ASSERT(readers[reader->place] == reader);
    readers[reader->place] = readers[--channel->readers.count];
    readers[reader->place]->place = reader->place;
    if (!reader->local && !--channel->shared_readers) {
        channel->shared.next = keel_channel_next(channel) - channel->shared.offset;
        channel->shared.from = UINT64_MAX;
    }
    reader->channel = NULL;
}

static uint64_t first_visible(const keel_channel *channel, bool local)
{
    return local || channel->shared.from < channel->first ? channel->first : channel->shared.from;
}

keel_log keel_reader_unseen(const keel_reader *reader)
{
    const keel_channel *channel = reader->channel;
    keel_log log = {0};
    uint64_t first = first_visible(channel, reader->local);
    uint64_t from = reader->position;
    if (from < first) {
        log.missed = first - from;
        from = first;
    }
    if (from < keel_channel_next(channel)) {
        size_t at = channel->head + (size_t)(from - channel->first);
        log.count = channel->end - at;
        log.entities = channel->keys + at;
        log.values = channel->size ? channel->values + at * channel->size : NULL;
    }
    return log;
}

uint64_t keel_channel_first_unseen(const keel_channel *channel, bool local)
{
    uint64_t first = first_visible(channel, local);
    uint64_t slowest = keel_channel_next(channel);
    for (size_t i = 0; i < channel->readers.count; i++) {
        const keel_reader *reader = channel->readers.items[i];
        uint64_t position = reader->position > first ? reader->position : first;
        if (reader->local == local && position < slowest)
            slowest = position;
    }
    return slowest;
}

void keel_channel_await(keel_channel *channel, uint64_t shared_position)
{
    uint64_t next = keel_channel_next(channel);
    uint64_t shared_next = keel_channel_shared_next(channel);
    keel_reader *awaited = &channel->awaited;
    if (!awaited->channel) {
        /* A reader that has missed all there was had been given up before the snapshot. */
        if (shared_position < shared_next && first_visible(channel, false) >= next)
            return;
        KEEL_ASSERT(channel->readers.count < channel->readers.capacity);
        awaited->place = channel->readers.count;
        channel->readers.items[channel->readers.count++] = awaited;
        channel->shared_readers++;
        channel->shared.offset = next - shared_next;
        channel->awaited_until = next + KEEL_AWAITED_ENTRIES;
        awaited->channel = channel;
    }
    awaited->position =
        shared_position < shared_next ? shared_position + channel->shared.offset : next;
}

bool keel_channel_stop_awaiting_if_late(keel_channel *channel)
{
    if (!channel->awaited.channel || keel_channel_next(channel) <= channel->awaited_until)
        return false;
    keel_reader_leave(&channel->awaited);
    return true;
}
