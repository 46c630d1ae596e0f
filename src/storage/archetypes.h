/* Archetype order: entities that have the same arranged types stand side by side, in one order, in
 * all of those types' storages. A join then matches whole runs of rows by mask.
 *
 * An archetype's members fill a chain of blocks, of which only the last may be partly filled. A
 * storage's column holds its full blocks in any order, then its partial blocks in the order of
 * their archetypes, then the rows of entities that are not placed yet.
 *
 * A "seat" is a member's position: its block, and its place in the block. A "placement" records
 * where the blocks lie in one storage.
 *
 * Adding or removing a row touches one storage, as in any world, and only flags the entity's seat
 * as changed there. So editing a type conflicts with no other type. keel_archetypes_arrange()
 * repairs the order later, while nothing else runs. These tables only make joins faster: the rows
 * alone decide what a join yields. */
#ifndef KEEL_SRC_STORAGE_ARCHETYPES_H
#define KEEL_SRC_STORAGE_ARCHETYPES_H

#include "base/bitset.h"
#include "base/map.h"
#include "base/parallel.h"
#include "storage/storage.h"

enum {
    KEEL_MAX_ARRANGED_TYPES = 64,
    KEEL_BLOCK_SHIFT = 5,
    KEEL_BLOCK_ROWS = 1 << KEEL_BLOCK_SHIFT,
    /* A seat is a block's number times KEEL_BLOCK_ROWS plus a member's place in it, in 31 bits. */
    KEEL_MAX_BLOCKS = 1 << (31 - KEEL_BLOCK_SHIFT)
};

/* Block 0 and seat 0 are never used, so 0 means none. */
typedef struct keel_block {
    uint32_t archetype;
    uint32_t count;          /* Members; 0 in a free block. */
    uint32_t previous, next; /* In its archetype's chain. `next` also links the free blocks. */
} keel_block;

typedef struct keel_archetype {
    uint64_t types; /* A bit for each placement. */
    uint32_t last_block;
    /* A type has stopped being arranged, and another archetype now has the same types. The members
     * will move to that one. */
    bool retired;
    /* While arranging: lists of moves, by their number plus one; and the members gained. */
    uint32_t departures, arrivals, last_arrival;
    int32_t growth;
} keel_archetype;

/* What one storage knows of one block. */
typedef struct keel_block_rows {
    uint32_t first;   /* Its first row, if its archetype has the type. */
    uint32_t changed; /* A bit for each member that has gained or lost the type since. */
} keel_block_rows;

/* Where the blocks are in one storage. Whoever may edit the storage may change this. */
typedef struct keel_placement {
    _Alignas(KEEL_CACHE_LINE) struct keel_archetypes *all;
    keel_storage *storage;
    uint64_t bit;
    /* Each row below this holds the member that its block lists, unless that member is flagged as
     * changed. */
    uint32_t intact;
    uint32_t full_count; /* The first this many of `order` are full. */
    /* All rows have been placed, so an unchanged member of an archetype without the type has no
     * row. While this is false, such a member may have one. */
    bool complete;
    bool has_changed_members;
    uint32_t pending;                   /* Rows added and removed since the last arranging. */
    KEEL_ARRAY(keel_block_rows) blocks; /* By block number. */
    keel_numbers order;                 /* Block numbers, in the order of their rows. */
    /* By place in `order`: set for a full block that does not come right after the previous block
     * of its chain. */
    keel_bitset breaks;
    keel_bitset changed; /* By block number: those with a changed member. */
    uint32_t partial_rows;
    keel_bytes spare; /* Room for a copy of the partial blocks' rows. */
    /* Compacting puts each archetype's blocks side by side. `compacted` is the place that the
     * current pass has reached, plus one, or 0 between passes. `breaks_met` sums the breaks over
     * the runs since the last pass. */
    uint32_t compacted;
    uint64_t breaks_met;
} keel_placement;

/* An entity index whose types may have changed. */
typedef struct keel_move {
    uint64_t types;
    uint32_t index, seat; /* The seat that it had. */
    uint32_t next_departure, next_arrival;
} keel_move;

/* The seats that one arranging gave out in one archetype. `end` is where they end in `seated`. */
typedef struct keel_seating {
    uint64_t types;
    size_t end;
} keel_seating;

typedef struct keel_archetypes {
    const keel_allocator *allocator;
    uint64_t types;       /* The placements in use. */
    keel_numbers seats;   /* By entity index. Indices past the end have none. */
    keel_numbers members; /* By seat: an entity index. */
    KEEL_ARRAY(keel_block) blocks;
    uint32_t free_block, free_count;
    KEEL_ARRAY(keel_archetype) list;
    keel_map by_types; /* Those that are not retired. */
    uint64_t waited;   /* Pending changes, summed over the times that arranging was put off. */
    /* The pending changes when arranging was last put off. Each run sets it as it starts. */
    uint64_t pending_seen;

    /* Work space for one arranging. `sealed`, `unsealed` and `emptied` list the blocks that it has
     * made full, no longer full, and empty. */
    KEEL_ARRAY(keel_move) moves;
    keel_numbers touched; /* Archetypes that gain or lose members. */
    keel_numbers seated, sealed, unsealed, emptied;
    KEEL_ARRAY(keel_seating) seatings;

    keel_placement placements[KEEL_MAX_ARRANGED_TYPES];
} keel_archetypes;

/* Null if memory runs out. */
keel_archetypes *keel_archetypes_create(const keel_allocator *allocator);

