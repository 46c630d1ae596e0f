/* The counting, failing allocator. */
#include "tests/support/allocator.h"

#include <stdlib.h>
#include <string.h>

/* Before each block: its size and alignment, so that a wrong release aborts the test. */
static size_t header_size(size_t align)
{
    return align < 2 * sizeof(size_t) ? 2 * sizeof(size_t) : align;
}

static bool allocate_aligned(void **start, size_t align, size_t size)
{
#ifdef _WIN32
    return (*start = _aligned_malloc(size, align)) != NULL;
#else
    return posix_memalign(start, align, size) == 0;
#endif
}

static void release_aligned(void *start)
{
#ifdef _WIN32
    _aligned_free(start);
#else
    free(start);
#endif
}

static void *allocate(void *user, size_t size, size_t align)
{
    test_allocator *counter = user;
    long call = counter->calls++;
    long fail_at = counter->fail_at;
    size_t header = header_size(align);
    void *start = NULL;
    if ((fail_at >= 0 && (call == fail_at || (counter->stay_failed && call > fail_at))) ||
        !allocate_aligned(&start, header, header + size)) {
        counter->refused++;
        return NULL;
    }
    size_t *block = (size_t *)((char *)start + header);
    block[-1] = size;
    block[-2] = align;
    memset(block, 0xa5, size);
    counter->bytes += (long)size;
    return block;
}

static void release(void *user, void *block, size_t size, size_t align)
{
    test_allocator *counter = user;
    if (((size_t *)block)[-1] != size || ((size_t *)block)[-2] != align)
        abort();
    /* So that a use after the release shows. A plain memset would be optimised away. */
    static void *(*const volatile spoil)(void *, int, size_t) = memset;
    spoil(block, 0x5a, size);
    counter->bytes -= (long)size;
    release_aligned((char *)block - header_size(align));
}

void test_allocator_init(test_allocator *counter)
{
    *counter = (test_allocator){.allocator = {allocate, release, NULL, counter}, .fail_at = -1};
}

void test_allocator_fail(test_allocator *counter, long successes, bool for_good)
{
    counter->stay_failed = for_good;
    counter->fail_at = successes < 0 ? -1 : counter->calls + successes;
}
