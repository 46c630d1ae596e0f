/* The rows of the page's tree, and the call `children`.
 *
 * The hierarchy stores no child counts and cannot be indexed. So the children of one parent, or the
 * roots, are listed in pieces, and a list that took several pieces is cached. It is reused until
 * the world changes or, while the world runs, for one second. */
#include "addons/inspect/tree.h"

#include "addons/inspect/control.h"
#include "addons/inspect/fields.h"
#include "addons/inspect/values.h"

#include <keel/entity.h>
#include <keel/name.h>

#define SECONDS_TO_REUSE_A_LONG_LIST 1.0

enum {
    BLOCK_SIZE = 8192, /* Also the entities that one piece looks at. */
    LISTINGS = 8,
    MOST_COUNTED = 1000,         /* Children, for one row. */
    MOST_COUNTED_IN_ALL = 10000, /* For the rows of one piece. */
    DEFAULT_ROWS = 100
};

typedef struct block {
    struct block *earlier;
    size_t first; /* The offset of entities[0]. */
    keel_entity entities[BLOCK_SIZE];
} block;

typedef struct listing {
    keel_entity parent;
    block *last; /* Null while the list is empty. */
    size_t count;
    keel_entity visited; /* For the roots: the latest entity that was looked at. */
    size_t pieces;
    bool whole;
    uint64_t revision; /* When it was begun. */
    double finished, used;
} listing;

typedef struct keel_inspect_listings {
    listing items[LISTINGS];
    double used;
} keel_inspect_listings;

/* Null if no entity is in the hierarchy. */
static const keel_type *node_type(keel_world *world)
{
    return keel_inspect_has_values(world, KEEL_TYPE(keel_node)) ? KEEL_TYPE(keel_node) : NULL;
}

static keel_node node_of(keel_world *world, const keel_type *type, keel_entity entity)
{
    const keel_node *node = type ? keel_component_get(world, entity, type) : NULL;
    return node ? *node : (keel_node){0};
}

keel_node keel_inspect_node(keel_world *world, keel_entity entity)
{
    return node_of(world, node_type(world), entity);
}

static listing *find_listing(const keel_inspector *inspector, keel_entity parent)
{
    for (size_t i = 0; inspector->listings && i < LISTINGS; i++) {
        listing *list = &inspector->listings->items[i];
        if (list->pieces && list->parent.bits == parent.bits)
            return list;
    }
    return NULL;
}

static void put_child_count(keel_inspect_call *call, json_t *row, keel_entity entity)
{
    const keel_type *type = node_type(call->world);
    keel_entity child = node_of(call->world, type, entity).first_child;
    size_t count = 0;
    while (child.bits && count < MOST_COUNTED &&
           (!count || call->children_counted++ < MOST_COUNTED_IN_ALL)) {
        child = node_of(call->world, type, child).next_sibling;
        count++;
    }
    const listing *list = child.bits ? find_listing(call->inspector, entity) : NULL;
    if (list && list->whole && list->count > count)
        count = list->count;
    else if (child.bits)
        keel_inspect_put(call, row, "moreChildren", json_true());
    keel_inspect_put(call, row, "children", keel_inspect_count(count));
}

json_t *keel_inspect_row(keel_inspect_call *call, keel_entity entity)
{
    if (!keel_entity_is_alive(call->world, entity))
        return json_null();
    json_t *row = json_object();
    keel_inspect_put(call, row, "id", keel_inspect_id(entity));
    keel_inspect_put(call, row, "index", keel_inspect_count(keel_inspect_index(entity)));
    keel_inspect_put(call, row, "name", keel_inspect_text(keel_entity_name(call->world, entity)));
    const keel_type *types[KEEL_INSPECT_MOST_TYPES];
    size_t count = keel_component_list(call->world, entity, types, KEEL_INSPECT_MOST_TYPES);
    json_t *names = keel_inspect_put(call, row, "types", json_array());
    bool hidden = false;
    for (size_t i = 0; i < count && i < KEEL_INSPECT_MOST_TYPES; i++) {
        keel_inspect_append(call, names, keel_inspect_text(types[i]->name));
        hidden |= (types[i]->flags & KEEL_TYPE_HIDES) != 0;
    }
    keel_inspect_put(call, row, "hidden", json_boolean(hidden));
    put_child_count(call, row, entity);
    return row;
}

static void drop_last_block(keel_inspector *inspector, listing *list)
{
    block *last = list->last;
    list->last = last->earlier;
    list->count = last->first;
    keel_inspect_release(inspector, last, sizeof *last);
}

static void clear(keel_inspector *inspector, listing *list)
{
    while (list->last)
        drop_last_block(inspector, list);
    *list = (listing){0};
}

bool keel_inspect_forget_listings(keel_inspector *inspector, double unused_since)
{
    keel_inspect_listings *listings = inspector->listings;
    if (!listings || listings->used >= unused_since)
        return listings != NULL;
    for (size_t i = 0; i < LISTINGS; i++)
        clear(inspector, &listings->items[i]);
    keel_inspect_release(inspector, listings, sizeof *listings);
    inspector->listings = NULL;
    return false;
}

static keel_status add(keel_inspector *inspector, listing *list, keel_entity entity)
{
    if (!list->last || list->count % BLOCK_SIZE == 0) {
        block *fresh = keel_inspect_allocate(inspector, sizeof *fresh);
        if (!fresh)
            return KEEL_ERROR_MEMORY;
        fresh->earlier = list->last;
        fresh->first = list->count;
        list->last = fresh;
    }
    list->last->entities[list->count++ % BLOCK_SIZE] = entity;
    return KEEL_OK;
}

