/* The growth of what models use: kinds, queries, tallies, timers, grids, tables and sweeps. */
#include "tests/faults/growth.h"

#include <math.h>
#include <stdio.h>

static void sweep_entities(void)
{
    TRY(KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY(world, "ages", Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY_SPAWNS(world, "births", Person, KEEL_KEY(Age)));
    NEED(KEEL_TALLY_DESPAWNS(world, "deaths", Person, KEEL_KEY(Age)));
    NEED(KEEL_CENSUS(world, "census", Person, KEEL_KEY(Age)));
    populate();
    end_phase("make");
    EACH(i) TRY(KEEL_SET(world, entities[i], Age, (Age)(count + i)));
    EACH(i) NEED(keel_query_count(world, KEEL_QUERY(Person, KEEL_IS(Age, (Age)(count + i)))) == 1);
    end_phase("use");
    depopulate();
}

/* With no index, and with strangers between the members. */
static void sweep_samples(void)
{
    for (size_t i = 0; i < count; i++) {
        NEED(KEEL_SPAWN(world).bits);
        NEED(KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 1)).bits);
    }
    end_phase("make");
    keel_random random = keel_random_make(keel_random_stream_make(1, "deaths", 0), 0);
    for (size_t i = 0; i < count; i++)
        TRY(keel_entity_despawn(world, keel_query_sample(world, KEEL_QUERY(Person), &random)));
}

/* Each draw changes a weight. */
static void sweep_weights(void)
{
    TRY(KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Age)));
    populate();
    end_phase("make");
    keel_random random = keel_random_make(keel_random_stream_make(1, "events", 0), 0);
    EACH(i)
    {
        keel_entity drawn =
            keel_query_sample_weighted(world, KEEL_QUERY(Person), KEEL_KEY(Age), &random);
        TRY(KEEL_SET(world, drawn, Age, (Age)(i + 1)));
    }
    end_phase("use");
    depopulate();
}

static void wake(keel_world *woken, keel_entity entity, const void *event, void *user)
{
    (void)woken, (void)entity, (void)event, (void)user;
}

static void sweep_timers(void)
{
    static keel_timer timers[MANY];
    TRY(keel_timer_set_handler(world, KEEL_TYPE(Alarm), wake, NULL));
    EACH(i) timers[i] = KEEL_EVERY(world, KEEL_NO_ENTITY, 1 + (double)i / (double)count, Alarm, 1);
    end_phase("make");
    TRY(keel_driver_run_steps(world, KEEL_DESC(keel_driver_desc, .step = frame, .step_time = 1),
                              2));
    end_phase("use");
    EACH(i) TRY(keel_timer_cancel(world, timers[i]));
}

/* The end of each passive timer takes an active one with it, which lay beyond all the others. */
static void despawn_woken(keel_world *woken, keel_entity entity, const void *event, void *user)
{
    (void)event, (void)user;
    keel_entity_despawn(woken, entity);
}

static void sweep_passive_timers(void)
{
    TRY(keel_timer_set_handler(world, KEEL_TYPE(Alarm), despawn_woken, NULL));
    EACH(i)
    {
        keel_entity entity = KEEL_SPAWN(world);
        KEEL_TIMER(world, .event = KEEL_VALUE(Alarm, 1), .entity = entity, .delay = (double)i,
                   .phase = (keel_phase)((int)(i % 3) - 1), .passive = true);
        KEEL_AFTER(world, entity, 1e6 + (double)i, Alarm, 1);
    }
    end_phase("make");
    TRY(keel_driver_run_until(world, NULL, INFINITY));
    NEED(keel_clock_read(world).firings == count);
    end_phase("use");
}

static void sweep_properties(void)
{
    give_each_a_type();
    EACH(i)
    {
        const keel_key key = {types[i], NULL};
        TRY(keel_index_set(world, KEEL_INDEX_FULL, types[i], &key, 1));
        TRY(keel_change_watch(world, types[i]));
        NEED(keel_tally_create(world, names[i], types[i], &key, 1));
    }
    end_phase("make");
    EACH(i) TRY(keel_component_set(world, entities[i], (keel_value){types[i], &(int32_t){1}}));
    TRY(keel_world_flush(world));
    EACH(i) NEED(keel_tally_count(world, keel_tally_find(world, names[i]), NULL, 0) == 1);
    end_phase("use");
    EACH(i) TRY(keel_index_set(world, KEEL_INDEX_NONE, types[i], &(keel_key){types[i], NULL}, 1));
}

static void sweep_books(void)
{
    give_each_a_type();
    EACH(i)
    NEED(keel_tally_create_from(
        world, &(keel_tally_desc){0, names[i], i % 2 ? KEEL_COUNTED_DESPAWNS : KEEL_COUNTED_MEMBERS,
                                  types[i], NULL, 0}));
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv"));
    TRY(keel_csv_write_tallies(writer, world, KEEL_DESC(keel_csv_tallies_desc, .period = 1)));
    end_phase("make");
    EACH(i) TRY(keel_component_delete(world, entities[i], types[i]));
    TRY(keel_driver_run_until(world, NULL, 2));
    end_phase("use");
    TRY(keel_csv_writer_close(writer));
}

