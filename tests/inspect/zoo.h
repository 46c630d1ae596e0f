/* A small world with one of everything that the inspector shows. */
#ifndef KEEL_TESTS_INSPECT_ZOO_H
#define KEEL_TESTS_INSPECT_ZOO_H

#include <keel/keel.h>

typedef struct Spot {
    float x, y;
} Spot;
KEEL_COMPONENT(Spot, x, y);

typedef enum Mood {
    CALM,
    CROSS
} Mood;
KEEL_ENUM(Mood, CALM, CROSS);

typedef struct Beast {
    int64_t debt;
    uint64_t serial;
    double weight;
    keel_entity keeper;
    Mood mood;
    uint8_t meals[2];
    bool tame;
    char call[9];
} Beast;
KEEL_COMPONENT(Beast, debt, serial, weight, keeper, (Mood)mood, meals, tame, call);

typedef int32_t Day, Fears, Unused;
KEEL_UNIQUE(Day);
KEEL_LINK(0, Fears);
KEEL_COMPONENT(Unused); /* No zoo has a storage for it. */
KEEL_TAG(Asleep);

typedef float Reach;
static inline Reach reach_of(const Spot *spot, const Day *day)
{
    return spot->x + (float)*day;
}
KEEL_DERIVED(Reach, reach_of, Spot, Day);

/* The roots are Pen, with the children Lion and Lamb, and Ghost, which is disabled. */
typedef struct zoo {
    keel_world *world;
    keel_workload *frame;
    keel_entity pen, lion, lamb, ghost;
} zoo;

KEEL_VIEW(Roaming, KEEL_WRITE(Spot, spot), KEEL_READ(Beast, beast));
KEEL_VIEW(Moved, KEEL_READ(Spot, spot), KEEL_MODIFIED(Spot));

static inline void roam(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Roaming, r, i)
        r.spot[i].x += (float)r.beast[i].weight;
}

/* What it does follows from the order of rows, and from which of them count as modified. */
static inline void breed(keel_ctx *ctx)
{
    Day *day = KEEL_GET_UNIQUE_MUTABLE(ctx, Day);
    int seen = ++*day;
    KEEL_EACH_ROW(ctx, Moved, m, i) {
        if (++seen % 97 == 0 && !keel_entity_name(ctx, m.entities[i])) {
            keel_command_despawn(ctx, m.entities[i]);
            KEEL_COMMAND_SPAWN(ctx, KEEL_VALUE(Spot, (float)seen, 0),
                               KEEL_VALUE(Beast, .weight = 1));
        }
    }
}

static inline keel_entity zoo_name(zoo *self, const char *name, keel_entity entity)
{
    keel_entity_set_name(self->world, entity, name);
    return entity;
}

static inline void zoo_open(zoo *self)
{
    keel_world *world = KEEL_WORLD(.threads = 1);
    *self = (zoo){.world = world, .frame = keel_workload_create(world, "frame")};
    keel_storage_track(world, KEEL_TYPE(Spot), KEEL_TRACK_MODIFIED);
    KEEL_SET_UNIQUE(world, Day, 10);
    self->pen = zoo_name(self, "Pen", KEEL_SPAWN(world));
    self->lion = zoo_name(self, "Lion",
                          KEEL_SPAWN(world, KEEL_VALUE(Spot, 0.1f, -0.0f),
                                     KEEL_VALUE(Beast, INT64_MIN, UINT64_MAX, 0.1f, self->pen,
                                                CROSS, {1, 2}, false, "r\xFF\xC3\xA9\xED\xA0")));
    self->lamb = zoo_name(self, "Lamb <b>",
                          KEEL_SPAWN(world, KEEL_VALUE(Spot, 3, 4), KEEL_VALUE(Asleep),
                                     KEEL_VALUE(Beast, .debt = 5, .serial = UINT64_MAX - 1,
                                                .weight = 2, .tame = true, .call = "ba a")));
    self->ghost = zoo_name(self, "Ghost", KEEL_SPAWN(world, KEEL_VALUE(Spot, 9, 9)));
    keel_entity_attach(world, self->lion, self->pen);
    keel_entity_attach(world, self->lamb, self->pen);
    keel_entity_disable(world, self->ghost);
    KEEL_SET_LINK(world, self->lamb, self->lion, Fears, 7);
    KEEL_SYSTEM(self->frame, roam, .split = KEEL_VIEW_OF(Roaming));
    KEEL_SYSTEM(self->frame, breed, .view = KEEL_VIEW_OF(Moved), .commands = true,
                .uses = KEEL_USES(KEEL_WRITES(Day)));
}

/* Adds entities whose spots are (0, 0), (1, -1) and so on. Two in three are beasts. */
static inline void zoo_crowd(zoo *self, int count, keel_entity parent)
{
    for (int i = 0; i < count; i++) {
        keel_entity entity = KEEL_SPAWN(self->world, KEEL_VALUE(Spot, (float)i, (float)-i));
        if (i % 3)
            KEEL_SET(self->world, entity, Beast, .weight = 1);
        if (parent.bits)
            keel_entity_attach(self->world, entity, parent);
    }
}

#endif
