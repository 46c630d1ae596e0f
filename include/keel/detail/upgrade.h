/* What KEEL_OLD_GET() expands to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_UPGRADE_H
#define KEEL_DETAIL_UPGRADE_H

#include <keel/upgrade.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __cplusplus
#define KEEL_SCALAR_IN_(variable) \
    keel_scalar_of_<std::remove_extent_t<std::remove_reference_t<decltype(variable)>>>()
#else
#define KEEL_IF_PLACE_(Element, code) , Element *: (code), Element(*)[]: (code)
#define KEEL_SCALAR_IN_(variable) \
    ((keel_scalar)_Generic(&(variable) KEEL_SCALARS_(KEEL_IF_PLACE_, ~)))
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
