/* Parents and ordered children, as linked lists in the keel_node component. No function here is
 * recursive, so depth has no limit. */
#include "relation/hierarchy.h"

#include "command/queue.h"
#include "relation/disable.h"
#include "relation/names.h"
#include "storage/rows.h"
#include "world/components.h"
#include "world/despawn.h"
#include "world/mention.h"

keel_storage *keel_hierarchy_storage(const keel_state *state)
{
    const keel_type_record *record = keel_type_record_of(KEEL_TYPE(keel_node));
    return record ? keel_state_find(state, &record->type) : NULL;
}

keel_entity keel_hierarchy_parent(const keel_state *state, keel_entity entity)
{
    const keel_storage *nodes = keel_hierarchy_storage(state);
    const keel_node *node = nodes ? keel_hierarchy_node(nodes, entity) : NULL;
    return node ? node->parent : KEEL_NO_ENTITY;
}

void *keel_managed_change(keel_ctx *ctx, keel_storage *storage, keel_entity entity)
{
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (storage->modified.rows)
        keel_stamps_set(&storage->modified, row, ctx->tick);
    keel_ctx_mark_dirty(ctx, storage, entity);
    storage->revision++;
    return keel_storage_value(storage, row);
}

/* The node of an entity that is known to have one. */
static const keel_node *node_of(const keel_ctx *ctx, keel_entity entity)
{
    const keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    return (const keel_node *)nodes->values + keel_storage_row_of_live(nodes, entity);
}

/* The same node for writing, flagged as modified. */
static keel_node *modify_node(keel_ctx *ctx, keel_entity entity)
{
    return keel_managed_change(ctx, keel_hierarchy_storage(ctx->state), entity);
}

static void detach(keel_ctx *ctx, keel_entity child)
{
    keel_node old = *node_of(ctx, child);
    if (!old.parent.bits)
        return;
    if (old.previous_sibling.bits)
        modify_node(ctx, old.previous_sibling)->next_sibling = old.next_sibling;
    else
        modify_node(ctx, old.parent)->first_child = old.next_sibling;
    if (old.next_sibling.bits)
        modify_node(ctx, old.next_sibling)->previous_sibling = old.previous_sibling;
    else
        modify_node(ctx, old.parent)->last_child = old.previous_sibling;
    *modify_node(ctx, child) =
        (keel_node){.first_child = old.first_child, .last_child = old.last_child};
}

/* Makes a root the child of `parent` before `next`, or the last child if `next` is null. */
static void link_child(keel_ctx *ctx, keel_entity child, keel_entity parent, keel_entity next)
{
    keel_entity *back = next.bits ? &modify_node(ctx, next)->previous_sibling
                                  : &modify_node(ctx, parent)->last_child;
    keel_node *node = modify_node(ctx, child);
    node->parent = parent;
    node->previous_sibling = *back;
    node->next_sibling = next;
    if (back->bits)
        modify_node(ctx, *back)->next_sibling = child;
    else
        modify_node(ctx, parent)->first_child = child;
    *back = child;
}

/* Moves an entity that has a node, with its name, to `parent` or to the roots. */
static void move(keel_ctx *ctx, keel_entity child, keel_entity parent, keel_entity next)
{
    bool has_names = keel_names_of(ctx->state) != NULL;
    if (has_names)
        keel_names_leave(ctx->state, child);
    detach(ctx, child);
    if (parent.bits)
        link_child(ctx, child, parent, next);
    if (has_names)
        keel_names_enter(ctx, child);
    if (has_names && next.bits)
        keel_names_shift(ctx->state, parent);
}

/* Frees a live entity's name, detaches it from its parent, and makes its children roots. */
static void detach_and_unname(keel_ctx *ctx, keel_storage *tied, keel_entity entity)
{
    /* This may be called for both nodes and names. The second call has nothing to do. */
    (void)tied;
    const keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    const keel_node *node = nodes ? keel_hierarchy_node(nodes, entity) : NULL;
    if (keel_names_of(ctx->state))
        keel_names_leave(ctx->state, entity);
    if (!node)
        return;
    detach(ctx, entity);
    while (node->first_child.bits)
        move(ctx, node->first_child, KEEL_NO_ENTITY, KEEL_NO_ENTITY);
}

void keel_hierarchy_start(keel_state *state)
{
    static const keel_ties ties = {.cut = detach_and_unname};
    keel_storage *nodes = keel_hierarchy_storage(state);
    if (nodes)
        nodes->ties = &ties;
    if (keel_names_of(state) && !keel_names_of(state)->storage->ties)
        keel_names_of(state)->storage->ties = &ties;
}

keel_status keel_hierarchy_open(keel_state *state)
{
    keel_storage *nodes;
    KEEL_TRY(keel_state_storage(state, KEEL_TYPE(keel_node), &nodes));
    keel_hierarchy_start(state);
    return KEEL_OK;
}

