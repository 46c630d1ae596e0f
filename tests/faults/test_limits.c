/* Each limit that a header states can be reached, and one more is refused.
 * Those of types, labels and groups are tested with them, and the dearest in test_far_limits.c. */
#include "tests/faults/misuse.h"

#include <stdio.h>

enum {
    MOST_TYPES = 300
};

static village place;
static const keel_type *types[MOST_TYPES];
static keel_value values[MOST_TYPES];
static int attempts;

static void begin(void)
{
    village_open(&place, 1);
    for (size_t i = 0; i < MOST_TYPES; i++) {
        char name[32];
        snprintf(name, sizeof name, "Number%zu", i);
        types[i] =
            keel_type_register(&(keel_type){.name = name, .size = 4, .scalar = KEEL_SCALAR_I32});
        values[i] = VALUE(types[i]);
    }
}

/* A name of this length that no other attempt has. */
static const char *name_of(size_t length)
{
    static char name[KEEL_MAX_NAME + 2];
    memset(name, 'n', length);
    name[snprintf(name, sizeof name, "%d", attempts++)] = 'n';
    name[length] = '\0';
    return name;
}

/* `call` uses `n`, and gives a status. */
#define CHECK_EDGE(limit, call)                             \
    for (size_t n = (limit); n <= (size_t)(limit) + 1; n++) \
    test_status((call), n == (limit) ? KEEL_OK : KEEL_ERROR_LIMIT, "", #call, __FILE__, __LINE__)

static keel_workload *new_workload(void)
{
    return keel_workload_create(place.world, name_of(20));
}

TEST(every_kind_of_name_has_the_same_limit)
{
    begin();
    keel_world *world = place.world;
    const keel_key key = KEEL_KEY(Age);
    CHECK_EDGE(KEEL_MAX_NAME, STATUS_OF(keel_type_register(&(keel_type){.name = name_of(n)})));
    CHECK_EDGE(KEEL_MAX_NAME, STATUS_OF(keel_workload_create(world, name_of(n))));
    CHECK_EDGE(KEEL_MAX_NAME, STATUS_OF(keel_cursor_create(world, name_of(n), NULL)));
    CHECK_EDGE(KEEL_MAX_NAME,
               STATUS_OF(keel_tally_create(world, name_of(n), KEEL_TYPE(Person), &key, 1)));
    CHECK_EDGE(KEEL_MAX_NAME, keel_system_add(place.motion, name_of(n), misuse_idle, NULL));
    CHECK_EDGE(KEEL_MAX_NAME, keel_workload_add_set(place.motion, name_of(n), NULL));
    CHECK_EDGE(KEEL_MAX_NAME, KEEL_RUN(world, misuse_idle, .labels = KEEL_LABELS(name_of(n))));
    CHECK_EDGE(KEEL_MAX_NAME,
               KEEL_RUN(world, misuse_idle, .uses = KEEL_USES(KEEL_READS_RESOURCE(name_of(n)))));

    /* The longest names go through a run, a report and a file. */
    static tape saved;
    keel_workload_clear_error(place.motion);
    CHECK_OK(keel_system_run(world, name_of(KEEL_MAX_NAME), misuse_idle, NULL));
    CHECK_OK(keel_world_write(world, tape_write, tape_erase(&saved)));
    CHECK_OK(keel_world_read(world, tape_read, &saved, NULL));
    village_close(&place);
}

static keel_status spawn_without_memory(size_t count)
{
    test_allocator_fail(&place.memory, 0, true);
    keel_status status = keel_entity_spawn_many(place.world, count, NULL, 0, NULL);
    test_allocator_fail(&place.memory, -1, false);
    return status == KEEL_ERROR_MEMORY ? KEEL_OK : status;
}

TEST(the_last_entity_needs_only_memory)
{
    begin();
    size_t room = KEEL_MAX_ENTITIES - keel_entity_count(place.world);
    CHECK_EDGE(room, spawn_without_memory(n));
    village_close(&place);
}

static keel_status register_kind(size_t count)
{
    keel_property properties[MOST_TYPES];
    for (size_t i = 0; i < count; i++)
        properties[i] = (keel_property){.type = types[i]};
    const keel_kind *kind =
        keel_kind_register(&(keel_kind){.type = &(keel_type){.name = name_of(20)},
                                        .properties = properties,
                                        .property_count = count});
    return STATUS_OF(kind && keel_kind_spawn(place.world, kind, values, count).bits &&
                     keel_command_spawn_kind(place.world, kind, values, count).bits);
}

static keel_status count_view(size_t count)
{
    keel_term terms[MOST_TYPES];
    for (size_t i = 0; i < count; i++)
        terms[i] = (keel_term){.type = types[i]};
    keel_view view = {.name = "Wide", .terms = terms, .term_count = count};
    return STATUS_OF(keel_view_count(place.world, &view));
}

static keel_status nest_views(size_t depth)
{
    keel_term terms[KEEL_MAX_NESTING + 1] = {{.type = types[0]}};
    keel_view views[KEEL_MAX_NESTING + 1];
    for (size_t i = 0; i < depth; i++) {
        views[i] = (keel_view){.name = "Deep", .terms = &terms[i], .term_count = 1};
        if (i)
            terms[i] = (keel_term){.kind = KEEL_TERM_VIEW, .view = &views[i - 1]};
    }
    return STATUS_OF(keel_view_count(place.world, &views[depth - 1]));
}

/* The kind is one of the types. */
static keel_status index_and_query(size_t count)
{
    keel_key keys[MOST_TYPES];
    keel_clause clauses[MOST_TYPES];
    for (size_t i = 1; i < count; i++) {
        keys[i] = (keel_key){types[i], NULL};
        clauses[i] = (keel_clause){.type = types[i], .value = misuse_zeros};
    }
    keel_status status =
        keel_index_set(place.world, KEEL_INDEX_FULL, types[0], keys + 1, count - 1);
    size_t found = keel_query_count(place.world, &(keel_query){types[0], clauses + 1, count - 1});
    CHECK_EQUAL(STATUS_OF(found), status);
    return status;
}

static const keel_type *array_type(size_t count)
{
    keel_field field = {"items", KEEL_SCALAR_U8, 0, count};
    return keel_type_register(
        &(keel_type){.name = name_of(20), .size = count, .fields = &field, .field_count = 1});
}

static void copy_first(void *value, const void *const *sources)
{
    memcpy(value, sources[0], sizeof(int32_t));
}

static keel_status derive(keel_entity entity, size_t sources, size_t size, size_t align)
{
    keel_type type = {.role = KEEL_ROLE_DERIVED,
                      .name = name_of(20),
                      .size = size,
                      .align = align,
                      .formula = &(keel_formula){copy_first, types, sources}};
    return STATUS_OF(keel_component_get(place.world, entity, &type));
}

TEST(spawns_kinds_views_keys_and_formulas_work_at_their_widest)
{
    begin();
    keel_world *world = place.world;
    keel_entity entity = keel_entity_spawn(world, values, KEEL_MAX_SPAWN_VALUES);
    CHECK_EDGE(KEEL_MAX_SPAWN_VALUES, keel_entity_spawn_many(world, 2, values, n, NULL));
    CHECK_EDGE(KEEL_MAX_SPAWN_VALUES, STATUS_OF(keel_command_spawn(world, values, n).bits));
    CHECK_EDGE(KEEL_MAX_PROPERTIES, register_kind(n));
    CHECK_OK(keel_world_flush(world));
    CHECK_EQUAL(keel_storage_column(world, types[KEEL_MAX_PROPERTIES - 1]).count, 6);
    CHECK_EDGE(KEEL_MAX_TERMS, count_view(n));
    CHECK_EDGE(KEEL_MAX_NESTING, nest_views(n));
    CHECK_EDGE(KEEL_MAX_KEY_TYPES, index_and_query(n));
    CHECK_EDGE(KEEL_MAX_KEY_SCALARS, keel_index_set(world, KEEL_INDEX_FULL, types[0],
                                                    &(keel_key){array_type(n), NULL}, 1));
    CHECK_EDGE(KEEL_MAX_SOURCES, derive(entity, n, 4, 4));
    CHECK_EDGE(KEEL_MAX_DERIVED_SIZE, derive(entity, 1, n, 1));
    CHECK_OK(derive(entity, 1, 64, KEEL_MAX_DERIVED_ALIGN));
    CHECK_FAILS(derive(entity, 1, 64, 2 * KEEL_MAX_DERIVED_ALIGN), KEEL_ERROR_LIMIT, "aligned");
    village_close(&place);
}

/* Stores a value of this size, and brings it back from a snapshot. */
static keel_status store_largest(size_t size)
{
    const keel_type *type = array_type(size);
    if (!type)
        return keel_error_status();
    keel_world *world = keel_world_create(NULL);
    keel_status status = keel_storage_reserve(world, type, 1);
    keel_entity entity = keel_entity_spawn(world, &(keel_value){type, NULL}, 1);
    unsigned char *value = keel_component_get_mutable(world, entity, type);
    REQUIRE(value);
    value[size - 1] = 9;
    keel_world *clone = keel_world_clone(world, NULL);
    const unsigned char *copy = keel_component_get(clone, entity, type);
    CHECK(copy && copy[size - 1] == 9);
    keel_world_destroy(clone);
    keel_world_destroy(world);
    return status;
}

static keel_status write_columns(size_t count)
{
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = tape_write));
    keel_csv_write_rows(writer, 0, &(keel_value){array_type(count), NULL}, 1);
    return keel_csv_writer_close(writer);
}

