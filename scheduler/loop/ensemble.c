/* Running many seeded worlds over one pool. Runs start in the order of their numbers, so when one
 * fails, every earlier one has started and will end: the first failure never depends on timing. */
#include "base/check.h"
#include "base/error.h"
#include "world/state.h"

#include <keel/ensemble.h>
#include <keel/jobs.h>
#include <pthread.h>
#include <string.h>

typedef struct ensemble {
    keel_ensemble_desc desc;
    keel_world_desc world;
    size_t first, count;
    unsigned char *results;

    pthread_mutex_t lock; /* Guards the rest, and the progress callback. */
    size_t started, finished;
    size_t whole; /* No run from this place on is wanted. */
    keel_error failure;
} ensemble;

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

static keel_status run_one(const ensemble *all, size_t place)
{
    keel_ensemble_member member = {.world = keel_world_create(&all->world),
                                   .number = all->first + place,
                                   .seed = keel_ensemble_seed(all->desc.seed, all->first + place),
                                   .replicate = all->first + place};
    if (!member.world)
        return keel_error_status();
    if (all->desc.result_size)
        member.result = all->results + place * all->desc.result_size;
    /* So that an older message of this thread cannot pass for this run's. */
    keel_error_set(KEEL_OK, "it gave no reason");
    member.world->state->destroy_refusal = "of a run: its ensemble destroys it";
    keel_status status = all->desc.run(all->desc.user, &member);
    member.world->state->destroy_refusal = NULL;
    if (status == KEEL_OK)
        status = keel_world_take_failure(member.world);
    keel_error reason;
    keel_error_save(&reason);
    keel_status destroyed = keel_world_destroy(member.world);
    return status == KEEL_OK ? destroyed : keel_error_set(status, "%s", reason.message);
}

static void record(ensemble *all, size_t place, keel_status status)
{
    if (status != KEEL_OK && place < all->whole) {
        keel_error_set(status, "run %zu: %s", all->first + place, keel_error_message());
        keel_error_save(&all->failure);
        all->whole = place;
    }
    all->finished++;
    if (all->desc.progress && !all->desc.progress(all->desc.user, all->finished, all->count) &&
        all->started < all->whole) {
        keel_error_set(KEEL_ERROR_SYSTEM, "the ensemble was stopped after %zu of %zu runs",
                       all->started, all->count);
        keel_error_save(&all->failure);
        all->whole = all->started;
    }
}

static void work(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)begin, (void)end, (void)worker;
    ensemble *all = user;
    pthread_mutex_lock(&all->lock);
    while (all->started < all->whole) {
        size_t place = all->started++;
        pthread_mutex_unlock(&all->lock);
        keel_status status = run_one(all, place);
        pthread_mutex_lock(&all->lock);
        record(all, place, status);
    }
    pthread_mutex_unlock(&all->lock);
}

static void clear_results(const ensemble *all, size_t from)
{
    if (all->desc.result_size)
        memset(all->results + from * all->desc.result_size, 0,
               (all->count - from) * all->desc.result_size);
}

static keel_status run_all(ensemble *all)
{
    size_t threads = keel_pool_threads(all->world.pool);
    clear_results(all, 0);
    all->whole = all->count;
    keel_status status =
        keel_pool_for(all->world.pool, threads < all->count ? threads : all->count, 1, work, all);
    if (status != KEEL_OK)
        all->whole = 0;
    else if (all->whole < all->count)
        status = keel_error_raise(&all->failure);
    clear_results(all, all->whole);
    return status;
}

static keel_status read_desc(ensemble *all, const keel_ensemble_desc *desc)
{
    KEEL_TRY(KEEL_DESC_READ(keel_ensemble_desc, progress, &all->desc, desc));
    if (!all->desc.run)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "an ensemble needs keel_ensemble_desc.run");
    if (all->first > all->desc.runs || all->count > all->desc.runs - all->first)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "%zu runs from number %zu are not among the ensemble's %zu", all->count,
                         all->first, all->desc.runs);
    if (all->desc.result_size && all->count &&
        (!all->results || all->count > SIZE_MAX / all->desc.result_size))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "the ensemble needs room for %zu results of %zu bytes", all->count,
                         all->desc.result_size);
    KEEL_TRY(KEEL_DESC_READ(keel_world_desc, auto_group, &all->world, all->desc.world));
    all->world.struct_size = sizeof all->world;
    return KEEL_OK;
}

keel_status keel_ensemble_run_part(const keel_ensemble_desc *desc, size_t first, size_t count,
                                   void *results, size_t *completed)
{
    ensemble all = {
        .first = first, .count = count, .results = results, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (completed)
        *completed = 0;
    KEEL_TRY(read_desc(&all, desc));
    if (!count)
        return KEEL_OK;
    keel_pool *own = NULL;
    if (!all.world.pool) {
        own = keel_pool_create(
            &(keel_pool_desc){.threads = all.world.threads, .allocator = all.world.allocator});
        if (!own)
            return keel_error_status();
        all.world.pool = own;
        all.world.threads = 0;
    }
    keel_status status = run_all(&all);
    keel_status destroyed = keel_pool_destroy(own);
    pthread_mutex_destroy(&all.lock);
    if (completed)
        *completed = all.whole;
    return status != KEEL_OK ? status : destroyed;
}

keel_status keel_ensemble_run(const keel_ensemble_desc *desc, void *results)
{
    return keel_ensemble_run_part(desc, 0, desc ? desc->runs : 0, results, NULL);
}