/* Null is allowed. Its storages must still exist. */
void keel_archetypes_destroy(keel_archetypes *all);

/* Null is allowed. Trimming keeps the blocks, whose numbers decide the order of later rows. */
void keel_archetypes_survey(keel_archetypes *all, keel_survey *survey);

/* Stops arranging every type, and forgets every archetype. It keeps its memory, and moves no
 * row. */
void keel_archetypes_clear(keel_archetypes *all);

/* Whether Keel may reorder a storage's rows: the user has neither sorted it nor put it in a group
 * that owns it. */
bool keel_storage_may_be_arranged(const keel_storage *storage);

/* Starts to arrange a storage, with none of its rows placed yet. A placement must be free. */
keel_status keel_archetypes_add_type(keel_archetypes *all, keel_storage *storage);

/* The two halves of that, for a restore. Only the second links the storage to its placement. */
keel_status keel_placement_open(keel_placement *placement, keel_archetypes *all,
                                keel_storage *storage);
void keel_placement_attach(keel_placement *placement);

/* Stops arranging a storage. It moves no row. */
void keel_archetypes_remove_type(keel_archetypes *all, keel_storage *storage);

/* Fills `by_types`, which has room. Of several archetypes with the same types, all but the first
 * retire. */
void keel_archetypes_index(keel_archetypes *all);

bool keel_archetypes_look_up(const keel_archetypes *all, uint64_t types, uint32_t *number);

/* Finds or creates the archetype of a set of types that is not empty. */
keel_status keel_archetypes_find(keel_archetypes *all, uint64_t types, uint32_t *number);

/* Makes `total` block numbers usable, in every placement too. */
keel_status keel_archetypes_reserve_blocks(keel_archetypes *all, size_t total);

/* Drops the archetypes that have no members, if they are many, and returns how many have some. */
size_t keel_archetypes_sweep(keel_archetypes *all);

/* Members of one archetype. */
size_t keel_archetype_count(const keel_archetypes *all, const keel_archetype *archetype);

typedef enum keel_arranging {
    KEEL_ARRANGE_CHANGES, /* Repairs what changes have disturbed, once that is worth its cost. */
    /* Also a share of the long jobs: placing a new type's rows, merging retired archetypes and
     * compacting. Use it once in each run. */
    KEEL_ARRANGE_ALL
} keel_arranging;

/* Moves rows. Nothing else may be running, and no loop may be open. A failure changes no row. */
keel_status keel_archetypes_arrange(keel_archetypes *all, keel_arranging what,
                                    const keel_parallel *parallel);

/* Checks that all that a join or an arranging would trust agrees with the rows. */
keel_status keel_archetypes_validate(const keel_archetypes *all);

/* Takes the lowest placement out of a set that is not empty. */
static inline keel_placement *keel_placement_take(keel_archetypes *all, uint64_t *types)
{
    keel_placement *placement = &all->placements[__builtin_ctzll(*types)];
    *types &= *types - 1;
    return placement;
}

static inline uint64_t keel_block_types(const keel_archetypes *all, uint32_t block)
{
    return all->list.items[all->blocks.items[block].archetype].types;
}

/* The place of the first break after `place`, or `stop` if that is earlier. The blocks before
 * `stop` are full. */
static inline size_t keel_placement_next_break(const keel_placement *placement, size_t place,
                                               size_t stop)
{
    for (size_t at = place + 1; at < stop; at = (at | (KEEL_WORD_BITS - 1)) + 1) {
        uint64_t word = placement->breaks.words[at / KEEL_WORD_BITS] >> (at % KEEL_WORD_BITS);
        if (word) {
            at += (size_t)__builtin_ctzll(word);
            return at < stop ? at : stop;
        }
    }
    return stop;
}

/* Whether every row that was placed is still there, and no placed entity has changed. */
static inline bool keel_placement_is_undisturbed(const keel_placement *placement)
{
    return placement->complete && !placement->has_changed_members &&
           placement->intact == placement->full_count * KEEL_BLOCK_ROWS + placement->partial_rows;
}

static inline uint32_t keel_seat_of(const keel_archetypes *all, uint32_t index)
{
    return index < all->seats.count ? all->seats.items[index] : 0;
}

/* A seat of a block that is or was in use. */
static inline bool keel_seat_exists(const keel_archetypes *all, uint32_t seat)
{
    return seat % KEEL_BLOCK_ROWS < all->blocks.items[seat >> KEEL_BLOCK_SHIFT].count;
}

static inline void keel_placement_mark(keel_placement *placement, uint32_t block, uint32_t members)
{
    placement->blocks.items[block].changed |= members;
    placement->changed.words[block / KEEL_WORD_BITS] |= (uint64_t)1 << (block % KEEL_WORD_BITS);
    placement->has_changed_members = true;
}

/* An entity index has just gained or lost its row. */
static inline void keel_placement_note(keel_placement *placement, uint32_t index)
{
    uint32_t seat = keel_seat_of(placement->all, index);
    placement->pending += placement->pending != UINT32_MAX;
    if (placement->intact > placement->storage->count)
        placement->intact = placement->storage->count;
    if (seat)
        keel_placement_mark(placement, seat >> KEEL_BLOCK_SHIFT, 1U << (seat % KEEL_BLOCK_ROWS));
}

/* A storage's rows are about to be put in another order. The next arranging stops arranging it. */
static inline void keel_storage_give_up_placement(keel_storage *storage)
{
    if (!storage->placement)
        return;
    storage->placement->intact = 0;
    storage->placement->pending = UINT32_MAX;
}

#endif
