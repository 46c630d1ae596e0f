/* Calls on worlds, types, entities, storages, commands, events and views. */
#include "tests/faults/misuse.h"

#define VALUES NEEDED(&VALUE(EDITED(Age))), OR(1, KEEL_MAX_SPAWN_VALUES + 1, ERROR_LIMIT)
#define GROUP(first, second)                                                             \
    NEEDED(DESC(keel_group_desc, .owned = NEEDED(((const keel_type *[]){                 \
                                     OR(KEEL_TYPE(first), KEEL_TYPE(Visit), ERROR_TYPE), \
                                     KEEL_TYPE(second), NULL}))))

static bool keep_all(void *user, keel_entity entity, const void *value)
{
    (void)user, (void)entity, (void)value;
    return true;
}

static void take_nothing(void *user, keel_entity entity, void *value)
{
    (void)user, (void)entity, (void)value;
}

static void skip_piece(void *user, size_t piece)
{
    (void)user, (void)piece;
}

static bool destroy_if_made(keel_world *world)
{
    return world && keel_world_destroy(world) == KEEL_OK;
}

static bool destroy_village(misuse_stage *s)
{
    keel_world *world = OPTIONAL(s->ctx);
    if (keel_world_destroy(world) != KEEL_OK)
        return false;
    if (world)
        s->village.world = NULL;
    return true;
}

CALL_AS(NO_WORLD, keel_world_create,
        destroy_if_made(keel_world_create(OPTIONAL(DESC(keel_world_desc, .allocator = ALLOCATOR,
                                                        .threads = OR(1, KEEL_MAX_THREADS + 1,
                                                                      ERROR_LIMIT))))));
CALL_AS(IDLE_WORLD, keel_world_destroy, destroy_village(s));
CALL_FOR(> 0, EXCLUSIVE, keel_world_list_types, CTX, OPTIONAL((const keel_type *[1]){0}), 1);
CALL(IDLE_WORLD, keel_world_flush, CTX);
CALL(IDLE_WORLD, keel_world_trim, CTX);
CALL(EXCLUSIVE, keel_world_memory, CTX,
     OR(KEEL_MEMORY_OTHER, (keel_memory_category)12, ERROR_ARGUMENT), OUT(size_t));
CALL(IDLE_WORLD, keel_world_advise, CTX, OUT(const keel_advice *), OUT(size_t));
CALL_FOR(!= NULL, IDLE_WORLD, keel_world_get_arrangement, CTX);

CALL(ANY_CONTEXT, keel_ctx_status, CTX);

static keel_status try_nothing(void *user, keel_world *world)
{
    (void)user;
    (void)world;
    return KEEL_OK;
}

CALL(IDLE_WORLD, keel_world_try, CTX, NEEDED(try_nothing), NULL);
CALL_FOR(.count > 0, ANY_CONTEXT, keel_ctx_slice, CTX);
CALL_FOR(== NULL, NO_WORLD, keel_ctx_user, OPTIONAL(s->other));
CALL_FOR(!= NULL, ANY_CONTEXT, keel_ctx_scratch, CTX, OR(8, SIZE_MAX, ERROR_MEMORY));
CALL(ANY_CONTEXT, keel_ctx_parallel_for, CTX, 2, NEEDED(skip_piece), NULL);
CALL(ANY_CONTEXT, keel_ctx_parallel_for_guarded, CTX, 2, NEEDED(skip_piece), NULL, NULL);
CALL_AS(ANY_CONTEXT, keel_ctx_fail,
        keel_ctx_fail(CTX, "on purpose") == KEEL_ERROR_SYSTEM && !keel_error_set(KEEL_OK, "none"));

CALL_FOR(!= NULL, NO_WORLD, keel_type_register, ANY_TYPE(Age));
CALL_FOR(!= NULL, NO_WORLD, keel_type_register,
         DESC(keel_type, .name = NAME("Fresh"), .role = CHOICE(keel_role, KEEL_ROLE_UNIQUE),
              .size = OR(4, KEEL_MAX_TYPE_SIZE + 4, ERROR_LIMIT),
              .flags = OR(0, 64, ERROR_ARGUMENT), .field_count = 1,
              .fields = NEEDED((&(keel_field){NAME("x"), CHOICE(keel_scalar, KEEL_SCALAR_I32),
                                              OR(0, SIZE_MAX, ERROR_ARGUMENT),
                                              OR(1, SIZE_MAX, ERROR_ARGUMENT)}))));
