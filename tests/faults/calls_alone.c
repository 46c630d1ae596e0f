/* Calls that need no world: errors, bitsets, jobs, grids and random numbers. */
#include "tests/faults/misuse.h"

#include <math.h>
#include <stdio.h>

CALL_AS(NO_WORLD, keel_version, keel_version() == KEEL_VERSION);
CALL_AS(NO_WORLD, keel_version_text, keel_version_text() != NULL);
CALL_AS(NO_WORLD, keel_default_threads, keel_default_threads() > 0);
CALL_AS(NO_WORLD, keel_error_message, keel_error_message() != NULL);
CALL_AS(NO_WORLD, keel_error_status, keel_error_status() == KEEL_OK);

CALL_FOR(== 1, NO_WORLD, keel_math_exp, 0);
CALL_FOR(== 1, NO_WORLD, keel_math_expf, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_expm1, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_expm1f, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_log, 1);
CALL_FOR(== 0, NO_WORLD, keel_math_logf, 1);
CALL_FOR(== 0, NO_WORLD, keel_math_log1p, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_log1pf, 0);
CALL_FOR(== 8, NO_WORLD, keel_math_pow, 2, 3);
CALL_FOR(== 8, NO_WORLD, keel_math_powf, 2, 3);
CALL_FOR(== 0, NO_WORLD, keel_math_sin, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_sinf, 0);
CALL_FOR(== 1, NO_WORLD, keel_math_cos, 0);
CALL_FOR(== 1, NO_WORLD, keel_math_cosf, 0);
CALL_FOR(== 0, NO_WORLD, keel_math_atan2, 0, 1);
CALL_FOR(== 0, NO_WORLD, keel_math_atan2f, 0, 1);
CALL_FOR(== 0, NO_WORLD, keel_math_log_gamma, 2);
CALL_FOR(== 0, NO_WORLD, keel_math_log_gammaf, 2);
CALL_FOR(!= 0, NO_WORLD, keel_build_signature_with, 0);
#define SIGNATURE OR(keel_build_signature(), 0, ERROR_ARGUMENT)
CALL(NO_WORLD, keel_build_compare, SIGNATURE, SIGNATURE);

/* Through a pointer, so that the compiler does not check the format. */
static keel_status (*const volatile set_error)(keel_status, const char *, ...) = keel_error_set;
CALL_AS(NO_WORLD, keel_error_set, set_error(KEEL_OK, OPTIONAL("fine")) == KEEL_OK);

static bool write_nowhere(void)
{
    FILE *file = fopen(TEST_NULL_DEVICE, "w");
    bool written = file && keel_file_write(NEEDED(file), NEEDED("bytes"), 5) == KEEL_OK;
    return file && fclose(file) == 0 && written;
}

CALL_AS(NO_WORLD, keel_file_write, write_nowhere());

static bool destroy_bitset(keel_bitset *set)
{
    keel_bitset_destroy(set);
    return set != NULL;
}

#define BITS NEEDED(s->bits)
#define ANY_BITS OPTIONAL(s->bits)
#define SIZE OR(OR(70, 0, ERROR_ARGUMENT), KEEL_MAX_BITSET_SIZE + 1, ERROR_LIMIT)
#define BIT OR(OR(3, 10, ERROR_ARGUMENT), SIZE_MAX, ERROR_ARGUMENT)

CALL_AS(NO_WORLD, keel_bitset_create,
        destroy_bitset(keel_bitset_create(SIZE, OPTIONAL(ALLOCATOR))));
CALL_AS(NO_WORLD, keel_bitset_clone, destroy_bitset(keel_bitset_clone(BITS)));
CALL_AS(NO_WORLD, keel_bitset_destroy,
        (keel_bitset_destroy(OPTIONAL(keel_bitset_create(1, NULL))), true));
