/* The steps of an ensemble: making it ready, doing one run, and writing a run's rows. */
#include "scheduler/loop/ensemble.h"

#include "base/check.h"
#include "base/error.h"
#include "snapshot/clone.h"
#include "snapshot/hash.h"
#include "study/parameters.h"

/* SplitMix64's finaliser, which maps no two numbers to one. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

uint64_t keel_ensemble_seed(uint64_t seed, size_t number)
{
    return mix(mix(seed) + ((uint64_t)number + 1) * 0x9E3779B97F4A7C15);
}

/* ---- Opening and closing ---- */

static keel_status read_desc(keel_ensemble_desc *ours, const keel_ensemble_desc *desc,
                             size_t *count)
{
    KEEL_TRY(KEEL_DESC_READ(keel_ensemble_desc, progress, ours, desc));
    if (!desc)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "an ensemble needs keel_ensemble_desc.run");
    size_t scenarios = ours->parameters ? ours->parameters->scenario_count : 1;
    if (ours->runs > SIZE_MAX / scenarios)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu runs of %zu scenarios are too many to number",
                         ours->runs, scenarios);
    *count = ours->runs * scenarios;
    return KEEL_OK;
}

size_t keel_ensemble_count(const keel_ensemble_desc *desc)
{
    keel_ensemble_desc ours;
    size_t count = 0;
    return read_desc(&ours, desc, &count) == KEEL_OK ? count : 0;
}

static keel_status read_options(keel_ensemble *ensemble, const keel_ensemble_desc *desc)
{
    KEEL_TRY(read_desc(&ensemble->desc, desc, &ensemble->count));
    if (!ensemble->desc.run)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "an ensemble needs keel_ensemble_desc.run");
    KEEL_TRY(KEEL_DESC_READ(keel_world_desc, auto_group, &ensemble->world, ensemble->desc.world));
    if (ensemble->desc.start && !ensemble->desc.world)
        ensemble->world = ensemble->desc.start->state->options;
    ensemble->world.struct_size = sizeof ensemble->world;
    return keel_allocator_choose(&ensemble->allocator, ensemble->world.allocator);
}

static keel_status take_start(keel_ensemble *ensemble, keel_world *start)
{
    ensemble->snapshot = keel_snapshot_create(&ensemble->allocator);
    if (!ensemble->snapshot)
        return keel_error_status();
    KEEL_TRY(keel_snapshot_take(ensemble->snapshot, start));
    ensemble->bindings = keel_world_create(&ensemble->world);
    return ensemble->bindings ? keel_clone_bindings(start->state, ensemble->bindings)
                              : keel_error_status();
}

static keel_status prepare(keel_ensemble *ensemble)
{
    keel_world_desc *world = &ensemble->world;
    world->allocator = &ensemble->allocator;
    KEEL_TRY(keel_tables_describe(&ensemble->tables, &ensemble->allocator, &ensemble->desc));
    if (!world->pool) {
        world->pool = ensemble->own_pool = keel_pool_create(
            &(keel_pool_desc){.threads = world->threads, .allocator = world->allocator});
        world->threads = 0;
        if (!world->pool)
            return keel_error_status();
    }
    keel_status status =
        ensemble->desc.start ? take_start(ensemble, ensemble->desc.start) : KEEL_OK;
    return status == KEEL_OK
               ? KEEL_OK
               : keel_error_set(status, "the ensemble's start: %s", keel_error_message());
}

static keel_status hash_start(keel_world *start, uint64_t *hash)
{
    keel_access_mode mode = keel_ctx_suspend(start);
    keel_status status = keel_hash_world(start->state, hash);
    start->mode = mode;
    if (status != KEEL_ERROR_TYPE)
        return status;
    *hash = keel_hash_entities(&start->state->entities);
    return KEEL_OK;
}

static keel_status find_info(const keel_ensemble *ensemble, keel_ensemble_info *info)
{
    const keel_ensemble_desc *desc = &ensemble->desc;
    uint64_t start = 0;
    KEEL_TRY(desc->start ? hash_start(desc->start, &start) : KEEL_OK);
    const uint64_t words[] = {desc->runs,
                              desc->seed,
                              desc->result_size,
                              desc->parameters ? keel_parameters_hash(desc->parameters) : 0,
                              start,
                              keel_tables_hash(&ensemble->tables)};
    *info = (keel_ensemble_info){ensemble->count, ensemble->world.pool,
                                 keel_hash_bytes(words, sizeof words, 0)};
    return KEEL_OK;
}

keel_ensemble *keel_ensemble_open(const keel_ensemble_desc *desc, keel_ensemble_info *info)
{
    keel_ensemble options = {.count = 0};
    if (read_options(&options, desc) != KEEL_OK)
        return NULL;
    keel_ensemble *ensemble = KEEL_NEW(&options.allocator, keel_ensemble, 1);
    if (!ensemble)
        return NULL;
    *ensemble = options;
    if (prepare(ensemble) == KEEL_OK && (!info || find_info(ensemble, info) == KEEL_OK))
        return ensemble;
    keel_error reason;
    keel_error_save(&reason);
    keel_ensemble_close(ensemble);
    keel_error_raise(&reason);
    return NULL;
}

