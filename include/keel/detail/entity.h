/* What the macros of entity.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_ENTITY_H
#define KEEL_DETAIL_ENTITY_H

#include <keel/entity.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_WITH_VALUES_(...) KEEL_BY_COUNT_(KEEL_WITH_VALUES_, __VA_ARGS__)
#define KEEL_WITH_VALUES_0_(ctx) (ctx), KEEL_NULL_, 0
#define KEEL_WITH_VALUES_1_(ctx, ...) \
    (ctx), KEEL_LIST_(keel_value, __VA_ARGS__), KEEL_COUNT_(~, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
