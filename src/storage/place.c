/* Moving one storage's rows to where their blocks are.
 *
 * Every row that may hold the wrong entity is exchanged with the row of the right one. An exchange
 * never disturbs a row that is right, so the order of exchanges does not matter to those rows. */
#include "storage/place.h"

#include "base/invariant.h"
#include "storage/swap.h"

enum {
    BATCH_ROWS = 128,
    /* A pass of compacting costs about as much as a run that meets this many breaks a block. */
    BREAKS_PER_PASS = 16,
    BLOCKS_PER_FREE_BREAK = 32, /* Runs that long gain too little from being longer. */
    RUNS_PER_PASS = 64,
    LEAST_COMPACTED = 4
};

/* Rows that hold the wrong entity, gathered so that their cache misses overlap. */
typedef struct batch {
    keel_storage *storage;
    size_t count;
    uint32_t rows[BATCH_ROWS], indices[BATCH_ROWS];
} batch;

KEEL_INLINE_ void exchange_rows(const batch *wrong, size_t size)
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
    }
    for (size_t i = 0; i < wrong->count; i++) {
        uint32_t *entry = keel_page_entry(pages, wrong->indices[i]);
        uint32_t to = wrong->rows[i];
        uint32_t from = *entry - 1;
        if (from == to) /* An earlier exchange has put it right. */
            continue;
        keel_entity displaced = entities[to];
        entities[to] = entities[from];
        entities[from] = displaced;
        *keel_page_entry(pages, keel_entity_index(displaced)) = from + 1;
        *entry = to + 1;
        keel_value_swap(values + to * size, values + from * size, size);
        if (stamped)
            keel_storage_swap_stamps(storage, to, from);
        uint32_t low = to < from ? to : from;
        lowest = low < lowest ? low : lowest;
    }
    keel_storage_cut_streak(storage, lowest);
    storage->shape++;
}

KEEL_OUT_OF_LINE static void exchange(batch *wrong)
{
    size_t size = wrong->storage->size;
    if (!wrong->count)
        return;
    /* A constant size makes each swap a few moves. */
    if (size == 0)
        exchange_rows(wrong, 0);
    else if (size == 4)
        exchange_rows(wrong, 4);
    else if (size == 8)
        exchange_rows(wrong, 8);
    else if (size == 12)
        exchange_rows(wrong, 12);
    else if (size == 16)
        exchange_rows(wrong, 16);
    else
        exchange_rows(wrong, size);
    wrong->count = 0;
}

static inline void want(batch *wrong, uint32_t row, uint32_t index)
{
    const keel_storage *storage = wrong->storage;
    KEEL_ASSERT(row < storage->count);
    if (keel_entity_index(storage->entities[row]) == index)
        return;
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
typedef struct homeless {
    const keel_placement *placement;
    size_t sealed;
    uint32_t place;
} homeless;

static uint32_t next_homeless(homeless *walk)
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
    /* Places past the intact rows get their members anew, whichever block ends up there. */
    uint32_t intact = placement->intact / KEEL_BLOCK_ROWS;
    homeless walk = {placement, 0, after};
    placement->full_count = after < before ? after : before;
    for (size_t i = 0; i < all->unsealed.count; i++) {
        uint32_t block = all->unsealed.items[i];
        uint32_t place = placement->blocks.items[block].first / KEEL_BLOCK_ROWS;
        if (!(keel_block_types(all, block) & placement->bit) || place >= after)
            continue;
        keel_placement_set_full(placement, place, next_homeless(&walk));
        if (place < intact)
            want_block(wrong, placement, placement->order.items[place]);
    }
    while (placement->full_count < after)
        keel_placement_set_full(placement, placement->full_count++, next_homeless(&walk));
    for (uint32_t place = intact < before ? intact : before; place < after; place++)
        want_block(wrong, placement, placement->order.items[place]);
}

/* `wrong` is null to move nothing. */
static uint32_t place_partial_blocks(keel_placement *placement, batch *wrong)
{
    const keel_archetypes *all = placement->all;
    uint32_t end = placement->full_count * KEEL_BLOCK_ROWS;
    placement->order.count = placement->full_count;
    for (size_t i = 0; i < all->list.count; i++) {
        const keel_archetype *archetype = &all->list.items[i];
        uint32_t block = archetype->last_block;
        uint32_t count = all->blocks.items[block].count % KEEL_BLOCK_ROWS;
        if (!(archetype->types & placement->bit) || !count)
            continue;
        bool stays =
            placement->blocks.items[block].first == end && end + count <= placement->intact;
        placement->order.items[placement->order.count++] = block;
        placement->blocks.items[block].first = end;
        end += count;
        if (wrong && !stays)
            want_block(wrong, placement, block);
    }
    placement->partial_rows = end - placement->full_count * KEEL_BLOCK_ROWS;
    return end;
}

uint32_t keel_placement_list_partial(keel_placement *placement)
{
    return place_partial_blocks(placement, NULL);
}

static void place_new_members(const keel_placement *placement, batch *wrong)
{
    const keel_archetypes *all = placement->all;
    const uint32_t *seated = all->seated.items;
    for (size_t i = 0, at = 0; i < all->seatings.count; at = all->seatings.items[i++].end) {
        size_t end = all->seatings.items[i].types & placement->bit ? all->seatings.items[i].end : 0;
        for (; at < end; at++) {
            uint32_t seat = seated[at];
            if (keel_seat_exists(all, seat))
                want(wrong,
                     placement->blocks.items[seat >> KEEL_BLOCK_SHIFT].first +
                         seat % KEEL_BLOCK_ROWS,
                     all->members.items[seat]);
        }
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
    uint32_t end = place_partial_blocks(placement, &wrong);
    exchange(&wrong);
    place_new_members(placement, &wrong);
    exchange(&wrong);
    forget_changes(placement);
    KEEL_ASSERT(end == placement->storage->count ||
                (end < placement->storage->count && !placement->complete));
    placement->intact = end;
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
    if (breaks <= free_breaks)
        return false;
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

/* The next block of the chain before the place; or else the earliest, of those not yet passed, in
 * the chain of the block that is there. */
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
