/* One step of the battle. Each system is serial code, which Keel runs in slices on every core. */
#include "game.h"

#include <math.h>

enum {
    ENEMIES_SEEN = 8
};

static const float CLOSEST_APPROACH = 20;

static Vec2 towards(Vec2 from, Vec2 to)
{
    return (Vec2){to.x - from.x, to.y - from.y};
}

static float length(Vec2 v)
{
    return sqrtf(v.x * v.x + v.y * v.y);
}

static Vec2 scaled(Vec2 v, float by)
{
    return (Vec2){v.x * by, v.y * by};
}

/* Draws that depend on the entity and the step, and not on the thread. */
static keel_random dice(const Clock *clock, const char *purpose, keel_entity entity)
{
    return keel_random_make(keel_random_stream_make(clock->seed, purpose, clock->step),
                            entity.bits);
}

KEEL_VIEW(Recruits, KEEL_READ(Deployment, area), KEEL_READ(Side, side), KEEL_WRITE(Pose, pose),
          KEEL_READ(Battle, battle), KEEL_READ(Clock, clock));

static void deploy(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Recruits, r, i) {
        keel_random random = dice(r.clock, "deploy", r.entities[i]);
        Deployment area = r.area[i];
        float x = area.centre.x + area.size.x * (float)(keel_random_uniform(&random) - 0.5);
        float y = area.centre.y + area.size.y * (float)(keel_random_uniform(&random) - 0.5);
        r.pose[i] = (Pose){{x, y}, {{1, 0}, {0, 1}}};
        KEEL_COMMAND_SET_LINK(ctx, r.entities[i], r.battle->armies[r.side[i] != RED], Serves);
        KEEL_COMMAND_DELETE(ctx, r.entities[i], Deployment);
    }
}

/* A link is removed when its target dies, so a unit whose enemy has died is back in this view. */
KEEL_VIEW(Idle, KEEL_WITH(Serves), KEEL_WITHOUT(Targets), KEEL_READ(Side, side),
          KEEL_READ(Pose, pose), KEEL_READ(Battle, battle), KEEL_READ(Clock, clock));

static void pick_target(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Idle, u, i) {
        keel_links enemies = KEEL_SOURCES(ctx, u.battle->armies[u.side[i] == RED], Serves);
        keel_random random = dice(u.clock, "look", u.entities[i]);
        keel_entity nearest = KEEL_NO_ENTITY;
        float least = INFINITY;
        for (int seen = 0; seen < ENEMIES_SEEN && enemies.count; seen++) {
            keel_entity enemy = enemies.entities[keel_random_below(&random, enemies.count)];
            const Pose *there = KEEL_GET(ctx, enemy, Pose);
            float distance = there ? length(towards(u.pose[i].at, there->at)) : INFINITY;
            if (distance < least) {
                least = distance;
                nearest = enemy;
            }
        }
        if (nearest.bits)
            KEEL_COMMAND_SET_LINK(ctx, u.entities[i], nearest, Targets);
    }
}

KEEL_VIEW(Marching, KEEL_WRITE(Velocity, velocity), KEEL_READ(Speed, speed), KEEL_READ(Pose, pose),
          KEEL_WITH(Serves), KEEL_OPTIONAL(KEEL_LINKED(Targets, Pose, enemy)));

static void steer(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Marching, m, i) {
        Vec2 way = m.enemy[i] ? towards(m.pose[i].at, m.enemy[i]->at) : (Vec2){0, 0};
        float distance = length(way);
        m.velocity[i].by = scaled(way, distance > CLOSEST_APPROACH ? m.speed[i] / distance : 0);
    }
}

KEEL_VIEW(Flying, KEEL_WRITE(Velocity, velocity), KEEL_READ(Speed, speed), KEEL_READ(Pose, pose),
          KEEL_READ(Shell, shell), KEEL_LINKED(Seeks, Pose, victim));

static void home_in(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Flying, s, i) {
        Vec2 way = towards(s.pose[i].at, s.victim[i]->at);
        if (length(way) > s.speed[i]) {
            s.velocity[i].by = scaled(way, s.speed[i] / length(way));
            continue;
        }
        KEEL_SEND(ctx, KEEL_TARGET(ctx, s.entities[i], Seeks), Hit, s.shell[i]);
        keel_command_despawn(ctx, s.entities[i]);
    }
}

KEEL_VIEW(Moving, KEEL_WRITE(Pose, pose), KEEL_READ(Velocity, velocity));

