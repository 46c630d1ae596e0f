/* Gathering the matches of a filter, in the order of entity indices. */
#include "property/search.h"

#include "base/sort.h"

enum {
    BLOCK_ROWS = 64,
    FIRST_CAPACITY = 64,
    /* To count a kind, look up this many hidden entities at most. With more, keep its ranks. */
    FEW_HIDDEN = 256
};

/* A growing list of matches. It is in the context's scratch memory, which KEEL_ARRAY cannot use.
 * With no context, matches are only counted. */
typedef struct match_list {
    keel_ctx *ctx;
    uint32_t *items;
    size_t count, capacity;
    bool failed;
} match_list;

static uint32_t *take_numbers(keel_ctx *ctx, size_t count)
{
    return keel_arena_take(&ctx->scratch, &ctx->state->allocator, count * sizeof(uint32_t));
}

static void gather(match_list *all, keel_entity entity)
{
    if (all->ctx && all->count == all->capacity) {
        all->capacity = all->capacity ? 4 * all->capacity : FIRST_CAPACITY;
        uint32_t *items = take_numbers(all->ctx, all->capacity);
        if (items && all->count)
            memcpy(items, all->items, all->count * sizeof *items);
        all->items = items;
        all->failed = !items;
        all->ctx = items ? all->ctx : NULL;
    }
    if (all->items)
        all->items[all->count] = keel_entity_index(entity);
    all->count++;
}

keel_entity keel_search_entity_at(const keel_storage *storage, uint32_t index)
{
    uint32_t row = index - (uint32_t)storage->streak_start;
    if (row < storage->streak)
        return (keel_entity){storage->streak_start + row};
    return storage->entities[keel_storage_row_of_live(storage, keel_entity_make(index, 0))];
}

static keel_entity member_at(const keel_index *index, uint32_t member)
{
    return keel_entity_make(member, keel_index_entry_of(index, member)->generation);
}

/* Whether a block of packed integers has one that is at most `span` above `low`, with wrapping. The
 * fixed count and the lack of a branch let compilers use vectors. */
#define DEFINE_BLOCK_TEST(name, Type)                                         \
    static bool name(const unsigned char *block, uint64_t low, uint64_t span) \
    {                                                                         \
        Type any = 0;                                                         \
        for (size_t i = 0; i < BLOCK_ROWS; i++) {                             \
            Type value;                                                       \
            memcpy(&value, block + i * sizeof value, sizeof value);           \
            any |= (Type)(value - (Type)low) <= (Type)span;                   \
        }                                                                     \
        return any;                                                           \
    }

DEFINE_BLOCK_TEST(block_has_8, uint8_t)
DEFINE_BLOCK_TEST(block_has_16, uint16_t)
DEFINE_BLOCK_TEST(block_has_32, uint32_t)
DEFINE_BLOCK_TEST(block_has_64, uint64_t)

/* Skips the whole blocks from `row` on in which no value is in the range of part `place`. */
static size_t skip_blocks(const keel_filter *filter, size_t place, size_t row)
{
    keel_key_part part = filter->layout.parts[place];
    const keel_storage *storage = filter->layout.storages[part.slot];
    if (storage->size != part.size || keel_key_part_is_real(part) ||
        part.scalar == KEEL_SCALAR_CHAR)
        return row;
    uint64_t low = filter->low[place] ^ keel_key_part_bias(part);
    uint64_t span = filter->high[place] - filter->low[place];
    for (; row + BLOCK_ROWS <= storage->count; row += BLOCK_ROWS) {
        const unsigned char *block = keel_storage_value(storage, row);
        if (part.size == 1   ? block_has_8(block, low, span)
            : part.size == 2 ? block_has_16(block, low, span)
            : part.size == 4 ? block_has_32(block, low, span)
                             : block_has_64(block, low, span))
            break;
    }
    return row;
}

static void scan_column(const keel_filter *filter, size_t place, match_list *all)
{
    keel_key_part part = filter->layout.parts[place];
    const keel_storage *storage = filter->layout.storages[part.slot];
    for (size_t row = 0; (row = skip_blocks(filter, place, row)) < storage->count;) {
        size_t end = row + BLOCK_ROWS < storage->count ? row + BLOCK_ROWS : storage->count;
        for (; row < end; row++)
            if (keel_filter_allows(filter, place,
                                   keel_key_part_read(part, keel_storage_value(storage, row))) &&
                keel_filter_accepts(filter, storage->entities[row]))
                gather(all, storage->entities[row]);
    }
}

/* Scans the stored column whose range is narrowest, unless another of the filter's storages is much
 * smaller. */
