/* Queued values of types with a move hook. A queue's bytes move as it grows, so each such value
 * lies in a box that stays where it is, and its command holds a pointer to it. Applying the command
 * moves from the box, and all boxes are destroyed when the queue is emptied. */
#ifndef KEEL_SRC_COMMAND_BOXES_H
#define KEEL_SRC_COMMAND_BOXES_H

#include "base/arena.h"
#include "types/hooks.h"

typedef struct keel_box {
    struct keel_box *next;
    const keel_hooks_desc *hooks;
    void *value;
} keel_box;

/* A zeroed one is empty. */
typedef struct keel_boxes {
    keel_box *first, *last;
    keel_arena memory;
} keel_boxes;

/* The most that a value of a registered type takes; 0 if it needs no box. */
static inline size_t keel_box_size(keel_value value)
{
    return value.data && value.type->hooks->move
               ? 2 * sizeof(keel_box) + value.type->align + value.type->size
               : 0;
}

/* After this, boxes that take `size` bytes in all can be added. */
keel_status keel_boxes_reserve(keel_boxes *boxes, const keel_allocator *allocator, size_t size);

/* Moves from a value to a new box, and returns where it is. Needs room. */
void *keel_boxes_add(keel_boxes *boxes, const keel_allocator *allocator, keel_value value);

/* Destroys the values, and keeps the memory. */
void keel_boxes_empty(keel_boxes *boxes);

#endif
