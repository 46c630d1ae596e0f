/* Prefabs: what a copy holds, by each route, and what is refused. */
#include "tests/faults/tape.h"
#include "tests/world/fixture.h"
#include "world/state.h"

#include <stdlib.h>

/* A dynamic array of handles. */
typedef struct {
    keel_entity *members;
    size_t count;
} Crew;
typedef struct {
    float weight;
    keel_entity witness;
} Aims;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_HOLDS_ENTITIES, Crew);
KEEL_LINK(0, Aims, weight, witness);
KEEL_LINK_TAG(KEEL_LINK_SYMMETRIC, Touches);
KEEL_LINK_TAG(KEEL_LINK_ONE_SOURCE, Owns);
KEEL_KIND(Fruit, KEEL_REQUIRED(Apple));
KEEL_VIEW(Berries, KEEL_READ(Berry, berry));

static atomic_int live_crews;
static int copies_until_failure = -1;

static Crew make_crew(const keel_entity *members, size_t count)
{
    live_crews++;
    return (Crew){memcpy(malloc(count * sizeof *members), members, count * sizeof *members), count};
}

static void destroy_crew(void *user, void *value)
{
    (void)user;
    live_crews--;
    free(((Crew *)value)->members);
}

static keel_status copy_crew(void *user, void *copy, const void *value)
{
    const Crew *crew = value;
    (void)user;
    if (copies_until_failure >= 0 && !copies_until_failure--)
        return keel_error_set(KEEL_ERROR_SYSTEM, "no recruits");
    *(Crew *)copy = make_crew(crew->members, crew->count);
    return KEEL_OK;
}

static keel_status save_crew(void *user, const void *value, keel_write_fn write, void *sink)
{
    const Crew *crew = value;
    (void)user;
    return write(sink, crew->members, crew->count * sizeof *crew->members);
}

static keel_status load_crew(void *user, void *value, const void *bytes, size_t size)
{
    (void)user;
    *(Crew *)value = make_crew(bytes, size / sizeof(keel_entity));
    return KEEL_OK;
}

static void visit_crew(void *user, void *value, keel_entity_visit_fn visit, void *visitor)
{
    (void)user;
    for (size_t i = 0; i < ((Crew *)value)->count; i++)
        visit(visitor, &((Crew *)value)->members[i]);
}

static void bind_crew(keel_world *world)
{
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Crew),
                                    KEEL_DESC(keel_hooks_desc, .destroy = destroy_crew,
                                              .copy = copy_crew, .save = save_crew,
                                              .load = load_crew, .visit_entities = visit_crew)));
}

/* A tank, its turret and the turret's gun, which name each other and an entity outside. */
static keel_entity define_tank(keel_world *world)
{
    bind_crew(world);
    keel_entity base = KEEL_SPAWN(world);
    CHECK_OK(keel_entity_set_name(world, base, "base"));
    keel_entity tank = KEEL_PREFAB(world, "tank", KEEL_VALUE(Berry, 100), KEEL_VALUE(Link, base));
    keel_entity turret = KEEL_PREFAB_CHILD(world, tank, "turret", KEEL_VALUE(Berry, 20));
    keel_entity gun =
        KEEL_PREFAB_CHILD(world, turret, "gun", KEEL_VALUE(Cherry, 5), KEEL_VALUE(Link, tank));
    Crew crew = make_crew((keel_entity[]){gun, base, tank}, 3);
    CHECK_OK(keel_component_set(world, turret, KEEL_VALUE_AT(Crew, &crew)));
    CHECK_OK(KEEL_SET_LINK(world, tank, gun, Aims, 0.5F, turret));
    CHECK_OK(KEEL_SET_LINK(world, tank, base, Aims, 2, base));
    CHECK_OK(KEEL_SET_LINK(world, gun, turret, Touches));
    CHECK_OK(KEEL_SET_LINK(world, turret, gun, Owns));
    return tank;
}

static bool are_same(keel_entity a, keel_entity b)
{
    return a.bits && a.bits == b.bits;
}

