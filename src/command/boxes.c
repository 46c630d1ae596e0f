/* Filling and emptying the boxes of a queue. */
#include "command/boxes.h"

#include "base/invariant.h"

keel_status keel_boxes_reserve(keel_boxes *boxes, const keel_allocator *allocator, size_t size)
{
    keel_arena_mark mark = keel_arena_tell(&boxes->memory);
    void *room = keel_arena_take_aligned(&boxes->memory, allocator, size, 1);
    keel_arena_rewind(&boxes->memory, mark);
    return room ? KEEL_OK : KEEL_ERROR_MEMORY;
}

void *keel_boxes_add(keel_boxes *boxes, const keel_allocator *allocator, keel_value value)
{
    const keel_type *type = value.type;
    keel_box *box = keel_arena_take_aligned(
        &boxes->memory, allocator, sizeof *box + type->align + type->size, _Alignof(keel_box));
    KEEL_ASSERT(box);
    unsigned char *room = (unsigned char *)(box + 1);
    *box = (keel_box){NULL, type->hooks, room + (-(uintptr_t)room & (type->align - 1))};
    *(boxes->last ? &boxes->last->next : &boxes->first) = box;
    boxes->last = box;
    box->hooks->move(box->hooks->user, box->value, (void *)value.data);
    return box->value;
}

void keel_boxes_empty(keel_boxes *boxes)
{
    for (const keel_box *box = boxes->first; box; box = box->next)
        if (box->hooks->destroy)
            box->hooks->destroy(box->hooks->user, box->value);
    boxes->first = boxes->last = NULL;
    keel_arena_reset(&boxes->memory);
}
