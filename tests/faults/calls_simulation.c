/* Calls on kinds, queries, tallies, timers, CSV files and snapshots. */
#include "serial/old_value.h"
#include "tests/faults/misuse.h"

#include <math.h>

static const keel_kind untagged = {0};
static const keel_kind impostor = {.type = KEEL_TYPE(Person)};

#define KIND \
    OR(OR(NEEDED(KEEL_KIND_OF(Person)), &untagged, ERROR_ARGUMENT), &impostor, ERROR_CONFLICT)
#define PROPERTIES                                                                     \
    NEEDED(((keel_value[]){VALUE(OR(KEEL_TYPE(Age), KEEL_TYPE(Depth), ERROR_MISSING)), \
                           VALUE(EDITED(Status))})),                                   \
        OR(2, KEEL_MAX_PROPERTIES + 1, ERROR_LIMIT)
#define CLAUSES(type)                                                                              \
    NEEDED(                                                                                        \
        (&(keel_clause){CHOICE(keel_test, KEEL_TEST_BETWEEN), (type),                              \
                        OR(NULL, "height", ERROR_MISSING), NULL, OR(0, NAN, ERROR_ARGUMENT), 9})), \
        OR(1, SIZE_MAX, ERROR_LIMIT)
#define QUERY NEEDED((&(keel_query){COMPONENT(Person), CLAUSES(COMPONENT(Status))}))
#define KEYS                                                                     \
    NEEDED((&(keel_key){COMPONENT(Status), OR(NULL, "height", ERROR_MISSING)})), \
        OR(1, SIZE_MAX, ERROR_LIMIT)
#define TALLY OR(NEEDED(s->village.cases), s->foreign_tally, ERROR_ARGUMENT)
#define RANDOM NEEDED(&s->random)
#define TIME(good) OR(OR(good, NAN, ERROR_ARGUMENT), -1, ERROR_ARGUMENT)

static keel_status skip_row(void *user, const keel_value *values, uint64_t count)
{
    (void)user, (void)values, (void)count;
    return KEEL_OK;
}

CALL_FOR(!= NULL, NO_WORLD, keel_kind_register, KIND);
CALL_FOR(!= NULL, NO_WORLD, keel_kind_find, OR(NAME("Person"), "Unheard of", ERROR_MISSING));
CALL_FOR(> 0, NO_WORLD, keel_kind_list, OPTIONAL((const keel_kind *[1]){0}), 1);
CALL_FOR(.bits != 0, DECLARED, keel_kind_spawn, CTX, KIND, PROPERTIES);
CALL(DECLARED, keel_kind_spawn_many, CTX, KIND, OR(2, SIZE_MAX, ERROR_LIMIT), PROPERTIES, NULL);
CALL_FOR(.bits != 0, DECLARED, keel_command_spawn_kind, CTX, KIND, PROPERTIES);

CALL_FOR(> 0, DECLARED, keel_query_count, CTX, QUERY);
CALL_FOR(.bits != 0, DECLARED, keel_query_next, CTX, QUERY, ASKED(ELDER(0)));
CALL_FOR(.count > 0, DECLARED, keel_query_collect, CTX, QUERY);
CALL_FOR(.bits != 0, DECLARED, keel_query_sample, CTX, QUERY, RANDOM);
CALL_FOR(.bits != 0, DECLARED, keel_query_sample_other, CTX, QUERY, RANDOM, ASKED(ELDER(0)));
CALL_FOR(> 0, DECLARED, keel_query_sample_many, CTX, QUERY, RANDOM, OR(2, SIZE_MAX, OK),
         NEEDED((keel_entity[100]){{0}}));
CALL_FOR(== true, DECLARED, keel_query_matches, CTX, QUERY, ASKED(ELDER(0)));
CALL_FOR(.count > 0, DECLARED, keel_query_filter, CTX, QUERY,
         NEEDED((keel_entity[]){ASKED(ELDER(0))}), OR(1, SIZE_MAX, ERROR_ARGUMENT));
#define WEIGHT ((keel_key){COMPONENT(Age), OR(NULL, "height", ERROR_MISSING)})
CALL_FOR(> 0, DECLARED, keel_query_total_weight, CTX, QUERY, WEIGHT);
CALL_FOR(.bits != 0, DECLARED, keel_query_sample_weighted, CTX, QUERY, WEIGHT, RANDOM);
CALL_FOR(> 0, DECLARED, keel_query_sample_many_weighted, CTX, QUERY, WEIGHT, RANDOM,
         OR(2, SIZE_MAX, OK), NEEDED((keel_entity[100]){{0}}));
CALL_FOR(== KEEL_INDEX_FULL, DECLARED, keel_query_index_level, CTX,
         NEEDED((&(keel_query){COMPONENT(Person), &KEEL_IS(Status, 0), 1})));