static bool is_whole_tank(keel_world *world, keel_entity tank)
{
    keel_entity base = keel_entity_find(world, KEEL_NO_ENTITY, "base");
    keel_entity turret = keel_entity_find(world, tank, "turret");
    keel_entity gun = keel_entity_find(world, tank, "turret/gun");
    const Crew *crew = KEEL_GET(world, turret, Crew);
    keel_links aims = KEEL_TARGETS(world, tank, Aims);
    return crew && aims.count == 2 && are_same(KEEL_GET(world, tank, Link)->target, base) &&
           are_same(KEEL_GET(world, gun, Link)->target, tank) && are_same(crew->members[0], gun) &&
           are_same(crew->members[1], base) && are_same(crew->members[2], tank) &&
           are_same(aims.entities[0], gun) && are_same(aims.entities[1], base) &&
           are_same(KEEL_LINK_VALUES(aims, Aims)[0].witness, turret) &&
           KEEL_LINK_VALUES(aims, Aims)[1].weight == 2 &&
           KEEL_SOURCES(world, gun, Aims).count == 1 &&
           KEEL_TARGETS(world, gun, Touches).count == 1 &&
           are_same(KEEL_TARGET(world, turret, Touches), gun) &&
           are_same(KEEL_TARGET(world, turret, Owns), gun);
}

static int32_t part_value(keel_world *world, keel_entity root, const char *path,
                          const keel_type *type)
{
    return fixture_value(world, keel_entity_find(world, root, path), type);
}

static uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    CHECK_OK(keel_world_hash(world, &hash));
    return hash;
}

static size_t count_berries(keel_world *world)
{
    size_t count = 0;
    KEEL_EACH(world, Berries, b)
        count += b.count;
    return count;
}

static void close_world(keel_world *world)
{
    CHECK_OK(keel_state_validate(world->state));
    fixture_close(world);
    CHECK_EQUAL(live_crews, 0);
}

static void build_tanks(keel_ctx *ctx)
{
    keel_entity prefab = keel_entity_find(ctx, KEEL_NO_ENTITY, "tank");
    KEEL_EACH_ROW(ctx, Apples, a, i) {
        keel_entity tank = keel_command_instantiate(
            ctx, KEEL_PREFAB_DESC(.prefab = prefab, .override_count = 1,
                                  .overrides = &KEEL_OVERRIDE("turret/gun", Cherry, a.apple[i])));
        KEEL_COMMAND_SET(ctx, a.entities[i], Link, tank);
        KEEL_COMMAND_SET(ctx, tank, Date, 7);
    }
}

TEST(copies_from_a_split_system_name_their_own_children_alike_on_any_threads)
{
    enum {
        MAKERS = 200
    };
    uint64_t first = 0;
    FOR_THREADS(threads) {
        keel_world *world = fixture_open_grouping(threads);
        keel_entity makers[MAKERS], prefab = define_tank(world);
        fixture_spawn_apples(world, MAKERS, makers);
        CHECK_OK(KEEL_RUN(world, build_tanks, .split = KEEL_VIEW_OF(Apples), .grain = 16,
                          .commands = true, .uses = KEEL_USES(KEEL_READS(keel_node))));
        uint64_t digest = fixture_mix(hash_of(world), fixture_digest(world, KEEL_TYPE(keel_node)));
        for (int32_t i = 0; i < MAKERS; i++) {
            keel_entity tank = KEEL_GET(world, makers[i], Link)->target;
            REQUIRE(is_whole_tank(world, tank) && VALUE_OF(world, tank, Date) == 7);
            REQUIRE(part_value(world, tank, "turret/gun", KEEL_TYPE(Cherry)) == i);
            REQUIRE(!keel_entity_name(world, tank) && !KEEL_HAS(world, tank, keel_prefab));
        }
        CHECK(is_whole_tank(world, prefab) && count_berries(world) == 2 * MAKERS);
        CHECK_EQUAL(digest, first = first ? first : digest);
        close_world(world);
    }
}

/* Three tanks under a new depot, each with its own Berry and its own Date on the gun. */
static keel_status copy_by_route(keel_world *world, keel_entity prefab, keel_entity depot,
                                 int route, keel_entity *roots)
{
    static const int32_t berries[] = {1, 2, 3}, dates[] = {4, 5, 6};
    keel_value value = KEEL_VALUE_AT(Berry, berries);
    keel_override override = {"turret/gun", KEEL_VALUE_AT(Date, dates)};
    const keel_prefab_desc desc = {sizeof desc, prefab, depot, NULL, &value, 1, &override, 1};
    if (route < 2)
        return (route ? keel_command_instantiate_many : keel_prefab_instantiate_many)(world, &desc,
                                                                                      3, roots);
    for (size_t i = 0; i < 3; i++) {
        value.data = &berries[i];
        override.value.data = &dates[i];
        roots[i] = (route == 2 ? keel_prefab_instantiate : keel_command_instantiate)(world, &desc);
    }
    return KEEL_OK;
}