CALL_FOR(!= NULL, NO_WORLD, keel_type_find, OR(NAME("Age"), "Unheard of", ERROR_MISSING));
CALL_FOR(> 0, NO_WORLD, keel_type_list_dependents, ANY_TYPE(Age),
         OPTIONAL((const keel_type *[1]){0}), 1);

CALL_FOR(.bits != 0, DECLARED, keel_entity_spawn, CTX, VALUES);
CALL(DECLARED, keel_entity_spawn_many, CTX, OR(1, SIZE_MAX, ERROR_LIMIT), VALUES,
     OPTIONAL(&(keel_entity){0}));
CALL(EXCLUSIVE, keel_entity_despawn, CTX, LIVE(ELDER(1)));
CALL(EXCLUSIVE, keel_entity_despawn_tree, CTX, LIVE(ELDER(0)));
CALL(EXCLUSIVE, keel_entity_strip, CTX, LIVE(ELDER(1)));
CALL(EXCLUSIVE, keel_entity_reserve_despawns, CTX, OR(100, SIZE_MAX, ERROR_LIMIT));
CALL_FOR(.bits != 0, EXCLUSIVE, keel_entity_clone, CTX, LIVE(ELDER(0)));
CALL_FOR(.bits != 0, EXCLUSIVE, keel_entity_move, CTX, LIVE(ELDER(0)),
         OR(NEEDED(s->other), s->ctx, ERROR_ARGUMENT));
CALL_FOR(== true, DECLARED, keel_entity_is_alive, CTX, ASKED(ELDER(0)));
CALL_FOR(== false, NO_WORLD, keel_entity_is_pending, OR(ELDER(0), KEEL_NO_ENTITY, OK));
CALL_FOR(> 0, DECLARED, keel_entity_count, CTX);
CALL(DECLARED, keel_entity_disable, CTX, LIVE(ELDER(1)));
CALL(DECLARED, keel_entity_disable_tree, CTX, LIVE(ELDER(0)));
CALL(DECLARED, keel_entity_enable, CTX, LIVE(ELDER(0)));
CALL(DECLARED, keel_entity_attach, CTX, LIVE(ELDER(1)),
     OR(LIVE_OR_NULL(ELDER(2)), ELDER(1), ERROR_CONFLICT));
CALL(DECLARED, keel_entity_attach_before, CTX, OR(LIVE(ELDER(2)), ELDER(0), ERROR_CONFLICT),
     LIVE(ELDER(1)));

CALL(DECLARED, keel_component_set, CTX, LIVE(ELDER(0)), VALUE(EDITED(Age)));
CALL(DECLARED, keel_component_set, CTX, OR(KEEL_NO_ENTITY, ELDER(0), ERROR_TYPE),
     VALUE(KEEL_TYPE(Weather)));
CALL(DECLARED, keel_component_set_if_different, CTX, LIVE(ELDER(0)), VALUE(EDITED(Age)),
     OPTIONAL(&(bool){0}));
CALL_FOR(!= NULL, DECLARED, keel_component_get, CTX, ASKED(ELDER(0)), COMPONENT(Age));
CALL_FOR(!= NULL, DECLARED, keel_component_get, CTX, ASKED(ELDER(0)), KEEL_TYPE(Adult));
CALL_FOR(!= NULL, DECLARED, keel_component_get_mutable, CTX, ASKED(ELDER(0)), EDITED(Age));
CALL_FOR(== true, DECLARED, keel_component_has, CTX, ASKED(ELDER(0)), COMPONENT(Age));
CALL(DECLARED, keel_component_remove, CTX, LIVE(ELDER(0)),
     OR(EDITED(Age), KEEL_TYPE(Spare), ERROR_MISSING), OUT(Age));
