/* What the parts of flecs's driver share. It uses the C API, with cached queries. */
#ifndef KEEL_BENCH_FLECS_SHARED_H
#define KEEL_BENCH_FLECS_SHARED_H

#include "bench/scenes/driver.h"

#include <flecs.h>

extern ECS_COMPONENT_DECLARE(Position);
extern ECS_COMPONENT_DECLARE(Velocity);
extern ECS_COMPONENT_DECLARE(Data);
extern ECS_COMPONENT_DECLARE(Health);
extern ECS_COMPONENT_DECLARE(Damage);
extern ECS_COMPONENT_DECLARE(Sprite);

#define SET(entity, Type, value) \
    ecs_set_id(world, entity, ecs_id(Type), sizeof(Type), (const Type[]){value})

#define HASH_ALL(Type) hash_all(ecs_id(Type), sizeof(Type))

extern ecs_world_t *world;
extern ecs_table_t *pair_table;
extern ecs_query_t *moving;
extern ecs_entity_t *entities; /* the i-th entity of the scene */
extern uint64_t total;         /* what passes have read; part of the checksum */

extern const bench_driver entity_rows, join_rows, frame_rows, hierarchy_rows, prefab_rows,
    link_rows, lived_in_rows;

/* Defines the types declared above, and finds `pair_table`. */
void define_types(void);
ecs_entity_t define_type(ecs_size_t size);

/* Makes a world with no addons, `moving`, and room in `entities`. */
void set_up_empty(void);

/* Also creates the scene's entities, each with Position and Velocity. */
void set_up_pairs(void);
void create(void);

/* Makes a world with the default pipeline and the row's threads. */
void set_up_pipeline(void);
ecs_entity_t add_system(ecs_system_desc_t desc);
ecs_entity_t add_system_by_terms(ecs_iter_action_t callback, const char *terms, bool split);
void progress(void);

void move_table(ecs_iter_t *it);

uint64_t hash_all(ecs_entity_t type, size_t size);

/* Of `total`, and of all Positions and Velocities. */
uint64_t checksum(void);

/* Creates the entity in its final table. */
static inline ecs_entity_t spawn(size_t i)
{
    ecs_entity_t entity = ecs_new_w_table(world, pair_table);
    *ecs_get_mut(world, entity, Position) = bench_position(i);
    *ecs_get_mut(world, entity, Velocity) = bench_velocity(i);
    return entity;
}

#endif
