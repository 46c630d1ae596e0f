/* Lists of links in shared columns: growing them, and closing the gaps that they leave. */
#include "relation/link_lists.h"

#include "base/invariant.h"
#include "base/survey.h"
#include "relation/link_lookup.h"

enum {
    /* Spare slots for each page of heads, so that a pass over all heads is rare. */
    LEAST_RESERVE = 32,
    RESERVE_SHARE = 6,
    FEW_CLAIMS = 64
};

/* Fills a claimed slot. It cannot be a link, as no live entity has generation 0. */
#define CLAIMED ((keel_entity){1})

static uint32_t slots_of(const keel_link_head *head)
{
    return head->count + head->claimed;
}

/* A list of three or more is laid out with room to grow by an eighth. */
static size_t with_slack(size_t slots)
{
    return slots + (slots + 5) / 8;
}

static size_t reserve_of(const keel_link_lists *lists)
{
    size_t least = (lists->page_count + 1) * LEAST_RESERVE;
    return lists->wanted / RESERVE_SHARE > least ? lists->wanted / RESERVE_SHARE : least;
}

/* Updates the totals after a change to a list that had `before` slots. */
static void recount(keel_link_lists *lists, const keel_link_head *head, uint32_t before)
{
    lists->wanted += with_slack(slots_of(head)) - with_slack(before);
    lists->list_count += (size_t)(slots_of(head) != 0) - (before != 0);
}

/* The first head from `*index` on that has a slot, or null. */
static keel_link_head *next_head(const keel_link_lists *lists, size_t *index)
{
    while (*index >> KEEL_LINK_PAGE_SHIFT < lists->pages.count) {
        keel_link_head *head = keel_link_head_at(lists, (uint32_t)*index);
        if (head && slots_of(head))
            return head;
        *index += head ? 1 : KEEL_LINK_PAGE_HEADS - *index % KEEL_LINK_PAGE_HEADS;
    }
    return NULL;
}

keel_entity keel_link_lists_next(const keel_link_lists *lists, keel_entity owner)
{
    size_t index = (size_t)keel_entity_index(owner) + 1;
    const keel_link_head *head = next_head(lists, &index);
    return head ? keel_entity_make((uint32_t)index, head->generation) : KEEL_NO_ENTITY;
}

static keel_status add_page(keel_link_lists *lists, uint32_t index)
{
    size_t page = index >> KEEL_LINK_PAGE_SHIFT;
    if (keel_link_head_at(lists, index))
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(lists->allocator, &lists->pages, page + 1))
        return KEEL_ERROR_MEMORY;
    while (lists->pages.count <= page)
        lists->pages.items[lists->pages.count++] = NULL;
    lists->pages.items[page] = KEEL_NEW(lists->allocator, keel_link_head, KEEL_LINK_PAGE_HEADS);
    lists->page_count += lists->pages.items[page] != NULL;
    return lists->pages.items[page] ? KEEL_OK : KEEL_ERROR_MEMORY;
}

/* ---- Laying lists out ---- */

static void release_columns(const keel_link_lists *lists)
{
    keel_release(lists->allocator, lists->entities, lists->capacity, sizeof(keel_entity),
                 KEEL_CACHE_LINE);
    keel_release(lists->allocator, lists->values, lists->capacity, lists->size, lists->align);
}

/* Copies the lists to new columns, in the order of their owners. */
static keel_status repack(keel_link_lists *lists, size_t capacity)
{
    if (capacity > UINT32_MAX)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the links of one type would pass the limit of %d",
                         KEEL_MAX_LINKS);
    keel_link_lists fresh = *lists;
    fresh.capacity = capacity;
    fresh.end = 0;
    fresh.entities =
        keel_allocate_zeroed(lists->allocator, capacity, sizeof(keel_entity), KEEL_CACHE_LINE);
    fresh.values = keel_allocate(lists->allocator, capacity, lists->size, lists->align);
    if (!fresh.entities || !fresh.values) {
        release_columns(&fresh);
        return KEEL_ERROR_MEMORY;
    }
    keel_link_head *head;
    for (size_t index = 0; (head = next_head(lists, &index)); index++) {
        keel_entity *list = fresh.entities + fresh.end;
        if (head->count) {
            memcpy(list, lists->entities + head->start, head->count * sizeof *list);
            memcpy(fresh.values + fresh.end * lists->size,
                   lists->values + head->start * lists->size, head->count * lists->size);
        }
        for (uint32_t place = head->count; place < slots_of(head); place++)
            list[place] = CLAIMED;
        head->start = (uint32_t)fresh.end;
        fresh.end += with_slack(slots_of(head));
    }
    release_columns(lists);
    *lists = fresh;
    return KEEL_OK;
}