CALL(IDLE_WORLD, keel_index_set, CTX, CHOICE(keel_index_level, KEEL_INDEX_FULL), COMPONENT(Mortal),
     KEYS);

static void ignore_change(keel_world *world, keel_entity entity, const void *before,
                          const void *after, void *user)
{
    (void)world, (void)entity, (void)before, (void)after, (void)user;
}

CALL(IDLE_WORLD, keel_change_set_handler, CTX, COMPONENT(Age), OPTIONAL(ignore_change), NULL);
CALL(IDLE_WORLD, keel_change_set_guarded_handler, CTX, COMPONENT(Age), ignore_change, NULL, NULL);
CALL(IDLE_WORLD, keel_change_watch, CTX, COMPONENT(Age));
CALL_FOR(!= NULL, NO_WORLD, keel_change_type, COMPONENT(Age));
CALL_FOR(!= NULL, IDLE_WORLD, keel_tally_create, CTX, OR(NAME("new"), "cases", ERROR_CONFLICT),
         COMPONENT(Person), KEYS);
CALL_FOR(!= NULL, NO_WORLD, keel_change_old_type, COMPONENT(Age));
CALL_FOR(!= NULL, IDLE_WORLD, keel_tally_create_from, CTX,
         NEEDED(DESC(keel_tally_desc, .name = OR(NAME("new"), "cases", ERROR_CONFLICT),
                     .counted = CHOICE(keel_counted, KEEL_COUNTED_DESPAWNS),
                     .kind = COMPONENT(Person), .keys = KEYS)));
CALL_FOR(!= NULL, IDLE_WORLD, keel_tally_create_from, CTX,
         DESC(keel_tally_desc, .name = "new", .counted = KEEL_COUNTED_MEMBERS,
              .kind = COMPONENT(Person), .keys = KEYS));
CALL_FOR(!= NULL, IDLE_WORLD, keel_tally_find, CTX, OR(NAME("cases"), "other", ERROR_MISSING));
CALL_FOR(> 0, DECLARED, keel_tally_count, CTX, TALLY,
         CLAUSES(OR(ANY_TYPE(Status), KEEL_TYPE(Speed), ERROR_ARGUMENT)));
CALL(DECLARED, keel_tally_list, CTX, TALLY, NEEDED(skip_row), NULL);
CALL(EXCLUSIVE, keel_tally_clear, CTX, TALLY);

CALL_FOR(.steps > 0, ANY_CONTEXT, keel_clock_read, CTX);
CALL_FOR(> 0, ANY_CONTEXT, keel_clock_time, CTX);
CALL(NO_WORLD, keel_clock_start, OR(NEEDED(s->other), s->village.world, ERROR_BUSY),
     OR(OR(-3.5, NAN, ERROR_ARGUMENT), -INFINITY, ERROR_ARGUMENT));
CALL_FOR(.bits[0] != 0, DECLARED, keel_timer_schedule, CTX,
         NEEDED(DESC(keel_timer_desc, .event = VALUE(EVENT(Visit)),
                     .entity = LIVE_OR_NULL(ELDER(0)), .delay = TIME(1),
                     .at = OR(NULL, KEEL_AT(9), ERROR_ARGUMENT), .period = TIME(2), .passive = true,
                     .phase = OR(KEEL_PHASE_LAST, (keel_phase)2, ERROR_ARGUMENT))));
CALL_FOR(.bits[0] != 0, DECLARED, keel_timer_post, CTX, LIVE_OR_NULL(ELDER(0)), TIME(1),
         VALUE(EVENT(Visit)));
CALL_FOR(.bits[0] != 0, DECLARED, keel_timer_post_at, CTX, LIVE_OR_NULL(ELDER(0)),
         OR(TIME(9), 0.5, ERROR_ARGUMENT), VALUE(EVENT(Visit)));
CALL_FOR(.bits[0] != 0, DECLARED, keel_timer_post_periodic, CTX, LIVE_OR_NULL(ELDER(0)), TIME(1),
         OR(TIME(1), 0, ERROR_ARGUMENT), VALUE(EVENT(Visit)));
CALL(DECLARED, keel_timer_cancel, CTX,
     OR(OR(s->timer, ((keel_timer){{0}}), OK), ((keel_timer){{77, 77}}), OK));
CALL(EXCLUSIVE, keel_timer_due, CTX,
     OR(OR(s->timer, ((keel_timer){{0}}), ERROR_MISSING), ((keel_timer){{77, 77}}), ERROR_MISSING),
     OPTIONAL(&(double){0}));
CALL_FOR(> 0, EXCLUSIVE, keel_timer_count, CTX);
CALL(IDLE_WORLD, keel_timer_set_handler, CTX, EVENT(Visit), NULL, NULL);
CALL(IDLE_WORLD, keel_timer_set_guarded_handler, CTX, EVENT(Visit), NULL, NULL, NULL);

