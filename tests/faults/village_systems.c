/* The village's frame: a system of each shape, and every way that they reach each other. */
#include "tests/faults/village.h"

#include <math.h>

enum {
    BIRTHS = 3,
    GRAIN = 24
};

KEEL_VIEW(Hosts, KEEL_WRITE_SOME(Status, status), KEEL_READ(Adult, adult));
KEEL_VIEW(Family, KEEL_WRITE(Depth, depth), KEEL_READ(keel_node, node));
KEEL_VIEW(Visited, KEEL_INBOX(Visit, visits), KEEL_OPTIONAL(KEEL_PARENT(Speed, elder)),
          KEEL_WITH(Age));
KEEL_VIEW(Resting, KEEL_WRITE(Speed, speed), KEEL_WITH(Asleep));
KEEL_VIEW(Waking, KEEL_WRITE(Speed, speed), KEEL_WITHOUT(Asleep));
KEEL_VIEW(News, KEEL_CHANGED(Status), KEEL_NESTED(Ages, ages),
          KEEL_OPTIONAL(KEEL_READ(Note, note)));

/* The draws repeat, or else chance would go on setting new records for the sizes of arrays. */
static keel_random random_for(keel_ctx *ctx, const char *name)
{
    return keel_random_make(keel_random_stream_make(1, name, keel_clock_read(ctx).steps % 20), 0);
}

static void walk(keel_ctx *ctx)
{
    Total *total = KEEL_PART(ctx, Total);
    KEEL_EACH_ROW(ctx, Walkers, walkers, i) {
        uint32_t index = (uint32_t)walkers.entities[i].bits;
        walkers.position[i].x = fmodf(walkers.position[i].x + (float)(index % 5), 16);
        if (total)
            *total += walkers.speed[i];
        if (index % 4 == keel_clock_read(ctx).steps % 4)
            KEEL_SEND(ctx, walkers.entities[i], Visit, walkers.entities[i]);
    }
}

static void locate(keel_ctx *ctx)
{
    village *self = keel_ctx_user(ctx);
    keel_column column = keel_storage_column(ctx, KEEL_TYPE(Position));
    keel_grid_build(
        self->grid, ctx,
        KEEL_DESC(keel_grid_points_desc, .floats = column.values, .count = column.count));
}

static void receive(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Hosts, hosts, i)
        KEEL_EACH_INBOX(ctx, hosts.entities[i], Visit, visit)
            *KEEL_MODIFY(hosts, status, i) = (hosts.status[i] + 1 + hosts.adult[i]) % 3;
}

static void hurry(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Visited, visited, i)
        KEEL_ACCUMULATE(ctx, visited.visits[i].events[0].from, Speed,
                        visited.elder[i] ? *visited.elder[i] + 1 : 2);
}

static void rest(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Resting, resting, i)
        resting.speed[i] = 1;
}

static void slow_down(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Waking, waking, i)
        waking.speed[i] -= waking.speed[i] > 1;
}

static void descend(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Family, family, i)
        family.depth[i] = (Depth)keel_ctx_slice(ctx).depth;
}

static void renew(keel_ctx *ctx)
{
    village *self = keel_ctx_user(ctx);
    keel_random random = random_for(ctx, "deaths");
    keel_entity dying[BIRTHS];
    size_t count = keel_query_sample_many(ctx, KEEL_QUERY(Mortal), &random, BIRTHS, dying);
    for (size_t i = 0; i < count; i++) {
        keel_command_despawn(ctx, dying[i]);
        Age age = (Age)(keel_clock_read(ctx).steps % INT32_MAX);
        keel_entity child =
            KEEL_COMMAND_SPAWN_KIND(ctx, Person, KEEL_VALUE(Age, age), KEEL_VALUE(Mortal));
        if (!child.bits)
            return;
        if (village_give_note(self, ctx, child, true) != KEEL_OK)
            keel_ctx_fail(ctx, "%s", keel_error_message());
        keel_command_attach(ctx, child, self->elders[i]);
        KEEL_COMMAND_SET_LINK(ctx, child, self->elders[i], Admires);
        KEEL_SEND(ctx, child, Visit, child);
        KEEL_AFTER(ctx, child, 2.5, Alarm);
        /* Neither of these ever comes due, so only being dropped early frees them. */
        KEEL_AFTER(ctx, child, INFINITY, Alarm);
        keel_timer_cancel(ctx, KEEL_AFTER(ctx, self->elders[0], 1e12, Alarm));
    }
}

static void tire(keel_ctx *ctx)
{
    keel_random random = random_for(ctx, "sleep");
    keel_entity sleeper = keel_query_sample(ctx, KEEL_QUERY(Person, KEEL_IS(Status, 1)), &random);
    if (sleeper.bits)
        KEEL_SET(ctx, sleeper, Asleep);
}

static void pass_through(keel_ctx *ctx)
{
    village *self = keel_ctx_user(ctx);
    keel_entity twin = keel_entity_clone(ctx, self->elders[3]);
    if (twin.bits)
        keel_entity_despawn(ctx, twin);
}

static void square(void *user, size_t piece)
{
    ((uint64_t *)user)[piece] = piece * piece;
}

