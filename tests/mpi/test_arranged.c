/* Migration and ghosts in worlds that arrange their rows. */
#include "tests/mpi/fixture.h"

enum {
    CROWD = 2000, /* Entities that a rank starts with. */
    EVERYONE = RANKS * CROWD,
    ROUNDS = 4,
    RUNS_A_ROUND = 12
};

typedef int32_t Coat; /* Twice the Number, on some entities. It makes a second archetype. */
KEEL_COMPONENT(Coat);
KEEL_VIEW(Warming, KEEL_READ(Number, number), KEEL_WRITE(Heat, heat));
KEEL_VIEW(Coated, KEEL_READ(Number, number), KEEL_READ(Coat, coat), KEEL_READ(Heat, heat));

/* One entity in eight moves on in each round. */
static Home home_in(int round, Number number)
{
    return (number / CROWD + (number % 8 == round)) % RANKS;
}

static Seen viewers(Number number)
{
    return (Seen)(number * 5 % 8);
}

static bool has_coat(int round, Number number)
{
    return (number + (number % 50 ? 0 : round)) % 3 == 0;
}

static void warm(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Warming, things, i)
        things.heat[i] += 1;
}

static void check_coats(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Coated, things, i)
        if (things.coat[i] != 2 * things.number[i])
            keel_ctx_fail(ctx, "entity %d has another's coat", things.number[i]);
}

static void dress(keel_world *world, int round)
{
    KEEL_EACH_ROW(world, Things, things, i) {
        if (has_coat(round, things.number[i]))
            KEEL_COMMAND_SET(world, things.entities[i], Coat, 2 * things.number[i]);
        else if (KEEL_HAS(world, things.entities[i], Coat))
            KEEL_COMMAND_DELETE(world, things.entities[i], Coat);
    }
    CHECK_OK(keel_world_flush(world));
}

/* Each entity is at home and whole, and each ghost that this rank wants is there once. */
static void check_crowd(keel_world *world, int round, int runs)
{
    size_t residents = 0, seen = 0, wrong = 0;
    for (Number number = 0; number < EVERYONE; number++) {
        residents += home_in(round, number) == rank;
        seen += viewers(number) >> rank & 1;
    }
    bool met[EVERYONE] = {0}, copied[EVERYONE] = {0};
    KEEL_EACH_ROW(world, Things, things, i) {
        Number number = things.number[i];
        wrong += met[number] || home_in(round, number) != rank || things.heat[i] != number + runs;
        wrong += KEEL_HAS(world, things.entities[i], Coat) != has_coat(round + 1, number);
        met[number] = true;
    }
    const Halo *halo = KEEL_GET_UNIQUE(world, Halo);
    const Number *numbers = halo->columns[0];
    const Heat *heats = halo->columns[1];
    for (size_t i = 0; i < halo->count; i++) {
        wrong += copied[numbers[i]] || !(viewers(numbers[i]) >> rank & 1);
        wrong += heats[i] != numbers[i] + runs || halo->owners[i] != home_in(round, numbers[i]);
        copied[numbers[i]] = true;
    }
    CHECK_EQUAL(keel_view_count(world, KEEL_VIEW_OF(Things)), residents);
    CHECK_EQUAL(halo->count, seen);
    CHECK_EQUAL(wrong, 0);
}

static void open_crowd(scene *s, unsigned threads)
{
    scene_open_empty(s, KEEL_WORLD_DESC(.threads = threads), 0);
    for (Number number = rank * CROWD; number < (rank + 1) * CROWD; number++)
        KEEL_SPAWN(s->world, KEEL_VALUE(Number, number), KEEL_VALUE(Home, rank),
                   KEEL_VALUE(Seen, viewers(number)), KEEL_VALUE(Heat, number));
    dress(s->world, 0);
    add_migration(s, s->step);
    add_ghosts(s, s->step);
}

/* Returns a digest of this rank's values and of the order of its rows. */
static uint64_t live(unsigned threads)
{
    scene s;
    open_crowd(&s, threads);
    keel_workload *frame = keel_workload_create(s.world, "frame");
    KEEL_SYSTEM(frame, warm, .split = KEEL_VIEW_OF(Warming), .grain = 256);
    KEEL_SYSTEM(frame, check_coats, .split = KEEL_VIEW_OF(Coated), .grain = 256);
    keel_mpi_add_refresh(s.mpi, frame, "refresh", KEEL_TYPE(Halo), KEEL_TYPES(Heat));

    for (int round = 0; round < ROUNDS; round++) {
        KEEL_EACH_ROW(s.world, Things, things, i)
            things.home[i] = home_in(round, things.number[i]);
        CHECK_OK(keel_mpi_run(s.mpi, s.step));

        /* Changing coats makes Keel move the rows of Heat that the ghosts were copied from. */
        uint64_t shape = keel_storage_column(s.world, KEEL_TYPE(Heat)).shape;
        dress(s.world, round + 1);
        for (int run = 1; run <= RUNS_A_ROUND; run++) {
            CHECK_OK(keel_mpi_run(s.mpi, frame));
            check_crowd(s.world, round, round * RUNS_A_ROUND + run);
        }
        CHECK(!round || keel_storage_column(s.world, KEEL_TYPE(Heat)).shape != shape);
    }
    CHECK_EQUAL(keel_world_get_arrangement(s.world)->archetype_count, 2);

    uint64_t digest = 0;
    CHECK_OK(keel_world_hash(s.world, &digest));
    KEEL_EACH_ROW(s.world, Warming, things, i)
        digest = digest * 1000003 + (uint64_t)things.number[i];
    scene_close(&s);
    return digest;
}

TEST(entities_migrate_and_ghosts_follow_while_keel_arranges_the_rows)
{
    uint64_t serial = live(1);
    CHECK(live(3) == serial);
}