static keel_status refuse_text(void *user, const void *text, size_t size)
{
    (void)user, (void)text, (void)size;
    return keel_error_set(KEEL_ERROR_IO, "enough");
}

/* A tally by 20 booleans has the most strata. It stops at the first that are written. */
static keel_status write_strata(size_t count)
{
    static const keel_field bits = {"bits", KEEL_SCALAR_BOOL, 0, 20},
                            more = {"more", KEEL_SCALAR_BOOL, 0, 1};
    const keel_key keys[] = {{keel_type_register(&(keel_type){
                                  .name = "Flags", .size = 20, .fields = &bits, .field_count = 1}),
                              NULL},
                             {keel_type_register(&(keel_type){
                                  .name = "Flag", .size = 1, .fields = &more, .field_count = 1}),
                              NULL}};
    keel_world *world = keel_world_create(NULL);
    keel_tally *flags =
        keel_tally_create(world, "flags", KEEL_TYPE(Person), keys, count > 1 << 20 ? 2 : 1);
    REQUIRE(flags);
    keel_csv_writer *writer =
        keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = refuse_text));
    keel_status status =
        keel_csv_write_tallies(writer, world, KEEL_DESC(keel_csv_tallies_desc, .zeros = true));
    keel_csv_writer_close(writer);
    keel_world_destroy(world);
    return status == KEEL_ERROR_IO ? KEEL_OK : status;
}

