/* The counted B+ tree behind large sets of members. */
#include "property/members.h"

#include <string.h>

enum {
    LEAF_ROOM = 63,
    BRANCH_ROOM = 21
};

typedef struct child {
    /* A lower bound on the members of this child and later ones. Unused in the first child. */
    uint32_t least;
    uint32_t count;
    uint32_t node;
} child;

/* A leaf and a branch both fill four cache lines. In a free node, `used` is the next free node plus
 * one. */
typedef struct keel_member_node {
    uint32_t used;
    union {
        uint32_t members[LEAF_ROOM];
        child children[BRANCH_ROOM];
    };
} node;

static uint32_t take_node(keel_member_pool *pool)
{
    if (!pool->first_free)
        return (uint32_t)pool->nodes.count++;
    uint32_t taken = pool->first_free - 1;
    pool->first_free = pool->nodes.items[taken].used;
    pool->free_count--;
    return taken;
}

static void free_node(keel_member_pool *pool, uint32_t freed)
{
    pool->nodes.items[freed].used = pool->first_free;
    pool->first_free = freed + 1;
    pool->free_count++;
}

static size_t item_size(uint32_t height)
{
    return height ? sizeof(child) : sizeof(uint32_t);
}

static uint32_t room_at(uint32_t height)
{
    return height ? BRANCH_ROOM : LEAF_ROOM;
}

/* The address of a leaf's member or a branch's child. */
static unsigned char *item_at(node *holder, uint32_t height, size_t place)
{
    return (unsigned char *)holder + offsetof(node, members) + place * item_size(height);
}

static void put_item(node *holder, uint32_t height, size_t place, const void *item)
{
    memmove(item_at(holder, height, place + 1), item_at(holder, height, place),
            (holder->used++ - place) * item_size(height));
    memcpy(item_at(holder, height, place), item, item_size(height));
}

static void drop_item(node *holder, uint32_t height, size_t place)
{
    memmove(item_at(holder, height, place), item_at(holder, height, place + 1),
            (--holder->used - place) * item_size(height));
}

static child describe(const keel_member_pool *pool, uint32_t number, uint32_t height)
{
    const node *holder = &pool->nodes.items[number];
    if (!height)
        return (child){holder->members[0], holder->used, number};
    child whole = {holder->children[0].least, 0, number};
    for (uint32_t i = 0; i < holder->used; i++)
        whole.count += holder->children[i].count;
    return whole;
}

static size_t child_for(const node *branch, uint32_t member)
{
    size_t place = 0;
    for (uint32_t i = 1; i < branch->used; i++)
        place += branch->children[i].least <= member;
    return place;
}

/* Returns the node's new right neighbour if it split, or else a child with no members. `last` says
 * that the item goes after all others in the tree. The split then leaves the left node full, so
 * sets that are filled in order waste no space. */