static void scan(const keel_filter *filter, match_list *all)
{
    const keel_layout *layout = &filter->layout;
    const keel_storage *smallest = layout->storages[0];
    for (size_t i = 1; i < layout->storage_count; i++)
        if (!layout->storages[i]->sources && layout->storages[i]->count < smallest->count)
            smallest = layout->storages[i];
    size_t best = layout->part_count;
    for (size_t i = 0; i < layout->part_count; i++) {
        const keel_storage *storage = layout->storages[layout->parts[i].slot];
        if (!storage->sources && storage->count / 4 <= smallest->count &&
            (best == layout->part_count ||
             filter->high[i] - filter->low[i] < filter->high[best] - filter->low[best]))
            best = i;
    }
    if (best < layout->part_count)
        scan_column(filter, best, all);
    else
        for (uint32_t row = 0; row < smallest->count; row++)
            if (keel_filter_accepts(filter, smallest->entities[row]))
                gather(all, smallest->entities[row]);
}

/* Copies the members of the selected buckets, and keeps those that match. */
static keel_status gather_from_index(keel_ctx *ctx, const keel_filter *filter,
                                     keel_index_selection selection, match_list *all)
{
    uint32_t *items = take_numbers(ctx, selection.reached);
    if (!items)
        return KEEL_ERROR_MEMORY;
    if (selection.bucket) {
        keel_members_copy(&selection.index->pool, selection.bucket, items);
    } else {
        keel_bucket_walk walk;
        keel_bucket_walk_start(&walk, selection.index, filter);
        uint32_t *next = items;
        for (const keel_members *bucket; (bucket = keel_bucket_walk_next(&walk));) {
            keel_members_copy(&selection.index->pool, bucket, next);
            next += bucket->count;
        }
    }
    all->items = items;
    for (size_t i = 0; i < selection.reached; i++)
        if (selection.exact || keel_filter_accepts(filter, member_at(selection.index, items[i])))
            items[all->count++] = items[i];
    return KEEL_OK;
}

static bool is_lower(const void *unused, uint32_t a, uint32_t b)
{
    (void)unused;
    return a < b;
}

/* Sorts distinct numbers. A few go through keel_sort(). Many are set in a bitmap and read back,
 * which takes linear time. */