/* The writer is one of its own, because its first failure sticks. */
static keel_csv_writer *open_table(misuse_stage *s)
{
    keel_csv_writer_close(s->writer);
    keel_error_set(KEEL_OK, "%s", "");
    s->writer = keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = tape_write));
    return s->writer;
}

static bool close_if_open(keel_csv_writer *writer)
{
    return writer && keel_csv_writer_close(writer) == KEEL_OK;
}

#define LABELS                                                                                 \
    .labels = NEEDED((&(keel_csv_labels){ANY_TYPE(Status), OR(NULL, "height", ERROR_ARGUMENT), \
                                         NEEDED((const char *[]){NEEDED("well")}), 1})),       \
    .label_count = 1, .delimiter = OR(',', 'x', ERROR_ARGUMENT),                               \
    .decimal = OR('.', 'x', ERROR_ARGUMENT)

CALL_AS(NO_WORLD, keel_csv_writer_open,
        close_if_open(keel_csv_writer_open(NEEDED(
            DESC(keel_csv_writer_desc, .write = NEEDED(tape_write),
                 .path = OR(NULL, "both.csv", ERROR_ARGUMENT), .allocator = ALLOCATOR, LABELS)))));
CALL(NO_WORLD, keel_csv_write_rows, NEEDED(open_table(s)), 1,
     NEEDED((&(keel_value){ANY_TYPE(Age), NEEDED(misuse_zeros)})), OR(1, SIZE_MAX, ERROR_LIMIT));
CALL(DECLARED, keel_csv_write_view, NEEDED(open_table(s)), CTX, VIEW(Ages),
     NEEDED(&VALUE(ANY_TYPE(Weather))), OR(1, SIZE_MAX, ERROR_LIMIT));
CALL(DECLARED, keel_csv_write_tallies, NEEDED(open_table(s)), CTX,
     DESC(keel_csv_tallies_desc, .tallies = NEEDED((keel_tally *[]){TALLY}),
          .tally_count = OR(1, SIZE_MAX, ERROR_ARGUMENT), .period = TIME(0),
          .zeros = OR(false, true, ERROR_TYPE)));
CALL(IDLE_WORLD, keel_csv_write_tallies, open_table(s), CTX,
     DESC(keel_csv_tallies_desc, .period = TIME(1)));
CALL(NO_WORLD, keel_csv_writer_flush, NEEDED(open_table(s)));
CALL(NO_WORLD, keel_csv_writer_close,
     OPTIONAL(keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = tape_write))));
CALL(DECLARED, keel_csv_load, CTX, KIND,
     NEEDED(DESC(keel_csv_load_desc, .bytes = NEEDED("Age\n1\n"), .size = 6,
                 .encoding = CHOICE(keel_csv_encoding, KEEL_CSV_UNICODE),
                 .extras = CHOICE(keel_csv_extras, KEEL_CSV_SKIP_EXTRAS), LABELS)),
     OPTIONAL(&(keel_csv_outcome){0}));

CALL(EXCLUSIVE, keel_world_hash, CTX, OUT(uint64_t));
CALL(EXCLUSIVE, keel_world_hash_layouts, CTX, OUT(uint64_t));
CALL(EXCLUSIVE, keel_storage_hash, CTX, ANY_TYPE(Age), OUT(uint64_t));
CALL(EXCLUSIVE, keel_value_hash, CTX, VALUE(ANY_TYPE(Age)), OUT(uint64_t));
CALL(NO_WORLD, keel_type_hash, ANY_TYPE(Age), OUT(uint64_t));
CALL(EXCLUSIVE, keel_world_diff, CTX, OR(NEEDED(s->other), s->ctx, OK), OUT(keel_difference));
CALL(EXCLUSIVE, keel_world_diff, s->other, NEEDED(s->ctx), OUT(keel_difference));

static bool destroy_snapshot(keel_snapshot *snapshot)
{
    keel_snapshot_destroy(snapshot);
    return snapshot != NULL;
}

static bool destroy_clone(keel_world *clone)
{
    return clone && keel_world_destroy(clone) == KEEL_OK;
}

#define NOWHERE "/dev/null/world"
#define RENAME (&(keel_rename){ANY_TYPE(Age), OR("value", "absent", ERROR_ARGUMENT), NAME("years")})
#define UPGRADE OPTIONAL(DESC(keel_upgrade_desc, .renames = NEEDED(RENAME), .rename_count = 1))

static const keel_old_layout old_bytes = {.name = "Old", .encoding = KEEL_ENCODING_PLAIN};
#define OLD_VALUE \
    NEEDED((&(keel_old_value){&old_bytes, (const unsigned char *)"ab", 2, &(keel_error){0}}))