static keel_status list_roots(keel_inspect_call *call, listing *list)
{
    const keel_type *type = node_type(call->world);
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        list->visited = keel_entity_next(call->world, list->visited);
        list->whole = !list->visited.bits;
        if (list->whole)
            break;
        if (!node_of(call->world, type, list->visited).parent.bits)
            KEEL_INSPECT_TRY(add(call->inspector, list, list->visited));
    }
    return KEEL_OK;
}

static keel_status list_children(keel_inspect_call *call, listing *list)
{
    const keel_type *type = node_type(call->world);
    keel_entity child = node_of(call->world, type, list->parent).first_child;
    /* A frame may have run since the last piece, and taken the latest children away. */
    while (list->last) {
        keel_node latest =
            node_of(call->world, type, list->last->entities[(list->count - 1) % BLOCK_SIZE]);
        if (latest.parent.bits == list->parent.bits) {
            child = latest.next_sibling;
            break;
        }
        if (--list->count % BLOCK_SIZE == 0)
            drop_last_block(call->inspector, list);
    }
    for (size_t i = 0; i < BLOCK_SIZE && child.bits; i++) {
        KEEL_INSPECT_TRY(add(call->inspector, list, child));
        child = node_of(call->world, type, child).next_sibling;
    }
    /* Children that are replaced as fast as they are listed must not keep the call from ending. */
    list->whole =
        !child.bits || list->pieces > 2 * (keel_entity_count(call->world) / BLOCK_SIZE + 1);
    return KEEL_OK;
}

static bool is_reusable(const keel_inspector *inspector, const listing *list, double now)
{
    return list->whole && list->pieces > 1 &&
           (list->revision == inspector->revision ||
            (!inspector->control->paused && now - list->finished < SECONDS_TO_REUSE_A_LONG_LIST));
}

/* The cache slot to reuse: an empty one, or else that of a short list, or else that of the least
 * recently used long list. */
static listing *find_slot(keel_inspect_listings *listings)
{
    listing *slot = &listings->items[0];
    for (listing *list = slot + 1; list < listings->items + LISTINGS; list++)
        if ((list->pieces > 1) != (slot->pieces > 1) ? list->pieces <= 1 : list->used < slot->used)
            slot = list;
    return slot;
}

static keel_status continue_listing(keel_inspect_call *call, keel_entity parent, listing **found)
{
    keel_inspector *inspector = call->inspector;
    if (!inspector->listings)
        inspector->listings = keel_inspect_allocate(inspector, sizeof *inspector->listings);
    if (!inspector->listings)
        return KEEL_ERROR_MEMORY;
    double now = inspector->listings->used = keel_inspect_now();
    inspector->needs_cleanup = true;

    listing *list = find_listing(inspector, parent);
    if (!list || (!call->piece && !is_reusable(inspector, list, now))) {
        list = list ? list : find_slot(inspector->listings);
        clear(inspector, list);
        *list = (listing){.parent = parent, .revision = inspector->revision};
    }
    *found = list;
    list->used = now;
    if (list->whole)
        return KEEL_OK;
    list->pieces++;
    list->finished = now;
    return parent.bits ? list_children(call, list) : list_roots(call, list);
}

/* Null if it is not listed. The roots are in order of index, so one block is searched for them. */
static json_t *find_offset(const listing *list, keel_entity entity)
{
    size_t end = list->count;
    for (const block *at = list->last; at; end = at->first, at = at->earlier) {
        if (!list->parent.bits && keel_inspect_index(at->entities[0]) > keel_inspect_index(entity))
            continue;
        for (size_t i = at->first; i < end; i++)
            if (at->entities[i - at->first].bits == entity.bits)
                return keel_inspect_count(i);
        if (!list->parent.bits)
            break;
    }
    return json_null();
}

keel_status keel_inspect_answer_children(keel_inspect_call *call)
{
    keel_entity parent, sought;
    uint64_t offset = 0, limit = DEFAULT_ROWS;
    KEEL_INSPECT_TRY(keel_inspect_get_id(call->request, "parent", &parent));
    KEEL_INSPECT_TRY(keel_inspect_get_id(call->request, "find", &sought));
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "offset", &offset));
    KEEL_INSPECT_TRY(keel_inspect_get_count(call->request, "limit", &limit));
    if (parent.bits && !keel_entity_is_alive(call->world, parent))
        return KEEL_INSPECT_FAIL(KEEL_ERROR_ENTITY, "the parent is dead");
    listing *list;
    KEEL_INSPECT_TRY(continue_listing(call, parent, &list));
    call->unfinished = !list->whole;
    if (call->unfinished)
        return KEEL_OK;

    keel_inspect_put(call, call->reply, "total", keel_inspect_count(list->count));
    if (sought.bits)
        keel_inspect_put(call, call->reply, "found", find_offset(list, sought));
    json_t *rows = keel_inspect_put(call, call->reply, "rows", json_array());
    const block *holder = NULL;
    size_t shown = 0;
    for (uint64_t at = offset; at < list->count && at - offset < BLOCK_SIZE && shown < limit &&
                               shown < KEEL_INSPECT_MOST_ROWS;
         at++) {
        if (!holder || at % BLOCK_SIZE == 0)
            for (holder = list->last; holder->first > at;)
                holder = holder->earlier;
        keel_entity entity = holder->entities[at % BLOCK_SIZE];
        if (keel_entity_is_alive(call->world, entity)) {
            keel_inspect_append(call, rows, keel_inspect_row(call, entity));
            shown++;
        }
    }
    return KEEL_OK;
}