CALL(DECLARED, keel_component_delete, CTX, LIVE(ELDER(0)),
     OR(EDITED(Age), KEEL_TYPE(Spare), ERROR_MISSING));

#define LIST(last) NEEDED(((const keel_entity[]){ELDER(0), last})), OR(2, SIZE_MAX, ERROR_LIMIT)
CALL(DECLARED, keel_component_set_many, CTX, LIST(LIVE(ELDER(1))),
     VALUE(OR(EDITED(Spare), KEEL_TYPE(Weather), ERROR_TYPE)));
CALL(DECLARED, keel_component_delete_many, CTX, LIST(ASKED(ELDER(1))),
     OR(EDITED(Age), KEEL_TYPE(Weather), ERROR_TYPE));
CALL(EXCLUSIVE, keel_entity_despawn_many, CTX, LIST(ASKED(ELDER(1))));

/* Calls `function` through a new accessor of Age, whose failure to be made is the call's. A null or
 * zeroed one has no context, which therefore keeps no failure. */
#define THROUGH(test, function, ...) \
    CALL_AS(DECLARED, function,      \
            (accessor = KEEL_ACCESSOR(CTX, Age)).ctx &&function(ACCESSOR, __VA_ARGS__) test)
#define ACCESSOR                                                             \
    OR(OR(&accessor, (s->ctx_passed = false, &no_accessor), ERROR_ARGUMENT), \
       (s->ctx_passed = false, NULL), ERROR_ARGUMENT)
#define ITS_TYPE OR(ANY_TYPE(Age), KEEL_TYPE(Spare), ERROR_TYPE)
static keel_accessor accessor, no_accessor;
CALL_FOR(.ctx != NULL, DECLARED, keel_accessor_make, CTX, COMPONENT(Age));
THROUGH(!= NULL, keel_accessor_get, ASKED(ELDER(0)), ITS_TYPE);
THROUGH(!= NULL, keel_accessor_get_mutable, ASKED(ELDER(0)), ITS_TYPE);
THROUGH(== true, keel_accessor_has, ASKED(ELDER(0)), ITS_TYPE);
THROUGH(== KEEL_OK, keel_accessor_set, LIVE(ELDER(0)), VALUE(ITS_TYPE));
THROUGH(== KEEL_OK, keel_accessor_remove, LIVE(ELDER(0)), ITS_TYPE, OUT(Age));
THROUGH(== KEEL_OK, keel_accessor_delete, LIVE(ELDER(0)), ITS_TYPE);

CALL(IDLE_WORLD, keel_storage_track, CTX, STORED(Age), CHOICE(keel_tracking, KEEL_TRACK_CHANGED));
CALL(IDLE_WORLD, keel_storage_set_hooks, CTX,
     OR(OR(ANY_TYPE(Spare), KEEL_TYPE(Adult), ERROR_TYPE), KEEL_TYPE(Note), ERROR_BUSY),
     OPTIONAL(DESC(keel_hooks_desc, .resource = OR("log", "", ERROR_ARGUMENT))));
CALL(IDLE_WORLD, keel_storage_set_default, CTX,
     VALUE(OR(ANY_TYPE(Age), KEEL_TYPE(Adult), ERROR_TYPE)));
CALL(IDLE_WORLD, keel_storage_set_log_cap, CTX, ANY_TYPE(Visit), OR(1, SIZE_MAX, OK));
CALL_FOR(.count > 0, DECLARED, keel_storage_column, CTX, STORED(Age));
CALL(DECLARED, keel_storage_reserve, CTX, STORED(Age), OR(1000, SIZE_MAX, ERROR_LIMIT));
CALL(DECLARED, keel_storage_shrink, CTX, STORED(Age));
CALL(DECLARED, keel_storage_clear, CTX, EDITED(Age));
CALL(DECLARED, keel_storage_retain, CTX, EDITED(Age), NEEDED(keep_all), NULL);
CALL(DECLARED, keel_storage_drain, CTX, EDITED(Age), NEEDED(take_nothing), NULL);
CALL(DECLARED, keel_storage_sort, CTX, OR(STORED(Age), KEEL_TYPE(Speed), ERROR_CONFLICT),
     NEEDED(village_ascending), NULL);