CALL_AS(NO_WORLD, keel_bitset_clear, (keel_bitset_clear(ANY_BITS), true));
CALL(NO_WORLD, keel_bitset_resize, BITS, SIZE);
CALL(NO_WORLD, keel_bitset_set, BITS, BIT);
CALL(NO_WORLD, keel_bitset_unset, BITS, BIT);
CALL(NO_WORLD, keel_bitset_unite, BITS, OR(ANY_BITS, s->far_bits, ERROR_ARGUMENT));
CALL(NO_WORLD, keel_bitset_subtract, BITS, OPTIONAL(s->far_bits));
CALL(NO_WORLD, keel_bitset_retain, BITS, OPTIONAL(s->far_bits));
CALL_FOR(> 0, NO_WORLD, keel_bitset_size, ANY_BITS);
CALL_FOR(> 0, NO_WORLD, keel_bitset_count, ANY_BITS);
CALL_FOR(== true, NO_WORLD, keel_bitset_has, ANY_BITS, OR(3, SIZE_MAX, OK));
CALL_FOR(== true, NO_WORLD, keel_bitset_contains_all, ANY_BITS, ANY_BITS);
CALL_FOR(== true, NO_WORLD, keel_bitset_intersects, ANY_BITS, ANY_BITS);
CALL_FOR(== true, NO_WORLD, keel_bitset_equals, ANY_BITS, ANY_BITS);
CALL_FOR(== 3, NO_WORLD, keel_bitset_next, ANY_BITS, OR(0, SIZE_MAX, OK));
CALL_FOR(== 1, NO_WORLD, keel_bitset_key, ANY_BITS, OPTIONAL((char[4]){0}), OR(4, 0, OK));

static void skip_range(void *user, size_t begin, size_t end, unsigned worker)
{
    (void)user, (void)begin, (void)end, (void)worker;
}

static void skip_job(void *user, unsigned worker)
{
    (void)user, (void)worker;
}

static void map_nothing(void *user, size_t begin, size_t end, void *partial)
{
    (void)user, (void)begin, (void)end, (void)partial;
}

static void fold_nothing(void *user, void *result, const void *partial)
{
    (void)user, (void)result, (void)partial;
}

static bool destroy_pool(keel_pool *pool)
{
    return pool && keel_pool_destroy(pool) == KEEL_OK;
}

static bool destroy_batch(keel_batch *batch)
{
    return batch && keel_batch_destroy(batch) == KEEL_OK;
}

static bool finish(keel_ticket *ticket)
{
    return ticket && keel_ticket_finish(ticket) == KEEL_OK;
}

static bool finish_wrongly(keel_ticket *ticket)
{
    if (!ticket)
        return false;
    if (keel_ticket_finish(NEEDED(ticket)) == KEEL_OK)
        return true;
    keel_ticket_finish(ticket);
    return false;
}

#define POOL NEEDED(s->pool)

CALL_AS(NO_WORLD, keel_pool_create,
        destroy_pool(keel_pool_create(OPTIONAL(
            DESC(keel_pool_desc, .threads = OR(2, KEEL_MAX_THREADS + 1, ERROR_LIMIT),
                 .spin_microseconds = OR(OR(0, -2, ERROR_ARGUMENT), INT32_MAX, ERROR_ARGUMENT),
                 .allocator = ALLOCATOR)))));
CALL(NO_WORLD, keel_pool_destroy, OR(NULL, s->pool, ERROR_BUSY));
CALL(NO_WORLD, keel_pool_start, POOL);
CALL_FOR(> 0, NO_WORLD, keel_pool_stack_size, OPTIONAL(s->pool));
CALL_FOR(== 1, NO_WORLD, keel_pool_threads, OPTIONAL(s->pool));
CALL_FOR(== 0, NO_WORLD, keel_pool_worker, OPTIONAL(s->pool));
CALL(NO_WORLD, keel_pool_for, POOL, OR(9, SIZE_MAX, OK), OR(0, SIZE_MAX, OK), NEEDED(skip_range),
     NULL);
CALL(NO_WORLD, keel_pool_reduce, POOL,
     NEEDED(DESC(keel_reduce_desc, .count = OR(9, SIZE_MAX, OK), .map = NEEDED(map_nothing),
                 .size = OR(OR(4, 0, ERROR_ARGUMENT), SIZE_MAX, ERROR_LIMIT),
                 .combine = NEEDED(fold_nothing))),
     OUT(int));
