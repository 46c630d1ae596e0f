/* Arranging, first half: finding the entities whose types have changed, and giving them seats.
 * It moves no row. Each storage then moves its own, in storage/place.c. */
#include "base/invariant.h"
#include "storage/place.h"

enum {
    /* Each arranging moves most rows of the partial blocks, so it is put off until the pending
     * changes have cost joins as much. One pending change costs a run about as much as moving this
     * many rows. */
    PARTIAL_ROWS_PER_CHANGE = 256,
    /* A run places half of the rows that wait, but at least this many. */
    LEAST_PLACED = 4096,
    MERGED_PER_RUN = 64, /* A run merges one member in this many of the retired archetypes. */
    LEAST_MERGED = 256,
    LEAST_SHARED_MOVES = 128,
    FETCHED_BLOCKS = 32,
    LOOKAHEAD = 16
};

/* While it moves, an entity's entry in `seats` holds this bit and the number of its move. */
#define MOVING ((uint32_t)1 << 31)

/* `moves` has room. */
static inline keel_move *move_of(keel_archetypes *all, uint32_t index)
{
    uint32_t seat = all->seats.items[index];
    if (seat & MOVING)
        return &all->moves.items[seat & ~MOVING];
    all->seats.items[index] = MOVING | (uint32_t)all->moves.count;
    keel_move *move = &all->moves.items[all->moves.count++];
    *move = (keel_move){.types = seat ? keel_block_types(all, seat >> KEEL_BLOCK_SHIFT) : 0,
                        .index = index,
                        .seat = seat};
    return move;
}

static bool reserve_moves(keel_archetypes *all, size_t more)
{
    return KEEL_ARRAY_RESERVE(all->allocator, &all->moves, all->moves.count + more);
}

static inline bool has_row(const keel_placement *placement, uint32_t index)
{
    return keel_storage_row_of_live(placement->storage, (keel_entity){index}) != KEEL_NO_ROW;
}

/* Gives a row's entity a move unless it has a seat with this type. Returns whether that is new. */
static inline bool take_in(keel_placement *placement, uint32_t row)
{
    keel_archetypes *all = placement->all;
    uint32_t index = keel_entity_index(placement->storage->entities[row]);
    uint32_t seat = all->seats.items[index];
    if (seat && !(seat & MOVING) &&
        (keel_block_types(all, seat >> KEEL_BLOCK_SHIFT) & placement->bit))
        return false;
    move_of(all, index)->types |= placement->bit;
    return !(seat & MOVING);
}

/* Creates moves for the changed members of some blocks, and for the entities that removals have
 * moved into their rows, which may have no seat yet. Each loop prefetches what the next one
 * reads. */
static keel_status gather_blocks(keel_placement *placement, const uint32_t *blocks, size_t count)
{
    keel_archetypes *all = placement->all;
    const keel_storage *storage = placement->storage;
    uint32_t indices[FETCHED_BLOCKS * KEEL_BLOCK_ROWS], gaps[FETCHED_BLOCKS * KEEL_BLOCK_ROWS];
    size_t index_count = 0, gap_count = 0;
    for (size_t i = 0; i < count; i++) {
        keel_block_rows rows = placement->blocks.items[blocks[i]];
        bool has_type = keel_block_types(all, blocks[i]) & placement->bit;
        for (uint32_t left = rows.changed; left; left &= left - 1) {
            uint32_t member = (uint32_t)__builtin_ctz(left);
            uint32_t index = indices[index_count++] =
                all->members.items[blocks[i] * KEEL_BLOCK_ROWS + member];
            __builtin_prefetch(&all->seats.items[index], 1);
            if (index >> KEEL_PAGE_SHIFT < storage->pages.count)
                __builtin_prefetch(keel_page_entry(storage->pages.items, index));
            if (has_type && rows.first + member < placement->intact) {
                gaps[gap_count++] = rows.first + member;
                __builtin_prefetch(&storage->entities[rows.first + member]);
            }
        }
    }
    if (!reserve_moves(all, index_count + gap_count))
        return KEEL_ERROR_MEMORY;
    for (size_t i = 0; i < gap_count; i++)
        __builtin_prefetch(&all->seats.items[keel_entity_index(storage->entities[gaps[i]])]);
    for (size_t i = 0; i < index_count; i++) {
        keel_move *move = move_of(all, indices[i]);
        move->types &= ~placement->bit;
        move->types |= has_row(placement, indices[i]) ? placement->bit : 0;
    }
    for (size_t i = 0; i < gap_count; i++)
        take_in(placement, gaps[i]);
    return KEEL_OK;
}

