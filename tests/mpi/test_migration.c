/* Entities that move between ranks. */
#include "tests/mpi/fixture.h"

#include <stdlib.h>
#include <string.h>

KEEL_TAG(Odd);
typedef keel_entity Friend;
KEEL_COMPONENT(Friend);

KEEL_VIEW(Identified, KEEL_READ(Number, number), KEEL_READ(keel_global_id, id));

TEST(entities_move_with_all_their_components)
{
    scene s;
    scene_open(&s, 2, 0);
    for (int i = 1; i < EACH; i += 2)
        KEEL_SET(s.world, s.entities[i], Odd);
    assign_homes(&s);
    add_migration(&s, s.step);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK(each_exists_once(&s));
    CHECK_EQUAL(keel_view_count(s.world, KEEL_VIEW_OF(Things)), EACH);
    KEEL_EACH_ROW(s.world, Things, things, i) {
        CHECK_EQUAL(things.number[i] % RANKS, rank);
        CHECK_EQUAL(things.heat[i], things.number[i]);
        CHECK_EQUAL(KEEL_HAS(s.world, things.entities[i], Odd), things.number[i] % 2);
    }
    for (int i = 0; i < EACH; i++)
        CHECK_EQUAL(keel_entity_is_alive(s.world, s.entities[i]), i % RANKS == rank);

    uint64_t sent = keel_mpi_get_traffic(s.mpi).bytes;
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK_EQUAL(keel_mpi_get_traffic(s.mpi).bytes, sent);
    scene_close(&s);
}

TEST(arrivals_come_in_rank_order_and_a_rank_may_be_empty)
{
    scene s;
    scene_open(&s, 1, 0);
    KEEL_EACH_ROW(s.world, Things, things, i)
        things.home[i] = 0;
    add_migration(&s, s.step);
    for (int run = 0; run < 2; run++)
        CHECK_OK(keel_mpi_run(s.mpi, s.step));
    int next = 0;
    KEEL_EACH_ROW(s.world, Things, things, i)
        CHECK_EQUAL(things.number[i], next++);
    CHECK_EQUAL(next, rank ? 0 : ALL);
    scene_close(&s);
}

