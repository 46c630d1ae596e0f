/* The lived-in scene's kinds of entity, their starting values, and the picks of each frame. */
#include "bench/scenes/lived_in.h"

#include "bench/scenes/driver.h"

#define WITH_VALUE(Type, member) #Type, sizeof(Type), offsetof(lived_entity, member)

const lived_type_info lived_types[LIVED_TYPES] = {
    [LIVED_KEY] = {WITH_VALUE(Key, key)},
    [LIVED_POSITION] = {WITH_VALUE(Position, position)},
    [LIVED_VELOCITY] = {WITH_VALUE(Velocity, velocity)},
    [LIVED_FORCE] = {WITH_VALUE(Force, force)},
    [LIVED_ROTATION] = {WITH_VALUE(Rotation, rotation)},
    [LIVED_BOUNDS] = {WITH_VALUE(Bounds, bounds)},
    [LIVED_TRANSFORM] = {WITH_VALUE(Transform, transform)},
    [LIVED_LIFE] = {WITH_VALUE(Life, life)},
    [LIVED_ARMOUR] = {WITH_VALUE(Armour, armour)},
    [LIVED_TINT] = {WITH_VALUE(Tint, tint)},
    [LIVED_COOLDOWN] = {WITH_VALUE(Cooldown, cooldown)},
    [LIVED_BURNING] = {WITH_VALUE(Burning, burning)},
    [LIVED_ENEMY] = {.name = "Enemy"},
    [LIVED_ANCHORED] = {.name = "Anchored"},
    [LIVED_FIRST_MARK] = {.name = "Mark0"},
    {.name = "Mark1"},
    {.name = "Mark2"},
    {.name = "Mark3"},
    {.name = "Mark4"},
    {.name = "Mark5"},
    {.name = "Mark6"},
};

#define PLACED (LIVED(KEY) | LIVED(POSITION))
#define MOVING (PLACED | LIVED(VELOCITY))
#define DRIVEN (MOVING | LIVED(FORCE))
#define SOLID (LIVED(TRANSFORM) | LIVED(BOUNDS))
#define ARMOURED (LIVED(ROTATION) | LIVED(LIFE) | LIVED(ARMOUR))
#define HOSTILE (ARMOURED | LIVED(COOLDOWN) | LIVED(ENEMY))

static const uint32_t kinds[LIVED_KINDS] = {
    LIVED(KEY) | LIVED(LIFE) | LIVED(COOLDOWN),                                  /* spawner */
    PLACED | LIVED(BOUNDS),                                                      /* trigger */
    MOVING | LIVED(TINT),                                                        /* particle */
    MOVING | LIVED(ROTATION) | LIVED(COOLDOWN),                                  /* bullet */
    MOVING | SOLID | LIVED(ANCHORED),                                            /* conveyor */
    DRIVEN | LIVED(ROTATION) | LIVED(TRANSFORM),                                 /* debris */
    DRIVEN | LIVED(LIFE) | LIVED(TINT),                                          /* critter */
    PLACED | LIVED(ROTATION) | LIVED(TRANSFORM) | LIVED(TINT) | LIVED(COOLDOWN), /* pickup */
    PLACED | SOLID | LIVED(LIFE) | LIVED(TINT) | LIVED(ANCHORED),                /* tree */
    DRIVEN | HOSTILE,                                                            /* soldier */
    DRIVEN | SOLID | ARMOURED,                                                   /* vehicle */
    PLACED | HOSTILE | LIVED(TRANSFORM) | LIVED(ANCHORED),                       /* turret */
};

lived_pick lived_replaced, lived_toggled;

static uint64_t frame;

void lived_next_frame(void)
{
    uint32_t factor = (uint32_t)bench_mix(++frame) | 1;
    uint32_t width = UINT32_MAX / 1000 * bench.changes_per_mille;
    lived_replaced = (lived_pick){factor, 0, width - 1};
    lived_toggled = (lived_pick){factor, width, width - 1};
}

void lived_next_frame_replacing_all(void)
{
    lived_next_frame();
    lived_replaced.span = UINT32_MAX;
}

Key lived_first_key(size_t i)
{
    return (Key){(uint32_t)bench_mix(i)};
}

Key lived_next_key(Key key)
{
    return (Key){(uint32_t)bench_mix(frame << 32 | key.bits)};
}

/* Half of the new entities are burning. Toggling tends to that share, so the scene is steady. */
void lived_make_entity(Key key, lived_entity *entity)
{
    uint64_t random = bench_mix(key.bits);
    uint32_t marks = bench.marked ? (uint32_t)(random >> 32) % (1U << LIVED_MARKS) : 0;
    uint32_t kind = (uint32_t)random % LIVED_KINDS;
    float amount = (float)(int)(random >> 40 & 15) + 1;
    *entity = (lived_entity){
        .combination = (marks * LIVED_KINDS + kind) * 2 + (uint32_t)(random >> 63),
        .key = key,
        .position = bench_position(random >> 44 & 0x7ffff),
        .velocity = bench_velocity(key.bits),
        .force = {0, 0, -1},
        .rotation = {1, 0},
        .life = {amount * 5, amount * 10},
        .armour = {amount},
        .tint = {1, 1, 1, 1},
        .cooldown = {amount / 8},
        .burning = lived_burning(key),
    };
}

uint32_t lived_types_of(uint32_t combination)
{
    uint32_t kind = combination / 2 % LIVED_KINDS;
    uint32_t marks = combination / 2 / LIVED_KINDS;
    return kinds[kind] | (combination & 1) << LIVED_BURNING | marks << LIVED_FIRST_MARK;
}

uint64_t lived_hash(Key key, lived_type type, const void *value)
{
    return bench_mix(((uint64_t)type << 32 | key.bits) + bench_hash(value, lived_types[type].size));
}