/* Moves a list to free slots. The new range may overlap the old one. */
static void move_list(const keel_link_lists *lists, keel_link_head *head, size_t to)
{
    size_t from = head->start, slots = slots_of(head);
    head->start = (uint32_t)to;
    if (!slots || from == to)
        return;
    memmove(lists->entities + to, lists->entities + from, slots * sizeof(keel_entity));
    memmove(lists->values + to * lists->size, lists->values + from * lists->size,
            head->count * lists->size);
    size_t freed = to < from && from - to < slots ? from - to : slots;
    memset(lists->entities + from + slots - freed, 0, freed * sizeof(keel_entity));
}

/* Closes the gaps in place, so that steady insertions and deletions allocate nothing. The lists
 * must be visited in the order of their slots. So the first pass writes each owner's index into its
 * list's first slot, and keeps the index that it replaces in the head's `start`. It also sets the
 * slot's pending bit, which no link has. */
static void close_gaps(keel_link_lists *lists)
{
    keel_link_head *head;
    for (size_t index = 0; (head = next_head(lists, &index)); index++) {
        keel_entity *first = &lists->entities[head->start];
        head->start = keel_entity_index(*first);
        *first = keel_entity_make((uint32_t)index, keel_entity_generation(*first));
        first->bits |= KEEL_PENDING_BIT;
    }
    size_t to = 0;
    for (size_t at = 0; at < lists->end;) {
        keel_entity first = lists->entities[at];
        if (!first.bits) {
            at++;
            continue;
        }
        head = keel_link_head_at(lists, keel_entity_index(first));
        first.bits &= ~KEEL_PENDING_BIT;
        lists->entities[at] = keel_entity_make(head->start, keel_entity_generation(first));
        head->start = (uint32_t)at;
        move_list(lists, head, to < at ? to : at);
        to = head->start + with_slack(slots_of(head));
        at += slots_of(head);
    }
    lists->end = to;
}

static bool can_grow_in_place(const keel_link_lists *lists, const keel_link_head *head)
{
    size_t next = (size_t)head->start + slots_of(head);
    return slots_of(head) && next < lists->capacity && !lists->entities[next].bits;
}

static keel_status make_gap(keel_link_lists *lists, keel_link_head *head)
{
    size_t room = with_slack((size_t)slots_of(head) + 1);
    if (lists->end + room > lists->capacity) {
        size_t reserve = reserve_of(lists);
        if (lists->wanted + room + reserve / 2 <= lists->capacity)
            close_gaps(lists);
        else
            KEEL_TRY(repack(lists, lists->wanted + room + reserve));
        if (can_grow_in_place(lists, head))
            return KEEL_OK;
    }
    move_list(lists, head, lists->end);
    lists->end += room;
    return KEEL_OK;
}

/* ---- Claiming slots ---- */

static void add_claim(keel_link_lists *lists, keel_link_head *head, keel_entity owner)
{
    KEEL_ASSERT(!slots_of(head) || head->generation == keel_entity_generation(owner));
    head->generation = keel_entity_generation(owner);
    head->claimed++;
    recount(lists, head, slots_of(head) - 1);
}

static keel_status claim_one(keel_link_lists *lists, keel_entity owner)
{
    uint32_t index = keel_entity_index(owner);
    KEEL_TRY(add_page(lists, index));
    keel_link_head *head = keel_link_head_at(lists, index);
    if (!can_grow_in_place(lists, head))
        KEEL_TRY(make_gap(lists, head));
    if (slots_of(head) >= KEEL_LONGEST_SCANNED_LIST)
        KEEL_TRY(keel_link_lookup_reserve(lists, index, (size_t)slots_of(head) + 1));
    size_t slot = (size_t)head->start + slots_of(head);
    lists->entities[slot] = CLAIMED;
    lists->end = slot < lists->end ? lists->end : slot + 1;
    add_claim(lists, head, owner);
    return KEEL_OK;
}

