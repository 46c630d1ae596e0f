/* What happens between runs in the restored mode: going back to a snapshot after a detour, moving
 * to a new world by a file or a clone, and replacing a system. */
#include "tests/model/playback.h"

#include <stdlib.h>
#include <string.h>

/* Runs frames that must leave no mark. */
static void take_detour(subject *self, bool visitor_first)
{
    keel_snapshot *snapshot = keel_snapshot_create(&self->memory.allocator);
    EXPECT(self, keel_snapshot_take(snapshot, self->world));
    bookmark place = subject_bookmark(self);
    mask groups = self->applied.groups;
    bool had_visitor = self->has_visitor;
    subject_run_frame(self, self->stage.source->frame_count - 1);
    subject_run_frame(self, 0);
    subject_set_visitor(self, had_visitor && visitor_first);
    EXPECT(self, keel_snapshot_restore(snapshot, self->world));
    keel_snapshot_destroy(snapshot);
    subject_go_back(self, &place);
    self->applied.groups = groups;
    self->restored = true;
    subject_set_visitor(self, had_visitor);
}

typedef struct file {
    unsigned char *bytes;
    size_t size, capacity, read;
} file;

static keel_status write_bytes(void *user, const void *data, size_t size)
{
    file *to = user;
    to->bytes = make_room(to->bytes, to->size + size, &to->capacity, 1);
    memcpy(to->bytes + to->size, data, size);
    to->size += size;
    return KEEL_OK;
}

static keel_status read_bytes(void *user, void *data, size_t size, size_t *count)
{
    file *from = user;
    *count = size < from->size - from->read ? size : from->size - from->read;
    memcpy(data, from->bytes + from->read, *count);
    from->read += *count;
    return KEEL_OK;
}

/* The new world's systems are added either before or after the file is read. */
static void move_by_file(subject *self, bool systems_first)
{
    file saved = {0};
    mask groups = self->applied.groups;
    EXPECT(self, keel_world_write(self->world, write_bytes, &saved));
    EXPECT(self, keel_world_destroy(self->world));
    subject_create_world(self);
    if (systems_first) {
        subject_track(self);
        subject_set_indexes(self, &self->stage.source->frames[self->stage.frame]);
        subject_build_workload(self);
    }
    EXPECT(self, keel_world_read(self->world, read_bytes, &saved, NULL));
    if (!systems_first) {
        subject_track(self);
        subject_build_workload(self);
    }
    self->applied.groups = groups;
    free(saved.bytes);
}

static void move_to_clone(subject *self)
{
    keel_world *clone = keel_world_clone(self->world, NULL);
    if (!clone) {
        trace_fault(self->record, "cloning: %s", keel_error_message());
        return;
    }
    EXPECT(self, keel_world_destroy(self->world));
    self->world = clone;
    memset(self->accessors, 0, sizeof self->accessors);
    subject_track(self);
    subject_build_workload(self);
}

/* Local components stay on the entities that are alive, and so survive this. */
static void restore_in_place(subject *self)
{
    keel_snapshot *snapshot = keel_snapshot_create(&self->memory.allocator);
    EXPECT(self, keel_snapshot_take(snapshot, self->world));
    EXPECT(self, keel_snapshot_restore(snapshot, self->world));
    keel_snapshot_destroy(snapshot);
}

static void restore_somehow(subject *self, uint64_t choice)
{
    const program *source = self->stage.source;
    /* After a restore a local cursor sees every row again, and the watch of a property with both
     * local and shared sources starts afresh. */
    if (source->local_cursor || (source->watched == DERIVED && source->types[source->addend].local))
        return;
    if (local_types(source))
        restore_in_place(self);
    else if (choice < 2)
        take_detour(self, choice);
    else if (choice < 4)
        move_by_file(self, choice % 2);
    else
        move_to_clone(self);
    self->restored = true;
    subject_set_indexes(self, &source->frames[self->stage.frame]);
    EXPECT(self, keel_state_validate(self->world->state));
}

void subject_disturb(subject *self)
{
    if (!self->disturbances)
        return;
    const program *source = self->stage.source;
    uint64_t next = mix(self->disturbances, 1) | 1;
    uint64_t choice = (next >> 1) % 14;
    int system = (int)((next >> 16) % (uint64_t)source->system_count);
    self->disturbances = 0; /* A detour has none of its own. */
    if (choice < 5)
        restore_somehow(self, choice);
    /* A new condition would start afresh. */
    else if (choice == 5 && !script_is_condition(&source->scripts[FIRST_CONDITION + system]) &&
             (system != source->visitor || self->has_visitor))
        subject_replace_system(self, system);
    self->disturbances = next;
}
