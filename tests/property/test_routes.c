/* Changes are the same from whole and split systems, and their values are alive when read. */
#include "tests/property/people.h"

#include <stdlib.h>

KEEL_VIEW(Everyone, KEEL_WITH(Person));

static void relapse(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Everyone, chunk, i) {
        KEEL_SET(ctx, chunk.entities[i], Status, 1);
        KEEL_SET(ctx, chunk.entities[i], Age, 30);
        KEEL_SET(ctx, chunk.entities[i], Status, 2);
        *KEEL_GET_MUTABLE(ctx, chunk.entities[i], Age) = 70;
        KEEL_SET(ctx, chunk.entities[i], Status, 0);
    }
}

static void digest_changes(keel_ctx *ctx)
{
    uint64_t *digest = keel_ctx_user(ctx);
    KEEL_EACH_CHANGE(ctx, Status, person, before, after)
        *digest = *digest * 31 + person.bits + (uint64_t)(*before * 3 + *after);
    KEEL_EACH_CHANGE(ctx, AgeGroup, person, before, after)
        *digest = *digest * 31 + person.bits + *after;
}

TEST(each_setter_of_a_slice_is_a_change_with_the_strata_of_its_moment)
{
    uint64_t digests[2] = {0, 0};
    for (int split = 0; split < 2; split++) {
        keel_world *world = make_world(4, NULL);
        keel_tally *cases = KEEL_TALLY(world, "c", Person, KEEL_KEY(Status), KEEL_KEY(AgeGroup));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(Status)));
        CHECK_OK(keel_change_watch(world, KEEL_TYPE(AgeGroup)));
        for (int i = 0; i < 200; i++)
            spawn_aged(world, 5);
        keel_workload *frame = keel_workload_create(world, "frame");
        KEEL_SYSTEM(frame, relapse, .view = KEEL_VIEW_OF(Everyone), .grain = (size_t)split * 16,
                    .split = split ? KEEL_VIEW_OF(Everyone) : NULL,
                    .uses = KEEL_USES(KEEL_WRITES(Status), KEEL_WRITES(Age)));
        KEEL_SYSTEM(frame, digest_changes, .user = &digests[split],
                    .uses = KEEL_USES(KEEL_READS_CHANGES(Status), KEEL_READS_CHANGES(AgeGroup)));
        CHECK_OK(keel_workload_run(frame));
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 1), KEEL_IS(AgeGroup, CHILD)),
                    200);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 2), KEEL_IS(AgeGroup, ADULT)),
                    200);
        CHECK_EQUAL(KEEL_TALLY_COUNT(world, cases, KEEL_IS(Status, 0), KEEL_IS(AgeGroup, SENIOR)),
                    200);
        keel_world_destroy(world);
    }
    CHECK(digests[0] && digests[0] == digests[1]);
}

typedef struct Lease {
    int32_t term;
    int *holders; /* Counts the live values of this term. */
} Lease;
KEEL_COMPONENT(Lease, term);

typedef struct lifetimes {
    int holders[8];
    int seen, dead, blank;
} lifetimes;

static void end_lease(void *user, void *value)
{
    (void)user;
    --*((Lease *)value)->holders;
}

static keel_status copy_lease(void *user, void *copy, const void *value)
{
    (void)user, (void)value;
    ++*((Lease *)copy)->holders;
    return KEEL_OK;
}

static void grant(keel_ctx *ctx, keel_entity entity, lifetimes *book, int term)
{
    book->holders[term]++;
    KEEL_SET(ctx, entity, Lease, term, &book->holders[term]);
}

static void renew(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Everyone, chunk, i)
        grant(ctx, chunk.entities[i], keel_ctx_user(ctx), 3);
}

static void audit(keel_ctx *ctx)
{
    lifetimes *book = keel_ctx_user(ctx);
    KEEL_EACH_CHANGE(ctx, Lease, entity, before, after) {
        book->seen++;
        if (before->holders && after->holders)
            book->dead += !*before->holders + !*after->holders;
        else
            book->blank++;
    }
}

