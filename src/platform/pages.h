/* Platform: large blocks straight from the kernel, which grow without copying and use huge pages.
 */
#ifndef KEEL_SRC_PLATFORM_PAGES_H
#define KEEL_SRC_PLATFORM_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#if defined(_WIN32) && !defined(KEEL_PORTABLE)
#define KEEL_WINDOWS_PAGES 1
#endif

/* Whether a block of this size and alignment should be mapped. Always false where the platform has
 * no such mappings. */
bool keel_pages_suit(size_t size, size_t align);

void *keel_pages_map(size_t size);
/* Resizes a block, or returns null if the kernel refuses. The block is then as it was, and can
 * still be copied. */
void *keel_pages_remap(void *block, size_t size, size_t new_size);
void keel_pages_unmap(void *block, size_t size);

/* Gives the system the whole pages inside a block from malloc that is about to be freed. */
void keel_pages_forget(void *block, size_t size);

#endif
