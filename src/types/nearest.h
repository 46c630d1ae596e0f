/* Finding the valid name that a misspelt one was meant to be. */
#ifndef KEEL_SRC_TYPES_NEAREST_H
#define KEEL_SRC_TYPES_NEAREST_H

#include <keel/base.h>

/* Set `text` and `length`, offer each valid name, and read `name`, which is null until then. */
typedef struct keel_nearest {
    const char *text;
    size_t length;
    const char *name;
    unsigned distance;
} keel_nearest;

void keel_nearest_offer(keel_nearest *nearest, const char *name);

#endif
