/* An allocator that counts what passes through it to another. Any thread may use it. */
#ifndef KEEL_SRC_BASE_METER_H
#define KEEL_SRC_BASE_METER_H

#include <keel/base.h>
#include <stdatomic.h>

typedef struct keel_meter {
    keel_allocator source;
    /* Bytes so far, which may wrap. They order nothing, so accesses are relaxed. */
    atomic_size_t given, returned;
} keel_meter;

/* The allocator that counts on `meter`, which must stay at its address. */
keel_allocator keel_meter_allocator(keel_meter *meter);

static inline size_t keel_meter_given(const keel_meter *meter)
{
    return atomic_load_explicit(&meter->given, memory_order_relaxed);
}

static inline size_t keel_meter_held(const keel_meter *meter)
{
    return keel_meter_given(meter) - atomic_load_explicit(&meter->returned, memory_order_relaxed);
}

#endif
