/* What the macros of view.h expand to, and the state of their loops.
 * Nothing here is for direct use. */
#ifndef KEEL_DETAIL_VIEW_H
#define KEEL_DETAIL_VIEW_H

#include <keel/detail/flag.h>
#include <keel/view.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define KEEL_DEFINE_VIEW_(Name, text, of_Name, ...) \
    typedef struct Name { \
        size_t count; \
        const keel_entity *entities; \
        size_t first_row; \
        KEEL_MAP_(KEEL_TERM_MEMBER_, ~, __VA_ARGS__) \
    } Name; \
    static const keel_term keel_terms_##of_Name[] = {KEEL_MAP_(KEEL_TERM_ITEM_, ~, __VA_ARGS__)}; \
    static keel_view keel_view_##of_Name = {sizeof(keel_view), KEEL_FIRST_ID_, text, \
                                            keel_terms_##of_Name, KEEL_COUNT_(~, __VA_ARGS__)}; \
    KEEL_AT_START_(keel_register_view_##of_Name) \
    { \
        const keel_view *keel_registered_ = keel_view_register(&keel_view_##of_Name); \
        keel_view_##of_Name.id = keel_registered_ ? keel_registered_->id : 0; \
    } \
    KEEL_SEMICOLON_

#define KEEL_INBOX_MEMBER_(Type, name) const struct { const Type *events; size_t count; } *name;
#define KEEL_AS_OPTIONAL_(presence, ...) (KEEL_PRESENCE_OPTIONAL, __VA_ARGS__)
#define KEEL_AS_EITHER_(presence, ...) (KEEL_PRESENCE_EITHER, __VA_ARGS__)
#define KEEL_AS_OR_(presence, ...) (KEEL_PRESENCE_OR, __VA_ARGS__)
#define KEEL_OR_(unused, term) , KEEL_AS_OR_ term
#define KEEL_TERM_MEMBER_(unused, term) KEEL_MEMBER_OF_ term
#define KEEL_MEMBER_OF_(presence, kind, type, view, member) member
#define KEEL_TERM_ITEM_(unused, term) KEEL_ITEM_OF_ term
#define KEEL_ITEM_OF_(presence, kind, type, view, member) {kind, presence, type, view},

/* The outer loop runs once, to own the state. `return` and `goto` end the borrow too, but in C
 * without GCC's extensions it then lasts until the system returns. */
#define KEEL_EACH_(begin, View, chunk) \
    for (keel_each_ keel_each_##chunk KEEL_AT_SCOPE_END_(keel_each_end_) = \
             {begin, KEEL_NULL_, 0, 0}; keel_each_##chunk.loop; keel_each_end_(&keel_each_##chunk)) \
        for (View chunk KEEL_UNUSED_; keel_each_next_(&keel_each_##chunk) && \
             (chunk = *KEEL_CAST_(const View *, keel_each_##chunk.next), (void)chunk, \
              keel_each_##chunk.next = KEEL_CAST_(const View *, keel_each_##chunk.next) + 1, 1);)

/* `rows_used` stays set only if the body broke out, which stops the chunks as well. */
#define KEEL_ROWS_(chunk, i) \
    for (size_t i = 0; (keel_each_##chunk.rows_used = i < chunk.count ? i + 1 : 0, \
                        i < chunk.count); i++)
/* clang-format on */

typedef struct keel_each_ {
    keel_loop *loop;
    const void *next;
    size_t chunks_left, rows_used;
#if defined(__cplusplus) && !KEEL_GNU_
    ~keel_each_()
    {
        if (loop)
            keel_loop_end(loop, chunks_left, rows_used);
    }
#endif
} keel_each_;

KEEL_INLINE_ bool keel_each_next_(keel_each_ *each)
{
    if (each->rows_used)
        return false;
    if (!each->chunks_left) {
        keel_chunk_list batch = keel_loop_next(each->loop);
        if (!batch.count) {
            each->loop = KEEL_NULL_;
            return false;
        }
        each->next = batch.chunks;
        each->chunks_left = batch.count;
    }
    each->chunks_left--;
    return true;
}

KEEL_INLINE_ size_t keel_flag_(keel_flagger *keel_flagger_, const void *keel_column_,
                               size_t keel_size_, size_t keel_row_)
{
    if (!keel_flag_in_window_(keel_flagger_, keel_column_, keel_size_, keel_row_))
        keel_flagger_flag(keel_flagger_, keel_column_, keel_row_);
    return keel_row_;
}

KEEL_INLINE_ void keel_each_end_(keel_each_ *each)
{
    if (each->loop)
        keel_loop_end(each->loop, each->chunks_left, each->rows_used);
    each->loop = KEEL_NULL_;
}
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
