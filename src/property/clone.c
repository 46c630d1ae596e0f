/* Giving a new world the indexes, watches and tallies of another, all empty. */
#include "property/clone.h"

#include "property/index.h"
#include "property/watch.h"

static keel_status translate(keel_layout *layout, keel_state *state)
{
    for (size_t i = 0; i < layout->storage_count; i++)
        KEEL_TRY(keel_state_storage(state, layout->storages[i]->type, &layout->storages[i]));
    return KEEL_OK;
}

static keel_status clone_tally(keel_tally pattern, keel_world *clone)
{
    KEEL_TRY(translate(&pattern.layout, clone->state));
    return keel_tally_start(clone, &pattern) ? KEEL_OK : keel_error_status();
}

static keel_status clone_watch(const keel_watch *watch, keel_world *clone)
{
    if (watch->observer.access.events)
        KEEL_TRY(keel_change_watch(clone, watch->property->type));
    for (size_t i = 0; i < watch->tallies.count; i++)
        KEEL_TRY(clone_tally(*watch->tallies.items[i], clone));
    return KEEL_OK;
}

keel_status keel_properties_clone(const keel_state *state, keel_world *clone)
{
    const keel_properties *all = keel_properties_of(state);
    for (size_t i = 0; all && i < all->indexes.count; i++) {
        const keel_index *index = (const keel_index *)all->indexes.items[i];
        keel_layout layout = index->layout;
        KEEL_TRY(translate(&layout, clone->state));
        KEEL_TRY(keel_index_start(clone->state, &layout, index->level));
    }
    for (size_t i = 0; all && i < all->watches.count; i++)
        KEEL_TRY(clone_watch((const keel_watch *)all->watches.items[i], clone));
    for (size_t i = 0; all && i < all->tallies.count; i++)
        if (!all->tallies.items[i]->watch)
            KEEL_TRY(clone_tally(*all->tallies.items[i], clone));
    return KEEL_OK;
}
