/* Moving one storage's rows to where their blocks are.
 *
 * Every row that may hold the wrong entity is exchanged with the row of the right one. An exchange
 * never disturbs a row that is right, so the order of exchanges does not matter to those rows. */
#include "storage/place.h"

#include "base/invariant.h"
#include "storage/swap.h"

enum {
    BATCH_ROWS = 64,
    SEATS_AHEAD = 8,
    LARGEST_COPIED = 256, /* Bytes of a value. Larger ones are only ever exchanged. */
    /* A pass of compacting costs about as much as a run that meets this many breaks a block. */
    BREAKS_PER_PASS = 8,
    /* Stretches of this many blocks gain too little from being joined. */
    BLOCKS_PER_FREE_BREAK = 256,
    RUNS_PER_PASS = 64,
    LEAST_COMPACTED = 4
};

/* Rows that may hold the wrong entity, gathered so that their cache misses overlap. */
typedef struct batch {
    keel_storage *storage;
    size_t count;
    uint32_t rows[BATCH_ROWS], indices[BATCH_ROWS];
} batch;

KEEL_INLINE_ void exchange_rows_as(const batch *wrong, size_t size, bool by_hook)
{
    keel_storage *storage = wrong->storage;
    uint32_t *const *pages = storage->pages.items;
    keel_entity *entities = storage->entities;
    unsigned char *values = storage->values;
    bool stamped = storage->features & KEEL_FEATURE_STAMPS;
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < wrong->count; i++) {
        uint32_t from = *keel_page_entry(pages, wrong->indices[i]) - 1;
        KEEL_ASSERT(from < storage->count);
        __builtin_prefetch(&entities[from], 1);
        __builtin_prefetch(values + from * size, 1);
        __builtin_prefetch(keel_page_entry(pages, keel_entity_index(entities[wrong->rows[i]])), 1);
    }
    for (size_t i = 0; i < wrong->count; i++) {
        uint32_t *entry = keel_page_entry(pages, wrong->indices[i]);
        uint32_t to = wrong->rows[i];
        uint32_t from = *entry - 1;
        if (from == to)
            continue;
        keel_entity displaced = entities[to];
        entities[to] = entities[from];
        entities[from] = displaced;
        *keel_page_entry(pages, keel_entity_index(displaced)) = from + 1;
        *entry = to + 1;
        if (by_hook)
            keel_storage_swap_by_hook(storage, to, from);
        else
            keel_value_swap(values + to * size, values + from * size, size);
        if (stamped)
            keel_storage_swap_stamps(storage, to, from);
        uint32_t low = to < from ? to : from;
        lowest = low < lowest ? low : lowest;
    }
    keel_storage_cut_streak(storage, lowest);
    storage->shape += lowest != UINT32_MAX;
}

KEEL_INLINE_ void exchange_rows(const batch *wrong, size_t size)
{
    exchange_rows_as(wrong, size, false);
}

/* Calls an inline function with a constant for the commonest sizes, which makes a copy a few moves.
 */
#define WITH_SIZE(size, function, argument)  \
    ((size) == 0    ? function(argument, 0)  \
     : (size) == 4  ? function(argument, 4)  \
     : (size) == 8  ? function(argument, 8)  \
     : (size) == 12 ? function(argument, 12) \
     : (size) == 16 ? function(argument, 16) \
                    : function(argument, size))

KEEL_OUT_OF_LINE static void exchange(batch *wrong)
{
    if (wrong->storage->features & KEEL_FEATURE_MOVES)
        exchange_rows_as(wrong, wrong->storage->size, true);
    else
        WITH_SIZE(wrong->storage->size, exchange_rows, wrong);
    wrong->count = 0;
}

static inline void want(batch *wrong, uint32_t row, uint32_t index)
{
    const keel_storage *storage = wrong->storage;
    KEEL_ASSERT(row < storage->count);
    __builtin_prefetch(&storage->entities[row], 1);
    __builtin_prefetch(keel_page_entry(storage->pages.items, index), 1);
    __builtin_prefetch(keel_storage_value(storage, row), 1);
    wrong->rows[wrong->count] = row;
    wrong->indices[wrong->count] = index;
    if (++wrong->count == BATCH_ROWS)
        exchange(wrong);
}