static void move(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Moving, m, i) {
        Vec2 by = m.velocity[i].by, at = m.pose[i].at;
        if (length(by) == 0)
            continue;
        Vec2 ahead = scaled(by, 1 / length(by));
        m.pose[i] = (Pose){{at.x + by.x, at.y + by.y}, {{ahead.x, -ahead.y}, {ahead.y, ahead.x}}};
    }
}

KEEL_VIEW(Mounted, KEEL_WRITE(Pose, pose), KEEL_READ(Mount, mount), KEEL_PARENT(Pose, hull));

static void carry(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Mounted, m, i) {
        Pose pose = *m.hull[i];
        Vec2 offset = m.mount[i].offset;
        pose.at.x += pose.turn[0][0] * offset.x + pose.turn[0][1] * offset.y;
        pose.at.y += pose.turn[1][0] * offset.x + pose.turn[1][1] * offset.y;
        m.pose[i] = pose;
    }
}

KEEL_VIEW(Armed, KEEL_WRITE(Gun, gun), KEEL_READ(Pose, pose), KEEL_READ(Battle, battle),
          KEEL_OPTIONAL(KEEL_READ(keel_node, node)));

static void fire(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Armed, a, i) {
        Gun *gun = &a.gun[i];
        if (gun->wait && --gun->wait)
            continue;
        keel_entity unit = a.node && a.node[i].parent.bits ? a.node[i].parent : a.entities[i];
        keel_entity enemy = KEEL_TARGET(ctx, unit, Targets);
        const Pose *there = enemy.bits ? KEEL_GET(ctx, enemy, Pose) : NULL;
        if (!there || length(towards(a.pose[i].at, there->at)) > gun->range)
            continue;
        keel_entity shell = KEEL_COMMAND_INSTANTIATE(
            ctx, a.battle->shell, KEEL_VALUE_AT(Pose, &a.pose[i]), KEEL_VALUE(Shell, gun->damage));
        KEEL_COMMAND_SET_LINK(ctx, shell, enemy, Seeks);
        gun->wait = gun->reload;
    }
}

/* Only the units that were hit. */
KEEL_VIEW(Struck, KEEL_INBOX(Hit, hits), KEEL_WRITE(Health, health));

static void take_hits(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Struck, s, i) {
        for (size_t k = 0; k < s.hits[i].count; k++)
            s.health[i] -= s.hits[i].events[k];
        keel_links items = KEEL_TARGETS(ctx, s.entities[i], Owns);
        for (size_t k = 0; k < items.count && s.health[i] <= 0; k++) {
            const Medkit *medkit = KEEL_GET(ctx, items.entities[k], Medkit);
            if (medkit) {
                s.health[i] += *medkit;
                keel_command_despawn(ctx, items.entities[k]);
            }
        }
        if (s.health[i] <= 0) /* Links despawn its items and the shells that seek it. */
            keel_command_despawn(ctx, s.entities[i]);
    }
}

KEEL_VIEW(Time, KEEL_WRITE(Clock, clock));

static void tick(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Time, t)
        t.clock->step++;
}

keel_workload *skirmish_workload_create(keel_world *world)
{
    keel_workload *step = keel_workload_create(world, "step");
    KEEL_SYSTEM(step, deploy, .split = KEEL_VIEW_OF(Recruits), .commands = true);
    KEEL_SYSTEM(step, pick_target, .split = KEEL_VIEW_OF(Idle), .commands = true,
                .uses = KEEL_USES(KEEL_READS(Serves)));
    KEEL_SYSTEM(step, steer, .split = KEEL_VIEW_OF(Marching));
    KEEL_SYSTEM(step, home_in, .split = KEEL_VIEW_OF(Flying), .commands = true,
                .uses = KEEL_USES(KEEL_EMITS(Hit)));
    KEEL_SYSTEM(step, move, .split = KEEL_VIEW_OF(Moving));
    KEEL_SYSTEM(step, carry, .split = KEEL_VIEW_OF(Mounted), .by_depth = true);
    KEEL_SYSTEM(step, fire, .split = KEEL_VIEW_OF(Armed), .commands = true,
                .uses = KEEL_USES(KEEL_READS(Targets)));
    KEEL_SYSTEM(step, take_hits, .split = KEEL_VIEW_OF(Struck), .commands = true,
                .uses = KEEL_USES(KEEL_READS(Owns), KEEL_READS(Medkit)));
    KEEL_SYSTEM(step, tick, .view = KEEL_VIEW_OF(Time));
    return step;
}

KEEL_VIEW(Units, KEEL_READ(Side, side));

size_t skirmish_count(keel_world *world, Side side)
{
    size_t count = 0;
    KEEL_EACH_ROW(world, Units, u, i)
        count += u.side[i] == side;
    return count;
}
