/* Allocation through a keel_allocator. Every failure here sets KEEL_ERROR_MEMORY and a message. */
#ifndef KEEL_SRC_BASE_MEMORY_H
#define KEEL_SRC_BASE_MEMORY_H

#include <keel/base.h>

enum {
    KEEL_CACHE_LINE = 64
};

extern const keel_allocator keel_default_allocator;

/* Copies `given`, or the default if it is null. Refuses one that lacks a function. */
keel_status keel_allocator_choose(keel_allocator *chosen, const keel_allocator *given);

/* Room for `count` items. A count or size of 0 still gives a block, so null always means failure.
 */
void *keel_allocate(const keel_allocator *allocator, size_t count, size_t size, size_t align);
void *keel_allocate_zeroed(const keel_allocator *allocator, size_t count, size_t size,
                           size_t align);

/* `block` may be null. On failure it stays as it was. */
void *keel_resize(const keel_allocator *allocator, void *block, size_t count, size_t new_count,
                  size_t size, size_t align);

/* `block` may be null. */
void keel_release(const keel_allocator *allocator, void *block, size_t count, size_t size,
                  size_t align);

/* Zeroed items of a type, and their release. */
#define KEEL_NEW(allocator, Type, count) \
    ((Type *)keel_allocate_zeroed((allocator), (count), sizeof(Type), _Alignof(Type)))
#define KEEL_FREE(allocator, Type, block, count) \
    keel_release((allocator), (void *)(block), (count), sizeof(Type), _Alignof(Type))

char *keel_string_copy(const keel_allocator *allocator, const char *text);
void keel_string_release(const keel_allocator *allocator, const char *text);

/* `align` is a power of two. */
static inline size_t keel_align_up(size_t size, size_t align)
{
    return (size + align - 1) & ~(align - 1);
}

#endif