static keel_status put_in_order(keel_ctx *ctx, uint32_t *items, size_t count, size_t bound)
{
    size_t ordered = 1;
    while (ordered < count && items[ordered - 1] < items[ordered])
        ordered++;
    if (ordered >= count)
        return KEEL_OK;
    size_t word_count = bound / 32 + 1;
    bool few = count * 16 < word_count;
    uint32_t *words = take_numbers(ctx, few ? count : word_count);
    if (!words)
        return KEEL_ERROR_MEMORY;
    if (few) {
        keel_sort(items, words, count, is_lower, NULL);
        return KEEL_OK;
    }
    memset(words, 0, word_count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[items[i] / 32] |= 1U << items[i] % 32;
    for (uint32_t i = 0; i < word_count; i++)
        for (uint32_t bits = words[i]; bits; bits &= bits - 1)
            *items++ = i * 32 + (uint32_t)__builtin_ctz(bits);
    return KEEL_OK;
}

static bool is_whole_kind(const keel_filter *filter)
{
    return filter->layout.storage_count == 1 && !filter->layout.part_count;
}

/* Consecutive indices need no list, whatever the order of their rows. */
static bool find_consecutive(const keel_storage *kind, keel_found *found)
{
    uint32_t first = kind->count ? keel_storage_next_index(kind, 1) : 0;
    if (kind->count && keel_storage_next_index(kind, (size_t)first + kind->count))
        return false;
    found->first = first;
    found->count = kind->count;
    return true;
}

/* The number of a kind's entities that are not hidden, or SIZE_MAX if finding it needs a scan. */
static size_t count_shown(const keel_filter *filter)
{
    keel_storage *kind = filter->layout.storages[0];
    if (keel_hiders_count_rows(kind->hiding, filter->hiders) > FEW_HIDDEN) {
        const keel_ranks *ranks = kind->count > FEW_HIDDEN ? keel_storage_ranks(kind) : NULL;
        return ranks ? keel_ranks_count(ranks) : SIZE_MAX;
    }
    size_t count = kind->count;
    for (keel_hiders left = filter->hiders; left;) {
        const keel_storage *hider = keel_hiders_take(kind->hiding, &left);
        for (size_t row = 0; row < hider->count; row++)
            count -= keel_storage_row_of_live(kind, hider->entities[row]) != KEEL_NO_ROW &&
                     !keel_hiders_hide(kind->hiding, left, hider->entities[row]);
    }
    return count;
}

size_t keel_search_count(keel_ctx *ctx, const keel_filter *filter)
{
    if (filter->impossible)
        return 0;
    if (is_whole_kind(filter) && !filter->hiders)
        return filter->layout.storages[0]->count;
    keel_index_selection selection = keel_index_select(ctx, filter, KEEL_INDEX_COUNT, false);
    if (selection.exact)
        return selection.reached;
    size_t count = is_whole_kind(filter) ? count_shown(filter) : SIZE_MAX;
    if (count != SIZE_MAX)
        return count;
    match_list all = {0};
    if (!selection.index || gather_from_index(ctx, filter, selection, &all) != KEEL_OK)
        scan(filter, &all);
    return all.count;
}

keel_status keel_search_members(keel_ctx *ctx, const keel_filter *filter, bool to_sample,
                                keel_found *found)
{
    keel_storage *kind = filter->layout.storages[0];
    *found = (keel_found){.kind = kind};
    if (filter->impossible)
        return KEEL_OK;
    if (is_whole_kind(filter) && !filter->hiders && kind->streak == kind->count) {
        found->first = (uint32_t)kind->streak_start;
        found->count = kind->count;
        return KEEL_OK;
    }
    keel_index_selection selection = keel_index_select(ctx, filter, KEEL_INDEX_FULL, false);
    found->index = selection.index;
    if (selection.exact && selection.bucket) {
        found->bucket = selection.bucket;
        found->count = selection.reached;
        return KEEL_OK;
    }
    if (is_whole_kind(filter) && to_sample && kind->count > BLOCK_ROWS)
        found->ranks = keel_storage_ranks(kind);
    if (found->ranks) {
        found->count = filter->hiders ? keel_ranks_count(found->ranks) : kind->count;
        return KEEL_OK;
    }
    if (is_whole_kind(filter) && !filter->hiders && find_consecutive(kind, found))
        return KEEL_OK;
    match_list all = {.ctx = ctx};
    if (selection.index)
        KEEL_TRY(gather_from_index(ctx, filter, selection, &all));
    else
        scan(filter, &all);
    if (all.failed)
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(put_in_order(ctx, all.items, all.count, keel_storage_index_bound(kind)));
    found->listed = all.items;
    found->count = all.count;
    return KEEL_OK;
}

keel_entity keel_search_next(const keel_ctx *ctx, const keel_filter *filter, uint32_t after)
{
    if (filter->impossible || after == UINT32_MAX)
        return KEEL_NO_ENTITY;
    keel_index_selection selection = keel_index_select(ctx, filter, KEEL_INDEX_FULL, true);
    if (selection.index) {
        const keel_member_pool *pool = &selection.index->pool;
        for (size_t rank = keel_members_rank(pool, selection.bucket, after + 1);
             rank < selection.reached; rank++) {
            keel_entity entity =
                member_at(selection.index, keel_members_select(pool, selection.bucket, rank));
            if (selection.exact || keel_filter_accepts(filter, entity))
                return entity;
        }
        return KEEL_NO_ENTITY;
    }
    const keel_storage *kind = filter->layout.storages[0];
    while ((after = keel_storage_next_index(kind, (size_t)after + 1)))
        if (keel_filter_accepts(filter, keel_search_entity_at(kind, after)))
            return keel_search_entity_at(kind, after);
    return KEEL_NO_ENTITY;
}

keel_entity keel_found_select(const keel_found *found, size_t rank)
{
    uint32_t member = found->bucket  ? keel_members_select(&found->index->pool, found->bucket, rank)
                      : found->ranks ? keel_ranks_select(found->ranks, rank)
                      : found->listed ? found->listed[rank]
                                      : found->first + (uint32_t)rank;
    bool in_streak = member - (uint32_t)found->kind->streak_start < found->kind->streak;
    return found->index && !in_streak ? member_at(found->index, member)
                                      : keel_search_entity_at(found->kind, member);
}

size_t keel_found_rank(const keel_found *found, keel_entity entity)
{
    uint32_t member = keel_entity_index(entity);
    size_t rank = found->bucket   ? keel_members_rank(&found->index->pool, found->bucket, member)
                  : found->ranks  ? keel_ranks_count_below(found->ranks, member)
                  : found->listed ? keel_count_below(found->listed, found->count, member)
                                  : member - found->first;
    bool there = rank < found->count && keel_found_select(found, rank).bits == entity.bits;
    return there ? rank : found->count;
}
