/* Platform: large blocks through mmap and mremap on Linux. Windows has its own file. On other
 * systems, large blocks come from malloc too. */
#include "platform/pages.h"

#include <stdint.h>

/* Sanitizers know the bounds of malloc's blocks but not of mappings, and TSan misses mremap. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#if defined(__linux__) && !defined(KEEL_PORTABLE) && !defined(SANITIZED)

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define SMALL_PAGE ((size_t)4096)

static size_t round_up(size_t size, size_t page)
{
    return (size + page - 1) & ~(page - 1);
}

bool keel_pages_suit(size_t size, size_t align)
{
    return size >= HUGE_PAGE && align <= SMALL_PAGE;
}

/* A huge page needs an aligned address, which mmap does not promise: map more, and trim. */
void *keel_pages_map(size_t size)
{
    size = round_up(size, HUGE_PAGE);
    char *wide =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    size_t head = round_up((uintptr_t)wide, HUGE_PAGE) - (uintptr_t)wide;
    if (head)
        munmap(wide, head);
    munmap(wide + head + size, HUGE_PAGE - head);
    madvise(wide + head, size, MADV_HUGEPAGE); /* Advice only: small pages work too. */
    return wide + head;
}

void *keel_pages_remap(void *block, size_t size, size_t new_size)
{
    size = round_up(size, HUGE_PAGE);
    new_size = round_up(new_size, HUGE_PAGE);
    if (mremap(block, size, new_size, 0) != MAP_FAILED)
        return block;
    /* Only ENOMEM says that the block lacks room where it is. A move would fail too for a range
     * that mlock or madvise has split (EFAULT), or that may lock no more (EAGAIN). */
    void *target = errno == ENOMEM ? keel_pages_map(new_size) : NULL;
    if (!target)
        return NULL;
    /* A move that fails may have unmapped the target, and another thread may have those addresses
     * by now. So the target, which holds no page, is not unmapped here. */
    void *moved = mremap(block, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, target);
    return moved == MAP_FAILED ? NULL : moved;
}

void keel_pages_unmap(void *block, size_t size)
{
    munmap(block, round_up(size, HUGE_PAGE));
}

void keel_pages_forget(void *block, size_t size)
{
    size_t head = round_up((uintptr_t)block, SMALL_PAGE) - (uintptr_t)block;
    if (size > head + SMALL_PAGE && sysconf(_SC_PAGESIZE) == (long)SMALL_PAGE)
        madvise((char *)block + head, (size - head) & ~(SMALL_PAGE - 1), MADV_DONTNEED);
}

#elif !defined(KEEL_WINDOWS_PAGES)

void keel_pages_forget(void *block, size_t size)
{
    (void)block;
    (void)size;
}

bool keel_pages_suit(size_t size, size_t align)
{
    (void)size;
    (void)align;
    return false;
}

void *keel_pages_map(size_t size)
{
    (void)size;
    return NULL;
}

void *keel_pages_remap(void *block, size_t size, size_t new_size)
{
    (void)block;
    (void)size;
    (void)new_size;
    return NULL;
}

void keel_pages_unmap(void *block, size_t size)
{
    (void)block;
    (void)size;
}

#endif
