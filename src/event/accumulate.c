/* Declaring accumulations, collecting their values, and applying them on one thread or many. */
#include "event/accumulate.h"

#include "event/combine.h"
#include "event/events.h"
#include "event/outbox.h"
#include "types/fields.h"
#include "world/state.h"

#include <keel/accumulate.h>

enum {
    /* Partitioning takes about as long as applying, so it pays only with many values and
     * threads. */
    LEAST_PARTITIONED_VALUES = 4096,
    LEAST_PARTITIONED_PIECES = 16,
    LEAST_EARLY_VALUES = 1024, /* A batch of this size is still in the cache. */
    ROWS_TOGETHER_BITS = 10,
    BYTES_TOGETHER_BITS = 12
};

typedef struct keel_accumulation_buffers {
    keel_partitioner partitioner;
    keel_demand demand;
} keel_accumulation_buffers;

static size_t find(const keel_declared_access *declared, const keel_type *type, bool in_arrays)
{
    size_t i = 0;
    for (const keel_accumulation *all = declared->accumulations.items;
         i < declared->accumulations.count; i++)
        if (all[i].storage->type == type && all[i].in_arrays == in_arrays)
            break;
    return i;
}

keel_status keel_accumulation_declare(keel_declared_access *declared, keel_storage *storage,
                                      keel_use use)
{
    const keel_type *type = storage->type;
    bool in_arrays = use.resource != NULL;
    if (keel_hooks_move(&storage->hooks))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' has a move hook, so it cannot be accumulated: send an event",
                         type->name);
    if (!keel_fields_are_numbers(type))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' cannot be accumulated: list its fields where it is declared, all "
                         "of them numbers, or send it as an event",
                         type->name);
    if (!in_arrays && type->role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "'%s' is not a component, so entities cannot accumulate it: for one total, "
            "use a reduction",
            type->name);
    if (!in_arrays)
        KEEL_TRY(keel_type_check_use(type, KEEL_USE_WRITE));
    size_t known = find(declared, type, in_arrays);
    if (known < declared->accumulations.count)
        return declared->accumulations.items[known].kind == use.kind
                   ? KEEL_OK
                   : KEEL_FAIL(KEEL_ERROR_CONFLICT,
                               "it accumulates '%s' in two ways: use a system for each",
                               type->name);
    keel_accumulation added = {storage, use.kind, in_arrays, NULL};
    return KEEL_ARRAY_PUSH(storage->allocator, &declared->accumulations, added) ? KEEL_OK
                                                                                : KEEL_ERROR_MEMORY;
}

/* Updates the counters and the dirty rows after values were applied to components. */
static void record_applied(keel_ctx *ctx, keel_storage *storage, size_t applied, size_t missing)
{
    ctx->counters.commands_skipped += missing;
    if (storage->modified.rows)
        ctx->counters.rows_flagged += applied - missing;
    if (storage->dirty.ring)
        keel_storage_mark_many_dirty(storage);
}

/* ---- Collecting ---- */

/* Whether the system may write a storage that has observers. When a setter notifies a watch or a
 * tally, that observer reads the entity's other types, and so could see a value applied early. */
static bool may_tell_observers(const keel_ctx *ctx)
{
    const keel_declared_access *declared = ctx->declared;
    const keel_storages *observed = &ctx->state->observed;
    for (size_t i = 0; i < observed->count; i++) {
        uint32_t resource = observed->items[i]->resource;
        if (observed->items[i]->observers.count &&
            (keel_bitset_has_inline(&declared->writes, resource) ||
             keel_bitset_has_inline(&declared->confined_writes, resource) ||
             keel_bitset_has_inline(&declared->shared, resource)))
            return true;
    }
    return false;
}

/* The first slice's values come before all others. So they can be applied before the system ends,
 * provided that the system cannot read their targets. */
