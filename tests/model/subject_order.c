/* Steering archetype order, and counting which of its cases a program has reached. */
#include "grouping/choice.h"
#include "scheduler/plan/workload.h"
#include "storage/archetypes.h"
#include "system/pipeline.h"
#include "tests/model/playback.h"

#include <string.h>

static keel_storage *storage_of(const subject *self, int type)
{
    return keel_state_find(self->world->state, self->known.types[type]);
}

static void admit(subject *self, keel_storage *storage)
{
    keel_state *state = self->world->state;
    if (!state->archetypes)
        state->archetypes = keel_archetypes_create(&state->allocator);
    EXPECT(self, keel_archetypes_add_type(state->archetypes, storage));
}

void subject_steer_order(subject *self, const frame_spec *frame)
{
    for (int type = 0; type < DERIVED; type++) {
        keel_storage *storage = storage_of(self, type);
        /* Whether an empty storage exists depends on what has looked at it. */
        if (!storage || !storage->count)
            continue;
        keel_placement *placement = storage->placement;
        if (placement && HAS(frame->released, type)) {
            keel_archetypes_remove_type(self->world->state->archetypes, storage);
        } else if (placement && HAS(frame->compacted, type) && placement->complete) {
            placement->compacted += !placement->compacted;
            self->record->features[FEATURE_COMPACTING] += placement->full_count > 2;
        }
        if (HAS(frame->admitted, type) && !storage->placement &&
            keel_storage_may_be_arranged(storage))
            admit(self, storage);
        self->orders[type].arranged = storage->placement;
    }
}

void subject_survey_order(subject *self)
{
    uint64_t *features = self->record->features;
    /* Only a sort, or going back in time, starts this count again. */
    const keel_grouping *grouping = keel_grouping_find(self->world->state);
    uint64_t breaks = grouping ? grouping->depth_breaks : 0;
    features[FEATURE_DEPTHS_SORTED] += !self->restored && breaks < self->depth_breaks;
    self->depth_breaks = breaks;
    for (int type = 0; type < DERIVED; type++) {
        const keel_storage *storage = storage_of(self, type);
        const keel_placement *placement = storage ? storage->placement : NULL;
        uint32_t full = placement ? placement->full_count : 0;
        uint32_t full_before = self->orders[type].full_blocks;
        features[FEATURE_TYPE_CHOSEN] += placement && !self->orders[type].arranged;
        features[FEATURE_TYPE_LET_GO] += !placement && self->orders[type].arranged;
        self->orders[type].arranged = placement;
        self->orders[type].full_blocks = full;
        if (!placement || !placement->order.count)
            continue;
        features[FEATURE_ARRANGED]++;
        features[FEATURE_FULL_AND_PARTIAL_BLOCKS] += full && placement->partial_rows;
        features[FEATURE_SEALING] += full_before && full > full_before;
        features[FEATURE_UNSEALING] += full < full_before;
        features[FEATURE_GRADUAL_PLACING] += !placement->complete;
        features[FEATURE_UNREPAIRED_EDITS] += placement->has_changed_members;
    }
}

void subject_survey_slices(subject *self, const script *body)
{
    mask types = body->split ? self->stage.source->views[body->view].types & BITS(0, DERIVED) : 0;
    bool arranged = types & (types - 1);
    for (int type = 0; type < DERIVED; type++)
        arranged &= !HAS(types, type) || self->orders[type].arranged;
    self->record->features[FEATURE_ARRANGED_SLICES] += arranged;
    if (!script_is_cut_by_cost(body))
        return;
    const keel_plan *plan = &self->workload->plan;
    const char *name = runner_name((int)(body - self->stage.source->scripts));
    for (size_t i = 0; i < plan->nodes.count && keel_plan_is_current(&self->workload->plan); i++) {
        const keel_plan_node *node = &plan->nodes.items[i];
        if (strcmp(node->name, name) != 0)
            continue;
        bool in_pieces =
            node->in_pipeline &&
            plan->nodes.items[node->in_pipeline - 1].pipeline->way == KEEL_PIPELINE_IN_PIECES;
        self->record->features[in_pieces ? FEATURE_PIECES : FEATURE_COST_CUT]++;
    }
}
