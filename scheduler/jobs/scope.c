/* Opening, linking and closing scopes, and the pages that they live in. */
#include "scheduler/jobs/scope.h"

#include "base/error.h"
#include "scheduler/jobs/pool.h"
#include "scheduler/jobs/sleep.h"
#include "scheduler/jobs/work.h"

static void page_destroy(keel_pool *pool, keel_scope_page *page)
{
    for (size_t i = 0; i < KEEL_PAGE_SCOPES; i++) {
        keel_parker_release(&page->scopes[i].parker);
        KEEL_ARRAY_RELEASE(&pool->allocator, &page->scopes[i].partials);
    }
    KEEL_FREE(&pool->allocator, keel_share, page->shares, (size_t)KEEL_PAGE_SCOPES * pool->shares);
    KEEL_FREE(&pool->allocator, keel_scope_page, page, 1);
}

static keel_scope_page *page_create(keel_pool *pool, unsigned cluster)
{
    keel_scope_page *page = KEEL_NEW(&pool->allocator, keel_scope_page, 1);
    if (!page)
        return NULL;
    page->shares = KEEL_NEW(&pool->allocator, keel_share, (size_t)KEEL_PAGE_SCOPES * pool->shares);
    if (!page->shares) {
        KEEL_FREE(&pool->allocator, keel_scope_page, page, 1);
        return NULL;
    }
    for (unsigned i = 0; i < KEEL_PAGE_SCOPES; i++) {
        keel_scope *scope = &page->scopes[i];
        scope->pool = pool;
        scope->lane.page = page;
        scope->lane.mark = i;
        scope->lane.cluster = cluster;
        scope->shares = &page->shares[(size_t)i * pool->shares];
        keel_parker_init(&scope->parker);
    }
    return page;
}

/* The page that `link` leads to, made now if there is none. Null if memory runs out. */
static keel_scope_page *page_at(keel_pool *pool, unsigned cluster, _Atomic(keel_scope_page *) *link)
{
    keel_scope_page *page = atomic_load(link);
    if (page)
        return page;
    keel_scope_page *made = page_create(pool, cluster);
    if (!made || atomic_compare_exchange_strong(link, &page, made))
        return made;
    page_destroy(pool, made);
    return page;
}

keel_status keel_scopes_reserve(keel_pool *pool, size_t count)
{
    for (unsigned cluster = 0; cluster < pool->cluster_count; cluster++) {
        _Atomic(keel_scope_page *) *link = &pool->pages[cluster];
        for (size_t room = 0; room < count; room += KEEL_PAGE_SCOPES) {
            keel_scope_page *page = page_at(pool, cluster, link);
            if (!page)
                return KEEL_ERROR_MEMORY;
            link = &page->next;
        }
    }
    return KEEL_OK;
}

/* Clusters get their first pages in order, so one without any ends the walk. */
keel_scope_page *keel_page_after(const keel_pool *pool, const keel_scope_page *page)
{
    keel_scope_page *next = page ? atomic_load(&page->next) : NULL;
    unsigned cluster = page ? page->scopes[0].lane.cluster + 1 : 0;
    return next || cluster == pool->cluster_count ? next : atomic_load(&pool->pages[cluster]);
}

void keel_scopes_release(keel_pool *pool)
{
    for (keel_scope_page *page = keel_page_after(pool, NULL), *next; page; page = next) {
        next = keel_page_after(pool, page);
        page_destroy(pool, page);
    }
}

uint32_t keel_scopes_turnover(const keel_pool *pool)
{
    const keel_scope_page *busiest = atomic_load(&pool->pages[0]);
    uint32_t sum = 0;
    for (size_t i = 0; i < KEEL_PAGE_SCOPES; i++)
        sum += atomic_load_explicit(&busiest->scopes[i].generation, memory_order_relaxed);
    return sum;
}

/* Takes the lowest free scope of the caller's cluster, so that a steady frame reuses the same
 * scopes, which are in cache. */
static keel_scope *take_free_scope(keel_pool *pool)
{
    unsigned cluster = keel_cluster_of(pool, keel_pool_worker(pool));
    for (keel_scope_page *page = page_at(pool, cluster, &pool->pages[cluster]); page;
         page = page_at(pool, cluster, &page->next)) {
        uint64_t open = atomic_load_explicit(&page->open, memory_order_relaxed);
        while (open != keel_bit(KEEL_PAGE_SCOPES) - 1)
            if (atomic_compare_exchange_weak(&page->open, &open, open | (open + 1)))
                return &page->scopes[keel_first_bit(~open, 0)];
    }
    return NULL;
}

static void advance_generation(keel_scope *scope)
{
    uint32_t generation = atomic_load_explicit(&scope->generation, memory_order_relaxed);
    atomic_store_explicit(&scope->generation, generation + 1, memory_order_release);
}

void keel_scope_link(keel_scope *scope, keel_scope *parent)
{
    if (parent)
        atomic_store_explicit(&scope->parent_generation, atomic_load(&parent->generation),
                              memory_order_release);
    if (parent != atomic_load_explicit(&scope->parent, memory_order_relaxed))
        atomic_store(&scope->parent, parent);
}

keel_status keel_scope_open(keel_pool *pool, keel_scope **scope)
{
    KEEL_TRY(keel_pool_ready(pool));
    keel_scope *opened = take_free_scope(pool);
    if (!opened)
        return KEEL_ERROR_MEMORY;
    keel_float_mode_get(&opened->float_mode);
    keel_scope_link(opened, keel_current_scope(pool));
    /* After the link, so that a thread that sees the new generation also sees the new parent. */
    advance_generation(opened);
    *scope = opened;
    return KEEL_OK;
}

void keel_scope_close(keel_scope *scope)
{
    advance_generation(scope);
    atomic_fetch_and(&scope->lane.page->open, ~keel_bit(scope->lane.mark));
}

void keel_scope_count_down(keel_scope *scope, int64_t count)
{
    /* The scope may have been reused by the time of the wake. That is harmless: its new waiter
     * checks again and goes back to sleep. */
    if (atomic_fetch_sub(&scope->pending, count) == count)
        keel_waiter_wake(scope);
}