static void sweep_kinds(void)
{
    static const keel_kind *kinds[MANY];
    EACH(i)
    {
        char name[48];
        snprintf(name, sizeof name, "Kind%zu_%zu", count, i);
        const keel_type *tag = keel_type_register(KEEL_DESC(keel_type, .name = name));
        NEED(kinds[i] = keel_kind_register(
                 KEEL_DESC(keel_kind, .type = tag, .property_count = 1,
                           .properties = &(keel_property){.type = KEEL_TYPE(Age)})));
    }
    end_phase("make");
    EACH(i) NEED((entities[i] = keel_kind_spawn(world, kinds[i], NULL, 0)).bits);
    end_phase("use");
    depopulate();
}

static void sweep_grid_points(void)
{
    static double points[MANY][2];
    keel_grid *grid = keel_grid_create(
        KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1, .allocator = &memory.allocator));
    EACH(i) points[i][0] = points[i][1] = 1000.0 * (double)i;
    TRY(keel_grid_build(grid, world,
                        KEEL_DESC(keel_grid_points_desc, .doubles = points[0], .count = count)));
    end_phase("make");
    EACH(i)
    {
        uint32_t found;
        size_t total;
        TRY(keel_grid_find(grid, points[i], 1, KEEL_GRID_NONE, &found, 1, &total));
        NEED(total == 1);
    }
    end_phase("use");
    keel_grid_destroy(grid);
}

/* The points start in one crowd, and then spread out. */
static void sweep_moving_points(void)
{
    keel_grid *grid = keel_grid_create(KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 1,
                                                 .movable = true, .allocator = &memory.allocator));
    EACH(i) TRY(keel_grid_move(grid, (uint32_t)i, (double[]){0, 0}));
    end_phase("make");
    EACH(i)
    {
        double to[2] = {10.0 * (double)(i + 1), 10.0 * (double)i};
        size_t total;
        TRY(keel_grid_move(grid, (uint32_t)i, to));
        TRY(keel_grid_find(grid, to, 1, KEEL_GRID_NONE, NULL, 0, &total));
        NEED(total == 1);
    }
    end_phase("use");
    EACH(i) TRY(keel_grid_move(grid, (uint32_t)i, NULL));
    keel_grid_destroy(grid);
}

static void sweep_csv_rows(void)
{
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv"));
    EACH(i) TRY(KEEL_CSV_ROW(writer, KEEL_VALUE(Age, (Age)i)));
    TRY(keel_csv_writer_close(writer));
    end_phase("make");
    TRY(keel_csv_load(world, KEEL_KIND_OF(Person),
                      KEEL_DESC(keel_csv_load_desc, .path = "rows.csv"), NULL));
    NEED(keel_entity_count(world) == count);
    end_phase("use");
}

static keel_status write_dose(void *user, const keel_ensemble_member *member)
{
    (void)user;
    return KEEL_CSV_ROW(member->tables[0], KEEL_VALUE(Age, *KEEL_GET_UNIQUE(member->world, Dose)));
}

static void sweep_scenarios(void)
{
    static Dose doses[MANY];
    EACH(i) doses[i] = (Dose)i;
    keel_parameters *parameters = keel_parameters_create(
        KEEL_DESC(keel_parameters_desc, .defaults = &KEEL_VALUE(Dose), .default_count = 1,
                  .settings = &(keel_setting){KEEL_TYPE(Dose), .count = count, .values = doses},
                  .setting_count = 1, .checks = &KEEL_BETWEEN(Dose, 0, MANY), .check_count = 1,
                  .allocator = &memory.allocator));
    NEED(parameters);
    end_phase("make");
    const keel_csv_writer_desc *table = KEEL_DESC(keel_csv_writer_desc, .path = "rows.csv");
    TRY(keel_ensemble_run(KEEL_DESC(keel_ensemble_desc, .runs = 1, .run = write_dose,
                                    .start = world, .parameters = parameters, .tables = &table,
                                    .table_count = 1),
                          NULL));
    end_phase("use");
    keel_parameters_destroy(parameters);
}

void measure_models(void)
{
    measure("entities", sweep_entities);
    measure("samples", sweep_samples);
    measure("weights", sweep_weights);
    measure("timers", sweep_timers);
    measure("passive-timers", sweep_passive_timers);
    measure("indexes,watches,tallies", sweep_properties);
    measure("censuses,tallied-despawns", sweep_books);
    measure("kinds", sweep_kinds);
    measure("grid-points", sweep_grid_points);
    measure("moving-points", sweep_moving_points);
    measure("csv-rows", sweep_csv_rows);
    measure("scenarios", sweep_scenarios);
}