CALL_AS(NO_WORLD, keel_pool_enqueue,
        finish(keel_pool_enqueue(POOL, OR(9, SIZE_MAX, OK), 0, NEEDED(skip_range),
                                 NEEDED(misuse_zeros),
                                 OR(8, KEEL_MAX_TICKET_DATA + 1, ERROR_LIMIT))));
CALL_AS(NO_WORLD, keel_ticket_finish,
        finish_wrongly(keel_pool_enqueue(s->pool, 9, 0, skip_range, NULL, 0)));
CALL_AS(NO_WORLD, keel_batch_create, destroy_batch(keel_batch_create(POOL)));
CALL(NO_WORLD, keel_batch_destroy, OPTIONAL(keel_batch_create(s->pool)));
CALL(NO_WORLD, keel_batch_wait, NEEDED(s->batch));
CALL(NO_WORLD, keel_batch_submit, NEEDED(s->batch),
     NEEDED(DESC(keel_job_desc, .run = NEEDED(skip_job),
                 .after_count = OR(1, SIZE_MAX, ERROR_LIMIT),
                 .after = OR(OR(NEEDED(&(keel_job){0}), &s->foreign_job, ERROR_ARGUMENT),
                             (&(keel_job){s->batch, 99}), ERROR_ARGUMENT))),
     OPTIONAL(&(keel_job){0}));

static bool destroy_grid(keel_grid *grid)
{
    keel_grid_destroy(grid);
    return grid != NULL;
}

static bool skip_neighbour(void *user, const keel_grid_neighbour *neighbour)
{
    (void)user, (void)neighbour;
    return true;
}

#define GRID NEEDED(s->village.grid)
#define LENGTH(good) OR(OR(good, NAN, ERROR_ARGUMENT), -1, ERROR_ARGUMENT)
#define CENTRE \
    NEEDED(((double[]){OR(OR(1, NAN, OK), 1e308, OK), 1})), OR(LENGTH(2), INFINITY, ERROR_ARGUMENT)

static bool move_point(misuse_stage *s)
{
    keel_grid *grid =
        keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1, .movable = true,
                                   .allocator = &s->village.memory.allocator));
    bool moved = grid && keel_grid_move(NEEDED(OR(grid, s->village.grid, ERROR_ARGUMENT)),
                                        OR(7, KEEL_MAX_GRID_POINTS, ERROR_LIMIT),
                                        OPTIONAL(((double[]){OR(1, NAN, OK), 1}))) == KEEL_OK;
    keel_grid_destroy(grid);
    return moved;
}

CALL_AS(NO_WORLD, keel_grid_create,
        destroy_grid(
            keel_grid_create(NEEDED(DESC(keel_grid_desc, .dimensions = OR(2, 4, ERROR_ARGUMENT),
                                         .radius = OR(LENGTH(1), 0, ERROR_ARGUMENT),
                                         .period = {LENGTH(9)}, .allocator = ALLOCATOR)))));
CALL_AS(NO_WORLD, keel_grid_destroy,
        (keel_grid_destroy(OPTIONAL(keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2,
                                                               .radius = 1)))),
         true));
CALL(ANY_CONTEXT, keel_grid_build, GRID, OPTIONAL(s->ctx),
     NEEDED(DESC(keel_grid_points_desc, .floats = NEEDED((float[2]){0}),
                 .count = OR(1, KEEL_MAX_GRID_POINTS + 1, ERROR_LIMIT),
                 .stride = OR(0, 1, ERROR_ARGUMENT))));
CALL_AS(NO_WORLD, keel_grid_move, move_point(s));
CALL_FOR(> 0, NO_WORLD, keel_grid_count, OPTIONAL(s->village.grid));
CALL(NO_WORLD, keel_grid_find, GRID, CENTRE, KEEL_GRID_NONE, OUT(uint32_t), 1, OUT(size_t));
CALL(NO_WORLD, keel_grid_visit, GRID, CENTRE, KEEL_GRID_NONE, NEEDED(skip_neighbour), NULL);

#define LATTICE \
    NEEDED((&(keel_lattice){.size = {OR(OR(4, 0, ERROR_ARGUMENT), UINT32_MAX, ERROR_LIMIT), 4}}))