CALL(EXCLUSIVE, keel_storage_memory, CTX, OPTIONAL(KEEL_TYPE(Age)), OUT(keel_memory));

CALL(IDLE_WORLD, keel_group_create, CTX,
     OR(GROUP(Age, Depth), KEEL_GROUP(Age, Speed), ERROR_CONFLICT));
CALL(IDLE_WORLD, keel_group_drop, CTX,
     OR(GROUP(Position, Speed), KEEL_GROUP(Age, Depth), ERROR_MISSING));
CALL(DECLARED, keel_group_count, CTX,
     OR(GROUP(Position, Speed), KEEL_GROUP(Age, Depth), ERROR_MISSING), OUT(size_t));
CALL(DECLARED, keel_group_sort, CTX,
     OR(NEEDED(DESC(keel_group_desc, .owned = KEEL_TYPES(Position, Speed),
                    .excluded = KEEL_TYPES(Asleep))),
        KEEL_GROUP(Position, Speed), ERROR_CONFLICT),
     OR(ANY_TYPE(Speed), KEEL_TYPE(Age), ERROR_ARGUMENT), NEEDED(village_ascending), NULL);

CALL_FOR(.bits != 0, DECLARED, keel_command_spawn, CTX, VALUES);
CALL(DECLARED, keel_command_despawn, CTX, ASKED(ELDER(0)));
CALL(DECLARED, keel_command_despawn_tree, CTX, ASKED(ELDER(0)));
CALL(DECLARED, keel_command_set, CTX, ASKED(ELDER(0)), VALUE(EDITED(Age)));
CALL(DECLARED, keel_command_delete, CTX, ASKED(ELDER(0)), EDITED(Age));
CALL(DECLARED, keel_command_disable, CTX, ASKED(ELDER(1)));
CALL(DECLARED, keel_command_disable_tree, CTX, ASKED(ELDER(0)));
CALL(DECLARED, keel_command_enable, CTX, ASKED(ELDER(0)));
CALL(DECLARED, keel_command_attach, CTX, ASKED(ELDER(2)), ASKED(ELDER(0)));

CALL(DECLARED, keel_event_emit, CTX, VALUE(EVENT(Visit)));
CALL(DECLARED, keel_event_send, CTX, ASKED(ELDER(0)), VALUE(EVENT(Visit)));
CALL(DECLARED, keel_event_send_key, CTX, OR(1, UINT64_MAX, OK), VALUE(EVENT(Visit)));

CALL_FOR(!= NULL, NO_WORLD, keel_view_register, VIEW(Ages));
CALL_FOR(> 0, NO_WORLD, keel_view_chunk_size, VIEW(Ages));
CALL_FOR(> 0, DECLARED, keel_view_count, CTX, VIEW(Ages));
CALL_FOR(== false, DECLARED, keel_view_is_empty, CTX, VIEW(Ages));
CALL_FOR(== true, DECLARED, keel_view_lookup, CTX, VIEW(Ages), ASKED(ELDER(0)), OUT(Ages));

KEEL_VIEW(Patient, KEEL_WRITE_SOME(Status, status));

/* It returns the row even if it refuses it. */
static bool flag(misuse_stage *s)
{
    Patient patient;
    return KEEL_LOOKUP(s->ctx, Patient, ELDER(0), &patient) &&
           keel_flagger_flag(OPTIONAL(patient.status_flagger_), NEEDED(patient.status),
                             OR(0, 1000000, ERROR_ARGUMENT)) == 0 &&
           keel_error_status() == KEEL_OK;
}

CALL_AS(DECLARED, keel_flagger_flag, flag(s));

static bool exhaust(keel_loop *loop)
{
    while (keel_loop_next(loop).count)
        continue;
    return loop != NULL;
}