TEST(one_by_one_or_many_and_at_once_or_queued_give_the_same_world)
{
    uint64_t first = 0;
    for (int route = 0; route < 4; route++) {
        keel_world *world = fixture_open(1);
        keel_entity prefab = define_tank(world), roots[3], spare[4];
        fixture_spawn_apples(world, 4, spare);
        CHECK_OK(keel_entity_despawn_many(world, spare, 4));
        keel_entity depot = route % 2 ? KEEL_COMMAND_SPAWN(world) : KEEL_SPAWN(world);
        CHECK_OK(copy_by_route(world, prefab, depot, route, roots));
        CHECK_OK(keel_command_set_name(world, depot, "depot"));
        CHECK_OK(keel_command_set_name(world, roots[2], "last"));
        CHECK_OK(keel_world_flush(world));
        keel_entity last = keel_entity_find(world, KEEL_NO_ENTITY, "depot/last");
        REQUIRE(is_whole_tank(world, last) && VALUE_OF(world, last, Berry) == 3);
        CHECK_EQUAL(part_value(world, last, "turret/gun", KEEL_TYPE(Date)), 6);
        CHECK_EQUAL(part_value(world, last, "turret/gun", KEEL_TYPE(Cherry)), 5);
        CHECK_EQUAL(VALUE_OF(world, KEEL_GET(world, last, keel_node)->previous_sibling, Berry), 2);
        CHECK_EQUAL(hash_of(world), first = first ? first : hash_of(world));
        close_world(world);
    }
}

TEST(a_prefab_builds_on_others_and_stays_hidden_through_a_file)
{
    keel_world *world = fixture_open(1);
    keel_tally *tally = KEEL_TALLY(world, "fruit", Fruit, KEEL_KEY(Apple));
    keel_entity tank = define_tank(world);
    keel_entity heavy = KEEL_PREFAB_FROM(world, tank, "heavy", KEEL_VALUE(Berry, 300),
                                         KEEL_VALUE(Apple, 1), KEEL_VALUE(Fruit));
    CHECK_OK(KEEL_SET(world, heavy, Apple, 2));
    keel_entity convoy = KEEL_PREFAB(world, "convoy");
    keel_prefab_create(world, KEEL_PREFAB_DESC(.prefab = heavy, .parent = convoy, .name = "lead"));
    keel_prefab_create(world, KEEL_PREFAB_DESC(.prefab = tank, .parent = convoy, .name = "rear"));
    CHECK(!count_berries(world) && !keel_query_count(world, KEEL_QUERY(Fruit)));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 0);
    static tape saved;
    CHECK_OK(keel_world_write(world, tape_write, tape_erase(&saved)));
    close_world(world);

    world = fixture_open_grouping(1);
    bind_crew(world);
    tally = KEEL_TALLY(world, "fruit", Fruit, KEEL_KEY(Apple));
    CHECK_OK(keel_world_read(world, tape_read, &saved, NULL));
    convoy = keel_entity_find(world, KEEL_NO_ENTITY, "convoy");
    CHECK_OK(KEEL_SET(world, keel_entity_find(world, convoy, "rear/turret"), Berry, 21));
    keel_entity copy =
        keel_prefab_instantiate(world, KEEL_PREFAB_DESC(.prefab = convoy, .name = "first"));
    CHECK(is_whole_tank(world, keel_entity_find(world, KEEL_NO_ENTITY, "first/lead")));
    CHECK(is_whole_tank(world, keel_entity_find(world, copy, "rear")));
    CHECK_EQUAL(part_value(world, copy, "lead", KEEL_TYPE(Berry)), 300);
    CHECK_EQUAL(part_value(world, copy, "rear/turret", KEEL_TYPE(Berry)), 21);
    CHECK(count_berries(world) == 4 && keel_query_count(world, KEEL_QUERY(Fruit)) == 1);
    CHECK_OK(KEEL_SET(world, keel_entity_find(world, copy, "lead"), Apple, 3));
    CHECK_OK(KEEL_SET(world, keel_entity_find(world, convoy, "lead"), Apple, 3));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_tally_count(world, tally, NULL, 0), 1);
    CHECK_OK(keel_entity_despawn_tree(world, convoy));
    CHECK_NULL_FAILS(KEEL_INSTANTIATE(world, convoy).bits, KEEL_ERROR_ENTITY, "no such prefab");
    keel_entity captured = KEEL_PREFAB_FROM(world, copy, "convoy");
    CHECK(is_whole_tank(world, keel_entity_find(world, KEEL_INSTANTIATE(world, captured), "lead")));
    CHECK_EQUAL(count_berries(world), 8);
    close_world(world);
}

