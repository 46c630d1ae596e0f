/* A program's world in Keel: its defaults, tracking, indexes and groups. */
#include "tests/model/playback.h"

#include <string.h>

void subject_create_world(subject *self)
{
    const program *source = self->stage.source;
    self->world = keel_world_create(&self->options);
    EXPECT(self, keel_clock_start(self->world, subject_start_time(source)));
    self->applied = (frame_spec){0};
    memset(self->accessors, 0, sizeof self->accessors);
    for (int type = 0; type < FLOAT_SUM; type++) {
        const type_spec *spec = &source->types[type];
        bytes initial;
        value_encode(&self->known, type, spec->initial, &initial);
        if ((spec->initial.data || spec->initial.key) && !spec->owns)
            EXPECT(self, keel_storage_set_default(self->world,
                                                  (keel_value){self->known.types[type], &initial}));
        if (spec->cap)
            EXPECT(self, keel_storage_set_log_cap(self->world, self->known.types[type], spec->cap));
    }
    for (int type = 0; type < TYPES; type++)
        EXPECT(self, account_bind(&self->accounts[type], self->world));
}

static keel_tally *need_tally(subject *self, const keel_tally_desc *desc)
{
    keel_tally *tally = keel_tally_find(self->world, desc->name);
    tally = tally ? tally : keel_tally_create_from(self->world, desc);
    EXPECT(self, tally ? KEEL_OK : keel_error_status());
    return tally;
}

static void find_tally(subject *self)
{
    const program *source = self->stage.source;
    const keel_type *const *types = self->known.types;
    keel_key keys[3] = {{types[source->watched], "key"},
                        {source->stratum == NONE ? NULL : types[source->stratum], "key"}};
    size_t strata = source->stratum != NONE;
    keel_tally_desc desc = {sizeof desc, "tally",   KEEL_COUNTED_CHANGES, types[source->tally_kind],
                            keys,        1 + strata};
    if (source->books)
        keys[desc.key_count++] = keel_key_old(keys[0]);
    self->tally = need_tally(self, &desc);
    for (int book = BOOK_SPAWNS; source->books && book <= BOOK_CENSUS; book++)
        need_tally(self, &(keel_tally_desc){sizeof desc, book_name(book), (keel_counted)book,
                                            desc.kind, keys + 1, strata});
}

void subject_track(subject *self)
{
    for (int type = 0; type < TYPES; type++) {
        const type_spec *spec = &self->stage.source->types[type];
        unsigned tracking = (spec->tracks_inserted ? KEEL_TRACK_INSERTED : 0U) |
                            (spec->tracks_modified ? KEEL_TRACK_MODIFIED : 0U);
        if (tracking)
            EXPECT(self, keel_storage_track(self->world, self->known.types[type],
                                            (keel_tracking)tracking));
    }
    if (self->stage.source->watched != NONE)
        EXPECT(self,
               keel_change_watch(self->world, self->known.types[self->stage.source->watched]));
    if (self->stage.source->tally_kind != NONE)
        find_tally(self);
}

void subject_set_indexes(subject *self, const frame_spec *frame)
{
    static const keel_index_level levels[] = {KEEL_INDEX_NONE, KEEL_INDEX_COUNT, KEEL_INDEX_FULL};
    for (int i = 0; i < self->stage.source->index_count; i++) {
        const index_spec *index = &self->stage.source->indexes[i];
        keel_key keys[DERIVED + 2];
        size_t count = 0;
        for (int type = 0; type <= DERIVED; type++)
            if (HAS(index->keys, type))
                keys[count++] = (keel_key){self->known.types[type], "key"};
        if (frame->index_levels[i] != self->applied.index_levels[i])
            EXPECT(self, keel_index_set(self->world, levels[frame->index_levels[i]],
                                        self->known.types[index->kind], keys, count));
        /* A full index comes with one that weighs by a key, and goes when they are all dropped. */
        if (count && frame->index_levels[i] == 2 && self->applied.index_levels[i] != 2) {
            keys[count] = keys[0];
            EXPECT(self, keel_index_set(self->world, KEEL_INDEX_WEIGHTED,
                                        self->known.types[index->kind], keys, count + 1));
        }
        self->applied.index_levels[i] = frame->index_levels[i];
    }
}

void subject_set_groups(subject *self, mask groups)
{
    for (int i = 0; i < self->stage.source->group_count; i++) {
        group_lists lists;
        const keel_group_desc *desc =
            group_describe(&self->known, self->stage.source->groups[i], &lists);
        if (HAS(groups & ~self->applied.groups, i))
            EXPECT(self, keel_group_create(self->world, desc));
        if (HAS(self->applied.groups & ~groups, i))
            EXPECT(self, keel_group_drop(self->world, desc));
    }
    self->applied.groups = groups;
}
