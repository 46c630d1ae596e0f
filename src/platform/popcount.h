/* Platform: counting bits, with the processor's own instruction where it has one. */
#ifndef KEEL_SRC_PLATFORM_POPCOUNT_H
#define KEEL_SRC_PLATFORM_POPCOUNT_H

#include <stddef.h>
#include <stdint.h>

size_t keel_popcount(const uint64_t *words, size_t count);

#endif