void keel_hierarchy_adopt(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    if (!keel_hierarchy_node(nodes, parent))
        keel_component_add(ctx, nodes, parent, &(keel_node){0});
    link_child(ctx, child, parent, KEEL_NO_ENTITY);
}

/* The next entity in pre-order, or the null entity after the last of the root's descendants. */
static keel_entity next_downwards(const keel_ctx *ctx, keel_entity entity, keel_entity root)
{
    if (node_of(ctx, entity)->first_child.bits)
        return node_of(ctx, entity)->first_child;
    while (entity.bits != root.bits && !node_of(ctx, entity)->next_sibling.bits)
        entity = node_of(ctx, entity)->parent;
    return entity.bits == root.bits ? KEEL_NO_ENTITY : node_of(ctx, entity)->next_sibling;
}

/* Whether `entity` is `root` or one of its descendants. No path down from `root` has more entities
 * than the tree does. So the climb from `entity` takes at most one step for each member of the
 * tree, and costs the lesser of the entity's depth and the tree's size. */
static bool is_in_tree(const keel_ctx *ctx, keel_entity entity, keel_entity root)
{
    const keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    const keel_node *top = keel_hierarchy_node(nodes, root);
    if (!top || !keel_hierarchy_node(nodes, entity) || top->parent.bits == entity.bits)
        return entity.bits == root.bits;
    for (keel_entity member = root; member.bits && entity.bits;
         member = next_downwards(ctx, member, root)) {
        if (entity.bits == root.bits)
            return true;
        entity = node_of(ctx, entity)->parent;
    }
    return false;
}

static keel_status check_no_cycle(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    if (!is_in_tree(ctx, parent, child))
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_CONFLICT,
                       "%s cannot be a child of %s: that would make a cycle",
                       KEEL_MENTION(ctx, child), KEEL_MENTION(ctx, parent));
}

static keel_status check_name(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    const keel_names *names = keel_names_of(ctx->state);
    if (!names)
        return KEEL_OK;
    KEEL_TRY(keel_names_check_reader(ctx));
    const char *name = keel_names_text(names, child);
    return name ? keel_names_check_free(ctx, parent, name, child) : KEEL_OK;
}

/* Gives both entities a node, or neither. */
static keel_status add_nodes(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    keel_storage *nodes = keel_hierarchy_storage(ctx->state);
    const keel_entity both[] = {parent, child};
    static const keel_node no_links;
    if (keel_hierarchy_node(nodes, child) && keel_hierarchy_node(nodes, parent))
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check_unheld(ctx, nodes));
    keel_hierarchy_start(ctx->state);
    KEEL_TRY_IN(ctx, keel_storage_grow(nodes, (size_t)nodes->count + 2));
    for (size_t i = 0; i < 2; i++)
        KEEL_TRY_IN(ctx, keel_storage_add_page(nodes, keel_entity_index(both[i])));
    for (size_t i = 0; i < 2; i++)
        if (!keel_hierarchy_node(nodes, both[i]))
            KEEL_TRY(keel_component_insert(ctx, nodes, both[i], &no_links));
    return KEEL_OK;
}

static keel_status check_attach(keel_ctx *ctx, keel_entity child)
{
    keel_storage *nodes;
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_type_record *record = keel_type_record_of(KEEL_TYPE(keel_node));
    if (!record)
        return keel_ctx_record(ctx);
    KEEL_TRY(keel_ctx_check_declared(ctx, &record->type, KEEL_USE_EDIT, &nodes));
    for (const keel_hold *hold = ctx->holds; hold; hold = hold->next)
        for (size_t i = 0; hold->follows_links && i < hold->count; i++)
            if (hold->storages[i] == nodes)
                return KEEL_REFUSE(ctx, KEEL_ERROR_BUSY,
                                   "cannot attach an entity inside a loop over a view with a "
                                   "KEEL_PARENT term: queue a command");
    return keel_ctx_check_alive(ctx, child);
}

static keel_status attach(keel_ctx *ctx, keel_entity child, keel_entity parent, keel_entity next)
{
    KEEL_TRY(check_no_cycle(ctx, child, parent));
    KEEL_TRY(check_name(ctx, child, parent));
    keel_disabling inherited;
    KEEL_TRY(keel_disabling_prepare_attach(ctx, child, parent, &inherited));
    KEEL_TRY(add_nodes(ctx, child, parent));
    move(ctx, child, parent, next);
    keel_disabling_commit(ctx, &inherited);
    return KEEL_OK;
}

keel_status keel_entity_attach(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    KEEL_TRY(check_attach(ctx, child));
    if (parent.bits) {
        KEEL_TRY(keel_ctx_check_alive(ctx, parent));
        return attach(ctx, child, parent, KEEL_NO_ENTITY);
    }
    if (!keel_hierarchy_parent(ctx->state, child).bits)
        return KEEL_OK;
    KEEL_TRY(check_name(ctx, child, parent));
    keel_disabling inherited;
    KEEL_TRY(keel_disabling_prepare_attach(ctx, child, parent, &inherited));
    move(ctx, child, parent, KEEL_NO_ENTITY);
    keel_disabling_commit(ctx, &inherited);
    return KEEL_OK;
}