static keel_status gather_changed(keel_placement *placement)
{
    const keel_archetypes *all = placement->all;
    const keel_bitset *changed = &placement->changed;
    uint32_t blocks[FETCHED_BLOCKS];
    size_t count = 0;
    for (size_t word = 0; placement->has_changed_members && word < changed->word_count; word++) {
        for (uint64_t left = changed->words[word]; left; left &= left - 1) {
            size_t block = word * KEEL_WORD_BITS + (size_t)__builtin_ctzll(left);
            __builtin_prefetch(&all->blocks.items[block]);
            __builtin_prefetch(&placement->blocks.items[block]);
            __builtin_prefetch(&all->members.items[block * KEEL_BLOCK_ROWS]);
            __builtin_prefetch(&all->members.items[(block + 1) * KEEL_BLOCK_ROWS - 1]);
            blocks[count++] = (uint32_t)block;
            if (count == FETCHED_BLOCKS)
                KEEL_TRY(gather_blocks(placement, blocks, count));
            count %= FETCHED_BLOCKS;
        }
    }
    return gather_blocks(placement, blocks, count);
}

/* Creates moves for the rows past the intact ones. Unless the placement is complete, it creates at
 * most `budget`. */
static keel_status gather_unplaced(keel_placement *placement, size_t *budget)
{
    const keel_storage *storage = placement->storage;
    size_t most = storage->count - placement->intact;
    size_t unlimited = SIZE_MAX;
    size_t *left = placement->complete ? &unlimited : budget;
    if (!reserve_moves(placement->all, most < *left ? most : *left))
        return KEEL_ERROR_MEMORY;
    const uint32_t *seats = placement->all->seats.items;
    for (uint32_t row = placement->intact; row < storage->count && *left; row++) {
        if (row + LOOKAHEAD < storage->count)
            __builtin_prefetch(&seats[keel_entity_index(storage->entities[row + LOOKAHEAD])]);
        *left -= take_in(placement, row);
    }
    return KEEL_OK;
}

/* Creates moves for some members of retired archetypes. It takes them from the ends of the chains,
 * which leaves no gaps to fill. */
static keel_status gather_retired(keel_archetypes *all)
{
    size_t budget = all->blocks.count * KEEL_BLOCK_ROWS / MERGED_PER_RUN + LEAST_MERGED;
    for (size_t i = 0; i < all->list.count && budget; i++) {
        uint32_t block = all->list.items[i].retired ? all->list.items[i].last_block : 0;
        for (; block && budget; block = all->blocks.items[block].previous) {
            if (!reserve_moves(all, KEEL_BLOCK_ROWS))
                return KEEL_ERROR_MEMORY;
            for (uint32_t left = all->blocks.items[block].count; left && budget; budget--)
                move_of(all, all->members.items[block * KEEL_BLOCK_ROWS + --left]);
        }
    }
    return KEEL_OK;
}

static keel_status cover_indices(keel_archetypes *all, const keel_storage *storage)
{
    size_t total = storage->pages.count * KEEL_PAGE_ROWS;
    if (total <= all->seats.count)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(all->allocator, &all->seats, total))
        return KEEL_ERROR_MEMORY;
    memset(all->seats.items + all->seats.count, 0, (total - all->seats.count) * sizeof(uint32_t));
    all->seats.count = total;
    return KEEL_OK;
}

static keel_status gather_moves(keel_archetypes *all, keel_arranging what)
{
    size_t most_pending = 0, most_waiting = 0;
    uint64_t incomplete = 0;
    for (uint64_t left = all->types; left;) {
        keel_placement *placement = keel_placement_take(all, &left);
        KEEL_TRY(cover_indices(all, placement->storage));
        if (placement->complete)
            continue;
        size_t waiting = placement->storage->count - placement->intact;
        incomplete |= placement->bit;
        most_waiting = waiting > most_waiting ? waiting : most_waiting;
        most_pending = placement->pending > most_pending ? placement->pending : most_pending;
    }
    size_t budget = most_pending;
    if (what == KEEL_ARRANGE_ALL)
        budget += most_waiting / 2 > LEAST_PLACED ? most_waiting / 2 : LEAST_PLACED;
    for (uint64_t left = all->types; left;) {
        keel_placement *placement = keel_placement_take(all, &left);
        KEEL_TRY(gather_changed(placement));
        KEEL_TRY(gather_unplaced(placement, &budget));
    }
    if (what == KEEL_ARRANGE_ALL)
        KEEL_TRY(gather_retired(all));
    while (incomplete) {
        const keel_placement *placement = keel_placement_take(all, &incomplete);
        for (size_t i = 0; i < all->moves.count; i++)
            all->moves.items[i].types |=
                has_row(placement, all->moves.items[i].index) ? placement->bit : 0;
    }
    return KEEL_OK;
}

