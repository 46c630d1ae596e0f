/* Making accessors, and the calls through them that their inline paths do not handle. */
#include "world/components.h"
#include "world/edits.h"

#include <keel/accessor.h>

#define MAPS(member, as) (offsetof(keel_storage, member) == offsetof(keel_row_map_, as))

_Static_assert(MAPS(streak_start, streak_start) && MAPS(streak, streak) &&
                   MAPS(features, features) && MAPS(entities, entities) && MAPS(values, values) &&
                   MAPS(pages.items, pages) && MAPS(pages.count, page_count) &&
                   KEEL_PAGE_SHIFT == KEEL_MAP_PAGE_SHIFT_ && KEEL_PENDING_BIT - 1 == INT64_MAX,
               "a storage starts with the row map that programs have compiled in");

/* An accessor that was made from the world never expires, so it compares this constant in place of
 * the count of runs. */
static const uint64_t for_ever = 0;

keel_accessor keel_accessor_make(keel_ctx *ctx, const keel_type *type)
{
    keel_storage *storage;
    if (keel_ctx_borrow_row(ctx, type, KEEL_USE_READ, &storage) != KEEL_OK)
        return (keel_accessor){0};
    type = storage->type;
    const uint64_t *runs = ctx == &ctx->state->root ? &for_ever : &ctx->state->runs_ended;
    /* KEEL_FIND() refuses a type whose access depends on the row, so that gets no short path. */
    uint64_t key = type->role == KEEL_ROLE_COMPONENT ? type->id + UINT64_C(1) : 0;
    uint64_t changing_key = type->flags & KEEL_TYPE_MANAGED ? 0 : key;
    bool edits = KEEL_FIND(ctx, type, edits);
    const keel_editor *editor = keel_editor_of(storage);
    return (keel_accessor){.ctx = ctx,
                           .type = type,
                           .read_key_ = KEEL_FIND(ctx, type, reads) ? key : 0,
                           .write_key_ = KEEL_FIND(ctx, type, writes) ? changing_key : 0,
                           .edit_key_ = edits ? changing_key : 0,
                           .runs_ = runs,
                           .run_ = *runs,
                           .lookups_ = &ctx->counters.lookups,
                           .storage_ = storage,
                           .rows_ = (const keel_row_map_ *)storage,
                           .size_ = storage->size,
                           .flagging_ = KEEL_FEATURE_STAMPS,
                           .set_ = edits ? editor->set : keel_component_overwrite,
                           .delete_ = editor->erase};
}

/* There is no context to keep such a failure, so it counts as a mistake of the calling thread. */
static keel_status refuse(keel_status status, const char *mistake)
{
    keel_mistake_note(mistake);
    return KEEL_FAIL(status, "%s", mistake);
}

KEEL_OUT_OF_LINE static keel_status check_fully(const keel_accessor *accessor,
                                                const keel_type *type)
{
    if (!accessor || !accessor->ctx || !accessor->runs_)
        return refuse(KEEL_ERROR_ARGUMENT, "an accessor is null, or could not be made");
    if (accessor->runs_ != &for_ever &&
        (*accessor->runs_ != accessor->run_ || !accessor->ctx->mode))
        return refuse(KEEL_ERROR_BUSY,
                      "an accessor was used inside a callback, or after the end of "
                      "the system or cursor that made it: make one in each call");
    KEEL_TRY(keel_ctx_check(accessor->ctx));
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_ctx_record(accessor->ctx);
    if (&record->type != accessor->type)
        return KEEL_REFUSE(accessor->ctx, KEEL_ERROR_TYPE, "an accessor of '%s' was given '%s'",
                           accessor->type->name, record->type.name);
    return KEEL_OK;
}

static inline keel_status check(const keel_accessor *accessor, const keel_type *type)
{
    if (KEEL_LIKELY_(accessor && type && accessor->runs_ && *accessor->runs_ == accessor->run_ &&
                     accessor->ctx->mode && type->id == accessor->type->id))
        return KEEL_OK;
    return check_fully(accessor, type);
}

const void *keel_accessor_get(const keel_accessor *accessor, keel_entity entity,
                              const keel_type *type)
{
    if (check(accessor, type) != KEEL_OK)
        return NULL;
    return keel_component_get(accessor->ctx, entity, accessor->type);
}

void *keel_accessor_get_mutable(const keel_accessor *accessor, keel_entity entity,
                                const keel_type *type)
{
    if (check(accessor, type) != KEEL_OK)
        return NULL;
    return keel_component_get_mutable(accessor->ctx, entity, accessor->type);
}

bool keel_accessor_has(const keel_accessor *accessor, keel_entity entity, const keel_type *type)
{
    return check(accessor, type) == KEEL_OK &&
           keel_component_has(accessor->ctx, entity, accessor->type);
}

keel_status keel_accessor_set(const keel_accessor *accessor, keel_entity entity, keel_value value)
{
    if (accessor && value.type &&
        keel_accessor_is_open_(accessor, accessor->write_key_, value.type))
        return accessor->set_(accessor->ctx, entity, accessor->storage_, value.data);
    KEEL_TRY(check_fully(accessor, value.type));
    return keel_component_set(accessor->ctx, entity, (keel_value){accessor->type, value.data});
}

keel_status keel_accessor_remove(const keel_accessor *accessor, keel_entity entity,
                                 const keel_type *type, void *value)
{
    KEEL_TRY(check(accessor, type));
    return keel_component_remove(accessor->ctx, entity, accessor->type, value);
}

keel_status keel_accessor_delete(const keel_accessor *accessor, keel_entity entity,
                                 const keel_type *type)
{
    if (accessor && type && keel_accessor_is_open_(accessor, accessor->edit_key_, type))
        return accessor->delete_(accessor->ctx, entity, accessor->storage_);
    KEEL_TRY(check_fully(accessor, type));
    return keel_component_delete(accessor->ctx, entity, accessor->type);
}
