/* Platform: where a loaded library lies in memory. */
#ifndef KEEL_SRC_PLATFORM_LIBRARY_H
#define KEEL_SRC_PLATFORM_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>

/* The addresses in [begin, end). A zeroed range is empty. */
typedef struct keel_addresses {
    uintptr_t begin, end;
} keel_addresses;

/* The code and static data of the library or program that `address` is in; empty if there is none.
 */
keel_addresses keel_library_around(uintptr_t address);

static inline bool keel_addresses_have(keel_addresses range, uintptr_t address)
{
    return address >= range.begin && address < range.end;
}

static inline void keel_addresses_add(keel_addresses *range, uintptr_t begin, uintptr_t end)
{
    if (!range->end || begin < range->begin)
        range->begin = begin;
    if (end > range->end)
        range->end = end;
}

#endif