static void want_block(batch *wrong, const keel_placement *placement, uint32_t block)
{
    const keel_archetypes *all = placement->all;
    const uint32_t *members = all->members.items + block * KEEL_BLOCK_ROWS;
    uint32_t first = placement->blocks.items[block].first;
    for (uint32_t i = 0, count = all->blocks.items[block].count; i < count; i++)
        want(wrong, first + i, members[i]);
}

keel_status keel_placement_reserve(keel_placement *placement, size_t full)
{
    const keel_archetypes *all = placement->all;
    if (!KEEL_ARRAY_RESERVE(all->allocator, &placement->order, full + all->list.count + 1))
        return KEEL_ERROR_MEMORY;
    return keel_bitset_reserve(&placement->breaks, all->allocator, placement->order.capacity);
}

static bool may_copy(const keel_storage *storage)
{
    return storage->size <= LARGEST_COPIED &&
           !(storage->features & (KEEL_FEATURE_STAMPS | KEEL_FEATURE_MOVES));
}

keel_status keel_placement_reserve_spare(keel_placement *placement)
{
    const keel_archetypes *all = placement->all;
    const keel_storage *storage = placement->storage;
    size_t rows = 0;
    for (size_t i = 0; i < all->list.count; i++)
        rows += all->list.items[i].types & placement->bit ? KEEL_BLOCK_ROWS : 0;
    rows = rows < storage->count ? rows : storage->count;
    return !may_copy(storage) || KEEL_ARRAY_RESERVE(all->allocator, &placement->spare,
                                                    rows * (sizeof(keel_entity) + storage->size))
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static void set_break(keel_placement *placement, uint32_t place)
{
    const uint32_t *order = placement->order.items;
    uint64_t *word = &placement->breaks.words[place / KEEL_WORD_BITS];
    uint64_t bit = (uint64_t)1 << (place % KEEL_WORD_BITS);
    bool follows = place && placement->all->blocks.items[order[place]].previous == order[place - 1];
    *word = follows ? *word & ~bit : *word | bit;
}

void keel_placement_set_full(keel_placement *placement, uint32_t place, uint32_t block)
{
    placement->order.items[place] = block;
    placement->blocks.items[block].first = place * KEEL_BLOCK_ROWS;
    set_break(placement, place);
    if (place + 1 < placement->full_count)
        set_break(placement, place + 1);
}

/* The blocks that need a place among the full ones: those just sealed, then those past the end. */
typedef struct unplaced_blocks {
    const keel_placement *placement;
    size_t sealed;
    uint32_t place;
} unplaced_blocks;

static uint32_t next_unplaced(unplaced_blocks *walk)
{
    const keel_placement *placement = walk->placement;
    const keel_archetypes *all = placement->all;
    while (walk->sealed < all->sealed.count) {
        uint32_t block = all->sealed.items[walk->sealed++];
        if (keel_block_types(all, block) & placement->bit)
            return block;
    }
    while (all->blocks.items[placement->order.items[walk->place]].count != KEEL_BLOCK_ROWS)
        walk->place++;
    return placement->order.items[walk->place++];
}

static uint32_t count_own(const keel_placement *placement, const keel_numbers *blocks)
{
    uint32_t count = 0;
    for (size_t i = 0; i < blocks->count; i++)
        count += (keel_block_types(placement->all, blocks->items[i]) & placement->bit) != 0;
    return count;
}

static void place_full_blocks(keel_placement *placement, batch *wrong)
{
    const keel_archetypes *all = placement->all;
    uint32_t before = placement->full_count;
    uint32_t after =
        before + count_own(placement, &all->sealed) - count_own(placement, &all->unsealed);
    /* The rows past the intact ones are all placed again, whichever block ends up there. */
    uint32_t intact = placement->intact / KEEL_BLOCK_ROWS;
    unplaced_blocks walk = {placement, 0, after};
    placement->full_count = after < before ? after : before;
    for (size_t i = 0; i < all->unsealed.count; i++) {
        uint32_t block = all->unsealed.items[i];
        uint32_t place = placement->blocks.items[block].first / KEEL_BLOCK_ROWS;
        if (!(keel_block_types(all, block) & placement->bit) || place >= after)
            continue;
        keel_placement_set_full(placement, place, next_unplaced(&walk));
        if (place < intact)
            want_block(wrong, placement, placement->order.items[place]);
    }
    while (placement->full_count < after)
        keel_placement_set_full(placement, placement->full_count++, next_unplaced(&walk));
    for (uint32_t place = intact < before ? intact : before; place < after; place++)
        want_block(wrong, placement, placement->order.items[place]);
}

uint32_t keel_placement_list_partial(keel_placement *placement)
{
    const keel_archetypes *all = placement->all;
    uint32_t end = placement->full_count * KEEL_BLOCK_ROWS;
    uint32_t staying = placement->full_count;
    placement->order.count = placement->full_count;
    for (size_t i = 0; i < all->list.count; i++) {
        const keel_archetype *archetype = &all->list.items[i];
        if (!(archetype->types & placement->bit))
            continue;
        uint32_t block = archetype->last_block;
        uint32_t count = all->blocks.items[block].count % KEEL_BLOCK_ROWS;
        if (!count)
            continue;
        staying += staying == placement->order.count &&
                   placement->blocks.items[block].first == end && end + count <= placement->intact;
        placement->order.items[placement->order.count++] = block;
        placement->blocks.items[block].first = end;
        end += count;
    }
    placement->partial_rows = end - placement->full_count * KEEL_BLOCK_ROWS;
    return staying;
}

/* Places the members that were given a seat, if their rows are below `end`. */
static void place_new_members(const keel_placement *placement, batch *wrong, uint32_t end)
{
    const keel_archetypes *all = placement->all;
    for (size_t i = 0, at = 0; i < all->seatings.count; at = all->seatings.items[i++].end) {
        const keel_seating *seating = &all->seatings.items[i];
        for (; (seating->types & placement->bit) && at < seating->end; at++) {
            uint32_t seat = all->seated.items[at];
            if (at + SEATS_AHEAD < all->seated.count)
                __builtin_prefetch(&all->members.items[all->seated.items[at + SEATS_AHEAD]]);
            uint32_t row =
                placement->blocks.items[seat >> KEEL_BLOCK_SHIFT].first + seat % KEEL_BLOCK_ROWS;
            if (row < end && keel_seat_exists(all, seat))
                want(wrong, row, all->members.items[seat]);
        }
    }
}

/* The partial blocks from `place` in `order` on. Their members fill all rows from `first_row`
 * on. */
typedef struct tail {
    const keel_placement *placement;
    uint32_t place, first_row;
} tail;

/* Most of these rows have to move, and picking them from a copy costs less than exchanging them. */
KEEL_INLINE_ void copy_rows(const tail *rest, size_t size)
{
    const keel_placement *placement = rest->placement;
    const keel_archetypes *all = placement->all;
    keel_storage *storage = placement->storage;
    uint32_t *const *pages = storage->pages.items;
    uint32_t first = rest->first_row;
    size_t count = storage->count - first;
    keel_entity *entities = storage->entities + first;
    unsigned char *values = storage->values + first * size;
    const keel_entity *old_entities =
        memcpy(placement->spare.items, entities, count * sizeof *entities);
    const unsigned char *old_values =
        memcpy(placement->spare.items + count * sizeof *entities, values, count * size);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(keel_page_entry(pages, keel_entity_index(old_entities[i])), 1);
    uint32_t to = 0, moved = 0;
    for (uint32_t place = rest->place; place < placement->order.count; place++) {
        uint32_t block = placement->order.items[place];
        const uint32_t *member = all->members.items + block * KEEL_BLOCK_ROWS;
        for (uint32_t end = to + all->blocks.items[block].count; to < end; to++) {
            uint32_t *entry = keel_page_entry(pages, *member++);
            uint32_t from = *entry - 1 - first;
            KEEL_ASSERT(from < count);
            *entry = first + to + 1;
            moved |= from ^ to;
            entities[to] = old_entities[from];
            memcpy(values + to * size, old_values + from * size, size);
        }
    }
    if (moved) {
        keel_storage_cut_streak(storage, first);
        storage->shape++;
    }
}

static void forget_changes(keel_placement *placement)
{
    keel_bitset *changed = &placement->changed;
    for (size_t word = 0; placement->has_changed_members && word < changed->word_count; word++)
        for (uint64_t *left = &changed->words[word]; *left; *left &= *left - 1)
            placement->blocks.items[word * KEEL_WORD_BITS + (size_t)__builtin_ctzll(*left)]
                .changed = 0;
    placement->has_changed_members = false;
    placement->pending = 0;
}

void keel_placement_move_rows(keel_placement *placement)
{
    batch wrong;
    wrong.storage = placement->storage;
    wrong.count = 0;
    place_full_blocks(placement, &wrong);
    tail rest = {.placement = placement, .place = keel_placement_list_partial(placement)};
    uint32_t end = placement->full_count * KEEL_BLOCK_ROWS + placement->partial_rows;
    rest.first_row = rest.place < placement->order.count
                         ? placement->blocks.items[placement->order.items[rest.place]].first
                         : end;
    place_new_members(placement, &wrong, rest.first_row);
    bool copies = rest.first_row < end && end == wrong.storage->count && may_copy(wrong.storage);
    for (uint32_t place = rest.place; !copies && place < placement->order.count; place++)
        want_block(&wrong, placement, placement->order.items[place]);
    exchange(&wrong);
    if (copies)
        WITH_SIZE(wrong.storage->size, copy_rows, &rest);
    forget_changes(placement);
    KEEL_ASSERT(end == placement->storage->count ||
                (end < placement->storage->count && !placement->complete));
    placement->intact = end;
    /* Placing some rows in each run has left each archetype in several pieces, so make a pass of
     * compacting due. */
    if (!placement->complete)
        placement->breaks_met = (uint64_t)BREAKS_PER_PASS * 2 * placement->full_count;
    placement->complete = end == placement->storage->count;
}

bool keel_placement_wants_compacting(keel_placement *placement)
{
    uint32_t full = placement->full_count;
    if (placement->compacted || !placement->complete)
        return placement->compacted;
    size_t breaks = 0;
    for (uint32_t place = 0; place < full; place += KEEL_WORD_BITS) {
        uint64_t word = placement->breaks.words[place / KEEL_WORD_BITS];
        breaks += (size_t)__builtin_popcountll(
            full - place < KEEL_WORD_BITS ? word << (KEEL_WORD_BITS - (full - place)) : word);
    }
    /* The partial blocks are about as many as the archetypes, each of which starts with a break. */
    size_t free_breaks = 2 * (placement->order.count - full) + full / BLOCKS_PER_FREE_BREAK;
    if (breaks <= free_breaks) {
        placement->breaks_met /= 2;
        return false;
    }
    placement->breaks_met += breaks - free_breaks;
    if (placement->breaks_met < (uint64_t)BREAKS_PER_PASS * full)
        return false;
    placement->breaks_met = 0;
    placement->compacted = 1;
    return true;
}

static bool is_full_from(const keel_placement *placement, uint32_t block, uint32_t place)
{
    return placement->all->blocks.items[block].count == KEEL_BLOCK_ROWS &&
           placement->blocks.items[block].first >= place * KEEL_BLOCK_ROWS;
}

/* The block that should stand at `place`: the successor of the block before it. Failing that, the
 * earliest block that the pass has not reached, in the chain of the block that is there now. */
static uint32_t best_block_for(const keel_placement *placement, uint32_t place)
{
    const keel_block *blocks = placement->all->blocks.items;
    uint32_t block = place ? blocks[placement->order.items[place - 1]].next : 0;
    if (is_full_from(placement, block, place))
        return block;
    block = placement->order.items[place];
    while (is_full_from(placement, blocks[block].previous, place))
        block = blocks[block].previous;
    return block;
}

void keel_placement_compact(keel_placement *placement)
{
    if (!placement->compacted)
        return;
    batch wrong;
    wrong.storage = placement->storage;
    wrong.count = 0;
    uint32_t place = placement->compacted - 1;
    for (uint32_t budget = placement->full_count / RUNS_PER_PASS + LEAST_COMPACTED;
         budget && place < placement->full_count; place++) {
        uint32_t block = best_block_for(placement, place);
        uint32_t displaced = placement->order.items[place];
        if (block == displaced)
            continue;
        uint32_t from = placement->blocks.items[block].first / KEEL_BLOCK_ROWS;
        keel_placement_set_full(placement, place, block);
        keel_placement_set_full(placement, from, displaced);
        want_block(&wrong, placement, block);
        exchange(&wrong);
        budget--;
    }
    placement->compacted = place < placement->full_count ? place + 1 : 0;
}
