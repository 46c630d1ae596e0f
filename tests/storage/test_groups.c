/* Groups: their members, their order, and which can exist together. */
#include "tests/world/fixture.h"

enum {
    ENTITIES = 40,
    TYPES = 4
};

static const keel_type *const types[TYPES] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry),
                                              KEEL_TYPE(Date)};

/* A group, as bits for `types`. */
typedef struct pattern {
    unsigned owned, excluded;
    bool exists;
} pattern;

typedef struct model {
    keel_world *world;
    keel_entity entities[ENTITIES];
    unsigned has[ENTITIES];
    pattern groups[3];
    uint64_t seed;
} model;

typedef struct described {
    keel_group_desc desc;
    const keel_type *owned[TYPES + 1], *excluded[TYPES + 1];
} described;

static const keel_group_desc *describe(pattern group, described *out)
{
    size_t owned = 0;
    size_t excluded = 0;
    *out = (described){.desc = {.owned = out->owned, .excluded = out->excluded}};
    for (unsigned t = 0; t < TYPES; t++) {
        if (group.owned >> t & 1)
            out->owned[owned++] = types[t];
        if (group.excluded >> t & 1)
            out->excluded[excluded++] = types[t];
    }
    return &out->desc;
}

static bool is_member(pattern group, unsigned has)
{
    return (has & (group.owned | group.excluded)) == group.owned;
}

/* Entity e holds the value TYPES * e + t in type t. */
static bool agrees(const model *m, pattern group)
{
    described text;
    size_t members = 0;
    size_t count = 0;
    for (size_t e = 0; e < ENTITIES; e++)
        members += is_member(group, m->has[e]);
    if (keel_group_count(m->world, describe(group, &text), &count) != KEEL_OK)
        return !group.exists;
    keel_column first = keel_storage_column(m->world, text.owned[0]);
    for (size_t t = 0; text.owned[t] && count == members; t++) {
        keel_column column = keel_storage_column(m->world, text.owned[t]);
        for (size_t row = 0; row < count; row++)
            if (column.entities[row].bits != first.entities[row].bits ||
                !is_member(group, m->has[((const int32_t *)column.values)[row] / TYPES]))
                return false;
    }
    return group.exists && count == members;
}

static bool keep_two_in_three(void *user, keel_entity entity, const void *value)
{
    model *m = user;
    int32_t number = *(const int32_t *)value;
    if (fixture_mix(m->seed, entity.bits) % 3)
        return true;
    m->has[number / TYPES] &= ~(1U << number % TYPES);
    return false;
}

static keel_status respawn(model *m, size_t e, unsigned has, bool in_bulk)
{
    int32_t numbers[TYPES];
    keel_value values[TYPES];
    size_t count = 0;
    for (size_t i = 0; i < TYPES; i++) {
        size_t t = (i + e) % TYPES;
        numbers[t] = (int32_t)(TYPES * e + t);
        if (has >> t & 1)
            values[count++] = (keel_value){types[t], &numbers[t]};
    }
    keel_entity_despawn(m->world, m->entities[e]);
    m->has[e] = has;
    if (in_bulk)
        return keel_entity_spawn_many(m->world, 1, values, count, &m->entities[e]);
    m->entities[e] = keel_entity_spawn(m->world, values, count);
    return STATUS_OF(m->entities[e].bits);
}

static keel_status step(model *m)
{
    size_t e = test_random(&m->seed) % ENTITIES;
    size_t t = test_random(&m->seed) % TYPES;
    uint64_t dice = test_random(&m->seed) % 100;
    pattern *group = &m->groups[e % COUNT_OF(m->groups)];
    described text;
    if (dice < 4) {
        group->exists = dice > 0;
        if (group->exists)
            return keel_group_create(m->world, describe(*group, &text));
        keel_group_drop(m->world, describe(*group, &text));
        return KEEL_OK;
    }
    if (dice < 6) {
        describe(*group, &text);
        keel_group_sort(m->world, &text.desc, text.owned[0], fixture_ascending, NULL);
        return KEEL_OK;
    }
    if (dice < 7)
        return keel_storage_retain(m->world, types[t], keep_two_in_three, m);
    if (dice < 25)
        return respawn(m, e, (unsigned)(test_random(&m->seed) % 16), dice % 2);
    m->has[e] ^= 1U << t;
    if (m->has[e] >> t & 1)
        return keel_component_set(m->world, m->entities[e],
                                  (keel_value){types[t], &(int32_t){(int32_t)(TYPES * e + t)}});
    return keel_component_delete(m->world, m->entities[e], types[t]);
}

static bool is_whole(const model *m)
{
    for (size_t e = 0; e < ENTITIES; e++)
        for (size_t t = 0; t < TYPES; t++)
            if (fixture_value(m->world, m->entities[e], types[t]) !=
                (m->has[e] >> t & 1 ? (int32_t)(TYPES * e + t) : -1))
                return false;
    return agrees(m, m->groups[0]) && agrees(m, m->groups[1]) && agrees(m, m->groups[2]);
}