keel_status keel_entity_attach_before(keel_ctx *ctx, keel_entity child, keel_entity sibling)
{
    KEEL_TRY(check_attach(ctx, child));
    KEEL_TRY(keel_ctx_check_alive(ctx, sibling));
    const keel_node *node = keel_hierarchy_node(keel_hierarchy_storage(ctx->state), sibling);
    if (!node || !node->parent.bits)
        return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no parent, so it has no siblings",
                         KEEL_MENTION(ctx, sibling));
    return child.bits == sibling.bits ? KEEL_OK : attach(ctx, child, node->parent, sibling);
}

static keel_entity first_leaf(const keel_ctx *ctx, keel_entity entity)
{
    while (node_of(ctx, entity)->first_child.bits)
        entity = node_of(ctx, entity)->first_child;
    return entity;
}

/* The next entity in post-order, or the null entity after the root. */
static keel_entity next_in_tree(const keel_ctx *ctx, keel_entity entity, keel_entity root)
{
    const keel_node *node = node_of(ctx, entity);
    if (entity.bits == root.bits)
        return KEEL_NO_ENTITY;
    return node->next_sibling.bits ? first_leaf(ctx, node->next_sibling) : node->parent;
}

/* Lists the tree before despawning it. If links make other entities die too, a despawn may remove
 * members that a walk has yet to reach. */
static keel_status despawn_listed(keel_ctx *ctx, keel_entity root, size_t count)
{
    keel_arena_mark mark = keel_arena_tell(&ctx->scratch);
    keel_entity *members = keel_ctx_scratch(ctx, count * sizeof *members);
    if (!members)
        return KEEL_ERROR_MEMORY;
    count = 0;
    for (keel_entity at = first_leaf(ctx, root); at.bits; at = next_in_tree(ctx, at, root))
        members[count++] = at;
    for (size_t i = 0; i < count; i++)
        if (keel_entities_has(&ctx->state->entities, members[i]))
            keel_strip_finish(ctx, members[i], 0, false);
    keel_arena_rewind(&ctx->scratch, mark);
    return KEEL_OK;
}

keel_status keel_entity_despawn_tree(keel_ctx *ctx, keel_entity root)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, KEEL_DESPAWNING));
    KEEL_TRY(keel_ctx_check_alive(ctx, root));
    if (!keel_hierarchy_storage(ctx->state) ||
        !keel_hierarchy_node(keel_hierarchy_storage(ctx->state), root))
        return keel_entity_despawn(ctx, root);
    size_t count = 0;
    keel_strip_begin(ctx->state);
    for (keel_entity at = first_leaf(ctx, root); at.bits; at = next_in_tree(ctx, at, root))
        KEEL_TRY(keel_strip_prepare(ctx, at, ++count));
    if (ctx->state->cascade.dependents)
        return despawn_listed(ctx, root, count);
    for (keel_entity at = first_leaf(ctx, root); at.bits;) {
        keel_entity next = next_in_tree(ctx, at, root);
        keel_strip_finish(ctx, at, 0, false);
        at = next;
    }
    return KEEL_OK;
}

/* ---- Commands ---- */

static keel_status apply_attach(keel_ctx *flusher, keel_command *command)
{
    const keel_state *state = flusher->state;
    keel_entity given;
    memcpy(&given, keel_command_head(command), sizeof given);
    keel_entity child = keel_queue_resolve(state, command->entity);
    keel_entity parent = keel_queue_resolve(state, given);
    if (!keel_entities_has(&state->entities, child) ||
        (given.bits && !keel_entities_has(&state->entities, parent)))
        return KEEL_ERROR_ENTITY;
    return keel_entity_attach(flusher, child, parent);
}

keel_status keel_command_attach(keel_ctx *ctx, keel_entity child, keel_entity parent)
{
    static const keel_command_class class = {
        .name = "attach", .head_size = sizeof parent, .apply = apply_attach};
    KEEL_TRY(keel_queue_check_target(ctx, child));
    KEEL_TRY(keel_queue_check_target(ctx, parent));
    return keel_queue_call(ctx, &class, child, &parent, (keel_value){0});
}

static keel_status apply_despawn_tree(keel_ctx *flusher, keel_command *command)
{
    keel_entity root = keel_queue_resolve(flusher->state, command->entity);
    return keel_entities_has(&flusher->state->entities, root)
               ? keel_entity_despawn_tree(flusher, root)
               : KEEL_ERROR_ENTITY;
}

keel_status keel_command_despawn_tree(keel_ctx *ctx, keel_entity root)
{
    static const keel_command_class class = {
        .name = "despawn a tree", .uses_components = true, .apply = apply_despawn_tree};
    KEEL_TRY(keel_queue_check_target(ctx, root));
    return keel_queue_call(ctx, &class, root, NULL, (keel_value){0});
}
