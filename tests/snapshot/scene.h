/* A small world that uses all that a snapshot holds. What it saves is version-1.keel, so its names
 * and its rules are as fixed as the format. It is all in this header so that a fuzzer is one source
 * file. */
#ifndef KEEL_TESTS_SNAPSHOT_SCENE_H
#define KEEL_TESTS_SNAPSHOT_SCENE_H

#include <keel/keel.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float x, y;
} Place;
typedef struct {
    float dx, dy;
} Motion;
typedef struct {
    bool angry;
    double stamina;
    int16_t points[3];
    char name[8];
    keel_entity rival;
} Life;
typedef struct {
    unsigned char bytes[6];
} Blob;
typedef struct {
    char *text;
} Note;
typedef struct {
    uint64_t frame, noise, seen;
} Weather;
typedef struct {
    int32_t damage;
    keel_entity from;
} Hit;
typedef struct {
    int64_t heads;
} Census;
typedef uint32_t Sprite;

KEEL_COMPONENT(Place, x, y);
KEEL_COMPONENT(Motion, dx, dy);
KEEL_COMPONENT(Life, angry, stamina, points, name, rival);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_PLAIN, Blob);
KEEL_COMPONENT(Note);
KEEL_TAG(Asleep);
KEEL_UNIQUE(Weather, frame, noise, seen);
KEEL_EVENT(Hit, damage, from);
KEEL_REDUCTION(Census, heads);
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sprite);

KEEL_VIEW(Drifting, KEEL_WRITE(Place, place), KEEL_READ(Motion, motion), KEEL_WITHOUT(Asleep));
KEEL_VIEW(Living, KEEL_WRITE_SOME(Life, life));
KEEL_VIEW(Touched, KEEL_READ(Life, life), KEEL_CHANGED(Life));

enum {
    LONGEST_NOTE = 64
};

typedef struct scene {
    keel_world *world;
    keel_workload *frame;
} scene;

/* Counts the texts that exist, and fails one copy on request. */
typedef struct note_keeper {
    atomic_long alive;
    long copies_left; /* Before one fails; 0 for no failure. */
} note_keeper;

static inline keel_status note_load(void *user, void *value, const void *bytes, size_t size)
{
    char *text = size <= LONGEST_NOTE && !memchr(bytes, 0, size) ? calloc(size + 1, 1) : NULL;
    if (!text)
        return keel_error_set(KEEL_ERROR_FORMAT, "that is no note");
    ((Note *)value)->text = memcpy(text, bytes, size);
    if (user)
        ((note_keeper *)user)->alive++;
    return KEEL_OK;
}

static inline const char *note_text(const void *value)
{
    const char *text = ((const Note *)value)->text;
    return text ? text : "";
}

static inline keel_status note_copy(void *user, void *copy, const void *value)
{
    note_keeper *notes = user;
    if (notes && notes->copies_left && --notes->copies_left == 0)
        return keel_error_set(KEEL_ERROR_SYSTEM, "no ink");
    return note_load(user, copy, note_text(value), strlen(note_text(value)));
}

static inline keel_status note_save(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, note_text(value), strlen(note_text(value)));
}

static inline void note_destroy(void *user, void *value)
{
    if (user && ((Note *)value)->text)
        ((note_keeper *)user)->alive--;
    free(((Note *)value)->text);
}

/* `notes` may be null. */
static inline keel_status note_bind(keel_world *world, note_keeper *notes)
{
    return keel_storage_set_hooks(world, KEEL_TYPE(Note),
                                  &(keel_hooks_desc){.user = notes,
                                                     .destroy = note_destroy,
                                                     .copy = note_copy,
                                                     .save = note_save,
                                                     .load = note_load});
}

static inline keel_status note_add(keel_ctx *ctx, keel_entity entity, note_keeper *notes,
                                   const char *text)
{
    Note note;
    keel_status status = note_load(notes, &note, text, strlen(text));
    if (status != KEEL_OK)
        return status;
    status = keel_component_set(ctx, entity, KEEL_VALUE_AT(Note, &note));
    if (status != KEEL_OK)
        note_destroy(notes, &note);
    return status;
}

/* Makes the noise depend on each number, and on their order. */
static inline uint64_t stir(Weather *weather, uint64_t number)
{
    weather->noise = (weather->noise ^ number) * 6364136223846793005U + 1442695040888963407U;
    return weather->noise >> 33;
}

static inline void drift(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Drifting, d, i) {
        d.place[i].x += d.motion[i].dx;
        d.place[i].y += d.motion[i].dy;
        Census *census = KEEL_PART(ctx, Census);
        if (census)
            census->heads++;
    }
}

/* It comes before the system that sends hits, so they wait from one frame to the next. */
static inline void suffer(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Living, l, i) {
        KEEL_EACH_INBOX(ctx, l.entities[i], Hit, hit) {
            Life *life = KEEL_MODIFY(l, life, i);
            life->stamina -= hit->damage;
            life->rival = hit->from;
            life->angry = true;
        }
        if (l.life[i].stamina < 0)
            keel_command_despawn(ctx, l.entities[i]);
    }
}

static inline keel_entity scene_spawn(keel_ctx *ctx, uint64_t number)
{
    Life life = {.stamina = (double)(number % 7), .points = {-1, 2, (int16_t)(number % 100)}};
    snprintf(life.name, sizeof life.name, "n%u", (unsigned)(number % 1000));
    keel_entity entity =
        KEEL_SPAWN(ctx, KEEL_VALUE_AT(Life, &life), KEEL_VALUE(Place, (float)(number % 11), 0.5F));
    if (entity.bits && number % 3)
        KEEL_SET(ctx, entity, Motion, 0.25F, (float)(number % 5));
    if (entity.bits && number % 5 == 0)
        KEEL_SET(ctx, entity, Blob, {1, 2, 3, 4, 5, (unsigned char)number});
    return entity;
}

