/* One run of a program on Keel: what the files that build it, run it and restore it share. */
#ifndef KEEL_TESTS_MODEL_PLAYBACK_H
#define KEEL_TESTS_MODEL_PLAYBACK_H

#include "tests/model/monitor.h"
#include "tests/model/subject.h"
#include "tests/support/allocator.h"

typedef struct subject subject;

/* The notes of one slice. */
typedef struct slice_notes {
    notes notes;
    struct slice_notes *next;
} slice_notes;

/* The user pointer of a system or a set. */
typedef struct performer {
    subject *owner;
    int runner;
    _Atomic(slice_notes *) slices;
} performer;

struct subject {
    names known;
    account accounts[TYPES];
    stage stage;
    trace *record;
    test_allocator memory;
    keel_world_desc options;
    keel_world *world;
    keel_workload *workload;
    keel_cursor *cursor;
    keel_cursor *witness; /* It reads the changes of the watched type. */
    uint64_t handled_sum; /* Of the changes that its handler has had in this frame. */
    keel_cursor *screen;  /* It and the next are local, and may be null. */
    keel_workload *render;
    keel_tally *tally;
    keel_accessor accessors[TYPES]; /* Of the world. */
    bool has_visitor;
    bool restored;         /* At some time. */
    uint64_t disturbances; /* 0 unless the world is to be disturbed. */
    performer performers[RUNNERS];
    frame_spec applied; /* The groups and indexes that the world has. */
    monitor watch;
    uint64_t look_draws;   /* 0 unless the world is to be looked at. */
    uint64_t depth_breaks; /* At the last survey. */
    struct {
        bool arranged;
        uint32_t full_blocks;
    } orders[DERIVED]; /* Of each type, at the last survey. */
};

/* Records a fault unless a call succeeds. */
#define EXPECT(self, call) subject_expect(self, call, #call)

static inline void subject_expect(subject *self, keel_status result, const char *call_text)
{
    if (result != KEEL_OK)
        trace_fault(self->record, "%.40s: %s", call_text, keel_error_message());
}

static inline subject_call subject_begin_call(subject *self, int runner, keel_ctx *ctx)
{
    return (subject_call){.call = {.ecs = &subject_ecs, .stage = &self->stage, .runner = runner},
                          .owner = self,
                          .record = self->record,
                          .tally = self->tally,
                          .known = &self->known,
                          .accounts = self->accounts,
                          .ctx = ctx,
                          .notes = &self->record->of[runner]};
}

/* ---- subject_world.c ---- */

void subject_create_world(subject *self);

/* Turns on tracking, the watch and the tally. It may be repeated. */
void subject_track(subject *self);

void subject_set_indexes(subject *self, const frame_spec *frame);
void subject_set_groups(subject *self, mask groups);

/* ---- subject_order.c ---- */

/* Lets types go, brings them in and starts compactions, as a frame says. */
void subject_steer_order(subject *self, const frame_spec *frame);

/* Counts what has become of the arranged types since the last call, as features. */
void subject_survey_order(subject *self);

/* Counts the features of a split system's run that had several slices. */
void subject_survey_slices(subject *self, const script *body);

/* ---- subject_systems.c ---- */

/* Makes the workload and the cursors. */
void subject_build_workload(subject *self);

/* Adds or removes the visitor, if the program has one. */
void subject_set_visitor(subject *self, bool wanted);

/* Replaces a system with its like. */
void subject_replace_system(subject *self, int system);

/* Moves the notes of a system's slices to the trace, in slice order; or if it is cut by cost, in
 * the order of its rows' handles. */
void subject_gather_slices(subject *self, int system);

/* ---- subject_run.c ---- */

void subject_run_frame(subject *self, int number);

/* What scripts change outside the world, to be put back after frames that must leave no mark. */
typedef struct bookmark {
    stage stage;
    size_t note_counts[RUNNERS];
} bookmark;

bookmark subject_bookmark(const subject *self);
void subject_go_back(subject *self, const bookmark *place);

/* ---- subject_look.c ---- */

/* Perhaps makes some read-only calls on the world, which may have a loop open. */
void subject_look(subject *self);

/* The same as subject_ecs, with a look after each op. */
extern const ecs looking_ecs;

/* A hash of the bytes that the world saves. */
uint64_t subject_hash_file(subject *self);

/* ---- subject_local.c ---- */

/* Each creates its reader if the world lacks it, reads all that it can, and may destroy it. */
keel_status subject_use_local_cursor(subject *self, uint64_t choice);
keel_status subject_run_local_workload(subject *self, uint64_t choice);

/* ---- subject_restore.c ---- */

/* Between runs, perhaps does something that must leave no mark. */
void subject_disturb(subject *self);

#endif
