/* What happens between frames in the restored mode: going back to a snapshot after a detour, moving
 * to a new world by a file or a clone, and replacing a system. */
#include "tests/model/playback.h"

#include <stdlib.h>
#include <string.h>

/* Runs frames that must leave no mark. */
static void take_detour(subject *self)
{
    keel_snapshot *snapshot = keel_snapshot_create(&self->memory.allocator);
    EXPECT(self, keel_snapshot_take(snapshot, self->world));
    bookmark place = subject_bookmark(self);
    mask groups = self->applied.groups;
    subject_run_frame(self, self->stage.source->frame_count - 1);
    subject_run_frame(self, 0);
    EXPECT(self, keel_snapshot_restore(snapshot, self->world));
    keel_snapshot_destroy(snapshot);
    subject_go_back(self, &place);
    self->applied.groups = groups;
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
    subject_build_workload(self);
}

void subject_disturb(subject *self, uint64_t choice)
{
    const program *source = self->stage.source;
    int system = (int)((choice >> 8) % (uint64_t)source->system_count);
    switch (choice % 10) {
    case 0:
    case 1:
        take_detour(self);
        break;
    case 2:
    case 3:
        move_by_file(self, choice % 2);
        break;
    case 4:
        move_to_clone(self);
        break;
    case 5:
        /* A new condition starts afresh. */
        if (!script_is_condition(&source->scripts[FIRST_CONDITION + system]))
            subject_replace_system(self, system);
        break;
    default:
        break;
    }
    EXPECT(self, keel_state_validate(self->world->state));
}
