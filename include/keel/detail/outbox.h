/* The inlined part of sending. Nothing here is for direct use.
 *
 * Programs are compiled against these structs, so their layout is part of the ABI. All else about
 * a context is free to change, and a library that lists no outbox is called for every send. */
#ifndef KEEL_DETAIL_OUTBOX_H
#define KEEL_DETAIL_OUTBOX_H

#include <keel/world.h>

/* <string.h> may declare `index`, `ffs` and more, which a program is free to use as its names. */
#if KEEL_GNU_
#define KEEL_COPY_ __builtin_memcpy
#else
#include <string.h>
#define KEEL_COPY_ memcpy
#endif

/** @cond INTERNAL */
KEEL_BEGIN_C_

enum {
    KEEL_FOR_EVENTS_,
    KEEL_FOR_COMPONENTS_,
    KEEL_FOR_ARRAYS_,
    KEEL_OUTBOX_USES_,
    KEEL_CHECKED_WORDS_ = 4
};

typedef struct keel_outbox_label_ {
    struct keel_outbox_ *next;
    uint32_t types[KEEL_OUTBOX_USES_]; /* The id of the type that it takes, or UINT32_MAX. */
    /* Bits of the target, and of the value's first words, that leave a send to the library. */
    uint64_t refused_target, refused[KEEL_CHECKED_WORDS_];
} keel_outbox_label_;

typedef struct keel_entries_ {
    keel_entity *keys;
    unsigned char *values;
    size_t end, capacity;
} keel_entries_;

typedef struct keel_outbox_ {
    keel_outbox_label_ label;
    keel_entries_ entries;
} keel_outbox_;

/* How every context starts. */
typedef struct keel_ctx_head_ {
    keel_outbox_ *outboxes;
    unsigned usable, reserved;
    struct keel_open_run_ *run; /* Of its commands; or null. See command.h. */
} keel_ctx_head_;

/* Appends a value of `size_` bytes, or returns false. `target_` is null if the key is no entity. */
KEEL_INLINE_ bool keel_outbox_add_(keel_ctx *ctx_, int use_, uint64_t key_, keel_entity target_,
                                   keel_value value_, size_t size_)
{
    const keel_ctx_head_ *head_ = KEEL_CAST_(const keel_ctx_head_ *, KEEL_CAST_(void *, ctx_));
    keel_outbox_ *outbox_;
    keel_entries_ entries_;
    uint64_t refused_;
    if (!size_ || !KEEL_LIKELY_(head_ && head_->usable))
        return false;
    outbox_ = head_->outboxes;
    while (!KEEL_LIKELY_(!outbox_ || outbox_->label.types[use_] == value_.type->id))
        outbox_ = outbox_->label.next;
    if (!KEEL_LIKELY_(outbox_))
        return false;
    refused_ = target_.bits & outbox_->label.refused_target;
    for (size_t i_ = 0; i_ < KEEL_CHECKED_WORDS_ && i_ < size_ / sizeof(uint64_t); i_++) {
        uint64_t word_;
        KEEL_COPY_(&word_, KEEL_CAST_(const char *, value_.data) + i_ * sizeof word_, sizeof word_);
        refused_ |= word_ & outbox_->label.refused[i_];
    }
    entries_ = outbox_->entries;
    if (!KEEL_LIKELY_(!refused_ && entries_.end != entries_.capacity))
        return false;
    outbox_->entries.end = entries_.end + 1;
    entries_.keys[entries_.end].bits = key_;
    KEEL_COPY_(entries_.values + entries_.end * size_, value_.data, size_);
    return true;
}

KEEL_END_C_

/* A KEEL_VALUE() and its size, which is 0 if it has no data. */
#define KEEL_SIZED_VALUE_(...) KEEL_VALUE(__VA_ARGS__), KEEL_BY_COUNT_(KEEL_SIZE_, __VA_ARGS__)
#define KEEL_SIZE_0_(Type) 0
#define KEEL_SIZE_1_(Type, ...) sizeof(Type)
/** @endcond */

#endif
