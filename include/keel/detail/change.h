/* What the macros of change.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_CHANGE_H
#define KEEL_DETAIL_CHANGE_H

#include <keel/change.h>

#if KEEL_CATCHES_
#define keel_change_set_handler(...) keel_change_set_guarded_handler(__VA_ARGS__, KEEL_GUARD)
#endif

#define KEEL_WITH_CLAUSES_0_(tally) (tally), KEEL_NULL_, 0
#define KEEL_WITH_CLAUSES_1_(tally, ...) \
    (tally), KEEL_LIST_(keel_clause, __VA_ARGS__), KEEL_COUNT_(~, __VA_ARGS__)
#define KEEL_TALLY_OF_(counted, world, name, ...)                                             \
    keel_tally_create_from((world), KEEL_TEMPORARY_(keel_tally_desc, sizeof(keel_tally_desc), \
                                                    (name), KEEL_COUNTED_##counted,           \
                                                    KEEL_BY_COUNT_(KEEL_WITH_KEYS_, __VA_ARGS__)))
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_EACH_CHANGE_(log, Type, who, before, after) \
    for (keel_log keel_log_##who = log; keel_log_##who.count; keel_log_##who.count = 0) \
        for (keel_entity who KEEL_UNUSED_ = {0}; keel_log_##who.count; keel_log_##who.count = 0) \
            for (const Type *before = KEEL_CAST_(const Type *, keel_log_##who.values), \
                            *after KEEL_UNUSED_ = before; \
                 keel_log_##who.count && (who = *keel_log_##who.entities++, after = before + 1); \
                 keel_log_##who.count--, before += 2)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