keel_status keel_ensemble_close(keel_ensemble *ensemble)
{
    if (!ensemble)
        return KEEL_OK;
    keel_world_destroy(ensemble->bindings);
    keel_snapshot_destroy(ensemble->snapshot);
    keel_status destroyed = keel_pool_destroy(ensemble->own_pool);
    keel_status closed = keel_tables_close(&ensemble->tables);
    const keel_allocator allocator = ensemble->allocator;
    KEEL_FREE(&allocator, keel_ensemble, ensemble, 1);
    return closed != KEEL_OK ? closed : destroyed;
}

/* ---- One run ---- */

static keel_status check_ensemble(const keel_ensemble *ensemble)
{
    return ensemble ? KEEL_OK : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the ensemble is null");
}

static keel_status check_number(const keel_ensemble *ensemble, size_t number)
{
    KEEL_TRY(check_ensemble(ensemble));
    if (number >= ensemble->count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "run %zu is not among the ensemble's %zu", number,
                         ensemble->count);
    return KEEL_OK;
}

keel_status keel_ensemble_name_run(const keel_ensemble *ensemble, size_t number, keel_status status)
{
    const keel_ensemble_desc *desc = &ensemble->desc;
    if (status == KEEL_OK)
        return KEEL_OK;
    if (!desc->parameters)
        return keel_error_set(status, "run %zu: %s", number, keel_error_message());
    return keel_error_set(status, "%s, run %zu: %s",
                          keel_scenario_name(desc->parameters, number / desc->runs).text,
                          number % desc->runs, keel_error_message());
}

static keel_status run_member(const keel_ensemble *ensemble, const keel_ensemble_member *member)
{
    keel_world *world = member->world;
    if (ensemble->snapshot) {
        KEEL_TRY(keel_clone_bindings(ensemble->bindings->state, world));
        KEEL_TRY(keel_snapshot_restore(ensemble->snapshot, world));
    }
    if (ensemble->desc.parameters)
        KEEL_TRY(keel_parameters_apply(ensemble->desc.parameters, member->scenario, world));
    /* Overwrites this thread's latest message, so that a run that fails without one does not report
     * an older one. */
    keel_error_set(KEEL_OK, "it gave no reason");
    world->state->destroy_refusal = "of a run: its ensemble destroys it";
    keel_status status = ensemble->desc.run(ensemble->desc.user, member);
    world->state->destroy_refusal = NULL;
    return status == KEEL_OK ? keel_world_take_failure(world) : status;
}

static keel_status run_in_new_world(const keel_ensemble *ensemble, keel_ensemble_member *member)
{
    member->world = keel_world_create(&ensemble->world);
    if (!member->world)
        return keel_error_status();
    keel_status status = run_member(ensemble, member);
    keel_error reason;
    keel_error_save(&reason);
    keel_status destroyed = keel_world_destroy(member->world);
    return status == KEEL_OK ? destroyed : keel_error_set(status, "%s", reason.message);
}

/* The writers outlive the world, as its hooks and periodic reports may write when it ends. */
keel_status keel_ensemble_run_one(const keel_ensemble *ensemble, size_t number, void *result,
                                  keel_write_fn write, void *user)
{
    KEEL_TRY(check_number(ensemble, number));
    const keel_ensemble_desc *desc = &ensemble->desc;
    if ((desc->result_size && !result) || (desc->table_count && !write))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "an ensemble's run needs `result` if there is a result_size, and `write` "
                         "if there are tables");
    keel_run_tables tables = {0};
    keel_ensemble_member member = {.number = number,
                                   .seed = keel_ensemble_seed(desc->seed, number % desc->runs),
                                   .scenario = number / desc->runs,
                                   .replicate = number % desc->runs,
                                   .tables = desc->table_count ? tables.writers : NULL};
    if (desc->result_size)
        member.result = memset(result, 0, desc->result_size);
    keel_status status = keel_run_tables_open(&tables, &ensemble->tables, desc->parameters,
                                              member.scenario, member.replicate);
    if (status == KEEL_OK)
        status = run_in_new_world(ensemble, &member);
    if (status == KEEL_OK)
        status = keel_run_tables_send(&tables, write, user);
    keel_run_tables_close(&tables);
    return keel_ensemble_name_run(ensemble, number, status);
}

keel_status keel_ensemble_open_tables(keel_ensemble *ensemble)
{
    KEEL_TRY(check_ensemble(ensemble));
    return keel_tables_open(&ensemble->tables);
}

keel_status keel_ensemble_append(keel_ensemble *ensemble, size_t number, const void *rows,
                                 size_t size)
{
    KEEL_TRY(check_number(ensemble, number));
    return keel_ensemble_name_run(ensemble, number,
                                  keel_tables_append(&ensemble->tables, rows, size));
}
