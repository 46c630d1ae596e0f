/* Bytes in memory, to write worlds and packs to and read them from. It is all in this header so
 * that a fuzzer is one source file. */
#ifndef KEEL_TESTS_SNAPSHOT_TAPE_H
#define KEEL_TESTS_SNAPSHOT_TAPE_H

#include "base/array.h"
#include "serial/stream.h"

#include <string.h>

typedef struct tape {
    keel_bytes bytes;
    size_t at;   /* Where reading goes on. */
    size_t step; /* The most that one read gives; 0 for no limit. */
} tape;

static inline keel_status tape_write(void *user, const void *bytes, size_t size)
{
    keel_bytes *all = &((tape *)user)->bytes;
    if (!KEEL_ARRAY_RESERVE(&keel_default_allocator, all, all->count + size + 1))
        return KEEL_ERROR_MEMORY;
    if (size)
        memcpy(all->items + all->count, bytes, size);
    all->count += size;
    return KEEL_OK;
}

static inline keel_status tape_read(void *user, void *bytes, size_t size, size_t *count)
{
    tape *from = user;
    size_t left = from->bytes.count - from->at;
    *count = from->step && from->step < size ? from->step : size;
    *count = *count < left ? *count : left;
    if (*count)
        memcpy(bytes, from->bytes.items + from->at, *count);
    from->at += *count;
    return KEEL_OK;
}

static inline void tape_release(tape *done)
{
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &done->bytes);
    *done = (tape){0};
}

/* Empty if the world is refused. */
static inline tape tape_of(keel_world *world)
{
    tape saved = {0};
    if (keel_world_write(world, tape_write, &saved) != KEEL_OK)
        tape_release(&saved);
    return saved;
}

static inline keel_status tape_load(tape *saved, keel_world *world, const keel_load_desc *desc)
{
    saved->at = 0;
    return keel_world_read(world, tape_read, saved, desc);
}

/* Null if it is not there. */
static inline unsigned char *tape_find(const tape *contents, const void *part, size_t size)
{
    for (size_t at = 0; contents->bytes.items && at + size <= contents->bytes.count; at++)
        if (memcmp(contents->bytes.items + at, part, size) == 0)
            return contents->bytes.items + at;
    return NULL;
}

static inline bool tape_equals(const tape *a, const tape *b)
{
    return a->bytes.count && a->bytes.count == b->bytes.count &&
           memcmp(a->bytes.items, b->bytes.items, a->bytes.count) == 0;
}

/* Whether saving the world gives these bytes, which cover all of its state. */
static inline bool tape_matches(const tape *saved, keel_world *world)
{
    tape now = tape_of(world);
    bool same = tape_equals(saved, &now);
    tape_release(&now);
    return same;
}

/* The contents of a sound stream, without the header and the blocks around them. */
static inline tape tape_open(const tape *sealed)
{
    tape contents = {0};
    const unsigned char *bytes = sealed->bytes.items;
    for (size_t at = KEEL_STREAM_HEADER_SIZE; at < sealed->bytes.count;) {
        uint32_t size;
        keel_copy_little(&size, bytes + at, 1, sizeof size);
        tape_write(&contents, bytes + at + sizeof size, size);
        at += sizeof size + size + sizeof(uint64_t);
    }
    return contents;
}

/* A stream of any contents, with checksums that match. */
static inline tape tape_seal(keel_stream_kind kind, const void *contents, size_t size)
{
    tape sealed = {0};
    keel_bytes buffer = {0};
    keel_stream_output output;
    keel_stream_output_open(&output, kind, tape_write, &sealed, &keel_default_allocator, &buffer);
    keel_write_bytes(&output.out, contents, size);
    keel_stream_output_close(&output, &buffer);
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &buffer);
    return sealed;
}

/* Replaces the first `part` with as many other bytes. False if it is not there. */
static inline bool tape_patch(tape *contents, const void *part, const void *other, size_t size)
{
    unsigned char *found = tape_find(contents, part, size);
    if (found)
        memcpy(found, other, size);
    return found;
}

#endif