/* Counts all the claims first, and then repacks, so that each list moves only once. */
static keel_status claim_together(keel_link_lists *lists, const keel_entity *owners, size_t count)
{
    for (size_t i = 0; i < count; i++)
        KEEL_TRY(add_page(lists, keel_entity_index(owners[i])));
    for (size_t i = 0; i < count; i++)
        add_claim(lists, keel_link_head_at(lists, keel_entity_index(owners[i])), owners[i]);
    keel_status status = repack(lists, lists->wanted + reserve_of(lists));
    if (status != KEEL_OK) {
        for (size_t i = 0; i < count; i++) {
            keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owners[i]));
            head->claimed--;
            recount(lists, head, slots_of(head) + 1);
        }
        return status;
    }
    const keel_link_head *head;
    for (size_t index = 0; status == KEEL_OK && (head = next_head(lists, &index)); index++)
        if (slots_of(head) > KEEL_LONGEST_SCANNED_LIST)
            status = keel_link_lookup_reserve(lists, (uint32_t)index, slots_of(head));
    if (status != KEEL_OK)
        keel_link_lists_unclaim(lists, owners, count);
    return status;
}

keel_status keel_link_lists_claim(keel_link_lists *lists, const keel_entity *owners, size_t count)
{
    if (count > FEW_CLAIMS && count > reserve_of(lists) && lists->wanted + count > lists->capacity)
        return claim_together(lists, owners, count);
    for (size_t i = 0; i < count; i++) {
        keel_status status = claim_one(lists, owners[i]);
        if (status != KEEL_OK) {
            keel_link_lists_unclaim(lists, owners, i);
            return status;
        }
    }
    return KEEL_OK;
}

/* The list has just become one slot shorter. */
static void free_last_slot(keel_link_lists *lists, const keel_link_head *head, uint32_t index)
{
    lists->entities[(size_t)head->start + slots_of(head)] = KEEL_NO_ENTITY;
    recount(lists, head, slots_of(head) + 1);
    if (slots_of(head) == KEEL_LONGEST_SCANNED_LIST)
        keel_link_lookup_retire(lists, index);
}

void keel_link_lists_unclaim(keel_link_lists *lists, const keel_entity *owners, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owners[i]));
        if (head->claimed) {
            head->claimed--;
            free_last_slot(lists, head, keel_entity_index(owners[i]));
        }
    }
}

/* ---- Links ---- */

static keel_link_lookup *lookup_of(const keel_link_lists *lists, const keel_link_head *head,
                                   keel_entity owner)
{
    return slots_of(head) > KEEL_LONGEST_SCANNED_LIST
               ? keel_link_lookup_of(lists, keel_entity_index(owner))
               : NULL;
}

uint32_t keel_link_lists_find(const keel_link_lists *lists, keel_entity owner, keel_entity other)
{
    keel_links list = keel_link_list(lists, owner);
    if (list.count > KEEL_LONGEST_SCANNED_LIST) {
        const keel_link_lookup *lookup = keel_link_lookup_of(lists, keel_entity_index(owner));
        return *keel_link_lookup_slot(lookup, list.entities, other) - 1;
    }
    for (uint32_t place = (uint32_t)list.count; place-- > 0;)
        if (list.entities[place].bits == other.bits)
            return place;
    return KEEL_NO_ROW;
}

void keel_link_lists_fill(keel_link_lists *lists, keel_entity owner, keel_entity other,
                          const void *value)
{
    keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owner));
    keel_entity *list = lists->entities + head->start;
    const keel_link_lookup *lookup = lookup_of(lists, head, owner);
    KEEL_ASSERT(head->claimed && list[head->count].bits == CLAIMED.bits);
    list[head->count] = other;
    keel_value_copy(keel_link_value(lists, owner, head->count), value, lists->size);
    head->claimed--;
    head->count++;
    lists->link_count++;
    if (lookup)
        *keel_link_lookup_slot(lookup, list, other) = head->count;
}

void keel_link_lists_remove(keel_link_lists *lists, keel_entity owner, uint32_t place)
{
    keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owner));
    keel_entity *list = lists->entities + head->start;
    keel_link_lookup *lookup = lookup_of(lists, head, owner);
    KEEL_ASSERT(place < head->count);
    uint32_t last = --head->count;
    if (lookup) {
        keel_link_lookup_remove(lookup, list, list[place]);
        if (place != last)
            *keel_link_lookup_slot(lookup, list, list[last]) = place + 1;
    }
    list[place] = list[last];
    list[last] = CLAIMED;
    keel_value_copy(keel_link_value(lists, owner, place), keel_link_value(lists, owner, last),
                    lists->size);
    lists->link_count--;
    free_last_slot(lists, head, keel_entity_index(owner));
}

/* ---- Whole lists ---- */