static void observe(keel_ctx *ctx)
{
    village *self = keel_ctx_user(ctx);
    const Total *total = KEEL_GET_UNIQUE(ctx, Total);
    uint64_t sum = (uint64_t)(total ? *total : 0) + keel_grid_count(self->grid);
    KEEL_EACH_ROW(ctx, News, news, i)
        sum += (uint64_t)news.ages.age[i] + (news.note != NULL);
    KEEL_EACH_CHANGE(ctx, Status, entity, before, after)
        sum += (uint64_t)(3 * *before + *after);
    sum += keel_storage_read_removed(ctx, KEEL_TYPE(Age)).count;
    sum += keel_view_read_entered(ctx, KEEL_VIEW_OF(Ages)).count;
    sum += keel_entity_read_despawned(ctx).count;
    keel_matches young = keel_query_collect(ctx, KEEL_QUERY(Person, KEEL_BETWEEN(Age, 0, 20)));
    KEEL_EACH_OF(ctx, Ages, young.entities, young.count, ages, i)
        sum += (uint64_t)ages.age[i];
    uint64_t *squares = keel_ctx_scratch(ctx, 8 * sizeof *squares);
    if (squares && keel_ctx_parallel_for(ctx, 8, square, squares) == KEEL_OK)
        sum += squares[7];
    self->observed = village_mix(self->observed, sum);
}

static bool is_fine(keel_ctx *ctx)
{
    const Weather *weather = KEEL_GET_UNIQUE(ctx, Weather);
    return weather && *weather > 0;
}

keel_status village_unstuck(keel_workload *workload, keel_status status)
{
    keel_workload_clear_error(workload);
    return status;
}

keel_status village_add_systems(village *self)
{
    VILLAGE_TRY(self, STATUS_OF(self->motion = keel_workload_create(self->world, "motion")));
    VILLAGE_TRY(self, STATUS_OF(self->frame = keel_workload_create(self->world, "frame")));
    keel_workload *motion = self->motion, *frame = self->frame;
#define ADD(workload, call) VILLAGE_TRY(self, village_unstuck(workload, call))
    ADD(motion, KEEL_SYSTEM(motion, walk, .split = KEEL_VIEW_OF(Walkers), .grain = GRAIN,
                            .uses = KEEL_USES(KEEL_EMITS(Visit), KEEL_EMITS(Total))));
    ADD(motion, KEEL_SYSTEM(motion, locate, .user = self, .when.not_empty = KEEL_VIEW_OF(Ages),
                            .uses = KEEL_USES(KEEL_READS(Position), KEEL_WRITES_RESOURCE("grid"))));
    ADD(frame, keel_workload_include(frame, motion));
    ADD(frame,
        KEEL_SYSTEM(frame, receive, .split = KEEL_VIEW_OF(Hosts), .grain = GRAIN,
                    .uses = KEEL_USES(KEEL_READS_INBOX(Visit)), .after = KEEL_LABELS("motion")));
    /* With no grain, measured times would decide what is allocated, and when. */
    ADD(frame,
        KEEL_SYSTEM(frame, rest, .split = KEEL_VIEW_OF(Resting), .grain = GRAIN, .confined = true));
    ADD(frame, KEEL_SYSTEM(frame, slow_down, .split = KEEL_VIEW_OF(Waking), .grain = GRAIN,
                           .confined = true));
    ADD(frame, KEEL_SYSTEM(frame, hurry, .split = KEEL_VIEW_OF(Visited), .grain = GRAIN,
                           .uses = KEEL_USES(KEEL_ACCUMULATES(Speed, MAX))));
    ADD(frame, KEEL_SYSTEM(frame, descend, .split = KEEL_VIEW_OF(Family), .by_depth = true,
                           .labels = KEEL_LABELS("life")));
    ADD(frame, KEEL_SYSTEM(frame, renew, .user = self, .commands = true,
                           .uses = KEEL_USES(KEEL_READS(Mortal), KEEL_EMITS(Visit)),
                           .labels = KEEL_LABELS("life")));
    ADD(frame, KEEL_SYSTEM_SET(frame, "life", .when.test = is_fine,
                               .when.uses = KEEL_USES(KEEL_READS(Weather))));
    ADD(frame, keel_workload_add_flush(frame));
    ADD(frame,
        KEEL_SYSTEM(frame, tire, .when.every = 2,
                    .uses = KEEL_USES(KEEL_READS(Person), KEEL_READS(Status), KEEL_EDITS(Asleep))));
    ADD(frame, keel_workload_add_barrier(frame));
    ADD(frame, KEEL_SYSTEM(frame, pass_through, .user = self, .exclusive = true));
    ADD(frame, KEEL_SYSTEM(frame, observe, .user = self, .view = KEEL_VIEW_OF(News),
                           .main_thread = true, .needs = KEEL_LABELS("walk"),
                           .uses = KEEL_USES(KEEL_REACTS_TO(Ages), KEEL_READS_DESPAWNED,
                                             KEEL_READS(Person), KEEL_READS(Total),
                                             KEEL_READS_CHANGES(Status), KEEL_READS_REMOVED(Age),
                                             KEEL_READS_RESOURCE("grid"))));
#undef ADD
    return KEEL_OK;
}
