/* Copying the links that start at the members of a tree. */
#include "prefab/copy.h"
#include "relation/link_table.h"
#include "storage/handles.h"
#include "world/mention.h"

/* A symmetric link between two members is in the lists of both, and is copied from the earlier. */
static bool is_repeat(const keel_type *type, uint32_t place, uint32_t other_place)
{
    return keel_link_is_symmetric(type) && other_place < place;
}

/* Counts one copy's links of a type. */
static keel_status count_links(keel_ctx *ctx, const keel_recipe *recipe,
                               const keel_storage *storage, size_t *count)
{
    *count = 0;
    for (uint32_t place = 0; place < recipe->members.count; place++) {
        keel_entity source = recipe->members.items[place].entity;
        keel_links links = keel_links_from(storage, source);
        for (size_t i = 0; i < links.count; i++) {
            uint32_t other_place = keel_recipe_place(recipe, links.entities[i]);
            if (other_place == KEEL_NO_ROW && keel_link_has_one_source(storage->type))
                return KEEL_REFUSE(ctx, KEEL_ERROR_CONFLICT,
                                   "cannot copy the link '%s' from %s: its target, %s, is outside "
                                   "the prefab and can have only one such link",
                                   storage->type->name, KEEL_MENTION(ctx, source),
                                   KEEL_MENTION(ctx, links.entities[i]));
            *count += !is_repeat(storage->type, place, other_place);
        }
    }
    return KEEL_OK;
}

/* Where the next link of a batch goes. */
typedef struct link_writer {
    keel_entity *source, *target;
    unsigned char *value;
} link_writer;

static void write_links(const keel_storage *storage, keel_translation *into, link_writer *to)
{
    const keel_recipe *recipe = into->recipe;
    for (uint32_t place = 0; place < recipe->members.count; place++) {
        keel_links links = keel_links_from(storage, recipe->members.items[place].entity);
        for (size_t i = 0; i < links.count; i++) {
            uint32_t other_place = keel_recipe_place(recipe, links.entities[i]);
            if (is_repeat(storage->type, place, other_place))
                continue;
            *to->source++ = into->copy[place];
            *to->target++ =
                other_place == KEEL_NO_ROW ? links.entities[i] : into->copy[other_place];
            keel_value_copy(to->value, (const unsigned char *)links.values + i * storage->size,
                            storage->size);
            if (storage->record->entity_count)
                keel_value_visit_entities(storage->record, &storage->hooks, to->value,
                                          keel_translate, into);
            to->value += storage->size;
        }
    }
}

/* Adds a batch for each link type that has links to copy, and reserves room for the batches'
 * arrays, which the caller fills. */
static keel_status list_batches(keel_ctx *ctx, const keel_recipe *recipe, size_t count)
{
    const keel_allocator *allocator = &ctx->state->allocator;
    keel_prefabs *prefabs = keel_prefabs_of(ctx->state);
    uint64_t words = 0;
    prefabs->batches.count = 0;
    for (size_t i = 0; i < recipe->links.count; i++) {
        keel_storage *storage = recipe->links.items[i];
        size_t each;
        KEEL_TRY(count_links(ctx, recipe, storage, &each));
        uint64_t total = (uint64_t)each * count;
        if (total > KEEL_MAX_LINKS)
            return KEEL_REFUSE(ctx, KEEL_ERROR_LIMIT, "links '%s' would pass the limit of %d",
                               storage->type->name, KEEL_MAX_LINKS);
        words += 2 * total + total * storage->size / sizeof(keel_entity) + 1;
        if (total &&
            !KEEL_ARRAY_PUSH(allocator, &prefabs->batches,
                             (keel_link_batch){.storage = storage, .count = (size_t)total}))
            return keel_ctx_record(ctx);
        words = words < SIZE_MAX / 2 ? words : SIZE_MAX / 2;
    }
    keel_demand_note(&prefabs->link_words_demand, (size_t)words);
    return KEEL_ARRAY_RESERVE(allocator, &prefabs->link_words, (size_t)words)
               ? KEEL_OK
               : keel_ctx_record(ctx);
}

keel_status keel_copy_prepare_links(keel_ctx *ctx, const keel_recipe *recipe,
                                    const keel_entity *copies, size_t count)
{
    keel_prefabs *prefabs = keel_prefabs_of(ctx->state);
    KEEL_TRY(list_batches(ctx, recipe, count));
    keel_entity *next = prefabs->link_words.items;
    for (size_t i = 0; i < prefabs->batches.count; i++) {
        keel_link_batch *batch = &prefabs->batches.items[i];
        link_writer to = {next, next + batch->count, (unsigned char *)(next + 2 * batch->count)};
        batch->sources = to.source;
        batch->targets = to.target;
        batch->values = to.value;
        next += 2 * batch->count + batch->count * batch->storage->size / sizeof *next + 1;
        for (size_t n = 0; n < count; n++)
            write_links(batch->storage,
                        &(keel_translation){recipe, copies + n * recipe->members.count}, &to);
        keel_status status = keel_link_batch_prepare(ctx, batch);
        if (status != KEEL_OK) {
            prefabs->batches.count = i;
            keel_copy_cancel_links(ctx->state);
            return status;
        }
    }
    return KEEL_OK;
}

void keel_copy_commit_links(keel_ctx *ctx)
{
    keel_prefabs *prefabs = keel_prefabs_of(ctx->state);
    for (size_t i = 0; i < prefabs->batches.count; i++) {
        const keel_link_batch *batch = &prefabs->batches.items[i];
        keel_counters counters = ctx->counters;
        keel_link_batch_commit(ctx, batch);
        /* Counters are saved, so they leave out local links, which only some processes have. */
        if (keel_storage_is_local(batch->storage))
            ctx->counters = counters;
    }
}

void keel_copy_cancel_links(const keel_state *state)
{
    const keel_prefabs *prefabs = keel_prefabs_of(state);
    for (size_t i = 0; i < prefabs->batches.count; i++)
        keel_link_batch_cancel(&prefabs->batches.items[i]);
}
