/* The floor of the lived-in rows: a table for each combination of types, with no handles. */
#include "bench/drivers/arrays/shared.h"
#include "bench/scenes/lived_in_systems.h"

#include <stdlib.h>

enum {
    SYSTEMS = 15,
    FIRST_CAPACITY = 16
};

typedef struct table {
    size_t count, capacity;
    uint32_t types;
    void *columns[LIVED_VALUE_TYPES]; /* null for a type that it lacks */
} table;

typedef struct light_system {
    void (*run)(const table *t);
    const table **matches;
    size_t match_count;
} light_system;

static table tables[LIVED_COMBINATIONS];
static uint32_t table_count;
static light_system systems[SYSTEMS];
static size_t system_count;
static size_t *picked_rows;
static lived_entity *arrivals; /* those that join a table at the end of the frame */
static size_t arrival_count;

static void *cell(const table *t, lived_type type, size_t row)
{
    return (char *)t->columns[type] + row * lived_types[type].size;
}

static void grow(table *t)
{
    t->capacity = t->capacity ? t->capacity * 2 : FIRST_CAPACITY;
    for (uint32_t left = t->types & LIVED_VALUE_SET; left;) {
        lived_type type = lived_take_type(&left);
        void *column = bench_allocate(t->capacity, lived_types[type].size);
        if (t->count)
            memcpy(column, t->columns[type], t->count * lived_types[type].size);
        free(t->columns[type]);
        t->columns[type] = column;
    }
}

static void append(lived_entity *entity)
{
    table *t = &tables[entity->combination];
    if (t->count == t->capacity)
        grow(t);
    for (uint32_t left = t->types & LIVED_VALUE_SET; left;) {
        lived_type type = lived_take_type(&left);
        memcpy(cell(t, type, t->count), lived_value(entity, type), lived_types[type].size);
    }
    t->count++;
}

/* Moves a row's values to `entity`, and the last row to its place. */
static void take_row(table *t, size_t row, lived_entity *entity)
{
    t->count--;
    for (uint32_t left = t->types & LIVED_VALUE_SET; left;) {
        lived_type type = lived_take_type(&left);
        memcpy(lived_value(entity, type), cell(t, type, row), lived_types[type].size);
        memmove(cell(t, type, row), cell(t, type, t->count), lived_types[type].size);
    }
}

/* The light systems. */

BENCH_HOT static void wander(const table *t)
{
    lived_wander(t->count, t->columns[LIVED_FORCE], t->columns[LIVED_KEY]);
}

BENCH_HOT static void chase(const table *t)
{
    lived_chase(t->count, t->columns[LIVED_FORCE], t->columns[LIVED_POSITION]);
}

BENCH_HOT static void accelerate(const table *t)
{
    lived_accelerate(t->count, t->columns[LIVED_VELOCITY], t->columns[LIVED_FORCE],
                     t->columns[LIVED_ARMOUR]);
}

BENCH_HOT static void move(const table *t)
{
    lived_move(t->count, t->columns[LIVED_POSITION], t->columns[LIVED_VELOCITY]);
}

BENCH_HOT static void turn(const table *t)
{
    lived_turn(t->count, t->columns[LIVED_ROTATION], t->columns[LIVED_VELOCITY]);
}

BENCH_HOT static void aim(const table *t)
{
    lived_aim(t->count, t->columns[LIVED_ROTATION], t->columns[LIVED_POSITION],
              t->columns[LIVED_COOLDOWN]);
}

BENCH_HOT static void place(const table *t)
{
    lived_place(t->count, t->columns[LIVED_TRANSFORM], t->columns[LIVED_POSITION],
                t->columns[LIVED_ROTATION]);
}

BENCH_HOT static void enclose(const table *t)
{
    lived_enclose(t->count, t->columns[LIVED_BOUNDS], t->columns[LIVED_POSITION]);
}

BENCH_HOT static void reload(const table *t)
{
    lived_reload(t->count, t->columns[LIVED_COOLDOWN], t->columns[LIVED_KEY]);
}

BENCH_HOT static void repair(const table *t)
{
    lived_repair(t->count, t->columns[LIVED_ARMOUR], t->columns[LIVED_COOLDOWN]);
}

BENCH_HOT static void burn(const table *t)
{
    lived_burn(t->count, t->columns[LIVED_LIFE], t->columns[LIVED_BURNING],
               t->columns[LIVED_ARMOUR]);
}

BENCH_HOT static void heal(const table *t)
{
    lived_heal(t->count, t->columns[LIVED_LIFE], t->columns[LIVED_COOLDOWN]);
}

BENCH_HOT static void shade(const table *t)
{
    lived_shade(t->count, t->columns[LIVED_TINT], t->columns[LIVED_LIFE]);
}

BENCH_HOT static void glow(const table *t)
{
    lived_glow(t->count, t->columns[LIVED_TINT], t->columns[LIVED_BURNING]);
}

BENCH_HOT static void fade(const table *t)
{
    lived_fade(t->count, t->columns[LIVED_TINT], t->columns[LIVED_BOUNDS],
               t->columns[LIVED_TRANSFORM]);
}

