/* Platform: large blocks through VirtualAlloc(). Windows cannot move pages, so each block has
 * addresses reserved after it to grow into, which take no memory. */
#include "platform/pages.h"

#ifdef KEEL_WINDOWS_PAGES

#include "platform/win32.h"

#include <stdint.h>

enum {
    LEAST_BLOCK = 2 << 20,
    PAGE = 4096,
    MOST_GROWTH = sizeof(void *) < 8 ? 1 : 16
};

static size_t whole_pages(size_t size)
{
    return (size + PAGE - 1) & ~(size_t)(PAGE - 1);
}

bool keel_pages_suit(size_t size, size_t align)
{
    return size >= LEAST_BLOCK && align <= PAGE;
}

void *keel_pages_map(size_t size)
{
    void *block = size <= SIZE_MAX / MOST_GROWTH
                      ? VirtualAlloc(NULL, size * MOST_GROWTH, MEM_RESERVE, PAGE_NOACCESS)
                      : NULL;
    void *usable =
        VirtualAlloc(block, size, block ? MEM_COMMIT : MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (block && !usable)
        keel_pages_unmap(block, size);
    return usable;
}

void *keel_pages_remap(void *block, size_t size, size_t new_size)
{
    size = whole_pages(size);
    new_size = whole_pages(new_size);
    if (new_size < size)
        return VirtualFree((char *)block + new_size, size - new_size, MEM_DECOMMIT) ? block : NULL;
    /* The addresses after the block may belong to another reservation, and committing them would
     * succeed. */
    MEMORY_BASIC_INFORMATION last;
    bool fits = VirtualQuery((char *)block + new_size - PAGE, &last, sizeof last) &&
                last.State != MEM_FREE && last.AllocationBase == block;
    return fits ? VirtualAlloc(block, new_size, MEM_COMMIT, PAGE_READWRITE) : NULL;
}

void keel_pages_unmap(void *block, size_t size)
{
    (void)size;
    VirtualFree(block, 0, MEM_RELEASE);
}

/* The heap itself gives large blocks back. */
void keel_pages_forget(void *block, size_t size)
{
    (void)block;
    (void)size;
}

#endif
