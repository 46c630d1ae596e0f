/* Finding the entities whose values may have changed, for a value observer to visit. */
#include "base/sort.h"
#include "property/observer.h"
#include "property/stale.h"
#include "view/properties.h"

static void visit_rows(keel_value_observer *observer, const keel_storage *storage,
                       keel_visit_fn visit)
{
    for (uint32_t row = 0; row < storage->count; row++)
        visit(observer, storage->entities[row]);
}

void keel_value_observer_visit_all(keel_value_observer *observer, keel_visit_fn visit)
{
    visit_rows(observer, observer->sources.items[0].storage, visit);
}

/* A unique's row has the null entity. Any entity's derived value may depend on it, so all are
 * visited. */
static void visit_row(keel_value_observer *observer, const keel_storage *storage,
                      keel_entity entity, keel_visit_fn visit)
{
    if (!entity.bits)
        keel_value_observer_visit_all(observer, visit);
    else if (keel_storage_row(storage, entity) != KEEL_NO_ROW)
        visit(observer, entity);
}

static void visit_stamped(keel_value_observer *observer, const keel_storage *storage,
                          keel_visit_fn visit)
{
    if (observer->parallel && keel_value_observer_visit_stale(observer, storage))
        return;
    const keel_stamps *stamps = &storage->modified;
    keel_stamp_search search = {.stamps = stamps, .since = observer->since};
    size_t end = storage->count;
    for (size_t row = 0; (row = keel_stamp_search_next(&search, row, end)) < end;
         row += KEEL_STAMP_BLOCK) {
        size_t count = end - row < KEEL_STAMP_BLOCK ? end - row : KEEL_STAMP_BLOCK;
        for (uint64_t left = keel_stamps_match(stamps, row, count, search.since); left;
             left &= left - 1) {
            keel_entity entity = storage->entities[row + (size_t)__builtin_ctzll(left)];
            if (entity.bits)
                visit(observer, entity);
            else
                keel_value_observer_visit_all(observer, visit);
        }
    }
}

/* Visits the dirty rows from number `first` on, in any order. */
static void visit_from(keel_value_observer *observer, const keel_storage *storage, uint64_t first,
                       keel_visit_fn visit)
{
    const keel_dirty_rows *dirty = &storage->dirty;
    if (first < dirty->listed_from || (first < dirty->count && keel_type_is_single(storage->type)))
        visit_stamped(observer, storage, visit);
    else
        for (; first < dirty->count; first++)
            visit_row(observer, storage, keel_dirty_at(dirty, first), visit);
}

static bool is_lower(const void *unused, uint32_t a, uint32_t b)
{
    (void)unused;
    return a < b;
}

/* Sorts the listed dirty rows. Searching the stamps gives the same order, but also finds every row
 * that an earlier sync of this tick has visited. */
static void visit_in_row_order(keel_value_observer *observer, const keel_source *source,
                               keel_visit_fn visit)
{
    const keel_storage *storage = source->storage;
    const keel_dirty_rows *dirty = &storage->dirty;
    size_t most = (size_t)(dirty->count - source->synced);
    if (source->synced < dirty->listed_from || most > keel_storage_few_dirty(storage) ||
        keel_type_is_single(storage->type) ||
        !KEEL_ARRAY_RESERVE(storage->allocator, &observer->order, 2 * most)) {
        visit_stamped(observer, storage, visit);
        return;
    }
    uint32_t *rows = observer->order.items;
    size_t count = 0;
    for (uint64_t number = source->synced; number < dirty->count; number++) {
        rows[count] = keel_storage_row(storage, keel_dirty_at(dirty, number));
        count += rows[count] != KEEL_NO_ROW;
    }
    keel_sort(rows, rows + count, count, is_lower, NULL);
    for (size_t i = 0; i < count; i++)
        visit(observer, storage->entities[rows[i]]);
}

keel_few_dirty keel_source_few_dirty(const keel_source *source)
{
    const keel_dirty_rows *dirty = &source->storage->dirty;
    keel_few_dirty few = source->restored;
    if (dirty->loops_until > source->synced ||
        few.count + (dirty->count - source->synced) > KEEL_FEW_POINTERS)
        few.count = KEEL_FEW_POINTERS + 1;
    else
        for (uint64_t number = source->synced; number < dirty->count; number++)
            few.entities[few.count++] = keel_dirty_at(dirty, number);
    return few;
}

static bool is_dirty(const keel_source *source)
{
    return source->synced != source->storage->dirty.count || source->restored.count;
}

/* If a source had many dirty rows in a snapshot, the restored world visits all its rows, and so
 * also finds the changes of later sources there. For the order to be the same, a world that was not
 * restored does the same whenever a later source is dirty. */
static bool has_later_dirty(const keel_value_observer *observer, const keel_source *source)
{
    while (++source != observer->sources.items + observer->sources.count)
        if (is_dirty(source))
            return true;
    return false;
}

static void visit_in_order(keel_value_observer *observer, const keel_source *source,
                           keel_visit_fn visit)
{
    keel_few_dirty few = keel_source_few_dirty(source);
    if (few.count <= KEEL_FEW_POINTERS)
        for (size_t i = 0; i < few.count; i++)
            visit_row(observer, source->storage, few.entities[i], visit);
    else if (!source->restored.count && !has_later_dirty(observer, source))
        visit_in_row_order(observer, source, visit);
    else if (keel_type_is_single(source->storage->type))
        keel_value_observer_visit_all(observer, visit);
    else /* Snapshots do not hold the stamps that only observers use. */
        visit_rows(observer, source->storage, visit);
}

