/* The default allocator, and overflow-checked allocation through any allocator. */
#include "base/memory.h"

#include "base/error.h"
#include "platform/heap.h"
#include "platform/pages.h"

#include <string.h>

enum {
    LEAST_RETURNED = 256 << 10
};

static void *default_allocate(void *user, size_t size, size_t align)
{
    (void)user;
    return keel_pages_suit(size, align) ? keel_pages_map(size) : keel_heap_allocate(size, align);
}

static void default_release(void *user, void *block, size_t size, size_t align)
{
    (void)user;
    if (keel_pages_suit(size, align))
        keel_pages_unmap(block, size);
    else
        keel_heap_release(block, align);
}

static void *move_block(const keel_allocator *allocator, void *block, size_t size, size_t new_size,
                        size_t align)
{
    void *moved = allocator->allocate(allocator->user, new_size, align);
    if (!moved)
        return NULL;
    memcpy(moved, block, size < new_size ? size : new_size);
    allocator->release(allocator->user, block, size, align);
    return moved;
}

static void *default_resize(void *user, void *block, size_t size, size_t new_size, size_t align)
{
    bool mapped = keel_pages_suit(size, align) && keel_pages_suit(new_size, align);
    void *moved = mapped ? keel_pages_remap(block, size, new_size) : NULL;
    if (moved)
        return moved;
    moved = default_allocate(user, new_size, align);
    if (!moved)
        return NULL;
    memcpy(moved, block, size < new_size ? size : new_size);
    /* Give the old block's pages back to the system. Columns grow together, so none would reuse a
     * block that another has freed, and malloc would keep them all. */
    if (size >= LEAST_RETURNED && !keel_pages_suit(size, align))
        keel_pages_forget(block, size);
    default_release(user, block, size, align);
    return moved;
}

const keel_allocator keel_default_allocator = {default_allocate, default_release, default_resize,
                                               NULL};

keel_status keel_allocator_choose(keel_allocator *chosen, const keel_allocator *given)
{
    if (given && (!given->allocate || !given->release))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "an allocator needs both allocate and release");
    *chosen = given ? *given : keel_default_allocator;
    return KEEL_OK;
}

/* 0 if the product cannot be an object's size. */
static size_t byte_count(size_t count, size_t size)
{
    if (count == 0 || size == 0)
        return 1;
    return count > (size_t)PTRDIFF_MAX / size ? 0 : count * size;
}

static void *or_fail(void *block, size_t count, size_t size)
{
    if (!block)
        keel_error_set(KEEL_ERROR_MEMORY, "out of memory for %zu items of %zu bytes", count, size);
    return block;
}

void *keel_allocate(const keel_allocator *allocator, size_t count, size_t size, size_t align)
{
    size_t bytes = byte_count(count, size);
    return or_fail(bytes ? allocator->allocate(allocator->user, bytes, align) : NULL, count, size);
}

void *keel_allocate_zeroed(const keel_allocator *allocator, size_t count, size_t size, size_t align)
{
    void *block = keel_allocate(allocator, count, size, align);
    if (block)
        memset(block, 0, count * size);
    return block;
}

void *keel_resize(const keel_allocator *allocator, void *block, size_t count, size_t new_count,
                  size_t size, size_t align)
{
    if (!block)
        return keel_allocate(allocator, new_count, size, align);
    size_t bytes = byte_count(count, size);
    size_t new_bytes = byte_count(new_count, size);
    if (new_bytes == bytes)
        return block;
    void *moved = NULL;
    if (new_bytes && allocator->resize)
        moved = allocator->resize(allocator->user, block, bytes, new_bytes, align);
    else if (new_bytes)
        moved = move_block(allocator, block, bytes, new_bytes, align);
    return or_fail(moved, new_count, size);
}

void keel_release(const keel_allocator *allocator, void *block, size_t count, size_t size,
                  size_t align)
{
    if (block)
        allocator->release(allocator->user, block, byte_count(count, size), align);
}

char *keel_string_copy(const keel_allocator *allocator, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = keel_allocate(allocator, size, 1, 1);
    if (copy)
        memcpy(copy, text, size);
    return copy;
}

void keel_string_release(const keel_allocator *allocator, const char *text)
{
    if (text)
        keel_release(allocator, (void *)text, strlen(text) + 1, 1, 1);
}