/* A digest of all that the edits below can change in a tree. */
static uint64_t describe(keel_world *world, keel_entity root)
{
    const keel_type *const types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry)};
    keel_entity members[16] = {root};
    uint64_t digest = 0;
    for (size_t i = 0, count = 1; i < count; i++) {
        const keel_node *node = KEEL_GET(world, members[i], keel_node);
        const keel_disabled *disabled = KEEL_GET(world, members[i], keel_disabled);
        const char *name = i ? keel_entity_name(world, members[i]) : NULL;
        for (keel_entity child = node ? node->first_child : KEEL_NO_ENTITY; child.bits;
             child = KEEL_GET(world, child, keel_node)->next_sibling)
            members[count++] = child;
        for (size_t k = 0; k < COUNT_OF(types); k++)
            digest = fixture_mix(digest, (uint64_t)fixture_value(world, members[i], types[k]));
        digest = fixture_mix(digest, count * 256 + (size_t)(name ? name[0] : 0));
        digest =
            fixture_mix(digest, disabled ? 1U + disabled->itself + 2U * disabled->inherited : 0);
        digest = fixture_mix(digest, KEEL_TARGETS(world, members[i], Touches).count);
    }
    return digest;
}

TEST(each_edit_of_a_prefab_reaches_its_next_copy)
{
    keel_world *world = fixture_open(1);
    keel_snapshot *snapshot = keel_snapshot_create(NULL);
    keel_entity members[6];
    for (size_t i = 0; i < 6; i++)
        members[i] = KEEL_PREFAB(world, NULL);
    uint64_t seed = 5;
    for (int32_t step = 0; step < 2000; step++) {
        const keel_type *const types[] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry)};
        const keel_type *type = types[test_random(&seed) % 3];
        size_t place = test_random(&seed) % 6;
        keel_entity member = members[place], other = members[test_random(&seed) % 6];
        uint64_t choice = test_random(&seed) % 12;
        if (step % 50 == 0)
            CHECK_OK(keel_snapshot_take(snapshot, world));
        else if (step % 50 == 20)
            CHECK_OK(keel_snapshot_restore(snapshot, world));
        else if (choice < 2)
            CHECK_OK(keel_component_set(world, member, (keel_value){type, &step}));
        else if (choice < 4)
            keel_component_delete(world, member, type);
        else if (choice < 6 && place)
            keel_entity_attach(world, member, step % 8 ? other : KEEL_NO_ENTITY);
        else if (choice < 7 && place)
            keel_entity_attach_before(world, member, other);
        else if (choice < 8)
            CHECK_OK(
                keel_entity_set_name(world, member, (char[]){step % 3 ? "abcdef"[place] : 0, 0}));
        else if (choice < 9)
            CHECK_OK((step % 2 ? keel_entity_disable : keel_entity_disable_tree)(world, member));
        else if (choice < 11)
            CHECK_OK(keel_entity_enable(world, member));
        else if (!place)
            step % 2 ? KEEL_SET_LINK(world, member, member, Touches)
                     : KEEL_DELETE_LINK(world, member, member, Touches);
        keel_entity copy = KEEL_INSTANTIATE(world, members[0]);
        REQUIRE(copy.bits && describe(world, copy) == describe(world, members[0]));
        CHECK_OK(keel_entity_despawn_tree(world, copy));
    }
    keel_snapshot_destroy(snapshot);
    close_world(world);
}

TEST(a_copy_inherits_from_a_disabled_parent_and_takes_values_from_a_column_that_grows)
{
    keel_world *world = fixture_open(1);
    keel_entity tank = define_tank(world), depot = KEEL_SPAWN(world, KEEL_VALUE(Berry, 9));
    keel_prefab_desc desc = {.prefab = tank, .parent = depot, .value_count = 1};
    for (size_t i = 0; i < 40; i++) {
        CHECK_OK((i % 2 ? keel_entity_enable : keel_entity_disable_tree)(world, depot));
        desc.values = &KEEL_VALUE_AT(Berry, KEEL_GET(world, depot, Berry));
        CHECK_EQUAL(VALUE_OF(world, keel_prefab_instantiate(world, &desc), Berry), 9);
        CHECK_EQUAL(count_berries(world), i % 2 ? 2 * i + 3 : 0);
    }
    close_world(world);
}

