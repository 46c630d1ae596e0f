/* Platform: aligned blocks from the C library, which on Windows has no aligned_alloc(). */
#ifndef KEEL_SRC_PLATFORM_HEAP_H
#define KEEL_SRC_PLATFORM_HEAP_H

#include <stddef.h>
#include <stdlib.h>

#ifdef _WIN32

#include <malloc.h>

enum {
    KEEL_MALLOC_ALIGN = 2 * sizeof(void *)
};

static inline void *keel_heap_allocate(size_t size, size_t align)
{
    return align <= KEEL_MALLOC_ALIGN ? malloc(size) : _aligned_malloc(size, align);
}

static inline void keel_heap_release(void *block, size_t align)
{
    if (align <= KEEL_MALLOC_ALIGN)
        free(block);
    else
        _aligned_free(block);
}

#else

static inline void *keel_heap_allocate(size_t size, size_t align)
{
    if (align <= _Alignof(max_align_t))
        return malloc(size);
    return aligned_alloc(align, (size + align - 1) & ~(align - 1));
}

static inline void keel_heap_release(void *block, size_t align)
{
    (void)align;
    free(block);
}

#endif

#endif