TEST(values_tables_recordings_and_pools_work_at_their_largest)
{
    begin();
    CHECK_EDGE(KEEL_MAX_TYPE_SIZE, store_largest(n));
    CHECK_EDGE(KEEL_MAX_CSV_COLUMNS, write_columns(n));
    CHECK_EDGE(KEEL_MAX_CSV_STRATA, write_strata(n));
    CHECK_EDGE(KEEL_MAX_REPORT_RUNS,
               keel_report_start(place.frame, KEEL_DESC(keel_report_desc, .runs = n)));
    keel_world *world;
    CHECK_EDGE(KEEL_MAX_THREADS,
               (world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = (unsigned)n)))
                   ? keel_world_destroy(world)
                   : keel_error_status());
    village_close(&place);
}

static void count_call(keel_ctx *ctx)
{
    ++*(size_t *)keel_ctx_user(ctx);
}

TEST(the_largest_workload_runs_every_system)
{
    begin();
    size_t calls = 0;
    keel_system_desc desc = {.user = &calls};
    keel_workload *workload = new_workload();
    for (size_t i = 1; i < KEEL_MAX_SYSTEMS; i++)
        keel_system_add(workload, name_of(8), count_call, &desc);
    CHECK_EDGE(KEEL_MAX_SYSTEMS, keel_system_add(workload, name_of(8), count_call, &desc));
    keel_workload_clear_error(workload);
    CHECK_OK(keel_workload_run(workload));
    CHECK_EQUAL(calls, KEEL_MAX_SYSTEMS);
    village_close(&place);
}
