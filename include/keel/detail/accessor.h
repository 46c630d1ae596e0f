/* The short paths of accessors. Nothing here is for direct use.
 *
 * Programs hold this code, so its structs are part of the ABI. That does not fix the layout of a
 * storage: a library that finds rows in another way hands out an empty row map, or keys of 0, and
 * every lookup then becomes a call. */
#ifndef KEEL_DETAIL_ACCESSOR_H
#define KEEL_DETAIL_ACCESSOR_H

#include <keel/accessor.h>
#include <keel/detail/outbox.h>

#if KEEL_GNU_
#define KEEL_MAY_ALIAS_ __attribute__((may_alias))
#else
#define KEEL_MAY_ALIAS_
#endif

#define KEEL_MAP_PAGE_SHIFT_ 10

/* Where a storage's rows are now. It is read anew for each lookup, so it is never stale. */
typedef struct KEEL_MAY_ALIAS_ keel_row_map_ {
    uint64_t streak_start; /* The first `streak` rows hold consecutive handles from this one. */
    uint32_t streak;
    uint32_t features;
    const keel_entity *entities;
    unsigned char *values;
    /* By entity index, its row plus one, or 0. Of indices past the pages the map says nothing. */
    const uint32_t *const *pages;
    size_t page_count;
} keel_row_map_;

/* Names end in an underscore here, so that they shadow none of a program's. */
KEEL_INLINE_ bool keel_accessor_is_open_(const keel_accessor *accessor_, uint64_t key_,
                                         const keel_type *type_)
{
    const keel_ctx_head_ *head_ =
        KEEL_CAST_(const keel_ctx_head_ *, KEEL_CAST_(void *, accessor_->ctx));
    return KEEL_LIKELY_(key_ == type_->id + UINT64_C(1)) &&
           KEEL_LIKELY_(*accessor_->runs_ == accessor_->run_) && KEEL_LIKELY_(head_->usable);
}

/* False if only a call can tell. Otherwise `*value_` is the entity's value, or null. */
KEEL_INLINE_ bool keel_accessor_find_(const keel_accessor *accessor_, keel_entity entity_,
                                      void **value_)
{
    const keel_row_map_ *rows_ = accessor_->rows_;
    uint64_t row_ = entity_.bits - rows_->streak_start;
    if (row_ >= rows_->streak) {
        uint64_t page_ = (entity_.bits & UINT32_MAX) >> KEEL_MAP_PAGE_SHIFT_;
        if (!KEEL_LIKELY_(page_ < rows_->page_count))
            return false;
        row_ = rows_->pages[page_][entity_.bits % (1U << KEEL_MAP_PAGE_SHIFT_)];
        if (!row_-- || rows_->entities[row_].bits != entity_.bits) {
            if (!KEEL_LIKELY_(entity_.bits <= INT64_MAX)) /* A pending handle, which is misuse. */
                return false;
            ++*accessor_->lookups_;
            *value_ = KEEL_NULL_;
            return true;
        }
    }
    ++*accessor_->lookups_;
    *value_ = rows_->values + row_ * accessor_->size_;
    return true;
}

/* The long paths get a copy. No call then learns the accessor's address, so the compiler may keep
 * its fields in registers, and a loop has more lookups in flight. */
KEEL_INLINE_ const keel_accessor *keel_accessor_copy_(keel_accessor *copy_,
                                                      const keel_accessor *accessor_)
{
    if (!accessor_)
        return KEEL_NULL_;
    *copy_ = *accessor_;
    return copy_;
}

KEEL_INLINE_ const void *keel_accessor_get_(const keel_accessor *accessor_, keel_entity entity_,
                                            const keel_type *type_)
{
    keel_accessor copy_;
    void *value_;
    if (accessor_ && keel_accessor_is_open_(accessor_, accessor_->read_key_, type_) &&
        keel_accessor_find_(accessor_, entity_, &value_))
        return value_;
    return keel_accessor_get(keel_accessor_copy_(&copy_, accessor_), entity_, type_);
}

KEEL_INLINE_ void *keel_accessor_get_mutable_(const keel_accessor *accessor_, keel_entity entity_,
                                              const keel_type *type_)
{
    keel_accessor copy_;
    void *value_;
    if (accessor_ && keel_accessor_is_open_(accessor_, accessor_->write_key_, type_) &&
        KEEL_LIKELY_(!(accessor_->rows_->features & accessor_->flagging_)) &&
        keel_accessor_find_(accessor_, entity_, &value_))
        return value_;
    return keel_accessor_get_mutable(keel_accessor_copy_(&copy_, accessor_), entity_, type_);
}

KEEL_INLINE_ bool keel_accessor_has_(const keel_accessor *accessor_, keel_entity entity_,
                                     const keel_type *type_)
{
    keel_accessor copy_;
    void *value_;
    if (accessor_ && keel_accessor_is_open_(accessor_, accessor_->read_key_, type_) &&
        keel_accessor_find_(accessor_, entity_, &value_))
        return value_ != KEEL_NULL_;
    return keel_accessor_has(keel_accessor_copy_(&copy_, accessor_), entity_, type_);
}

KEEL_INLINE_ keel_status keel_accessor_set_(const keel_accessor *accessor_, keel_entity entity_,
                                            keel_value value_)
{
    keel_accessor copy_;
    if (accessor_ && keel_accessor_is_open_(accessor_, accessor_->write_key_, value_.type))
        return accessor_->set_(accessor_->ctx, entity_, accessor_->storage_, value_.data);
    return keel_accessor_set(keel_accessor_copy_(&copy_, accessor_), entity_, value_);
}

KEEL_INLINE_ keel_status keel_accessor_delete_(const keel_accessor *accessor_, keel_entity entity_,
                                               const keel_type *type_)
{
    keel_accessor copy_;
    if (accessor_ && keel_accessor_is_open_(accessor_, accessor_->edit_key_, type_))
        return accessor_->delete_(accessor_->ctx, entity_, accessor_->storage_);
    return keel_accessor_delete(keel_accessor_copy_(&copy_, accessor_), entity_, type_);
}

#endif
