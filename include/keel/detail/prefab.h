/* What the macros of prefab.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_PREFAB_H
#define KEEL_DETAIL_PREFAB_H

#include <keel/prefab.h>

KEEL_INLINE_ keel_entity keel_prefab_create_(keel_ctx *ctx, keel_entity base, keel_entity parent,
                                             const char *name, const keel_value *values,
                                             size_t count)
{
    const keel_prefab_desc desc = {sizeof desc, base, parent, name, values, count, KEEL_NULL_, 0};
    return keel_prefab_create(ctx, &desc);
}

KEEL_INLINE_ keel_entity keel_prefab_copy_(keel_entity (*copy)(keel_ctx *,
                                                               const keel_prefab_desc *),
                                           keel_ctx *ctx, keel_entity prefab,
                                           const keel_value *values, size_t count)
{
    const keel_prefab_desc desc = {sizeof desc, prefab, {0},        KEEL_NULL_,
                                   values,      count,  KEEL_NULL_, 0};
    return copy(ctx, &desc);
}

#endif
