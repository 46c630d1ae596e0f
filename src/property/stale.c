/* Marking, in parallel, the modified rows for which an observer is out of date, and then visiting
 * them. */
#include "property/stale.h"

enum {
    MARK_BITS = 32,
    /* A piece is a multiple of this, so no two share a word or a cache line of the marks. */
    PIECE_ROWS = 1024,
    LEAST_ROWS = 4 * PIECE_ROWS,
    MOST_PIECES = 256
};

typedef struct stale_search {
    const keel_value_observer *observer;
    const keel_storage *storage;
    uint32_t *marks;
    size_t piece_rows;
} stale_search;

static size_t words_for(size_t rows)
{
    return (rows + MARK_BITS - 1) / MARK_BITS;
}

static void mark_piece(void *argument, size_t piece)
{
    const stale_search *job = argument;
    const keel_storage *storage = job->storage;
    size_t row = piece * job->piece_rows;
    size_t end = storage->count - row < job->piece_rows ? storage->count : row + job->piece_rows;
    memset(job->marks + row / MARK_BITS, 0, words_for(end - row) * sizeof *job->marks);
    keel_stamp_search search = {.stamps = &storage->modified, .since = job->observer->since};
    for (; (row = keel_stamp_search_next(&search, row, end)) < end; row += KEEL_STAMP_BLOCK) {
        size_t count = end - row < KEEL_STAMP_BLOCK ? end - row : KEEL_STAMP_BLOCK;
        for (uint64_t left = keel_stamps_match(search.stamps, row, count, search.since); left;
             left &= left - 1) {
            size_t at = row + (size_t)__builtin_ctzll(left);
            if (job->observer->class->is_stale(job->observer, storage->entities[at]))
                job->marks[at / MARK_BITS] |= (uint32_t)1 << at % MARK_BITS;
        }
    }
}

/* The marks cost a bit for each row, so rows stamped in few blocks are left to the plain search. */
static bool is_widely_stamped(const keel_value_observer *observer, const keel_storage *storage)
{
    keel_stamp_search search = {.stamps = &storage->modified, .since = observer->since};
    size_t wanted = LEAST_ROWS + storage->count / KEEL_STAMP_BLOCK;
    size_t found = 0;
    for (size_t row = 0;
         found < wanted &&
         (row = keel_stamp_search_next(&search, row, storage->count)) < storage->count;
         row += KEEL_STAMP_BLOCK)
        found += KEEL_STAMP_BLOCK;
    return found >= wanted;
}

bool keel_value_observer_visit_stale(keel_value_observer *observer, const keel_storage *storage)
{
    const keel_parallel *parallel = observer->parallel;
    size_t wanted = storage->count < LEAST_ROWS ? 1 : parallel->pieces_wanted(parallel->owner);
    size_t words = words_for(storage->count);
    if (wanted == 1 || !is_widely_stamped(observer, storage) ||
        !KEEL_ARRAY_RESERVE(storage->allocator, &observer->order, words))
        return false;
    wanted = wanted < MOST_PIECES ? wanted : MOST_PIECES;
    stale_search job = {observer, storage, observer->order.items,
                        keel_align_up(storage->count / wanted + 1, PIECE_ROWS)};
    keel_parallel_run(parallel, (storage->count - 1) / job.piece_rows + 1, mark_piece, &job);
    for (size_t word = 0; word < words; word++)
        for (uint32_t left = job.marks[word]; left; left &= left - 1)
            observer->class->visit(
                observer, storage->entities[word * MARK_BITS + (size_t)__builtin_ctz(left)]);
    return true;
}