CALL_FOR(> 0, NO_WORLD, keel_old_value_count, OLD_VALUE, NEEDED(""));
CALL(NO_WORLD, keel_old_value_get, OLD_VALUE, OR(NEEDED("[1]"), "[2]", ERROR_MISSING),
     OR(CHOICE(keel_scalar, KEEL_SCALAR_F32), KEEL_SCALAR_ENTITY, ERROR_TYPE), OUT(float),
     OR(1, 2, ERROR_MISSING));

CALL_AS(NO_WORLD, keel_snapshot_create,
        destroy_snapshot(keel_snapshot_create(OPTIONAL(ALLOCATOR))));
CALL_AS(NO_WORLD, keel_snapshot_destroy,
        (keel_snapshot_destroy(OPTIONAL(keel_snapshot_create(NULL))), true));
CALL(IDLE_WORLD, keel_snapshot_take, NEEDED(s->blank), CTX);
CALL(IDLE_WORLD, keel_snapshot_restore, OR(NEEDED(s->snapshot), s->blank, ERROR_ARGUMENT), CTX);
CALL_AS(IDLE_WORLD, keel_world_clone,
        destroy_clone(keel_world_clone(CTX,
                                       OPTIONAL(DESC(keel_world_desc, .allocator = ALLOCATOR)))));

static keel_status set_up_successor(void *user, keel_world *world, size_t index)
{
    (void)user, (void)index;
    return keel_workload_create(world, "frame") ? KEEL_OK : keel_error_status();
}

/* A reload destroys the world that it is given, so it cannot have the village's. */
static bool reload_own_world(misuse_stage *s)
{
    keel_world *world = KEEL_WORLD(.threads = 1), *none = NULL;
    keel_snapshot *snapshots[] = {NEEDED(s->blank)};
    keel_status status = keel_reload(NEEDED(DESC(
        keel_reload_desc, .library = OR(NULL, (const void *)s, ERROR_ARGUMENT),
        .set_up = NEEDED(set_up_successor), .worlds = NEEDED(OR(&world, &none, ERROR_ARGUMENT)),
        .world_count = OR(1, 0, ERROR_ARGUMENT), .snapshots = NEEDED(snapshots),
        .snapshot_count = 1)));
    keel_world_destroy(world);
    return status == KEEL_OK;
}

CALL_AS(NO_WORLD, keel_reload, reload_own_world(s));
CALL(IDLE_WORLD, keel_world_write, CTX, NEEDED(tape_write), NULL);
CALL(IDLE_WORLD, keel_world_read, CTX, NEEDED(tape_read),
     tape_rewind(OR(&s->saved, &s->packed, ERROR_FORMAT)), OPTIONAL(DESC(keel_load_desc, )));
CALL(IDLE_WORLD, keel_world_save, CTX,
     OR(OR(NEEDED(s->path), "", ERROR_ARGUMENT), NOWHERE, ERROR_IO));
CALL(NO_WORLD, keel_file_replace, OR(OR(NEEDED(s->path), "", ERROR_ARGUMENT), NOWHERE, ERROR_IO),
     NEEDED(s->saved.bytes), s->saved.size);
CALL(NO_WORLD, keel_file_read, OR(OR(NEEDED(s->path), "", ERROR_ARGUMENT), NOWHERE, ERROR_IO),
     NEEDED(tape_write), NULL);
CALL(ANY_CONTEXT, keel_storage_get_hooks, CTX, ANY_TYPE(Age), NEEDED(DESC(keel_hooks_desc, )));
CALL(IDLE_WORLD, keel_world_load, CTX,
     OR(OR(NEEDED(s->path), "", ERROR_ARGUMENT), NOWHERE, ERROR_IO),
     OPTIONAL(DESC(keel_load_desc, .upgrade = UPGRADE)));
CALL(EXCLUSIVE, keel_entity_pack, CTX,
     NEEDED(DESC(keel_pack_desc, .entity_count = 2,
                 .entities = NEEDED(((keel_entity[]){LIVE(ELDER(0)),
                                                     OR(ELDER(1), ELDER(0), ERROR_ARGUMENT)})),
                 .types = OPTIONAL(((const keel_type *[]){
                     OR(KEEL_TYPE(Age), KEEL_TYPE(Visit), ERROR_TYPE), NULL})))),
     NEEDED(tape_write), NULL);
CALL(EXCLUSIVE, keel_entity_unpack, CTX, OR(NEEDED(s->packed.bytes), s->saved.bytes, ERROR_FORMAT),
     OR(s->packed.size, s->packed.size - 1, ERROR_FORMAT),
     OPTIONAL(DESC(keel_unpack_desc, .upgrade = UPGRADE)), OPTIONAL(&(keel_unpacked){0}));
