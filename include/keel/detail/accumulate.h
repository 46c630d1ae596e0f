/* The inlined part of accumulating. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_ACCUMULATE_H
#define KEEL_DETAIL_ACCUMULATE_H

#include <keel/accumulate.h>
#include <keel/detail/outbox.h>

KEEL_INLINE_ keel_status keel_accumulate_(keel_ctx *ctx_, keel_entity entity_, keel_value value_,
                                          size_t size_)
{
    return keel_outbox_add_(ctx_, KEEL_FOR_COMPONENTS_, entity_.bits, entity_, value_, size_)
               ? KEEL_OK
               : keel_component_accumulate(ctx_, entity_, value_);
}

KEEL_INLINE_ keel_status keel_accumulate_in_(keel_ctx *ctx_, void *array_, size_t count_,
                                             size_t key_, keel_value value_, size_t size_)
{
    return array_ && key_ < count_ &&
                   keel_outbox_add_(ctx_, KEEL_FOR_ARRAYS_, KEEL_ADDRESS_(array_) + key_ * size_,
                                    KEEL_NO_ENTITY, value_, size_)
               ? KEEL_OK
               : keel_array_accumulate(ctx_, array_, count_, key_, value_);
}

#endif
