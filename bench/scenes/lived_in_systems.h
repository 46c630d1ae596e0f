/* The loops of the lived-in scene's 15 systems, in the order in which they run, each over the
 * columns of one chunk. The comment above a loop gives the terms that its arguments do not show.
 * No view's required types include all of another's. An optional column is null where absent.
 *
 * No value decays towards zero, because denormal floats would slow every contender down. */
#ifndef KEEL_BENCH_LIVED_IN_SYSTEMS_H
#define KEEL_BENCH_LIVED_IN_SYSTEMS_H

#include "bench/scenes/lived_in.h"

static inline float lived_least(float a, float b)
{
    return a < b ? a : b;
}

/* Without Enemy. */
static inline void lived_wander(size_t count, Force *restrict force, const Key *restrict key)
{
    for (size_t i = 0; i < count; i++) {
        force[i].x = (float)(int)(key[i].bits & 15) - 7.5F;
        force[i].y = (float)(int)(key[i].bits >> 4 & 15) - 7.5F;
        force[i].z = -1;
    }
}

/* With Enemy. */
static inline void lived_chase(size_t count, Force *restrict force, const Position *restrict pos)
{
    for (size_t i = 0; i < count; i++) {
        force[i].x = (512 - pos[i].x) * 0.01F;
        force[i].y = (256 - pos[i].y) * 0.01F;
        force[i].z = (16 - pos[i].z) * 0.01F;
    }
}

static inline void lived_push(Velocity *vel, const Force *force, float time)
{
    vel->x += force->x * time;
    vel->y += force->y * time;
    vel->z += force->z * time;
}

/* Armour is optional. */
static inline void lived_accelerate(size_t count, Velocity *restrict vel,
                                    const Force *restrict force, const Armour *restrict armour)
{
    if (armour)
        for (size_t i = 0; i < count; i++)
            lived_push(&vel[i], &force[i], BENCH_DT * (1 - armour[i].weight * 0.03125F));
    else
        for (size_t i = 0; i < count; i++)
            lived_push(&vel[i], &force[i], BENCH_DT);
}

/* Without Anchored. */
static inline void lived_move(size_t count, Position *restrict pos, const Velocity *restrict vel)
{
    for (size_t i = 0; i < count; i++)
        bench_move(&pos[i], &vel[i]);
}

/* In lived-in-many, with Mark0. */
static inline void lived_turn(size_t count, Rotation *restrict rot, const Velocity *restrict vel)
{
    for (size_t i = 0; i < count; i++) {
        rot[i].cosine += (vel[i].x + 0.5F - rot[i].cosine) * 0.125F;
        rot[i].sine += (vel[i].y + 0.5F - rot[i].sine) * 0.125F;
    }
}

/* With Enemy. */
static inline void lived_aim(size_t count, Rotation *restrict rot, const Position *restrict pos,
                             const Cooldown *restrict cooldown)
{
    for (size_t i = 0; i < count; i++) {
        rot[i].cosine = (512 - pos[i].x) * cooldown[i].left * 0.001F;
        rot[i].sine = (256 - pos[i].y) * cooldown[i].left * 0.001F;
    }
}

static inline void lived_compose(Transform *transform, const Position *pos, Rotation rot)
{
    transform->basis[0] = rot.cosine;
    transform->basis[1] = rot.sine;
    transform->basis[2] = -rot.sine;
    transform->basis[3] = rot.cosine;
    transform->origin[0] = pos->x;
    transform->origin[1] = pos->y;
    transform->origin[2] = pos->z;
    transform->origin[3] = 1;
}

/* Rotation is optional. */
static inline void lived_place(size_t count, Transform *restrict transform,
                               const Position *restrict pos, const Rotation *restrict rot)
{
    const Rotation none = {1, 0};
    if (rot)
        for (size_t i = 0; i < count; i++)
            lived_compose(&transform[i], &pos[i], rot[i]);
    else
        for (size_t i = 0; i < count; i++)
            lived_compose(&transform[i], &pos[i], none);
}

/* Without Anchored. */
static inline void lived_enclose(size_t count, Bounds *restrict bounds,
                                 const Position *restrict pos)
{
    for (size_t i = 0; i < count; i++) {
        bounds[i].low[0] = pos[i].x - 1;
        bounds[i].low[1] = pos[i].y - 1;
        bounds[i].low[2] = pos[i].z - 1;
        bounds[i].high[0] = pos[i].x + 1;
        bounds[i].high[1] = pos[i].y + 1;
        bounds[i].high[2] = pos[i].z + 1;
    }
}

static inline void lived_reload(size_t count, Cooldown *restrict cooldown, const Key *restrict key)
{
    for (size_t i = 0; i < count; i++) {
        int32_t is_due = cooldown[i].left <= 0;
        cooldown[i].left += (float)(is_due * (int32_t)(key[i].bits % 4 + 1)) - BENCH_DT;
    }
}

/* With Anchored. */
static inline void lived_repair(size_t count, Armour *restrict armour,
                                const Cooldown *restrict cooldown)
{
    for (size_t i = 0; i < count; i++)
        armour[i].weight = lived_least(armour[i].weight + cooldown[i].left * BENCH_DT, 16);
}

/* Armour is optional. */
static inline void lived_burn(size_t count, Life *restrict life, const Burning *restrict burning,
                              const Armour *restrict armour)
{
    if (armour)
        for (size_t i = 0; i < count; i++)
            life[i].points -= burning[i].heat * BENCH_DT * (1 - armour[i].weight * 0.03125F);
    else
        for (size_t i = 0; i < count; i++)
            life[i].points -= burning[i].heat * BENCH_DT;
}

/* Without Burning. */
static inline void lived_heal(size_t count, Life *restrict life, const Cooldown *restrict cooldown)
{
    for (size_t i = 0; i < count; i++)
        life[i].points = lived_least(life[i].points + cooldown[i].left * BENCH_DT, life[i].most);
}

/* In lived-in-many, without Mark1. */
static inline void lived_shade(size_t count, Tint *restrict tint, const Life *restrict life)
{
    for (size_t i = 0; i < count; i++) {
        tint[i].green = life[i].points * 0.01F;
        tint[i].blue = life[i].most * 0.005F;
    }
}

/* In lived-in-many, with Mark2. */
static inline void lived_glow(size_t count, Tint *restrict tint, const Burning *restrict burning)
{
    for (size_t i = 0; i < count; i++)
        tint[i].red += (burning[i].heat - tint[i].red) * 0.125F;
}

static inline void lived_fade(size_t count, Tint *restrict tint, const Bounds *restrict bounds,
                              const Transform *restrict transform)
{
    for (size_t i = 0; i < count; i++)
        tint[i].alpha = lived_least((transform[i].origin[1] - bounds[i].low[1]) * 0.01F, 1);
}

#endif