static bool may_apply_early(const keel_ctx *ctx, const keel_accumulation *accumulation)
{
    uint32_t resource = accumulation->storage->resource;
    return ctx->outboxes->comes_first && !accumulation->in_arrays &&
           ctx->mode == KEEL_MODE_DECLARED &&
           !keel_bitset_has_inline(&ctx->declared->reads, resource) &&
           !keel_bitset_has_inline(&ctx->declared->confined, resource) &&
           !keel_bitset_has_inline(&ctx->declared->shared, resource) && !may_tell_observers(ctx);
}

static keel_status collect(keel_ctx *ctx, const keel_type *type, bool in_arrays, keel_entity key,
                           const void *data)
{
    const keel_declared_access *declared = ctx->declared;
    size_t slot = find(declared, type, in_arrays);
    if (slot == declared->accumulations.count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                           "cannot accumulate '%s': %s KEEL_ACCUMULATES%s%s, SUM), or MIN or MAX",
                           type->name,
                           declared->name ? "its uses need" : "use a system or a cursor with",
                           in_arrays ? "_IN(name, " : "(", type->name);
    const keel_accumulation *accumulation = &declared->accumulations.items[slot];
    keel_storage *storage = accumulation->storage;
    keel_channel *entries = &ctx->outboxes[declared->emits.count + slot].entries;
    if (entries->end >= LEAST_EARLY_VALUES && may_apply_early(ctx, accumulation)) {
        record_applied(
            ctx, storage, entries->end,
            keel_combine(accumulation, ctx->tick, entries->keys, entries->values, entries->end));
        keel_channel_drop(entries, entries->end);
    }
    KEEL_TRY_IN(ctx, keel_channel_reserve(entries, storage->allocator, 1));
    keel_entries_add(entries, storage, key, data);
    return KEEL_OK;
}

keel_status keel_component_accumulate(keel_ctx *ctx, keel_entity entity, keel_value value)
{
    const keel_type_record *record;
    KEEL_TRY(keel_ctx_find_type(ctx, value.type, &record));
    if (entity.bits & KEEL_PENDING_BIT)
        return keel_ctx_refuse_pending(ctx);
    return collect(ctx, &record->type, false, entity, value.data);
}

keel_status keel_array_accumulate(keel_ctx *ctx, void *array, size_t count, size_t key,
                                  keel_value value)
{
    const keel_type_record *record;
    KEEL_TRY(keel_ctx_find_type(ctx, value.type, &record));
    if (!array || key >= count)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT,
                           "cannot accumulate '%s' at key %zu of an array of %zu",
                           record->type.name, key, array ? count : 0);
    keel_entity address = {(uintptr_t)array + key * record->type.size};
    return collect(ctx, &record->type, true, address, value.data);
}

/* ---- Applying ---- */

typedef struct application {
    const keel_accumulation *accumulation;
    uint64_t tick;
    const keel_partitioner *partitioner;
    size_t missing[KEEL_MOST_PARTITIONS];
} application;

static void apply_partition(void *argument, size_t partition)
{
    application *work = argument;
    const keel_channel *partitioned = &work->partitioner->partitioned;
    size_t begin = work->partitioner->starts[partition];
    work->missing[partition] =
        keel_combine(work->accumulation, work->tick, partitioned->keys + begin,
                     partitioned->values + begin * partitioned->size,
                     work->partitioner->starts[partition + 1] - begin);
}

/* Makes each outbox that has values an input piece of the partitioner. Returns null if memory runs
 * out, and the caller then applies the values on one thread. */