static void read_deleted(keel_ctx *ctx)
{
    (void)ctx;
}

static keel_workload *watch_leases(keel_world *world, lifetimes *book)
{
    CHECK_OK(keel_change_watch(world, KEEL_TYPE(Lease)));
    CHECK_OK(keel_storage_set_hooks(
        world, KEEL_TYPE(Lease),
        KEEL_DESC(keel_hooks_desc, .destroy = end_lease, .copy = copy_lease)));
    keel_workload *reader = keel_workload_create(world, "reader");
    CHECK_OK(
        KEEL_SYSTEM(reader, audit, .user = book, .uses = KEEL_USES(KEEL_READS_CHANGES(Lease))));
    return reader;
}

static int count_holders(const lifetimes *book)
{
    int count = 0;
    for (int term = 0; term < 8; term++)
        count += abs(book->holders[term]);
    return count;
}

TEST(a_value_is_destroyed_once_and_only_after_its_changes_were_read)
{
    for (int logged = 0; logged < 2; logged++) {
        lifetimes book = {0};
        keel_world *world = make_world(2, NULL);
        keel_workload *reader = watch_leases(world, &book);
        keel_workload *others = keel_workload_create(world, "others");
        KEEL_SYSTEM(others, renew, .split = KEEL_VIEW_OF(Everyone), .user = &book,
                    .uses = KEEL_USES(KEEL_WRITES(Lease)));
        if (logged)
            KEEL_SYSTEM(others, read_deleted, .uses = KEEL_USES(KEEL_READS_DELETED(Lease)));
        keel_entity person = spawn_aged(world, 1);
        for (int term = 0; term < 3; term++)
            grant(world, person, &book, term);
        CHECK_OK(keel_workload_run(others));
        CHECK_OK(keel_entity_despawn(world, person));
        CHECK_OK(keel_workload_run(others));
        CHECK_FAILS(keel_storage_set_hooks(world, KEEL_TYPE(Lease), KEEL_DESC(keel_hooks_desc)),
                    KEEL_ERROR_BUSY, "must free");
        CHECK_OK(keel_workload_run(reader));
        CHECK(book.seen == 3 && !book.dead && !book.blank);
        CHECK_EQUAL(count_holders(&book), 0);
        person = spawn_aged(world, 1);
        grant(world, person, &book, 4);
        grant(world, person, &book, 5);
        keel_world_destroy(world);
        CHECK_EQUAL(count_holders(&book), 0);
    }
}

TEST(restored_changes_point_to_nothing_that_was_destroyed)
{
    lifetimes book = {0};
    keel_world *world = make_world(1, NULL);
    keel_workload *reader = watch_leases(world, &book);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_entity person = spawn_aged(world, 1);
    grant(world, person, &book, 0);
    grant(world, person, &book, 1);
    CHECK_OK(keel_snapshot_take(snapshot, world));
    CHECK_OK(keel_workload_run(reader));
    CHECK_OK(keel_snapshot_restore(snapshot, world));
    CHECK_OK(keel_workload_run(reader));
    CHECK(book.seen == 2 && !book.dead && book.blank == 1);
    keel_snapshot_destroy(snapshot);
    keel_world_destroy(world);
    CHECK_EQUAL(count_holders(&book), 0);
}

TEST(a_value_that_cannot_be_kept_takes_its_changes_with_it)
{
    lifetimes book = {0};
    test_allocator counter;
    keel_world *world = make_world(1, &counter);
    keel_workload *reader = watch_leases(world, &book);
    keel_entity person = spawn_aged(world, 1);
    grant(world, person, &book, 0);
    test_allocator_fail(&counter, 0, false);
    grant(world, person, &book, 1);
    CHECK_FAILS(keel_workload_run(reader), KEEL_ERROR_MEMORY, "changes of Lease");
    CHECK_OK(keel_workload_run(reader));
    CHECK_EQUAL(book.seen, 0);
    keel_world_destroy(world);
    CHECK_EQUAL(count_holders(&book), 0);
}
