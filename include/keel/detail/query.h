/* What the macros of query.h expand to. Nothing here is for direct use. */
#ifndef KEEL_DETAIL_QUERY_H
#define KEEL_DETAIL_QUERY_H

#include <keel/query.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KEEL_QUERY_0_(Kind) KEEL_TEMPORARY_(keel_query, KEEL_TYPE(Kind), KEEL_NULL_, 0)
#define KEEL_QUERY_1_(Kind, ...)                                                       \
    KEEL_TEMPORARY_(keel_query, KEEL_TYPE(Kind), KEEL_LIST_(keel_clause, __VA_ARGS__), \
                    KEEL_COUNT_(~, __VA_ARGS__))
#define KEEL_CLAUSE_(test, Type, field, value, low, high)                    \
    KEEL_MAKE_(keel_clause, KEEL_TEST_##test, KEEL_TYPE(Type), field, value, \
               KEEL_CAST_(double, low), KEEL_CAST_(double, high))
#define KEEL_IS_0_(Type) KEEL_CLAUSE_(EQUAL, Type, KEEL_NULL_, KEEL_NULL_, 0, 0)
#define KEEL_IS_1_(Type, ...) \
    KEEL_CLAUSE_(EQUAL, Type, KEEL_NULL_, KEEL_TEMPORARY_(Type, __VA_ARGS__), 0, 0)
#define KEEL_WITH_KEYS_0_(Kind) KEEL_TYPE(Kind), KEEL_NULL_, 0
#define KEEL_WITH_KEYS_1_(Kind, ...) \
    KEEL_TYPE(Kind), KEEL_LIST_(keel_key, __VA_ARGS__), KEEL_COUNT_(~, __VA_ARGS__)

#ifdef __cplusplus
extern "C++" {
/* A temporary that holds what a clause compares with. */
template <class T> struct keel_field_value_ {
    template <class F, class U> keel_clause is(keel_clause clause, F &field, const U &value)
    {
        field = static_cast<F>(value);
        clause.value = &whole;
        return clause;
    }
    template <size_t N> keel_clause is(keel_clause clause, char (&)[N], const char *text)
    {
        clause.test = KEEL_TEST_TEXT;
        clause.value = text;
        return clause;
    }
    T whole;
};
}
#define KEEL_FIELD_IS_(Type, field, name, value)                                \
    [](keel_field_value_<Type> &&keel_held_, const auto &keel_given_) {         \
        return keel_held_.is(KEEL_CLAUSE_(EQUAL, Type, name, KEEL_NULL_, 0, 0), \
                             keel_held_.whole.field, keel_given_);              \
    }({}, value)
#else
/* clang-format off */
#define KEEL_IF_TEXT_(Type, field, text, other) \
    _Generic(&((Type *)0)->field, char (*)[sizeof ((Type *)0)->field]: text, default: other)
#if KEEL_GNU_
/* Both choices of a _Generic must compile, and only one of them could take the value as the
 * field's initialiser. So the value goes to a member of a chosen type: the field, at its place in a
 * whole value, or else a pointer to text. */
#define KEEL_FIELD_HOLDER_(Type, field, value) \
    (union { \
        Type whole; \
        struct __attribute__((packed)) { \
            char before[KEEL_IF_TEXT_(Type, field, 0, offsetof(Type, field))]; \
            __typeof__(*KEEL_IF_TEXT_(Type, field, (const char **)0, &((Type *)0)->field)) held; \
        } part; \
    }){.part = {.held = value}}
#define KEEL_FIELD_IS_(Type, field, name, value) \
    (__extension__(keel_clause){ \
        KEEL_IF_TEXT_(Type, field, KEEL_TEST_TEXT, KEEL_TEST_EQUAL), KEEL_TYPE(Type), name, \
        KEEL_IF_TEXT_(Type, field, KEEL_FIELD_HOLDER_(Type, field, value).part.held, \
                      &KEEL_FIELD_HOLDER_(Type, field, value)), 0, 0})
#else
/* For text, the unused whole value starts its array with a bare 0, of which GCC would warn. */
#define KEEL_FIELD_IS_(Type, field, name, value) \
    ((keel_clause){ \
        KEEL_IF_TEXT_(Type, field, KEEL_TEST_TEXT, KEEL_TEST_EQUAL), KEEL_TYPE(Type), name, \
        KEEL_IF_TEXT_(Type, field, (const char *){KEEL_IF_TEXT_(Type, field, value, NULL)}, \
                      &(const Type){.field = KEEL_IF_TEXT_(Type, field, 0, value)}), 0, 0})
#endif
/* clang-format on */
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
