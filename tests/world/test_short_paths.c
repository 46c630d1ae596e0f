/* Accessors, lists and runs of commands against the checked single calls, in twin worlds, for each
 * size of value and each feature of a storage. */
#include "tests/world/fixture.h"

#include "world/state.h"

#include <stdio.h>

enum {
    ENTITIES = 200,
    SPACING = 30, /* Of the entities' indices, so that they span pages. */
    LONGEST_LIST = 150,
    LARGEST_VALUE = 24,
    STEPS = 60
};

typedef enum setting {
    PLAIN,
    TRACKED,
    PAIRED,
    PAIRED_WITH_TRACKED,
    NESTED,
    ARRANGED,
    HOOKED,
    LOGGED,
    SETTINGS
} setting;

typedef struct twin {
    keel_world *world;
    const keel_type *type;
    keel_accessor accessor;
    uint64_t hook_calls;
} twin;

static void note(void *user, keel_entity entity, const void *value)
{
    (void)value;
    *(uint64_t *)user = fixture_mix(*(uint64_t *)user, entity.bits);
}

static void group(twin *self, const keel_type *third)
{
    const keel_type *owned[] = {self->type, KEEL_TYPE(Apple), third, NULL};
    CHECK_OK(keel_group_create(self->world, KEEL_DESC(keel_group_desc, .owned = owned)));
}

static void arrange(twin *self)
{
    keel_state *state = self->world->state;
    state->archetypes = keel_archetypes_create(&state->allocator);
    CHECK_OK(keel_archetypes_add_type(state->archetypes, self->accessor.storage_));
    CHECK_OK(keel_archetypes_add_type(state->archetypes, keel_state_find(state, KEEL_TYPE(Apple))));
}

/* The accessor is made first, so it also lives through each change of the storage's options. */
static void open_twin(twin *self, const keel_type *type, setting how, keel_entity *entities)
{
    keel_world *world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1));
    *self = (twin){world, type, keel_accessor_make(world, type), 0};
    for (size_t i = 0; i < ENTITIES; i++) {
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Berry));
        if (i % 5)
            KEEL_SET(world, entities[i], Apple, (Apple)i);
        if (i >= ENTITIES / 2)
            keel_entity_spawn_many(world, SPACING, NULL, 0, NULL);
    }
    if (how == TRACKED || how == PAIRED_WITH_TRACKED)
        keel_storage_track(world, how == TRACKED ? type : KEEL_TYPE(Apple), KEEL_TRACK_CHANGED);
    if (how == PAIRED || how == PAIRED_WITH_TRACKED || how == NESTED)
        group(self, NULL);
    if (how == NESTED)
        group(self, KEEL_TYPE(Berry));
    if (how == ARRANGED)
        arrange(self);
    if (how == HOOKED)
        keel_storage_set_hooks(world, type,
                               KEEL_DESC(keel_hooks_desc, .user = &self->hook_calls,
                                         .on_insert = note, .on_remove = note));
    if (how == LOGGED)
        keel_cursor_create(world, "log",
                           (const keel_use[]){{.kind = KEEL_USE_DELETED, .type = type}, {0}});
    CHECK_OK(keel_ctx_status(world));
}

static uint64_t digest_of(const twin *self)
{
    keel_world *world = self->world;
    const keel_storage *storage = self->accessor.storage_;
    if (world->state->archetypes)
        CHECK_OK(keel_archetypes_arrange(world->state->archetypes, KEEL_ARRANGE_ALL, NULL));
    CHECK_OK(keel_state_validate(world->state));
    const uint64_t facts[] = {fixture_digest(world, self->type),
                              fixture_digest(world, KEEL_TYPE(Apple)),
                              fixture_digest(world, KEEL_TYPE(Berry)),
                              world->counters.lookups,
                              world->counters.rows_flagged,
                              world->counters.structural_changes,
                              world->counters.commands_skipped,
                              storage->changes,
                              storage->toggles,
                              keel_channel_next(&storage->deleted),
                              self->hook_calls};
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        digest = fixture_mix(digest, facts[i]);
    return digest;
}

/* One change of some entities: neighbours or any, and some more than once. */
typedef struct step {
    keel_entity entities[LONGEST_LIST];
    unsigned char values[LONGEST_LIST * LARGEST_VALUE];
    size_t count;
    enum {
        SET,
        DELETE,
        GET,
        DESPAWN
    } op;
    enum {
        BY_ACCESSOR,
        BY_LIST,
        BY_COMMANDS
    } way;
    bool with_default;
} step;

static void draw_step(step *next, const keel_entity *entities, uint64_t *seed)
{
    static const int ops[] = {SET, SET, SET, DELETE, DELETE, GET, DESPAWN};
    next->op = ops[test_random(seed) % COUNT_OF(ops)];
    next->way = test_random(seed) % 3;
    next->with_default = test_random(seed) % 8 == 0;
    next->count = test_random(seed) % (next->op == DESPAWN ? 40 : LONGEST_LIST);
    size_t first = test_random(seed) % ENTITIES;
    bool neighbours = test_random(seed) % 2;
    for (size_t i = 0; i < next->count; i++)
        next->entities[i] = entities[(neighbours ? first + i : test_random(seed)) % ENTITIES];
    for (size_t i = 0; i < sizeof next->values; i++)
        next->values[i] = (unsigned char)(first + i);
}

static keel_value value_of(const step *now, const keel_type *type, size_t i)
{
    return (keel_value){type, now->with_default ? NULL : now->values + i * type->size};
}

static uint64_t row_of(const twin *self, const void *value)
{
    return value ? (uintptr_t)value - (uintptr_t)self->accessor.storage_->values : UINT64_MAX;
}

