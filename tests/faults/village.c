/* Building the village, and the hooks of the values that it owns. */
#include "tests/faults/village.h"

uint64_t village_mix(uint64_t digest, uint64_t number)
{
    digest ^= number;
    return test_random(&digest);
}

int village_ascending(void *user, const void *a, const void *b)
{
    (void)user;
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static keel_status load_note(void *user, void *value, const void *bytes, size_t size)
{
    const keel_allocator *allocator = user;
    Note *note = value;
    if (size != sizeof *note->number)
        return keel_error_set(KEEL_ERROR_FORMAT, "a note has four bytes");
    note->number = allocator->allocate(allocator->user, size, size);
    if (!note->number)
        return keel_error_set(KEEL_ERROR_MEMORY, "out of memory for a note");
    memcpy(note->number, bytes, size);
    return KEEL_OK;
}

static keel_status copy_note(void *user, void *copy, const void *value)
{
    return load_note(user, copy, ((const Note *)value)->number, sizeof(int32_t));
}

static keel_status save_note(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, ((const Note *)value)->number, sizeof(int32_t));
}

static void destroy_note(void *user, void *value)
{
    const keel_allocator *allocator = user;
    allocator->release(allocator->user, ((Note *)value)->number, sizeof(int32_t), sizeof(int32_t));
}

keel_status village_bind_hooks(village *self, keel_world *world)
{
    return keel_storage_set_hooks(
        world, KEEL_TYPE(Note),
        KEEL_DESC(keel_hooks_desc, .user = &self->memory.allocator, .destroy = destroy_note,
                  .copy = copy_note, .save = save_note, .load = load_note, .resource = "notes"));
}

keel_status village_give_note(village *self, keel_ctx *ctx, keel_entity entity, bool queued)
{
    Note note;
    keel_status status = load_note(&self->memory.allocator, &note, &(int32_t){7}, sizeof(int32_t));
    if (status != KEEL_OK)
        return status;
    status =
        (queued ? keel_command_set : keel_component_set)(ctx, entity, KEEL_VALUE_AT(Note, &note));
    if (status != KEEL_OK)
        destroy_note(&self->memory.allocator, &note);
    return status;
}

static keel_status populate(village *self)
{
    keel_world *world = self->world;
    Age ages[VILLAGE_MORTALS];
    for (Age i = 0; i < VILLAGE_MORTALS; i++)
        ages[i] = i * 7 % VILLAGE_MORTALS;
    for (Age i = 0; i < VILLAGE_ELDERS; i++) {
        VILLAGE_TRY(
            self,
            STATUS_OF(
                (self->elders[i] = KEEL_SPAWN_KIND(world, Person, KEEL_VALUE(Age, 80 + i))).bits));
        VILLAGE_TRY(self, village_give_note(self, world, self->elders[i], false));
    }
    const keel_value columns[] = {KEEL_VALUE_AT(Age, ages), KEEL_VALUE(Mortal)};
    VILLAGE_TRY(self, keel_kind_spawn_many(world, KEEL_KIND_OF(Person), VILLAGE_MORTALS, columns,
                                           COUNT_OF(columns), NULL));
    VILLAGE_TRY(self, keel_entity_attach(world, self->elders[1], self->elders[0]));
    VILLAGE_TRY(self, KEEL_SET_LINK(world, self->elders[2], self->elders[3], Trusts, 1));
    VILLAGE_TRY(self, KEEL_SET_UNIQUE(world, Weather, 3));
    VILLAGE_TRY(self, STATUS_OF(KEEL_EVERY(world, self->elders[0], 0.75, Alarm).bits[0]));
    return KEEL_OK;
}

static void wake(keel_world *world, keel_entity entity, const void *event, void *user)
{
    (void)event;
    (void)user;
    KEEL_COMMAND_DELETE(world, entity, Asleep);
    KEEL_SEND(world, entity, Visit, entity);
}

keel_status village_build(village *self)
{
    const keel_allocator *allocator = &self->memory.allocator;
    VILLAGE_TRY(self,
                STATUS_OF(self->world = keel_world_create(KEEL_DESC(
                              keel_world_desc, .allocator = allocator, .threads = self->threads,
                              .force_sharing = true, .auto_group = self->auto_group))));
    keel_world *world = self->world;
    VILLAGE_TRY(self, STATUS_OF(self->grid = keel_grid_create(
                                    KEEL_DESC(keel_grid_desc, .dimensions = 2, .radius = 2,
                                              .period = {16, 16}, .allocator = allocator))));
    VILLAGE_TRY(self, village_bind_hooks(self, world));
    VILLAGE_TRY(self, keel_storage_set_default(world, KEEL_VALUE(Position, 1, 1)));
    VILLAGE_TRY(self, keel_storage_track(world, KEEL_TYPE(Status), KEEL_TRACK_CHANGED));
    VILLAGE_TRY(self, keel_storage_set_log_cap(world, KEEL_TYPE(Visit), 500));
    VILLAGE_TRY(self, KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Status)));
    VILLAGE_TRY(self, keel_timer_set_handler(world, KEEL_TYPE(Alarm), wake, NULL));
    keel_status status = populate(self);
    if (status != KEEL_OK)
        return status;

    /* These find a world that is full already. */
    VILLAGE_TRY(self, keel_group_create(world, KEEL_GROUP(Position, Speed)));
    VILLAGE_TRY(self, keel_group_create(world, KEEL_DESC(keel_group_desc,
                                                         .owned = KEEL_TYPES(Position, Speed),
                                                         .excluded = KEEL_TYPES(Asleep))));
    VILLAGE_TRY(self, KEEL_INDEX(world, KEEL_INDEX_FULL, Person, KEEL_KEY(Age)));
    VILLAGE_TRY(self,
                KEEL_INDEX(world, KEEL_INDEX_WEIGHTED, Person, KEEL_KEY(Status), KEEL_KEY(Status)));
    VILLAGE_TRY(self,
                KEEL_INDEX(world, KEEL_INDEX_COUNT, Person, KEEL_KEY(Adult), KEEL_KEY(Status)));
    VILLAGE_TRY(self, keel_change_watch(world, KEEL_TYPE(Status)));
    VILLAGE_TRY(self, STATUS_OF(self->cases = KEEL_TALLY(world, "cases", Person, KEEL_KEY(Status),
                                                         KEEL_KEY(Adult))));
    VILLAGE_TRY(self, STATUS_OF(self->cursor = keel_cursor_create(
                                    world, "visitor",
                                    KEEL_USES(KEEL_READS(Visit), KEEL_READS_DELETED(Note)))));
    return village_add_systems(self);
}

void village_open(village *self, unsigned threads)
{
    *self = (village){.threads = threads};
    test_allocator_init(&self->memory);
    REQUIRE(village_build(self) == KEEL_OK);
}

void village_close(village *self)
{
    keel_grid_destroy(self->grid);
    REQUIRE(keel_world_destroy(self->world) == KEEL_OK);
    CHECK_EQUAL(self->memory.bytes, 0);
}

keel_status village_drive(village *self, uint64_t steps)
{
    return keel_driver_run_steps(self->world, KEEL_DESC(keel_driver_desc, .step = self->frame),
                                 steps);
}

keel_status village_look(village *self)
{
    keel_ctx *ctx = keel_cursor_open(self->cursor);
    if (!ctx)
        return keel_error_status();
    size_t seen = keel_event_read(ctx, KEEL_TYPE(Visit)).count +
                  keel_storage_read_deleted(ctx, KEEL_TYPE(Note)).count;
    self->observed = village_mix(self->observed, seen);
    return keel_cursor_close(self->cursor);
}