/* The loop is closed, which leaves it void. */
static keel_loop *ended_loop(misuse_stage *s)
{
    keel_loop *loop = keel_loop_begin(s->other, KEEL_VIEW_OF(Ages));
    exhaust(loop);
    return loop;
}

static bool end_early(misuse_stage *s)
{
    keel_loop *loop = keel_loop_begin(s->ctx, KEEL_VIEW_OF(Ages));
    bool began = keel_loop_next(loop).count;
    keel_loop_end(OPTIONAL(loop), OR(0, SIZE_MAX, OK), OR(1, SIZE_MAX, OK));
    keel_loop_end(loop, 0, 0);
    return began;
}

CALL_AS(DECLARED, keel_loop_begin, exhaust(keel_loop_begin(CTX, VIEW(Ages))));
CALL_AS(DECLARED, keel_loop_begin_list,
        exhaust(keel_loop_begin_list(CTX, VIEW(Ages), NEEDED((keel_entity[]){ASKED(ELDER(0))}),
                                     1)));
CALL_AS(DECLARED, keel_loop_begin_shuffled,
        exhaust(keel_loop_begin_shuffled(CTX, VIEW(Ages), NEEDED(&s->random))));
CALL_FOR(.count == 0, NO_WORLD, keel_loop_next, OPTIONAL(ended_loop(s)));
CALL_AS(DECLARED, keel_loop_end, end_early(s));

/* These need a context that has declared something, which no world has: they make their own. */
static bool as_reader(misuse_stage *s, bool (*read)(misuse_stage *s, keel_ctx *ctx))
{
    keel_ctx_status(s->other); /* It keeps the misuse of an earlier call. */
    keel_cursor *cursor = keel_cursor_create(
        s->other, "reader",
        KEEL_USES(KEEL_READS_INBOX(Visit), KEEL_READS_REMOVED(Age), KEEL_READS_DELETED(Age),
                  KEEL_EMITS(Total), KEEL_READS_CHANGES(Status), KEEL_ACCUMULATES(Depth, SUM),
                  KEEL_ACCUMULATES_IN("depths", Depth, MAX), KEEL_REACTS_TO(Ages),
                  KEEL_READS_DESPAWNED));
    if (!cursor)
        return false;
    keel_entity passer = KEEL_SPAWN(s->other, KEEL_VALUE(Age), KEEL_VALUE(Status, 1));
    KEEL_SET(s->other, passer, Status, 2);
    KEEL_SEND_KEY(s->other, 1, Visit, passer);
    KEEL_SEND(s->other, ELDER(0), Visit, passer);
    keel_entity_despawn(s->other, passer);
    KEEL_SPAWN(s->other, KEEL_VALUE(Age));
    keel_ctx *ctx = keel_ctx_status(s->other) == KEEL_OK ? keel_cursor_open(cursor) : NULL;
    bool result = ctx && read(s, OR(NEEDED(ctx), s->other, ERROR_BUSY));
    if (ctx)
        keel_cursor_close(cursor);
    keel_cursor_destroy(cursor);
    return result;
}