#define CELL OR(5, 16, ERROR_ARGUMENT)

CALL_FOR(> 0, NO_WORLD, keel_lattice_count, LATTICE);
CALL_FOR(!= KEEL_NO_CELL, NO_WORLD, keel_lattice_cell, LATTICE, 1, 1, 0);
CALL(NO_WORLD, keel_lattice_locate, LATTICE, CELL, NEEDED((uint32_t[3]){0}));
CALL(NO_WORLD, keel_lattice_find, LATTICE, CELL, CHOICE(keel_neighbourhood, KEEL_MOORE),
     OR(1, UINT32_MAX, OK), OUT(uint32_t), 1, OUT(size_t));

#define RANDOM NEEDED(&s->random)

CALL_FOR(.bits != 0, NO_WORLD, keel_random_stream_make, 1, OPTIONAL("name"), 0);
CALL_FOR(!= 0, NO_WORLD, keel_random_bits, RANDOM);
CALL_FOR(>= 0, NO_WORLD, keel_random_uniform, RANDOM);
CALL_FOR(!= 0, NO_WORLD, keel_random_below, RANDOM, OR(UINT64_MAX, 0, ERROR_ARGUMENT));
CALL_FOR(> 0, NO_WORLD, keel_random_between, RANDOM, 0, OR(INT64_MAX, -1, ERROR_ARGUMENT));
CALL_FOR(== true, NO_WORLD, keel_random_chance, RANDOM, OR(1, NAN, ERROR_ARGUMENT));
CALL_FOR(>= 0, NO_WORLD, keel_random_exponential, RANDOM, LENGTH(1));
CALL_FOR(> 0, NO_WORLD, keel_random_normal, RANDOM, OR(99, INFINITY, ERROR_ARGUMENT), LENGTH(1));
CALL_FOR(>= 0, NO_WORLD, keel_random_poisson, RANDOM, OR(LENGTH(1), INFINITY, ERROR_ARGUMENT));
#define SHAPE OR(LENGTH(2), INFINITY, ERROR_ARGUMENT)
#define PROBABILITY OR(LENGTH(0.5), 2, ERROR_ARGUMENT)
CALL_FOR(> 0, NO_WORLD, keel_random_lognormal, RANDOM, OR(1, NAN, ERROR_ARGUMENT), SHAPE);
CALL_FOR(> 0, NO_WORLD, keel_random_gamma, RANDOM, SHAPE, SHAPE);
CALL_FOR(> 0, NO_WORLD, keel_random_beta, RANDOM, SHAPE, SHAPE);
CALL_FOR(> 0, NO_WORLD, keel_random_weibull, RANDOM, SHAPE, SHAPE);
CALL_FOR(>= 0, NO_WORLD, keel_random_binomial, RANDOM, OR(99, -1, ERROR_ARGUMENT), PROBABILITY);
CALL_FOR(>= 0, NO_WORLD, keel_random_geometric, RANDOM, PROBABILITY);
CALL_FOR(>= 0, NO_WORLD, keel_random_negative_binomial, RANDOM, SHAPE, PROBABILITY);
CALL(NO_WORLD, keel_random_choose, RANDOM, NEEDED((double[]){OR(LENGTH(1), 0, ERROR_ARGUMENT)}),
     OR(1, 0, ERROR_ARGUMENT), OUT(size_t));
#define KEYS (keel_random_stream){1}, NEEDED((uint64_t[1]){0}), 1
CALL(NO_WORLD, keel_random_bits_many, KEYS, NEEDED((uint64_t[1]){0}));
CALL(NO_WORLD, keel_random_below_many, KEYS, OR(9, 0, ERROR_ARGUMENT), NEEDED((uint32_t[1]){0}));
CALL(NO_WORLD, keel_random_chance_many, KEYS, OR(1, NAN, ERROR_ARGUMENT), NEEDED((bool[1]){0}));
CALL(NO_WORLD, keel_random_shuffle, RANDOM, NEEDED((int[2]){0}), OR(2, SIZE_MAX, ERROR_ARGUMENT),
     sizeof(int));
