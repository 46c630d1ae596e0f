/* A small world with every sort of type that a file can describe. It is all in this header so that
 * a fuzzer is one source file. */
#ifndef KEEL_TESTS_CLI_ZOO_H
#define KEEL_TESTS_CLI_ZOO_H

#include <keel/keel.h>
#include <string.h>

typedef enum {
    GRASS,
    MEAT = 5
} Diet;
typedef struct {
    float x, y;
} Spot;
typedef struct {
    bool tame;
    double weight;
    Diet diet;
    Spot haunts[2];
    int16_t scores[2];
    char motto[100];
    keel_entity rival;
} Animal;
typedef struct {
    unsigned char bytes[3];
} Chip;
typedef struct {
    const char *text; /* A constant. */
} Diary;
typedef struct {
    int32_t price;
} Gate;
typedef struct {
    Diet diet;
} Feeding;
typedef struct {
    float strength;
} Likes;
typedef uint8_t Years;
typedef uint16_t Roar;
typedef uint32_t Visitors;
typedef uint32_t Fever;
typedef bool Elderly;

static inline Elderly zoo_is_elderly(const Years *years)
{
    return *years > 9;
}

KEEL_ENUM(Diet, GRASS, MEAT);
KEEL_COMPONENT(Diet);
KEEL_COMPONENT(Spot, x, y);
KEEL_COMPONENT(Animal, tame, weight, (Diet)diet, (Spot)haunts, scores, motto, rival);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PLAIN, Chip);
KEEL_COMPONENT(Diary);
KEEL_COMPONENT(Years);
KEEL_COMPONENT(Fever);
KEEL_TAG(Caged);
KEEL_UNIQUE(Gate, price);
KEEL_REDUCTION(Visitors);
KEEL_EVENT(Feeding, (Diet)diet);
KEEL_EVENT(Roar);
KEEL_LINK(0, Likes, strength);
KEEL_LINK_TAG(KEEL_LINK_SYMMETRIC, Neighbour);
KEEL_DERIVED(Elderly, zoo_is_elderly, Years);

typedef struct zoo {
    keel_world *world;
    keel_entity lion, zebra, stray, cub;
    keel_timer lunch;
} zoo;

static inline keel_status zoo_save_diary(void *user, const void *value, keel_write_fn write,
                                         void *sink)
{
    (void)user;
    const char *text = ((const Diary *)value)->text;
    return write(sink, text, strlen(text));
}

static inline keel_status zoo_save_word(void *user, const void *value, keel_write_fn write,
                                        void *sink)
{
    (void)user, (void)value;
    return write(sink, "a word", strlen("a word"));
}

static inline void zoo_count_visitors(keel_ctx *ctx)
{
    *(Visitors *)keel_reduction_part(ctx, KEEL_TYPE(Visitors)) += 3;
}

static inline void zoo_add_animals(zoo *made)
{
    keel_world *world = made->world;
    keel_entity_despawn(world, KEEL_SPAWN(world, KEEL_VALUE(Fever, 40)));
    made->stray = KEEL_SPAWN(world, KEEL_VALUE(Spot, 5, 6), KEEL_VALUE(Years, 1));
    made->zebra = KEEL_SPAWN(world, KEEL_VALUE(Spot, 3, 0.1F), KEEL_VALUE(Years, 4),
                             KEEL_VALUE(Diet, GRASS), KEEL_VALUE(Diary, ""));
    made->lion =
        KEEL_SPAWN(world, KEEL_VALUE(Spot, 1, 2), KEEL_VALUE(Years, 9), KEEL_VALUE(Diet, MEAT),
                   KEEL_VALUE(Caged), KEEL_VALUE(Chip, {1, 2, 255}), KEEL_VALUE(Diary, "slept"),
                   KEEL_VALUE(Animal, true, 190.5, MEAT, {{1, 2}, {3, 4}}, {-7, 8}, "eat, \"nap\"",
                              made->zebra));
    made->cub = KEEL_SPAWN(world, KEEL_VALUE(Spot, 7, 8));
    keel_entity_set_name(world, made->lion, "lion");
    keel_entity_set_name(world, made->zebra, "zebra");
    keel_entity_set_name(world, made->cub, "cub");
    keel_entity_attach(world, made->cub, made->lion);
    keel_entity_disable(world, made->cub);
    KEEL_PREFAB(world, "template", KEEL_VALUE(Spot, 9, 9));
    KEEL_SET_LINK(world, made->lion, made->zebra, Likes, 0.5F);
    KEEL_SET_LINK(world, made->lion, made->cub, Likes, 1);
    KEEL_SET_LINK(world, made->lion, made->stray, Neighbour);
}

/* The caller checks keel_ctx_status(). */
static inline zoo zoo_create(void)
{
    zoo made = {.world = KEEL_WORLD(.threads = 1)};
    keel_world *world = made.world;
    keel_storage_set_hooks(world, KEEL_TYPE(Diary), &(keel_hooks_desc){.save = zoo_save_diary});
    keel_storage_set_hooks(world, KEEL_TYPE(Roar), &(keel_hooks_desc){.save = zoo_save_word});
    keel_storage_set_hooks(world, KEEL_TYPE(Visitors), &(keel_hooks_desc){.save = zoo_save_word});
    zoo_add_animals(&made);
    KEEL_SET_UNIQUE(world, Gate, 12);
    KEEL_RUN(world, zoo_count_visitors, .uses = KEEL_USES(KEEL_EMITS(Visitors)));
    keel_group_create(world, KEEL_GROUP(Years, Diet));
    keel_storage_track(world, KEEL_TYPE(Spot), KEEL_TRACK_CHANGED);
    keel_change_watch(world, KEEL_TYPE(Diet));
    keel_change_watch(world, KEEL_TYPE(Elderly));
    KEEL_TALLY(world, "ageing", Years, KEEL_KEY(Elderly));
    keel_cursor_create(world, "keeper",
                       KEEL_USES(KEEL_READS(Roar), KEEL_READS_CHANGES(Diet),
                                 KEEL_READS_CHANGES(Elderly), KEEL_READS_DELETED(Diary)));
    KEEL_SET(world, made.lion, Years, 10);
    KEEL_SET(world, made.stray, Diet, MEAT);
    KEEL_SET(world, made.stray, Diet, GRASS);
    KEEL_SET(world, made.stray, Diary, "lost");
    KEEL_DELETE(world, made.stray, Diary);
    KEEL_EMIT(world, Roar, 90);
    KEEL_AFTER(world, made.lion, 1, Roar, 100);
    made.lunch = KEEL_AFTER(world, made.lion, 2, Feeding, MEAT);
    return made;
}

#endif