keel_status keel_link_lists_clear(keel_link_lists *lists, size_t count)
{
    for (size_t page = 0; page < lists->pages.count; page++)
        if (lists->pages.items[page])
            memset(lists->pages.items[page], 0, KEEL_LINK_PAGE_HEADS * sizeof(keel_link_head));
    if (lists->end)
        memset(lists->entities, 0, lists->end * sizeof(keel_entity));
    keel_map_clear(&lists->lookup_places);
    lists->end = lists->wanted = lists->link_count = lists->list_count = 0;
    /* Lists of three have the most slack. */
    size_t most = count + count / 3;
    return most <= lists->capacity ? KEEL_OK : repack(lists, most + LEAST_RESERVE);
}

keel_status keel_link_lists_add(keel_link_lists *lists, keel_entity owner, uint32_t count,
                                keel_new_links *added)
{
    KEEL_TRY(add_page(lists, keel_entity_index(owner)));
    keel_link_head *head = keel_link_head_at(lists, keel_entity_index(owner));
    KEEL_ASSERT(!slots_of(head) && lists->end + with_slack(count) <= lists->capacity);
    *head = (keel_link_head){(uint32_t)lists->end, count, keel_entity_generation(owner), 0};
    *added = (keel_new_links){lists->entities + lists->end, keel_link_value(lists, owner, 0)};
    lists->end += with_slack(count);
    lists->link_count += count;
    recount(lists, head, 0);
    return KEEL_OK;
}

keel_status keel_link_lists_index(keel_link_lists *lists, keel_entity owner)
{
    size_t count = keel_link_list(lists, owner).count;
    return count > KEEL_LONGEST_SCANNED_LIST
               ? keel_link_lookup_reserve(lists, keel_entity_index(owner), count)
               : KEEL_OK;
}

/* ---- Memory ---- */

void keel_link_lists_measure(const keel_link_lists *lists, keel_memory *memory)
{
    memory->values.used += lists->link_count * lists->size;
    memory->values.reserved += lists->capacity * lists->size;
    memory->ids.used += lists->link_count * sizeof(keel_entity);
    memory->ids.reserved += lists->capacity * sizeof(keel_entity);
    memory->sparse.used += lists->list_count * sizeof(keel_link_head);
    memory->sparse.reserved += lists->page_count * KEEL_LINK_PAGE_HEADS * sizeof(keel_link_head) +
                               KEEL_ARRAY_BYTES(&lists->pages) + keel_link_lookups_bytes(lists);
}

static bool is_unused(const keel_link_head *page)
{
    for (size_t i = 0; i < KEEL_LINK_PAGE_HEADS; i++)
        if (page[i].count)
            return false;
    return true;
}

keel_status keel_link_lists_trim(keel_link_lists *lists)
{
    if (!lists->link_count) {
        keel_link_lists_release(lists);
        return KEEL_OK;
    }
    size_t page_end = 0;
    for (size_t page = 0; page < lists->pages.count; page++) {
        keel_link_head **heads = &lists->pages.items[page];
        if (*heads && is_unused(*heads)) {
            KEEL_FREE(lists->allocator, keel_link_head, *heads, KEEL_LINK_PAGE_HEADS);
            *heads = NULL;
            lists->page_count--;
        }
        page_end = *heads ? page + 1 : page_end;
    }
    lists->pages.count = page_end;
    keel_survey survey = {.purpose = KEEL_SURVEY_TRIM, .allocator = lists->allocator};
    KEEL_SURVEY_ARRAY(&survey, NULL, &lists->pages);
    KEEL_TRY(survey.status);
    KEEL_TRY(keel_link_lookups_trim(lists));
    return lists->wanted < lists->capacity ? repack(lists, lists->wanted) : KEEL_OK;
}

void keel_link_lists_release(keel_link_lists *lists)
{
    const keel_allocator *allocator = lists->allocator;
    for (size_t page = 0; page < lists->pages.count; page++)
        KEEL_FREE(allocator, keel_link_head, lists->pages.items[page], KEEL_LINK_PAGE_HEADS);
    for (size_t i = 0; i < lists->lookups.count; i++)
        KEEL_ARRAY_RELEASE(allocator, &lists->lookups.items[i].slots);
    KEEL_ARRAY_RELEASE(allocator, &lists->pages);
    KEEL_ARRAY_RELEASE(allocator, &lists->lookups);
    keel_map_release(&lists->lookup_places, allocator);
    release_columns(lists);
    *lists = (keel_link_lists){.size = lists->size, .align = lists->align, .allocator = allocator};
}
