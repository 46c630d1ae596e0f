/* The inlined part of queueing a command. Nothing here is for direct use.
 *
 * Once several commands in a row have been of one kind and type, the library opens a run, to which
 * the next add only their entity and their value. Programs are compiled against this struct and
 * that format. A library that opens no run is called for every command. */
#ifndef KEEL_DETAIL_COMMAND_H
#define KEEL_DETAIL_COMMAND_H

#include <keel/command.h>
#include <keel/detail/outbox.h>

enum {
    KEEL_RUN_OF_VALUES_ = 1,
    KEEL_RUN_OF_DEFAULTS_,
    KEEL_RUN_OF_DELETES_
};

typedef struct keel_open_run_ {
    uint64_t key;              /* See keel_run_key_(). 0 while no run is open. */
    unsigned char *next, *end; /* Room for a whole number of items. */
} keel_open_run_;

KEEL_INLINE_ uint64_t keel_run_key_(const keel_type *type_, unsigned kind_)
{
    return type_->id * UINT64_C(4) + kind_;
}

/* Adds an item whose value has `size_` bytes, or returns false. */
KEEL_INLINE_ bool keel_run_add_(keel_ctx *ctx_, uint64_t key_, keel_entity entity_,
                                const void *data_, size_t size_)
{
    const keel_ctx_head_ *head_ = KEEL_CAST_(const keel_ctx_head_ *, KEEL_CAST_(void *, ctx_));
    keel_open_run_ *run_;
    unsigned char *item_;
    if (!KEEL_LIKELY_(head_) || !KEEL_LIKELY_(head_->usable) || !KEEL_LIKELY_(head_->run))
        return false;
    run_ = head_->run;
    item_ = run_->next;
    if (!KEEL_LIKELY_(run_->key == key_) || !KEEL_LIKELY_(item_ != run_->end) ||
        !KEEL_LIKELY_(entity_.bits <= INT64_MAX)) /* A pending handle needs checks. */
        return false;
    run_->next = item_ + sizeof entity_ + size_;
    KEEL_COPY_(item_, &entity_, sizeof entity_);
    if (size_)
        KEEL_COPY_(item_ + sizeof entity_, data_, size_);
    return true;
}

KEEL_INLINE_ keel_status keel_command_set_(keel_ctx *ctx_, keel_entity entity_, keel_value value_,
                                           size_t size_)
{
    uint64_t key_ = keel_run_key_(value_.type, size_ ? KEEL_RUN_OF_VALUES_ : KEEL_RUN_OF_DEFAULTS_);
    if (keel_run_add_(ctx_, key_, entity_, value_.data, size_))
        return KEEL_OK;
    return keel_command_set(ctx_, entity_, value_);
}

KEEL_INLINE_ keel_status keel_command_delete_(keel_ctx *ctx_, keel_entity entity_,
                                              const keel_type *type_)
{
    if (keel_run_add_(ctx_, keel_run_key_(type_, KEEL_RUN_OF_DELETES_), entity_, KEEL_NULL_, 0))
        return KEEL_OK;
    return keel_command_delete(ctx_, entity_, type_);
}

#endif