static child insert_item(keel_member_pool *pool, node *holder, uint32_t height, size_t place,
                         const void *item, bool last)
{
    uint32_t room = room_at(height);
    if (holder->used < room) {
        put_item(holder, height, place, item);
        return (child){0};
    }
    uint32_t kept = last ? room : room / 2;
    uint32_t number = take_node(pool);
    node *right = &pool->nodes.items[number];
    right->used = room - kept;
    holder->used = kept;
    memcpy(item_at(right, height, 0), item_at(holder, height, kept),
           right->used * item_size(height));
    if (place < kept)
        put_item(holder, height, place, item);
    else
        put_item(right, height, place - kept, item);
    return describe(pool, number, height);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as a tree is high. */
static child add_below(keel_member_pool *pool, uint32_t number, uint32_t height, uint32_t member,
                       bool last)
{
    node *holder = &pool->nodes.items[number];
    if (!height)
        return insert_item(pool, holder, 0,
                           last ? holder->used
                                : keel_count_below(holder->members, holder->used, member),
                           &member, last);
    size_t place = last ? holder->used - 1 : child_for(holder, member);
    child split = add_below(pool, holder->children[place].node, height - 1, member, last);
    holder->children[place].count += 1 - split.count;
    return split.count ? insert_item(pool, holder, height, place + 1, &split, last) : split;
}

/* Joins the child at `place` and the next if they fit in half a node, so that trees shrink. */
static void join_children(keel_member_pool *pool, node *branch, uint32_t height, size_t place)
{
    child *pair = &branch->children[place];
    node *left = &pool->nodes.items[pair[0].node];
    node *right = &pool->nodes.items[pair[1].node];
    if (left->used + right->used > room_at(height - 1) / 2)
        return;
    if (height > 1)
        right->children[0].least = pair[1].least;
    memcpy(item_at(left, height - 1, left->used), item_at(right, height - 1, 0),
           right->used * item_size(height - 1));
    left->used += right->used;
    pair[0].count += pair[1].count;
    free_node(pool, pair[1].node);
    drop_item(branch, height, place + 1);
}

static void remove_below(keel_member_pool *pool, uint32_t number, uint32_t height, uint32_t member)
{
    node *holder = &pool->nodes.items[number];
    if (!height) {
        drop_item(holder, 0, keel_count_below(holder->members, holder->used, member));
        return;
    }
    size_t place = child_for(holder, member);
    child *below = &holder->children[place];
    remove_below(pool, below->node, height - 1, member);
    if (!--below->count) {
        free_node(pool, below->node);
        drop_item(holder, height, place);
    } else if (holder->used > 1 && pool->nodes.items[below->node].used < room_at(height - 1) / 2) {
        join_children(pool, holder, height, place ? place - 1 : 0);
    }
}

static uint32_t *copy_below(const keel_member_pool *pool, uint32_t number, uint32_t height,
                            uint32_t *members)
{
    const node *holder = &pool->nodes.items[number];
    if (!height) {
        memcpy(members, holder->members, holder->used * sizeof *members);
        return members + holder->used;
    }
    for (uint32_t i = 0; i < holder->used; i++)
        members = copy_below(pool, holder->children[i].node, height - 1, members);
    return members;
}

static void free_below(keel_member_pool *pool, uint32_t number, uint32_t height)
{
    const node *holder = &pool->nodes.items[number];
    for (uint32_t i = 0; height && i < holder->used; i++)
        free_below(pool, holder->children[i].node, height - 1);
    free_node(pool, number);
}
/* NOLINTEND(misc-no-recursion) */

static uint32_t select_in_tree(const keel_member_pool *pool, const keel_members *set, size_t rank)
{
    const node *holder = &pool->nodes.items[set->root];
    for (uint32_t height = set->height; height; height--) {
        const child *below = holder->children;
        for (; rank >= below->count; below++)
            rank -= below->count;
        holder = &pool->nodes.items[below->node];
    }
    return holder->members[rank];
}

static void plant_tree(keel_member_pool *pool, keel_members *set)
{
    uint32_t root = take_node(pool);
    node *leaf = &pool->nodes.items[root];
    leaf->used = KEEL_FEW_MEMBERS;
    memcpy(leaf->members, set->few, sizeof set->few);
    set->root = root;
    set->height = 0;
    set->lowest = leaf->members[0];
    set->highest = leaf->members[KEEL_FEW_MEMBERS - 1];
}

keel_status keel_members_add(keel_member_pool *pool, const keel_allocator *allocator,
                             keel_members *set, uint32_t member)
{
    if (set->count < KEEL_FEW_MEMBERS) {
        uint32_t place = set->count++;
        for (; place && set->few[place - 1] > member; place--)
            set->few[place] = set->few[place - 1];
        set->few[place] = member;
        return KEEL_OK;
    }
    size_t most_needed = set->count == KEEL_FEW_MEMBERS ? 1 : (size_t)set->height + 2;
    if (pool->free_count < most_needed &&
        !KEEL_ARRAY_RESERVE(allocator, &pool->nodes, pool->nodes.count + most_needed))
        return KEEL_ERROR_MEMORY;
    if (set->count++ == KEEL_FEW_MEMBERS)
        plant_tree(pool, set);
    child split = add_below(pool, set->root, set->height, member, member > set->highest);
    if (split.count) {
        uint32_t root = take_node(pool);
        node *branch = &pool->nodes.items[root];
        branch->used = 2;
        branch->children[0] = (child){0, set->count - split.count, set->root};
        branch->children[1] = split;
        set->root = root;
        set->height++;
    }
    set->lowest = member < set->lowest ? member : set->lowest;
    set->highest = member > set->highest ? member : set->highest;
    return KEEL_OK;
}

void keel_members_remove(keel_member_pool *pool, keel_members *set, uint32_t member)
{
    if (--set->count < KEEL_FEW_MEMBERS) {
        for (size_t i = keel_count_below(set->few, set->count, member); i < set->count; i++)
            set->few[i] = set->few[i + 1];
        return;
    }
    remove_below(pool, set->root, set->height, member);
    if (set->count == KEEL_FEW_MEMBERS) {
        keel_members tree = *set;
        copy_below(pool, tree.root, tree.height, set->few);
        free_below(pool, tree.root, tree.height);
        return;
    }
    for (; set->height && pool->nodes.items[set->root].used == 1; set->height--) {
        uint32_t only = pool->nodes.items[set->root].children[0].node;
        free_node(pool, set->root);
        set->root = only;
    }
    if (member == set->lowest)
        set->lowest = select_in_tree(pool, set, 0);
    if (member == set->highest)
        set->highest = select_in_tree(pool, set, set->count - 1);
}

static bool has_no_gap(const keel_members *tree)
{
    return tree->highest - tree->lowest == tree->count - 1;
}

uint32_t keel_members_select(const keel_member_pool *pool, const keel_members *set, size_t rank)
{
    if (set->count <= KEEL_FEW_MEMBERS)
        return set->few[rank];
    return has_no_gap(set) ? set->lowest + (uint32_t)rank : select_in_tree(pool, set, rank);
}

size_t keel_members_rank(const keel_member_pool *pool, const keel_members *set, uint32_t bound)
{
    if (set->count <= KEEL_FEW_MEMBERS)
        return keel_count_below(set->few, set->count, bound);
    if (bound <= set->lowest || bound > set->highest)
        return bound <= set->lowest ? 0 : set->count;
    if (has_no_gap(set))
        return bound - set->lowest;
    size_t rank = 0;
    const node *holder = &pool->nodes.items[set->root];
    for (uint32_t height = set->height; height; height--) {
        size_t place = child_for(holder, bound);
        for (size_t i = 0; i < place; i++)
            rank += holder->children[i].count;
        holder = &pool->nodes.items[holder->children[place].node];
    }
    return rank + keel_count_below(holder->members, holder->used, bound);
}

void keel_members_copy(const keel_member_pool *pool, const keel_members *set, uint32_t *members)
{
    if (set->count > KEEL_FEW_MEMBERS)
        copy_below(pool, set->root, set->height, members);
    else
        memcpy(members, set->few, set->count * sizeof *members);
}

size_t keel_member_pool_bytes(const keel_member_pool *pool)
{
    return pool->nodes.capacity * sizeof *pool->nodes.items;
}

void keel_member_pool_clear(keel_member_pool *pool)
{
    pool->nodes.count = pool->first_free = pool->free_count = 0;
}

void keel_member_pool_release(keel_member_pool *pool, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &pool->nodes);
    keel_member_pool_clear(pool);
}