TEST(nested_groups_agree_with_a_naive_model_after_every_step)
{
    static const pattern families[][3] = {{{3, 0, false}, {7, 0, false}, {15, 0, false}},
                                          {{3, 0, false}, {3, 8, false}, {7, 8, false}},
                                          {{1, 8, false}, {1, 12, false}, {3, 12, false}},
                                          {{3, 4, false}, {12, 1, false}, {12, 0, false}}};
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        model m = {.world = fixture_open(1), .seed = family};
        memcpy(m.groups, families[family], sizeof m.groups);
        CHECK_OK(keel_entity_spawn_many(m.world, ENTITIES, NULL, 0, m.entities));
        int steps = 0;
        while (steps < 4000 && step(&m) == KEEL_OK && is_whole(&m))
            steps++;
        CHECK_EQUAL(steps, 4000);
        fixture_close(m.world);
    }
}

static size_t members_of(keel_world *world, const keel_group_desc *group)
{
    size_t count = 0;
    CHECK_OK(keel_group_count(world, group, &count));
    return count;
}

TEST(a_group_that_overlaps_without_nesting_is_refused_by_name)
{
    keel_world *world = fixture_open(1);
    size_t count;
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry)));
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Berry, Apple)));
    CHECK_REFUSED(keel_group_create(world, KEEL_GROUP(Cherry, Berry)), KEEL_ERROR_CONFLICT,
                  "'Berry'", "(Apple, Berry)");
    CHECK_FAILS(keel_group_count(world, KEEL_GROUP(Cherry, Berry), &count), KEEL_ERROR_MISSING,
                "Cherry");
    KEEL_SPAWN(world, KEEL_VALUE(Apple), KEEL_VALUE(Berry));
    CHECK_EQUAL(members_of(world, KEEL_GROUP(Apple, Berry)), 1);
    uint64_t digest = fixture_digest(world, KEEL_TYPE(Apple));
    CHECK_OK(keel_group_drop(world, KEEL_GROUP(Apple, Berry)));
    CHECK_EQUAL(fixture_digest(world, KEEL_TYPE(Apple)), digest);
    CHECK_FAILS(keel_group_drop(world, KEEL_GROUP(Apple, Berry)), KEEL_ERROR_MISSING, "Apple");
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Cherry, Berry)));
    fixture_close(world);
}

TEST(malformed_groups_are_refused)
{
    keel_world *world = fixture_open(1);
    CHECK_FAILS(keel_group_create(world, NULL), KEEL_ERROR_ARGUMENT, "group");
    CHECK_FAILS(keel_group_create(world, KEEL_GROUP(Apple)), KEEL_ERROR_ARGUMENT, "two types");
    CHECK_FAILS(keel_group_create(world, KEEL_GROUP(Apple, Apple)), KEEL_ERROR_ARGUMENT, "'Apple'");
    CHECK_FAILS(keel_group_create(world, KEEL_GROUP(Apple, Weather)), KEEL_ERROR_TYPE, "'Weather'");
    const keel_type *many[KEEL_MAX_GROUP_TYPES + 2] = {0};
    keel_value values[KEEL_MAX_GROUP_TYPES + 1];
    for (int i = 0; i <= KEEL_MAX_GROUP_TYPES; i++) {
        const char name[] = {'G', (char)('A' + i), 0};
        values[i] =
            (keel_value){many[i] = keel_type_register(&(keel_type){.name = name, .size = 2}), NULL};
    }
    CHECK_FAILS(keel_group_create(world, &(keel_group_desc){.owned = many}), KEEL_ERROR_LIMIT,
                "32");
    CHECK_OK(keel_group_create(world, &(keel_group_desc){.owned = many + 1}));
    CHECK(keel_entity_spawn(world, values, COUNT_OF(values)).bits);
    CHECK_EQUAL(members_of(world, &(keel_group_desc){.owned = many + 1}), 1);
    CHECK_FAILS(keel_group_count(world, &(keel_group_desc){.owned = many + 1}, NULL),
                KEEL_ERROR_ARGUMENT, "");
    fixture_close(world);
}

TEST(a_group_sorts_stably_unless_another_nests_inside_it)
{
    keel_world *world = fixture_open(1);
    const keel_group_desc *pair = KEEL_GROUP(Apple, Berry);
    for (int32_t i = 0; i < 100; i++) {
        KEEL_SPAWN(world, KEEL_VALUE(Apple, -1));
        KEEL_SPAWN(world, KEEL_VALUE(Apple, i), KEEL_VALUE(Berry, i % 10));
    }
    CHECK_OK(keel_group_create(world, pair));
    CHECK_OK(keel_group_sort(world, pair, KEEL_TYPE(Berry), fixture_ascending, NULL));
    KEEL_EACH(world, Pairs, pairs) {
        CHECK_EQUAL(pairs.count, 100);
        for (size_t i = 0; i < pairs.count; i++)
            CHECK(pairs.berry[i] == (int32_t)i / 10 &&
                  pairs.apple[i] == (int32_t)(i % 10 * 10 + i / 10));
    }
    CHECK_REFUSED(keel_storage_sort(world, KEEL_TYPE(Apple), fixture_ascending, NULL),
                  KEEL_ERROR_CONFLICT, "'Apple'", "(Apple, Berry)");
    CHECK_FAILS(keel_group_sort(world, pair, KEEL_TYPE(Date), fixture_ascending, NULL),
                KEEL_ERROR_ARGUMENT, "'Date'");
    CHECK_OK(keel_group_create(world, KEEL_GROUP(Apple, Berry, Cherry)));
    CHECK_FAILS(keel_group_sort(world, pair, KEEL_TYPE(Apple), fixture_ascending, NULL),
                KEEL_ERROR_CONFLICT, "Cherry");
    fixture_close(world);
}
