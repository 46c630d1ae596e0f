/* What the macros of kind.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_KIND_H
#define KEEL_DETAIL_KIND_H

#include <keel/kind.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_WITH_KIND_(...) KEEL_BY_COUNT_(KEEL_WITH_KIND_, __VA_ARGS__)
#define KEEL_WITH_KIND_0_(Name) KEEL_KIND_OF(Name), KEEL_NULL_, 0
#define KEEL_WITH_KIND_1_(Name, ...) \
    KEEL_KIND_OF(Name), KEEL_LIST_(keel_value, __VA_ARGS__), KEEL_COUNT_(~, __VA_ARGS__)

#define KEEL_DEFAULT_0_(Type) (KEEL_UNSET_, Type, false, ~)
#define KEEL_DEFAULT_1_(Type, ...) (KEEL_PRESET_, Type, false, __VA_ARGS__)
#define KEEL_PROPERTY_VALUE_(Name, property) KEEL_PROPERTY_(VALUE_, Name, KEEL_SPREAD_ property)
#define KEEL_PROPERTY_ITEM_(Name, property) KEEL_PROPERTY_(ITEM_, Name, KEEL_SPREAD_ property)
#define KEEL_PROPERTY_(...) KEEL_PROPERTY_NOW_(__VA_ARGS__)
#define KEEL_PROPERTY_NOW_(part, Name, form, ...) form##part(Name, __VA_ARGS__)
#define KEEL_UNSET_VALUE_(...)
#define KEEL_UNSET_ITEM_(Name, Type, required, ...) {KEEL_TYPE(Type), required, KEEL_NULL_},
#define KEEL_PRESET_VALUE_(Name, Type, required, ...) \
    static const Type keel_default_##Name##_##Type = {__VA_ARGS__};
#define KEEL_PRESET_ITEM_(Name, Type, required, ...) \
    {KEEL_TYPE(Type), required, &keel_default_##Name##_##Type},

/* A kind whose `copy` is the address of its tag asks for its copy, as KEEL_ID_WANTED_ does. */
#if KEEL_STARTS_EACH_FILE_
#define KEEL_FIRST_COPY_(Name) KEEL_NULL_
#else
#define KEEL_FIRST_COPY_(Name) (const keel_kind *)KEEL_TYPE(Name)
#endif

#define KEEL_KIND_(Name, count, ...) KEEL_KIND_NOW_(Name, count, __VA_ARGS__)
#define KEEL_KIND_NOW_(Name, count, ...)                                                        \
    KEEL_TAG(Name);                                                                             \
    static const keel_property keel_properties_of_##Name[] = {                                  \
        __VA_ARGS__{KEEL_NULL_, false, KEEL_NULL_}};                                            \
    static keel_kind keel_kind_of_##Name = {sizeof(keel_kind), KEEL_FIRST_COPY_(Name),          \
                                            KEEL_TYPE(Name), keel_properties_of_##Name, count}; \
    KEEL_AT_START_(keel_register_kind_##Name)                                                   \
    {                                                                                           \
        keel_kind_of_##Name.copy = keel_kind_register(&keel_kind_of_##Name);                    \
    }                                                                                           \
    KEEL_SEMICOLON_
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