static keel_status touch(keel_archetypes *all, uint32_t number)
{
    const keel_archetype *archetype = &all->list.items[number];
    return archetype->departures || archetype->arrivals ||
                   KEEL_ARRAY_PUSH(all->allocator, &all->touched, number)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

/* Lists a move with the archetype that it leaves and the one that it joins, which may be the same.
 */
static keel_status list_move(keel_archetypes *all, uint32_t number)
{
    keel_move *move = &all->moves.items[number];
    if (move->seat) {
        uint32_t from = all->blocks.items[move->seat >> KEEL_BLOCK_SHIFT].archetype;
        KEEL_TRY(touch(all, from));
        move->next_departure = all->list.items[from].departures;
        all->list.items[from].departures = number + 1;
        all->list.items[from].growth--;
    }
    if (!move->types)
        return KEEL_OK;
    uint32_t to;
    KEEL_TRY(keel_archetypes_find(all, move->types, &to));
    KEEL_TRY(touch(all, to));
    keel_archetype *archetype = &all->list.items[to];
    *(archetype->arrivals ? &all->moves.items[archetype->last_arrival - 1].next_arrival
                          : &archetype->arrivals) = number + 1;
    archetype->last_arrival = number + 1;
    archetype->growth++;
    return KEEL_OK;
}

/* The part of arranging that can fail: it finds the moves, and allocates all that they need. */
static keel_status prepare(keel_archetypes *all, keel_arranging what)
{
    KEEL_TRY(gather_moves(all, what));
    for (uint32_t i = 0; i < all->moves.count; i++)
        KEEL_TRY(list_move(all, i));
    size_t moves = all->moves.count;
    size_t blocks = moves / KEEL_BLOCK_ROWS + all->touched.count + 1;
    size_t growth = 0;
    for (size_t i = 0; i < all->touched.count; i++) {
        int32_t rows = all->list.items[all->touched.items[i]].growth;
        growth += rows > 0 ? ((size_t)rows + KEEL_BLOCK_ROWS - 1) / KEEL_BLOCK_ROWS : 0;
    }
    KEEL_TRY(keel_archetypes_reserve_blocks(
        all, all->blocks.count + (growth > all->free_count ? growth - all->free_count : 0)));
    if (!KEEL_ARRAY_RESERVE(all->allocator, &all->seated, 2 * moves) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->seatings, all->touched.count) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->sealed, blocks) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->unsealed, blocks) ||
        !KEEL_ARRAY_RESERVE(all->allocator, &all->emptied, blocks))
        return KEEL_ERROR_MEMORY;
    for (uint64_t left = all->types; left;) {
        keel_placement *placement = keel_placement_take(all, &left);
        KEEL_TRY(keel_placement_reserve(placement, placement->storage->count / KEEL_BLOCK_ROWS));
        KEEL_TRY(keel_placement_reserve_spare(placement));
    }
    return KEEL_OK;
}

static inline void give_seat(keel_archetypes *all, uint32_t index, uint32_t seat)
{
    all->members.items[seat] = index;
    all->seats.items[index] = seat;
    all->seated.items[all->seated.count++] = seat;
}

static uint32_t add_seat(keel_archetypes *all, uint32_t number)
{
    keel_archetype *archetype = &all->list.items[number];
    keel_block *blocks = all->blocks.items;
    uint32_t last = archetype->last_block;
    if (!last || blocks[last].count == KEEL_BLOCK_ROWS) {
        uint32_t added = all->free_block ? all->free_block : (uint32_t)all->blocks.count++;
        if (all->free_block) {
            all->free_block = blocks[added].next;
            all->free_count--;
        }
        blocks[added] = (keel_block){.archetype = number, .previous = last};
        if (last)
            blocks[last].next = added;
        last = archetype->last_block = added;
    }
    if (++blocks[last].count == KEEL_BLOCK_ROWS)
        all->sealed.items[all->sealed.count++] = last;
    return last * KEEL_BLOCK_ROWS + blocks[last].count - 1;
}

/* Takes an archetype's last seat away, and returns its member, or 0 if that has left. */
static uint32_t remove_seat(keel_archetypes *all, keel_archetype *archetype)
{
    uint32_t last = archetype->last_block;
    keel_block *block = &all->blocks.items[last];
    if (block->count-- == KEEL_BLOCK_ROWS)
        all->unsealed.items[all->unsealed.count++] = last;
    if (!block->count) {
        all->emptied.items[all->emptied.count++] = last;
        archetype->last_block = block->previous;
        all->blocks.items[block->previous].next = 0;
    }
    return all->members.items[last * KEEL_BLOCK_ROWS + block->count];
}