static void add_system(void (*run)(const table *t), uint32_t required, uint32_t excluded)
{
    light_system *added = &systems[system_count++];
    added->run = run;
    added->matches = bench_allocate(table_count, sizeof(const table *));
    for (const table *t = tables; t < tables + table_count; t++)
        if ((t->types & (required | excluded)) == required)
            added->matches[added->match_count++] = t;
}

static uint32_t mark(unsigned number)
{
    return bench.marked ? LIVED_MARK(number) : 0;
}

static void add_light_systems(void)
{
    add_system(wander, LIVED(FORCE) | LIVED(KEY), LIVED(ENEMY));
    add_system(chase, LIVED(FORCE) | LIVED(POSITION) | LIVED(ENEMY), 0);
    add_system(accelerate, LIVED(VELOCITY) | LIVED(FORCE), 0);
    add_system(move, LIVED(POSITION) | LIVED(VELOCITY), LIVED(ANCHORED));
    add_system(turn, LIVED(ROTATION) | LIVED(VELOCITY) | mark(0), 0);
    add_system(aim, LIVED(ROTATION) | LIVED(POSITION) | LIVED(COOLDOWN) | LIVED(ENEMY), 0);
    add_system(place, LIVED(TRANSFORM) | LIVED(POSITION), 0);
    add_system(enclose, LIVED(BOUNDS) | LIVED(POSITION), LIVED(ANCHORED));
    add_system(reload, LIVED(COOLDOWN) | LIVED(KEY), 0);
    add_system(repair, LIVED(ARMOUR) | LIVED(COOLDOWN) | LIVED(ANCHORED), 0);
    add_system(burn, LIVED(LIFE) | LIVED(BURNING), 0);
    add_system(heal, LIVED(LIFE) | LIVED(COOLDOWN), LIVED(BURNING));
    add_system(shade, LIVED(TINT) | LIVED(LIFE), mark(1));
    add_system(glow, LIVED(TINT) | LIVED(BURNING) | mark(2), 0);
    add_system(fade, LIVED(TINT) | LIVED(BOUNDS) | LIVED(TRANSFORM), 0);
}

/* Structural change. */

/* Moves the picked rows to `arrivals`, the last one first so that the others stay where they are.
 * Returns the first of the new arrivals. */
BENCH_HOT static lived_entity *take_picked(table *t, lived_pick pick)
{
    size_t count = 0;
    lived_scan scan = {.pick = pick, .keys = t->columns[LIVED_KEY], .count = t->count};
    while (lived_scan_next(&scan))
        picked_rows[count++] = scan.row;
    lived_entity *first = arrivals + arrival_count;
    while (count)
        take_row(t, picked_rows[--count], &arrivals[arrival_count++]);
    return first;
}

static void replace_and_toggle(void)
{
    for (uint32_t combination = 0; combination < table_count; combination++) {
        table *t = &tables[combination];
        lived_entity *entity = take_picked(t, lived_replaced);
        for (; entity < arrivals + arrival_count; entity++)
            lived_make_entity(lived_next_key(entity->key), entity);
        for (entity = take_picked(t, lived_toggled); entity < arrivals + arrival_count; entity++) {
            entity->combination = combination ^ 1;
            entity->burning = lived_burning(entity->key);
        }
    }
    while (arrival_count)
        append(&arrivals[--arrival_count]);
}

static void set_up(void)
{
    table_count = bench.marked ? LIVED_COMBINATIONS : LIVED_COMBINATIONS >> LIVED_MARKS;
    for (uint32_t combination = 0; combination < table_count; combination++)
        tables[combination].types = lived_types_of(combination);
    picked_rows = bench_allocate(bench.size, sizeof *picked_rows);
    arrivals = bench_allocate(bench.size, sizeof *arrivals);
    for (size_t i = 0; i < bench.size; i++) {
        lived_entity entity;
        lived_make_entity(lived_first_key(i), &entity);
        append(&entity);
    }
    add_light_systems();
}

static void next_frame(void)
{
    lived_next_frame();
    for (const light_system *each = systems; each < systems + system_count; each++)
        for (size_t i = 0; i < each->match_count; i++)
            each->run(each->matches[i]);
    if (bench.changes_per_mille)
        replace_and_toggle();
}

static uint64_t checksum_lived_in(void)
{
    uint64_t sum = 0;
    for (const table *t = tables; t < tables + table_count; t++) {
        const Key *key = t->columns[LIVED_KEY];
        for (uint32_t left = t->types; left;) {
            lived_type type = lived_take_type(&left);
            for (size_t row = 0; row < t->count; row++)
                sum += lived_hash(key[row], type,
                                  type < LIVED_VALUE_TYPES ? cell(t, type, row) : NULL);
        }
    }
    return sum;
}

static const bench_case cases[] = {
    {"lived-in-still", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-hot", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-small", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-many", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
    {"lived-in-1m", set_up, checksum_lived_in, {{BENCH_TIMED, next_frame}}},
};

const bench_driver lived_in_rows = {cases, BENCH_COUNT(cases), NULL};