void keel_value_observer_visit_dirty(keel_value_observer *observer, keel_visit_fn visit)
{
    for (size_t i = 0; i < observer->sources.count; i++) {
        const keel_source *source = &observer->sources.items[i];
        if (!is_dirty(source))
            continue;
        if (observer->class->ordered)
            visit_in_order(observer, source, visit);
        else
            visit_from(observer, source->storage, source->synced, visit);
    }
}

keel_status keel_value_observer_sync(keel_value_observer *observer, uint64_t tick,
                                     const keel_parallel *parallel)
{
    observer->parallel = parallel;
    keel_value_observer_visit_dirty(observer, observer->class->visit);
    observer->parallel = NULL;
    if (observer->unsynced)
        keel_value_observer_visit_all(observer, observer->class->visit);
    observer->unsynced = false;
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        source->synced = source->seen = source->storage->dirty.count;
        source->hashed_from = source->hashed_until = source->restored.count = 0;
    }
    /* Code outside systems may write again with the same tick, so that tick stays in the window. */
    observer->since = tick ? tick - 1 : 0;
    return observer->class->recover(observer);
}

void keel_value_observer_forget_hashes(keel_value_observer *observer)
{
    for (size_t i = 0; i < observer->sources.count; i++)
        observer->sources.items[i].hashed_from = observer->sources.items[i].hashed_until = 0;
}

/* A visit between two queries may record a value that is then changed back through the entity's
 * pointer. The hash would match, so forget the hashes. */
static void invalidate_hashes(keel_source *source, keel_entity entity)
{
    const keel_dirty_rows *dirty = &source->storage->dirty;
    uint64_t first =
        source->hashed_from > dirty->listed_from ? source->hashed_from : dirty->listed_from;
    for (uint64_t number = first; number < source->hashed_until; number++) {
        keel_entity hashed = keel_dirty_at(dirty, number);
        if (hashed.bits == entity.bits || !hashed.bits || !entity.bits)
            source->hashed_from = source->hashed_until = 0;
    }
}

void keel_value_observer_notify(keel_value_observer *observer, keel_entity entity)
{
    for (size_t i = 0; i < observer->sources.count; i++)
        if (observer->sources.items[i].hashed_until)
            invalidate_hashes(&observer->sources.items[i], entity);
    if (entity.bits)
        observer->class->visit(observer, entity);
    else
        keel_value_observer_visit_all(observer, observer->class->visit);
}

/* The hash of the present value in a listed dirty row. */
static uint64_t hash_row(const keel_storage *storage, uint64_t number)
{
    uint32_t row = keel_storage_row(storage, keel_dirty_at(&storage->dirty, number));
    return row == KEEL_NO_ROW ? 0
                              : keel_hash_bytes(keel_storage_value(storage, row), storage->size, 0);
}

/* Visits the listed rows from number `first` on, except those whose value the last query saw. It
 * stores the hashes of the rows from number `recent` on, each replacing an older one. */
static void visit_altered(keel_value_observer *observer, keel_source *source, uint64_t first,
                          uint64_t recent)
{
    const keel_storage *storage = source->storage;
    bool all_visited = false;
    for (uint64_t number = first; number < storage->dirty.count; number++) {
        bool hashed = number >= source->hashed_from && number < source->hashed_until;
        uint64_t hash = hashed || number >= recent ? hash_row(storage, number) : 0;
        uint64_t *known = &source->hashes[number % KEEL_RECENT_POINTERS];
        keel_entity entity = keel_dirty_at(&storage->dirty, number);
        if ((!hashed || hash != *known) && !all_visited) {
            visit_row(observer, storage, entity, observer->class->visit);
            all_visited = !entity.bits;
        }
        if (number >= recent)
            *known = hash;
    }
    source->hashed_from = recent;
    source->hashed_until = storage->dirty.count;
}

static void visit_open_row(void *user, keel_entity entity)
{
    keel_value_observer_notify(user, entity);
}

/* A pointer that an earlier query saw may have been written through since, so recent ones are
 * checked again. In a system only the latest is, which covers `*pointer = count(...)`. */
static bool catch_up_with(keel_value_observer *observer, keel_source *source, const keel_ctx *ctx)
{
    const keel_storage *storage = source->storage;
    const keel_dirty_rows *dirty = &storage->dirty;
    if (dirty->open_loops && (dirty->count - source->seen > keel_storage_few_dirty(storage) ||
                              source->seen < dirty->listed_from ||
                              !keel_ctx_visit_open_rows(ctx, storage, visit_open_row, observer)))
        return false;
    if (source->seen < dirty->listed_from)
        visit_stamped(observer, storage, observer->class->visit);
    uint64_t listed = source->synced > dirty->listed_from ? source->synced : dirty->listed_from;
    uint64_t window = ctx == &ctx->state->root ? KEEL_RECENT_POINTERS : 1;
    uint64_t first = source->seen > listed + window ? source->seen - window : listed;
    visit_altered(observer, source, first,
                  dirty->count > listed + window ? dirty->count - window : listed);
    /* An open loop may go back to any row that it has handed out. */
    if (!dirty->open_loops)
        source->seen = dirty->count;
    return true;
}

bool keel_value_observer_catch_up(keel_value_observer *observer, const keel_ctx *ctx)
{
    for (size_t i = 0; i < observer->sources.count; i++) {
        keel_source *source = &observer->sources.items[i];
        const keel_dirty_rows *dirty = &source->storage->dirty;
        if (dirty->count == source->synced && !dirty->open_loops)
            continue;
        if (!keel_value_observer_is_owned_by(observer, ctx))
            return false;
        if (!catch_up_with(observer, source, ctx)) {
            keel_value_observer_forget_hashes(observer);
            return false;
        }
    }
    return true;
}