/* Arrivals take the seats of departures. Then the archetype either grows or shrinks at its end. */
static void reseat(keel_archetypes *all, uint32_t number)
{
    keel_archetype *archetype = &all->list.items[number];
    const keel_move *moves = all->moves.items;
    uint32_t gap = archetype->departures;
    for (uint32_t at = archetype->arrivals; at; at = moves[at - 1].next_arrival) {
        give_seat(all, moves[at - 1].index, gap ? moves[gap - 1].seat : add_seat(all, number));
        gap = gap ? moves[gap - 1].next_departure : 0;
    }
    for (uint32_t at = gap; at; at = moves[at - 1].next_departure)
        all->members.items[moves[at - 1].seat] = 0;
    for (; gap; gap = moves[gap - 1].next_departure) {
        uint32_t seat = moves[gap - 1].seat;
        while (keel_seat_exists(all, seat) && !all->members.items[seat]) {
            uint32_t member = remove_seat(all, archetype);
            if (member)
                give_seat(all, member, seat);
        }
    }
    all->seatings.items[all->seatings.count++] =
        (keel_seating){archetype->types, all->seated.count};
}

typedef struct placing {
    keel_placement *placements[KEEL_MAX_ARRANGED_TYPES];
    size_t count;
    keel_arranging what;
} placing;

static void place_storage(void *argument, size_t piece)
{
    const placing *work = argument;
    keel_placement_move_rows(work->placements[piece]);
    if (work->what == KEEL_ARRANGE_ALL)
        keel_placement_compact(work->placements[piece]);
}

static void commit(keel_archetypes *all, keel_arranging what, const keel_parallel *parallel)
{
    for (size_t i = 0; i < all->moves.count; i++)
        if (!all->moves.items[i].types)
            all->seats.items[all->moves.items[i].index] = 0;
    all->seated.count = all->seatings.count = 0;
    all->sealed.count = all->unsealed.count = all->emptied.count = 0;
    for (size_t i = 0; i < all->touched.count; i++)
        reseat(all, all->touched.items[i]);

    placing work = {.what = what};
    for (uint64_t left = all->types; left;)
        work.placements[work.count++] = keel_placement_take(all, &left);
    keel_parallel_run(all->moves.count >= LEAST_SHARED_MOVES ? parallel : NULL, work.count,
                      place_storage, &work);

    /* The emptied blocks are freed only now, because the storages had to look up where they
     * were. */
    for (size_t i = 0; i < all->emptied.count; i++) {
        all->blocks.items[all->emptied.items[i]] = (keel_block){.next = all->free_block};
        all->free_block = all->emptied.items[i];
        all->free_count++;
    }
    all->waited = 0;
}

static bool has_retired_members(const keel_archetypes *all)
{
    for (size_t i = 0; i < all->list.count && all->by_types.count < all->list.count; i++)
        if (all->list.items[i].retired && all->list.items[i].last_block)
            return true;
    return false;
}

static bool is_due(keel_archetypes *all, keel_arranging what)
{
    uint64_t partial_rows = 0, pending = 0;
    bool has_long_job = false;
    for (uint64_t left = all->types; left;) {
        keel_placement *placement = keel_placement_take(all, &left);
        if (!keel_storage_may_be_arranged(placement->storage)) {
            keel_archetypes_remove_type(all, placement->storage);
            continue;
        }
        pending += placement->pending;
        partial_rows += placement->partial_rows;
        if (what == KEEL_ARRANGE_ALL)
            has_long_job |= keel_placement_wants_compacting(placement) || !placement->complete;
    }
    /* As in release 0.1, a run that inserts and removes nothing moves rows only at its start. */
    if (what == KEEL_ARRANGE_CHANGES && pending == all->pending_seen)
        return false;
    all->pending_seen = pending;
    all->waited += pending;
    return has_long_job || (what == KEEL_ARRANGE_ALL && has_retired_members(all)) ||
           all->waited * PARTIAL_ROWS_PER_CHANGE > partial_rows;
}

keel_status keel_archetypes_arrange(keel_archetypes *all, keel_arranging what,
                                    const keel_parallel *parallel)
{
    if (!all || !is_due(all, what))
        return KEEL_OK;
    all->moves.count = all->touched.count = 0;
    keel_status status = prepare(all, what);
    if (status == KEEL_OK) {
        commit(all, what, parallel);
        all->pending_seen = 0;
    }
    for (size_t i = 0; status != KEEL_OK && i < all->moves.count; i++)
        all->seats.items[all->moves.items[i].index] = all->moves.items[i].seat;
    for (size_t i = 0; i < all->touched.count; i++) {
        keel_archetype *archetype = &all->list.items[all->touched.items[i]];
        archetype->departures = archetype->arrivals = 0;
        archetype->growth = 0;
    }
    return status;
}
