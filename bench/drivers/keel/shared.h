/* What the parts of Keel's driver share. It uses the public API only. */
#ifndef KEEL_BENCH_KEEL_SHARED_H
#define KEEL_BENCH_KEEL_SHARED_H

#include "bench/scenes/driver.h"

#include <keel/keel.h>

KEEL_COMPONENT(Position, x, y, z);
KEEL_COMPONENT(Velocity, x, y, z);
KEEL_COMPONENT(Data, elapsed, ticks, noise);
KEEL_COMPONENT(Health, points, most, state);
KEEL_COMPONENT(Damage, attack, defence);
KEEL_COMPONENT(Sprite, glyph);

KEEL_VIEW(Moving, KEEL_WRITE(Position, pos), KEEL_READ(Velocity, vel));

/* A keel_value from what a function returns. */
#define VALUE(Type, value) KEEL_VALUE_AT(Type, (const Type[]){value})

extern keel_world *world;
extern keel_workload *frame;
extern keel_entity *entities; /* the i-th entity of the scene */
extern uint64_t total;        /* what passes have read; part of the checksum */

extern const bench_driver entity_rows, join_rows, frame_rows, hierarchy_rows, prefab_rows,
    link_rows, lived_in_rows, inbox_rows, function_rows, snapshot_rows, confined_rows, change_rows;

/* Ends the program with Keel's message, unless the status is KEEL_OK. */
void must(keel_status status);

/* Makes `world` and `frame`. */
void create_world(void);
void replace_world(void);

/* Also makes room in `entities`, and groups Position with Velocity if the row says so. */
void set_up_empty(void);

/* Also spawns the scene's entities, each with Position and Velocity. */
void set_up_pairs(void);

void spawn_pairs(void);
void run_frame(void);
void move(keel_ctx *ctx);

/* Registers a component type that is named and numbered at run time. */
const keel_type *numbered_type(size_t number, size_t size);

uint64_t hash_all(const keel_type *type);

/* Of `total`, and of all Positions and Velocities. */
uint64_t checksum(void);

static inline keel_entity spawn_pair(size_t i)
{
    return KEEL_SPAWN(world, VALUE(Position, bench_position(i)),
                      VALUE(Velocity, bench_velocity(i)));
}

#endif