#define READER_CALL(test, function, ...)                                   \
    static bool function##_in(KEEL_UNUSED_ misuse_stage *s, keel_ctx *ctx) \
    {                                                                      \
        return function(ctx, __VA_ARGS__) test;                            \
    }                                                                      \
    CALL_AS(NO_WORLD, function, as_reader(s, function##_in))

#define UNDECLARED(type, Other) OR(type, KEEL_TYPE(Other), ERROR_ACCESS)
READER_CALL(.count > 0, keel_event_read, UNDECLARED(EVENT(Visit), Alarm));
READER_CALL(.count > 0, keel_event_read_inbox_key, 1, UNDECLARED(EVENT(Visit), Alarm));
READER_CALL(.count > 0, keel_event_read_inbox, ASKED(ELDER(0)), UNDECLARED(EVENT(Visit), Alarm));
READER_CALL(.count > 0, keel_storage_read_removed, UNDECLARED(ANY_TYPE(Age), Speed));
READER_CALL(.count > 0, keel_storage_read_deleted, UNDECLARED(ANY_TYPE(Age), Speed));
READER_CALL(.count > 0, keel_view_read_entered, VIEW(Ages));
static bool read_left(KEEL_UNUSED_ misuse_stage *s, keel_ctx *ctx)
{
    return keel_view_read_left(ctx, VIEW(Ages)).count == 0 && keel_error_status() == KEEL_OK;
}
CALL_AS(NO_WORLD, keel_view_read_left, as_reader(s, read_left));
static bool read_despawned(KEEL_UNUSED_ misuse_stage *s, keel_ctx *ctx)
{
    return keel_entity_read_despawned(ctx).count > 0;
}
CALL_AS(NO_WORLD, keel_entity_read_despawned, as_reader(s, read_despawned));
READER_CALL(.count > 0, keel_change_read, OR(ANY_TYPE(Status), KEEL_TYPE(Age), ERROR_MISSING));
READER_CALL(== KEEL_OK, keel_component_accumulate, ASKED(ELDER(0)),
            VALUE(UNDECLARED(ANY_TYPE(Depth), Speed)));
static Depth depths[2];
READER_CALL(== KEEL_OK, keel_array_accumulate, NEEDED(depths), 2, OR(1, 2, ERROR_ARGUMENT),
            VALUE(UNDECLARED(ANY_TYPE(Depth), Speed)));
READER_CALL(!= NULL, keel_reduction_part, OR(ANY_TYPE(Total), KEEL_TYPE(Age), ERROR_TYPE));

#define LINK(Type) OR(ANY_TYPE(Type), KEEL_TYPE(Age), ERROR_TYPE)

CALL(DECLARED, keel_link_set, CTX, LIVE(ELDER(0)), LIVE(ELDER(1)), VALUE(LINK(Trusts)));
CALL(DECLARED, keel_link_set_many, CTX, NEEDED(((keel_entity[]){ELDER(0), LIVE(ELDER(1))})),
     NEEDED(((keel_entity[]){LIVE(ELDER(2)), ELDER(2)})), 2, VALUE(LINK(Trusts)));
CALL(DECLARED, keel_link_delete, CTX, LIVE_OR_NULL(ELDER(2)), LIVE_OR_NULL(ELDER(3)), LINK(Trusts));
CALL_FOR(!= NULL, DECLARED, keel_link_get, CTX, ASKED(ELDER(2)), ASKED(ELDER(3)), LINK(Trusts));
CALL_FOR(.count > 0, DECLARED, keel_link_targets, CTX, ASKED(ELDER(2)), LINK(Trusts));
CALL_FOR(.count > 0, DECLARED, keel_link_sources, CTX, ASKED(ELDER(3)), LINK(Trusts));
CALL_FOR(.bits != 0, DECLARED, keel_link_target, CTX, ASKED(ELDER(2)), LINK(Trusts));
CALL_FOR(.bits != 0, ANY_CONTEXT, keel_link_sample, CTX,
         ((keel_links){1, NEEDED(&ELDER(0)), NEEDED(&(Trusts){1})}), LINK(Trusts),
         OR(OPTIONAL("value"), "weight", ERROR_TYPE), NEEDED(&s->random));
CALL_FOR(> 0, EXCLUSIVE, keel_entity_list_link_types, CTX, LIVE(ELDER(3)),
         OPTIONAL((const keel_type *[1]){NULL}), 1);
CALL(EXCLUSIVE, keel_csv_load_links, CTX, LINK(Trusts),
     OR(ANY_TYPE(Age), KEEL_TYPE(Position), ERROR_TYPE), OPTIONAL(KEEL_KIND_OF(Person)),
     NEEDED(DESC(keel_csv_load_desc, .bytes = NEEDED("from,to\n80,81\n"), .size = 14)),
     OPTIONAL(&(keel_csv_outcome){0}));
CALL(DECLARED, keel_command_set_link, CTX, ASKED(ELDER(0)), ASKED(ELDER(1)), VALUE(LINK(Trusts)));
CALL(DECLARED, keel_command_delete_link, CTX, ASKED(ELDER(0)), ASKED(ELDER(1)), LINK(Trusts));