/* A descriptor with no id keeps each call off the short paths. Returns a digest of the answers. */
static uint64_t do_checked(twin *self, const step *now)
{
    keel_type type = *self->type;
    keel_world *world = self->world;
    uint64_t answers = 0;
    type.id = 0;
    for (size_t i = 0; i < now->count; i++) {
        keel_entity entity = now->entities[i];
        world->counters.commands_skipped +=
            now->way == BY_COMMANDS && now->op != GET && !keel_entity_is_alive(world, entity);
        uint64_t answer =
            now->op == SET      ? keel_component_set(world, entity, value_of(now, &type, i))
            : now->op == DELETE ? keel_component_delete(world, entity, &type)
            : now->op == DESPAWN
                ? keel_entity_despawn(world, entity)
                : row_of(self, keel_component_get(world, entity, &type)) * 7 +
                      row_of(self, keel_component_get_mutable(world, entity, &type)) * 3 +
                      keel_component_has(world, entity, &type);
        answers = fixture_mix(answers, answer);
    }
    return answers;
}

static uint64_t do_by_accessor(twin *self, const step *now)
{
    const keel_accessor *accessor = &self->accessor;
    const keel_type *type = self->type;
    uint64_t answers = 0;
    for (size_t i = 0; i < now->count; i++) {
        keel_entity entity = now->entities[i];
        uint64_t answer =
            now->op == SET      ? keel_accessor_set_(accessor, entity, value_of(now, type, i))
            : now->op == DELETE ? keel_accessor_delete_(accessor, entity, type)
            : now->op == DESPAWN
                ? keel_entity_despawn(self->world, entity)
                : row_of(self, keel_accessor_get_(accessor, entity, type)) * 7 +
                      row_of(self, keel_accessor_get_mutable_(accessor, entity, type)) * 3 +
                      keel_accessor_has_(accessor, entity, type);
        answers = fixture_mix(answers, answer);
    }
    return answers;
}

static keel_status do_by_list(twin *self, const step *now)
{
    if (now->op == DESPAWN)
        return keel_entity_despawn_many(self->world, now->entities, now->count);
    if (now->op == DELETE)
        return keel_component_delete_many(self->world, now->entities, now->count, self->type);
    return keel_component_set_many(self->world, now->entities, now->count,
                                   value_of(now, self->type, 0));
}

static void do_by_commands(twin *self, const step *now)
{
    for (size_t i = 0; i < now->count; i++) {
        if (now->op == SET)
            keel_command_set(self->world, now->entities[i], value_of(now, self->type, i));
        else if (now->op == DELETE)
            keel_command_delete(self->world, now->entities[i], self->type);
        else
            keel_command_despawn(self->world, now->entities[i]);
    }
    CHECK_OK(keel_world_flush(self->world));
}

static bool are_alive(keel_world *world, const step *now)
{
    for (size_t i = 0; i < now->count; i++)
        if (!keel_entity_is_alive(world, now->entities[i]))
            return false;
    return true;
}

static void do_step(twin *fast, twin *checked, const step *now)
{
    if (now->way == BY_ACCESSOR || now->op == GET) {
        CHECK_EQUAL(do_by_accessor(fast, now), do_checked(checked, now));
    } else if (now->way == BY_LIST && now->op == SET && !are_alive(checked->world, now)) {
        CHECK_FAILS(do_by_list(fast, now), KEEL_ERROR_ENTITY, "is dead");
    } else {
        if (now->way == BY_LIST)
            CHECK_OK(do_by_list(fast, now));
        else
            do_by_commands(fast, now);
        do_checked(checked, now);
    }
}

/* Most of the dead, so that some lists still meet one. */
static void replace_dead(twin *fast, twin *checked, keel_entity *entities, uint64_t *seed)
{
    for (size_t i = 0; i < ENTITIES; i++) {
        if (keel_entity_is_alive(fast->world, entities[i]) || test_random(seed) % 8 == 0)
            continue;
        entities[i] = KEEL_SPAWN(fast->world, KEEL_VALUE(Apple, (Apple)i));
        CHECK_EQUAL(KEEL_SPAWN(checked->world, KEEL_VALUE(Apple, (Apple)i)).bits, entities[i].bits);
    }
}

static void compare(const keel_type *type, setting how)
{
    keel_entity entities[ENTITIES];
    twin fast, checked;
    open_twin(&fast, type, how, entities);
    open_twin(&checked, type, how, entities);
    uint64_t seed = type->size * SETTINGS + how;
    for (int i = 0; i < STEPS; i++) {
        step now;
        draw_step(&now, entities, &seed);
        uint64_t shape = fast.accessor.storage_->shape, changes = fast.accessor.storage_->changes;
        do_step(&fast, &checked, &now);
        CHECK(fast.accessor.storage_->changes == changes || fast.accessor.storage_->shape > shape);
        REQUIRE(digest_of(&fast) == digest_of(&checked));
        replace_dead(&fast, &checked, entities, &seed);
        if (i % 20 == 19)
            CHECK_OK(keel_storage_shrink(fast.world, type));
    }
    CHECK_OK(keel_world_destroy(fast.world));
    CHECK_OK(keel_world_destroy(checked.world));
}

TEST(each_short_path_ends_as_the_checked_calls_do)
{
    static const size_t sizes[] = {0, 1, 4, 6, 8, 12, 16, LARGEST_VALUE};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char name[32];
        snprintf(name, sizeof name, "Bytes%zu", sizes[i]);
        const keel_type *type = keel_type_register(
            KEEL_DESC(keel_type, .name = name, .size = sizes[i], .flags = KEEL_TYPE_PLAIN));
        REQUIRE(type);
        for (setting how = PLAIN; how < SETTINGS; how++)
            compare(type, how);
    }
}
