/* The counting allocator. */
#include "base/meter.h"

static void add(atomic_size_t *total, size_t size)
{
    atomic_fetch_add_explicit(total, size, memory_order_relaxed);
}

static void *allocate(void *user, size_t size, size_t align)
{
    keel_meter *meter = user;
    void *block = meter->source.allocate(meter->source.user, size, align);
    if (block)
        add(&meter->given, size);
    return block;
}

static void release(void *user, void *block, size_t size, size_t align)
{
    keel_meter *meter = user;
    add(&meter->returned, size);
    meter->source.release(meter->source.user, block, size, align);
}

static void *resize(void *user, void *block, size_t size, size_t new_size, size_t align)
{
    keel_meter *meter = user;
    void *moved = meter->source.resize(meter->source.user, block, size, new_size, align);
    if (moved) {
        add(&meter->given, new_size);
        add(&meter->returned, size);
    }
    return moved;
}

keel_allocator keel_meter_allocator(keel_meter *meter)
{
    return (keel_allocator){allocate, release, meter->source.resize ? resize : NULL, meter};
}
