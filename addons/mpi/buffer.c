/* Growable blocks of bytes, through the user's allocator. */
#include "addons/mpi/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_ALIGN = 64
};

static void *allocate_default(void *user, size_t size, size_t align)
{
    (void)user;
    void *block;
    return posix_memalign(&block, align, size) == 0 ? block : NULL;
}

static void release_default(void *user, void *block, size_t size, size_t align)
{
    (void)user, (void)size, (void)align;
    free(block);
}

keel_allocator keel_mpi_allocator(const keel_allocator *given)
{
    return given ? *given : (keel_allocator){allocate_default, release_default, NULL, NULL};
}

static void *allocate(const keel_allocator *allocator, size_t size, size_t align)
{
    void *block = allocator->allocate(allocator->user, size, align);
    if (!block)
        keel_error_set(KEEL_ERROR_MEMORY, "out of memory for %zu bytes", size);
    return block;
}

void *keel_mpi_allocate(const keel_allocator *allocator, size_t size)
{
    void *block = allocate(allocator, size, LEAST_ALIGN);
    return block ? memset(block, 0, size) : NULL;
}

void keel_mpi_release(const keel_allocator *allocator, void *block, size_t size)
{
    if (block)
        allocator->release(allocator->user, block, size, LEAST_ALIGN);
}

static size_t align_of(const keel_buffer *buffer)
{
    return buffer->align > LEAST_ALIGN ? buffer->align : LEAST_ALIGN;
}

keel_status keel_buffer_reserve(keel_buffer *buffer, const keel_allocator *allocator,
                                uint64_t count, size_t item_size)
{
    size_t needed;
    if (__builtin_mul_overflow(count, item_size, &needed) || needed > SIZE_MAX / 2)
        return keel_error_set(KEEL_ERROR_MEMORY,
                              "out of memory: a message is too large for the address space");
    if (needed <= buffer->capacity)
        return KEEL_OK;
    keel_buffer grown = {NULL, buffer->size, needed + needed / 2, buffer->align};
    grown.bytes = allocate(allocator, grown.capacity, align_of(buffer));
    if (!grown.bytes)
        return KEEL_ERROR_MEMORY;
    if (buffer->size)
        memcpy(grown.bytes, buffer->bytes, buffer->size);
    keel_buffer_release(buffer, allocator);
    *buffer = grown;
    return KEEL_OK;
}

keel_status keel_buffer_append(keel_buffer *buffer, const keel_allocator *allocator,
                               const void *bytes, size_t size)
{
    if (!size)
        return KEEL_OK;
    if (size > buffer->capacity - buffer->size &&
        keel_buffer_reserve(buffer, allocator, (uint64_t)buffer->size + size, 1) != KEEL_OK)
        return KEEL_ERROR_MEMORY;
    memcpy((unsigned char *)buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return KEEL_OK;
}

void keel_buffer_release(keel_buffer *buffer, const keel_allocator *allocator)
{
    if (buffer->bytes)
        allocator->release(allocator->user, buffer->bytes, buffer->capacity, align_of(buffer));
    *buffer = (keel_buffer){.align = buffer->align};
}