static inline void meddle(keel_ctx *ctx)
{
    /* An exclusive system declares no uniques, so it runs in a loaded world that lacks this. */
    const Weather *found = KEEL_GET_UNIQUE(ctx, Weather);
    if (!found)
        return;
    Weather weather = *found;
    weather.frame++;
    for (int i = 0; i < 3; i++) {
        keel_entity born = scene_spawn(ctx, stir(&weather, 0));
        keel_column lives = keel_storage_column(ctx, KEEL_TYPE(Life));
        if (!born.bits || !lives.count)
            return;
        keel_entity other = lives.entities[stir(&weather, 1) % lives.count];
        KEEL_SEND(ctx, other, Hit, 4 + i, born);
        if (i == 0 && other.bits != born.bits)
            keel_entity_attach(ctx, born, other);
        if (i == 1)
            note_add(ctx, other, keel_ctx_user(ctx), KEEL_GET(ctx, born, Life)->name);
        if (i == 2 && KEEL_DELETE(ctx, other, Asleep) != KEEL_OK)
            KEEL_SET(ctx, other, Asleep);
    }
    keel_component_set(ctx, KEEL_NO_ENTITY, KEEL_VALUE_AT(Weather, &weather));
}

/* It runs every third frame, so changes and logs pile up for it. */
static inline void review(keel_ctx *ctx)
{
    Weather *weather = KEEL_GET_UNIQUE_MUTABLE(ctx, Weather);
    KEEL_EACH_ROW(ctx, Touched, t, i)
        weather->seen += stir(weather, t.entities[i].bits) % 2;
    keel_log removed = keel_storage_read_removed(ctx, KEEL_TYPE(Place));
    for (size_t i = 0; i < removed.count; i++)
        stir(weather, removed.entities[i].bits);
    keel_log deleted = keel_storage_read_deleted(ctx, KEEL_TYPE(Note));
    for (size_t i = 0; i < deleted.count; i++)
        stir(weather, strlen(note_text((const Note *)deleted.values + i)));
}

static inline void greet(keel_ctx *ctx)
{
    stir(KEEL_GET_UNIQUE_MUTABLE(ctx, Weather), 77);
}

static inline keel_workload *scene_add_systems(keel_world *world, note_keeper *notes)
{
    keel_workload *frame = keel_workload_create(world, "frame");
    KEEL_SYSTEM(frame, greet, .uses = KEEL_USES(KEEL_WRITES(Weather)), .when.once = true);
    KEEL_SYSTEM(frame, drift, .split = KEEL_VIEW_OF(Drifting), .grain = 4,
                .uses = KEEL_USES(KEEL_EMITS(Census)));
    KEEL_SYSTEM(frame, suffer, .split = KEEL_VIEW_OF(Living), .grain = 4, .commands = true,
                .uses = KEEL_USES(KEEL_READS_INBOX(Hit)));
    KEEL_SYSTEM(frame, meddle, .exclusive = true, .user = notes);
    KEEL_SYSTEM(frame, review, .view = KEEL_VIEW_OF(Touched), .when.every = 3,
                .uses = KEEL_USES(KEEL_WRITES(Weather), KEEL_READS_REMOVED(Place),
                                  KEEL_READS_DELETED(Note)));
    return frame;
}

/* A world with hooks and nothing else. */
static inline keel_world *scene_create_bare(const keel_world_desc *desc, note_keeper *notes)
{
    keel_world *world = keel_world_create(desc ? desc : &(keel_world_desc){.threads = 1});
    note_bind(world, notes);
    return world;
}

/* The same with systems, but no entities: what a program would load a file into. */
static inline scene scene_create_empty(const keel_world_desc *desc, note_keeper *notes)
{
    keel_world *world = scene_create_bare(desc, notes);
    keel_storage_track(world, KEEL_TYPE(Life), KEEL_TRACK_CHANGED);
    return (scene){world, scene_add_systems(world, notes)};
}

static inline keel_status scene_run(scene running, int frames)
{
    keel_status status = KEEL_OK;
    for (int i = 0; i < frames && status == KEEL_OK; i++)
        status = keel_workload_run(running.frame);
    return status;
}

static inline int by_last_byte(void *user, const void *a, const void *b)
{
    (void)user;
    return memcmp(&((const Blob *)b)->bytes[5], &((const Blob *)a)->bytes[5], 1);
}

/* The scene after some frames. */
static inline scene scene_create(const keel_world_desc *desc, note_keeper *notes, int frames)
{
    scene made = scene_create_empty(desc, notes);
    KEEL_SET_UNIQUE(made.world, Weather, 0, 1, 0);
    keel_group_create(made.world, KEEL_GROUP(Place, Motion));
    keel_group_create(made.world, &(keel_group_desc){.owned = KEEL_TYPES(Place, Motion),
                                                     .excluded = KEEL_TYPES(Asleep)});
    for (uint64_t i = 0; i < 12; i++)
        scene_spawn(made.world, i * 5 + i % 2);
    keel_storage_sort(made.world, KEEL_TYPE(Blob), by_last_byte, NULL);
    scene_run(made, frames);
    return made;
}

static inline uint64_t hash_of(keel_world *world)
{
    uint64_t hash = 0;
    return keel_world_hash(world, &hash) == KEEL_OK ? hash : 0;
}

#endif