static void gather_identities(scene *s, keel_global_id ids[ALL])
{
    memset(ids, 0, ALL * sizeof *ids);
    KEEL_EACH_ROW(s->world, Identified, things, i)
        ids[things.number[i]] = things.id[i];
    MPI_Allreduce(MPI_IN_PLACE, ids, ALL, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

/* Returns this rank's hash after some random moves. */
static uint64_t wander(unsigned threads, size_t message_limit, keel_mpi_traffic *traffic)
{
    scene s;
    scene_open(&s, threads, message_limit);
    KEEL_SET(s.world, s.entities[0], keel_global_id, 100 + (uint64_t)rank);
    add_migration(&s, s.step);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    keel_global_id first[ALL], last[ALL];
    gather_identities(&s, first);
    for (int i = 0; i < ALL; i++) {
        CHECK(i % EACH ? first[i] >> 63 : first[i] == 100U + (unsigned)i / EACH);
        for (int k = 0; k < i; k++)
            CHECK(first[i] != first[k]);
    }

    uint64_t random = (uint64_t)rank, hash = 0;
    for (int run = 0; run < 4; run++) {
        KEEL_EACH_ROW(s.world, Things, things, i)
            things.home[i] = (Home)(test_random(&random) % RANKS);
        CHECK_OK(keel_mpi_run(s.mpi, s.step));
        KEEL_EACH_ROW(s.world, Things, things, i)
            CHECK_EQUAL(things.home[i], rank);
    }
    gather_identities(&s, last);
    CHECK(memcmp(first, last, sizeof first) == 0);
    CHECK(each_exists_once(&s));
    CHECK_OK(keel_world_hash(s.world, &hash));
    *traffic = keel_mpi_get_traffic(s.mpi);
    scene_close(&s);
    return hash;
}

TEST(identities_last_and_neither_threads_nor_split_messages_change_the_result)
{
    keel_mpi_traffic whole, split;
    uint64_t hash = wander(1, 0, &whole);
    CHECK(wander(3, rank == 1 ? 61 : 0, &split) == hash);
    CHECK_EQUAL(split.bytes, whole.bytes);
    CHECK(whole.messages * 61 < whole.bytes);
    CHECK(split.messages * 61 >= split.bytes);
}

TEST(a_handle_holds_between_entities_that_move_together)
{
    scene s;
    scene_open(&s, 1, 0);
    for (int i = 0; i < 2; i++) {
        KEEL_SET(s.world, s.entities[i], Home, (rank + 1) % RANKS);
        keel_component_set(s.world, s.entities[i], KEEL_VALUE_AT(Friend, &s.entities[i + 1]));
    }
    add_migration(&s, s.step);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    keel_column column = keel_storage_column(s.world, KEEL_TYPE(Friend));
    const Friend *friends = column.values;
    if (CHECK_EQUAL(column.count, 2)) {
        size_t first = *KEEL_GET(s.world, column.entities[0], Number) % EACH != 0;
        CHECK(friends[first].bits == column.entities[!first].bits);
        CHECK_EQUAL(friends[!first].bits, 0);
    }
    scene_close(&s);
}

typedef struct Name {
    char *text;
} Name;
KEEL_COMPONENT(Name);

static void destroy_name(void *user, void *value)
{
    (void)user;
    free(((Name *)value)->text);
}

static keel_status save_name(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    const Name *name = value;
    return write(sink, name->text, strlen(name->text));
}

static keel_status load_name(void *refusing, void *value, const void *bytes, size_t size)
{
    if (*(bool *)refusing)
        return keel_error_set(KEEL_ERROR_FORMAT, "no names here");
    ((Name *)value)->text = strndup(bytes, size);
    return KEEL_OK;
}

TEST(values_travel_through_their_hooks_and_a_refusal_moves_nothing)
{
    static const char *const names[RANKS] = {"ash", "birch", "cedar"};
    scene s;
    scene_open(&s, 1, 0);
    bool refusing = rank == 2;
    keel_storage_set_hooks(
        s.world, KEEL_TYPE(Name),
        &(keel_hooks_desc){
            .user = &refusing, .destroy = destroy_name, .save = save_name, .load = load_name});
    KEEL_SET(s.world, s.entities[0], Name, strdup(names[rank]));
    KEEL_SET(s.world, s.entities[0], Home, (rank + 1) % RANKS);
    add_migration(&s, s.step);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_FORMAT, "no names here");
    CHECK(each_exists_once(&s));
    CHECK(keel_entity_is_alive(s.world, s.entities[0]));

    refusing = false;
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    keel_column column = keel_storage_column(s.world, KEEL_TYPE(Name));
    if (CHECK_EQUAL(column.count, 1))
        CHECK_TEXT(((const Name *)column.values)->text, names[(rank + RANKS - 1) % RANKS]);
    scene_close(&s);
}

TEST(a_component_that_cannot_be_packed_moves_nothing)
{
    scene s;
    scene_open(&s, 1, 0);
    assign_homes(&s);
    if (rank == 1)
        KEEL_SET(s.world, s.entities[0], Name, NULL);
    add_migration(&s, s.step);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_TYPE, "Name");
    CHECK(each_exists_once(&s));
    scene_close(&s);
}

TEST(an_invalid_destination_fails_every_rank_and_moves_nothing)
{
    scene s;
    scene_open(&s, 2, 0);
    assign_homes(&s);
    add_migration(&s, s.step);
    KEEL_SET(s.world, s.entities[5], Home, rank == 1 ? RANKS : 0);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_ARGUMENT,
                   "is meant for rank 3, but the ranks are 0 to 2");
    CHECK_CONTAINS(keel_error_message(), "rank 1: migration 'move': entity");
    KEEL_SET(s.world, s.entities[5], Home, rank == 2 ? -1 : 0);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_ARGUMENT, "meant for rank -1");
    CHECK(each_exists_once(&s));
    for (int i = 0; i < EACH; i++)
        CHECK(keel_entity_is_alive(s.world, s.entities[i]));

    assign_homes(&s);
    CHECK_OK(keel_mpi_run(s.mpi, s.step));
    CHECK(each_exists_once(&s));
    scene_close(&s);
}

typedef int32_t Weather;
KEEL_UNIQUE(Weather);
KEEL_VIEW(Sky, KEEL_READ(Weather, weather));

TEST(a_migration_needs_a_view_of_entities_and_a_function)
{
    scene s;
    scene_open(&s, 1, 0);
    keel_mpi_migration_desc desc = {.view = KEEL_VIEW_OF(Sky)};
    CHECK_FAILS(keel_mpi_add_migration(s.mpi, s.step, "move", &desc), KEEL_ERROR_ARGUMENT,
                "needs a view and rank_of");
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_ARGUMENT, "needs a view and rank_of");
    keel_workload_clear_error(s.step);
    desc.rank_of = home_of;
    KEEL_SET_UNIQUE(s.world, Weather, 0);
    keel_mpi_add_migration(s.mpi, s.step, "move", &desc);
    CHECK_ALL_FAIL(keel_mpi_run(s.mpi, s.step), KEEL_ERROR_ARGUMENT, "has no entities");
    scene_close(&s);
}