static keel_partitioner *prepare_partitioner(keel_accumulation *accumulation,
                                             keel_ctx *const *contexts, size_t count, size_t slot,
                                             size_t total)
{
    const keel_storage *storage = accumulation->storage;
    if (!accumulation->buffers)
        accumulation->buffers = KEEL_NEW(storage->allocator, keel_accumulation_buffers, 1);
    if (!accumulation->buffers)
        return NULL;
    keel_partitioner *partitioner = &accumulation->buffers->partitioner;
    keel_demand_note(&accumulation->buffers->demand, total);
    partitioner->partitioned.size = storage->events.size;
    partitioner->partitioned.align = storage->events.align;
    if (keel_channel_reserve(&partitioner->partitioned, storage->allocator, total) != KEEL_OK ||
        !KEEL_ARRAY_RESERVE(storage->allocator, &partitioner->pieces, count))
        return NULL;
    partitioner->pieces.count = 0;
    for (size_t i = 0; i < count; i++) {
        const keel_channel *entries = &contexts[i]->outboxes[slot].entries;
        if (entries->end)
            partitioner->pieces.items[partitioner->pieces.count++] =
                (keel_input_piece){entries->keys, entries->values, entries->end, {0}};
    }
    return partitioner;
}

static void apply(keel_accumulation *accumulation, keel_ctx *const *contexts, size_t count,
                  size_t slot, const keel_parallel *parallel)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += contexts[i]->outboxes[slot].entries.end;
    if (!total)
        return;
    uint64_t tick = contexts[0]->tick;
    bool shared = total >= LEAST_PARTITIONED_VALUES && parallel &&
                  parallel->pieces_wanted(parallel->owner) >= LEAST_PARTITIONED_PIECES;
    keel_partitioner *partitioner =
        shared ? prepare_partitioner(accumulation, contexts, count, slot, total) : NULL;
    size_t missing = 0;
    if (partitioner) {
        application work = {accumulation, tick, partitioner, {0}};
        keel_partitioner_run(partitioner, &partitioner->partitioned, (keel_buckets){0},
                             accumulation->in_arrays ? BYTES_TOGETHER_BITS : ROWS_TOGETHER_BITS,
                             parallel);
        keel_parallel_run(parallel, KEEL_MOST_PARTITIONS, apply_partition, &work);
        for (size_t i = 0; i < KEEL_MOST_PARTITIONS; i++)
            missing += work.missing[i];
    }
    for (size_t i = 0; i < count; i++) {
        keel_channel *entries = &contexts[i]->outboxes[slot].entries;
        if (!partitioner && entries->end)
            missing +=
                keel_combine(accumulation, tick, entries->keys, entries->values, entries->end);
        keel_channel_drop(entries, entries->end);
    }
    if (!accumulation->in_arrays)
        record_applied(contexts[0], accumulation->storage, total, missing);
}

void keel_accumulations_apply(keel_ctx *const *contexts, size_t count,
                              const keel_parallel *parallel)
{
    const keel_declared_access *declared = contexts[0]->declared;
    for (size_t i = 0; i < declared->accumulations.count; i++)
        apply(&declared->accumulations.items[i], contexts, count, declared->emits.count + i,
              parallel);
}

static void release_buffers(keel_accumulation *accumulation, const keel_allocator *allocator)
{
    if (!accumulation->buffers)
        return;
    keel_partitioner_release(&accumulation->buffers->partitioner, allocator);
    KEEL_FREE(allocator, keel_accumulation_buffers, accumulation->buffers, 1);
    accumulation->buffers = NULL;
}

void keel_accumulations_release(keel_declared_access *declared, const keel_allocator *allocator)
{
    for (size_t i = 0; i < declared->accumulations.count; i++)
        release_buffers(&declared->accumulations.items[i], allocator);
    KEEL_ARRAY_RELEASE(allocator, &declared->accumulations);
}

void keel_accumulations_survey(keel_declared_access *declared, keel_survey *survey)
{
    for (size_t i = 0; i < declared->accumulations.count; i++) {
        keel_accumulation_buffers *buffers = declared->accumulations.items[i].buffers;
        if (!buffers)
            continue;
        const keel_channel *partitioned = &buffers->partitioner.partitioned;
        keel_survey_count(survey, sizeof *buffers + KEEL_ARRAY_BYTES(&buffers->partitioner.pieces));
        if (keel_survey_buffer(survey, &buffers->demand, 0, partitioned->capacity,
                               partitioned->size + sizeof(keel_entity)))
            release_buffers(&declared->accumulations.items[i], survey->allocator);
    }
}