TEST(copying_is_all_or_nothing_when_memory_or_a_copy_hook_fails)
{
    for (int by_hook = 0; by_hook < 2; by_hook++) {
        keel_status status = KEEL_ERROR_MEMORY;
        long successes = 0;
        for (; status != KEEL_OK; successes++) {
            keel_world *world = fixture_open(1);
            keel_entity prefab = define_tank(world), depot = KEEL_SPAWN(world), roots[3];
            uint64_t before = hash_of(world);
            CHECK_OK(keel_world_trim(world));
            test_allocator_fail(&fixture_memory, by_hook ? -1 : successes, true);
            copies_until_failure = by_hook ? (int)successes : -1;
            status = copy_by_route(world, prefab, depot, 0, roots);
            test_allocator_fail(&fixture_memory, -1, false);
            copies_until_failure = -1;
            if (status != KEEL_OK) {
                CHECK_EQUAL(status, by_hook ? KEEL_ERROR_SYSTEM : KEEL_ERROR_MEMORY);
                CHECK(hash_of(world) == before && live_crews == 1);
                CHECK_OK(keel_state_validate(world->state));
                CHECK_OK(copy_by_route(world, prefab, depot, 0, roots));
            }
            CHECK(is_whole_tank(world, roots[0]) && is_whole_tank(world, roots[2]));
            close_world(world);
        }
        CHECK(by_hook ? successes == 4 : successes > 20);
    }
}

TEST(a_steady_round_of_copies_allocates_nothing)
{
    keel_world *world = fixture_open(1);
    keel_entity prefab = define_tank(world), roots[3];
    long calls = 0;
    for (int round = 0; round < 400; round++) {
        calls = round == 200 ? fixture_memory.calls : calls;
        keel_entity depot = KEEL_SPAWN(world);
        CHECK_OK(copy_by_route(world, prefab, depot, round % 4, roots));
        CHECK_OK(keel_command_despawn_tree(world, depot));
        CHECK_OK(keel_world_flush(world));
    }
    CHECK_EQUAL(fixture_memory.calls, calls);
    close_world(world);
}

TEST(each_child_of_a_wide_copy_is_found_by_its_name)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    keel_world *world = fixture_open(1);
    keel_entity prefab = KEEL_PREFAB(world, NULL);
    for (int32_t i = 0; i < 7; i++)
        KEEL_PREFAB_CHILD(world, prefab, names[i], KEEL_VALUE(Date, i));
    keel_entity copy = KEEL_INSTANTIATE(world, prefab);
    for (int32_t i = 0; i < 7; i++)
        CHECK_EQUAL(part_value(world, copy, names[i], KEEL_TYPE(Date)), i);
    close_world(world);
}

static void ignore_value(void *user, void *value)
{
    (void)user, (void)value;
}

#define CHECK_NO_COPY(status, text, ...)                                                         \
    CHECK_NULL_FAILS(keel_prefab_instantiate(world, KEEL_PREFAB_DESC(__VA_ARGS__)).bits, status, \
                     text)

TEST(what_cannot_be_copied_is_refused_by_name)
{
    keel_world *world = fixture_open(1);
    keel_entity tank = define_tank(world), base = keel_entity_find(world, KEEL_NO_ENTITY, "base");
    const keel_override twice[] = {KEEL_OVERRIDE("turret", Date), KEEL_OVERRIDE("turret", Date)};
    uint64_t before = hash_of(world);
    CHECK_NO_COPY(KEEL_ERROR_TYPE, "'base', which is not a prefab", .prefab = base);
    CHECK_NO_COPY(KEEL_ERROR_TYPE, "'tank' is a prefab", .prefab = tank, .parent = tank);
    CHECK_NO_COPY(KEEL_ERROR_CONFLICT, "the name 'base'", .prefab = tank, .name = "base");
    CHECK_NO_COPY(KEEL_ERROR_ARGUMENT, "two values of 'Date'", .prefab = tank, .overrides = twice,
                  .override_count = 2);
    CHECK_NO_COPY(KEEL_ERROR_MISSING, "'tank/turret' has no child named 'cannon'", .prefab = tank,
                  .overrides = &KEEL_OVERRIDE("turret/cannon", Date), .override_count = 1);
    CHECK_NO_COPY(KEEL_ERROR_TYPE, "'keel_prefab' cannot be given", .prefab = tank,
                  .values = &KEEL_VALUE(keel_prefab), .value_count = 1);
    CHECK_NULL_FAILS(KEEL_PREFAB_CHILD(world, base, "child").bits, KEEL_ERROR_TYPE,
                     "is not a prefab");
    CHECK_FAILS(keel_prefab_instantiate_many(world, KEEL_PREFAB_DESC(.prefab = tank, .name = "one"),
                                             2, NULL),
                KEEL_ERROR_CONFLICT, "2 copies");
    CHECK_NULL_FAILS(KEEL_COMMAND_INSTANTIATE(world, KEEL_NO_ENTITY).bits, KEEL_ERROR_ENTITY,
                     "no such prefab");
    CHECK_OK(KEEL_SET_LINK(world, tank, base, Owns));
    CHECK_NO_COPY(KEEL_ERROR_CONFLICT, "'base', is outside the prefab", .prefab = tank);
    CHECK_OK(KEEL_DELETE_LINK(world, tank, base, Owns));
    CHECK_EQUAL(hash_of(world), before);

    CHECK(KEEL_INSTANTIATE(world, tank).bits);
    KEEL_EACH(world, Berries, b)
        CHECK_NO_COPY(KEEL_ERROR_BUSY, "inside a loop", .prefab = tank);
    CHECK_OK(KEEL_DELETE(world, keel_entity_find(world, tank, "turret/gun"), keel_prefab));
    CHECK_NO_COPY(KEEL_ERROR_TYPE, "'tank/turret/gun', which is not a prefab", .prefab = tank);
    CHECK_OK(keel_storage_set_hooks(world, KEEL_TYPE(Date),
                                    KEEL_DESC(keel_hooks_desc, .destroy = ignore_value)));
    keel_entity unique = KEEL_PREFAB(world, "relic", KEEL_VALUE(Date, 1));
    CHECK_NO_COPY(KEEL_ERROR_TYPE, "'relic' has a destroy hook, so copying it needs a copy hook",
                  .prefab = unique);
    CHECK_EQUAL(VALUE_OF(world, KEEL_INSTANTIATE(world, unique, KEEL_VALUE(Date, 2)), Date), 2);
    close_world(world);
}

TEST(a_queued_copy_owns_its_values_and_patches_their_pending_handles)
{
    keel_world *world = fixture_open(1);
    keel_entity tank = define_tank(world), doomed = KEEL_PREFAB(world, "doomed");
    keel_entity driver = KEEL_COMMAND_SPAWN(world, KEEL_VALUE(Apple, 8));
    char path[] = "turret/gun";
    Crew crews[4];
    for (size_t i = 0; i < 4; i++)
        crews[i] = make_crew(&driver, 1);
    keel_override override = {path, KEEL_VALUE_AT(Crew, &crews[0])};
    keel_prefab_desc desc = {sizeof desc, tank, driver, "mine", NULL, 0, &override, 1};
    CHECK(keel_entity_is_pending(keel_command_instantiate(world, &desc)));
    override.value.data = &crews[1];
    CHECK(keel_command_instantiate(world, &desc).bits);
    path[0] = 0;
    CHECK_OK(keel_command_despawn(world, doomed));
    keel_entity skipped = KEEL_COMMAND_INSTANTIATE(world, doomed, KEEL_VALUE_AT(Crew, &crews[2]));
    CHECK_OK(KEEL_COMMAND_SET(world, skipped, Date, 1));
    CHECK_OK(keel_command_set_name(world, driver, "driver"));
    CHECK_FAILS(keel_world_flush(world), KEEL_ERROR_CONFLICT, "the name 'mine'");
    keel_entity gun = keel_entity_find(world, KEEL_NO_ENTITY, "driver/mine/turret/gun");
    REQUIRE(KEEL_HAS(world, gun, Crew));
    CHECK_EQUAL(VALUE_OF(world, KEEL_GET(world, gun, Crew)->members[0], Apple), 8);
    CHECK(live_crews == 4 && !keel_storage_column(world, KEEL_TYPE(Date)).count);
    crews[3].members[0] = tank;
    CHECK(KEEL_COMMAND_INSTANTIATE(world, tank, KEEL_VALUE_AT(Crew, &crews[3])).bits);
    close_world(world);
}
