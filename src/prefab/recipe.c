/* Making recipes, checking them, and keeping them. */
#include "prefab/recipe.h"

#include "base/sort.h"
#include "relation/disable.h"
#include "relation/hierarchy.h"
#include "relation/names.h"
#include "world/despawn.h"
#include "world/mention.h"

/* ---- Making ---- */

static const keel_node *node_of(const keel_recipe *recipe, keel_entity entity)
{
    static const keel_node no_links;
    const keel_node *node = recipe->nodes ? keel_hierarchy_node(recipe->nodes, entity) : NULL;
    return node ? node : &no_links;
}

static keel_status add_member(const keel_state *state, keel_recipe *recipe, keel_entity entity,
                              uint32_t parent)
{
    const keel_node *node = node_of(recipe, entity);
    uint32_t place = (uint32_t)recipe->members.count;
    keel_recipe_member member = {.entity = entity,
                                 .first_child = node->first_child,
                                 .next_sibling = node->next_sibling,
                                 .marks = keel_entities_marks(&state->entities, entity),
                                 .parent = parent,
                                 .disabled = keel_disabled_of(recipe->disabled, entity)};
    member.disabled.inherited =
        parent ? keel_disabled_passes_down(recipe->members.items[parent - 1].disabled)
               : recipe->is_disabled;
    if (parent) {
        keel_recipe_member *above = &recipe->members.items[parent - 1];
        member.previous = above->last;
        member.earlier_siblings =
            above->last ? recipe->members.items[above->last - 1].earlier_siblings + 1 : 0;
        *(above->last ? &recipe->members.items[above->last - 1].next : &above->first) = place + 1;
        above->last = place + 1;
    }
    if (!KEEL_ARRAY_PUSH(&state->allocator, &recipe->members, member))
        return KEEL_ERROR_MEMORY;
    return entity.bits ? keel_map_add(&recipe->places, &state->allocator,
                                      keel_hash_number(keel_entity_index(entity)), place)
                       : KEEL_OK;
}

static keel_status list_members(const keel_state *state, keel_recipe *recipe, keel_entity root)
{
    KEEL_TRY(add_member(state, recipe, root, 0));
    for (uint32_t place = 0; place < recipe->members.count; place++)
        for (keel_entity child = recipe->members.items[place].first_child; child.bits;
             child = node_of(recipe, child)->next_sibling)
            KEEL_TRY(add_member(state, recipe, child, place + 1));
    return KEEL_OK;
}

static keel_status add_cell(keel_recipe *recipe, keel_storage *storage, uint32_t place,
                            keel_cell_source source, uint32_t from)
{
    keel_recipe_member *member = &recipe->members.items[place];
    member->copy_marks |= storage->mark;
    return KEEL_ARRAY_PUSH(storage->allocator, &recipe->cells,
                           (keel_recipe_cell){storage, member->entity, place, source, from})
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status add_link_type(keel_recipe *recipe, keel_storage *storage)
{
    for (size_t i = 0; i < recipe->links.count; i++)
        if (recipe->links.items[i] == storage)
            return KEEL_OK;
    return KEEL_ARRAY_PUSH(storage->allocator, &recipe->links, storage) ? KEEL_OK
                                                                        : KEEL_ERROR_MEMORY;
}

static size_t count_given(const keel_copy_request *request, const keel_storage *storage,
                          keel_entity receiver)
{
    size_t count = 0;
    for (size_t i = 0; i < request->given_count; i++)
        count +=
            request->given[i].storage == storage && request->receivers[i].bits == receiver.bits;
    return count;
}

/* Of the managed types, only the names of the root's descendants are copied unchanged. */
static bool is_copied(const keel_storage *storage, uint32_t place)
{
    const keel_type *type = storage->type;
    return !(type->flags & KEEL_TYPE_MANAGED) || (place && keel_type_is_named(type));
}

static keel_status add_own_cells(const keel_state *state, keel_recipe *recipe,
                                 const keel_copy_request *request, const keel_storage *tags,
                                 uint32_t place)
{
    keel_entity entity = recipe->members.items[place].entity;
    keel_holders walk = keel_holders_of(state, entity);
    for (keel_storage *storage; (storage = keel_holders_next_candidate(&walk));) {
        uint32_t row = keel_storage_row_of_live(storage, entity);
        if (storage->type->role == KEEL_ROLE_LINK)
            KEEL_TRY(add_link_type(recipe, storage));
        else if (!is_copied(storage, place) || count_given(request, storage, entity))
            continue;
        else if (row != KEEL_NO_ROW && storage != tags)
            KEEL_TRY(add_cell(recipe, storage, place, KEEL_CELL_COPIED, row));
        else if (!KEEL_ARRAY_PUSH(&state->allocator, &recipe->assumptions,
                                  (keel_recipe_assumption){storage, entity, row != KEEL_NO_ROW}))
            return KEEL_ERROR_MEMORY;
    }
    return KEEL_OK;
}

static keel_status add_given_cells(keel_ctx *ctx, keel_recipe *recipe,
                                   const keel_copy_request *request, const keel_storage *tags)
{
    for (uint32_t i = 0; i < request->given_count; i++) {
        keel_storage *storage = request->given[i].storage;
        keel_entity receiver = request->receivers[i];
        if (storage == tags)
            return KEEL_FAIL(KEEL_ERROR_TYPE, "'keel_prefab' cannot be given as a value: "
                                              "keel_prefab_create() adds it");
        if (count_given(request, storage, receiver) > 1)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "one entity of a copy is given two values of '%s'",
                             storage->type->name);
        if (!KEEL_ARRAY_PUSH(&ctx->state->allocator, &recipe->given,
                             (keel_recipe_given){storage, receiver}))
            return KEEL_ERROR_MEMORY;
        KEEL_TRY(add_cell(recipe, storage, receiver.bits ? keel_recipe_place(recipe, receiver) : 0,
                          KEEL_CELL_GIVEN, i));
    }
    return KEEL_OK;
}

static keel_status add_cells(keel_ctx *ctx, keel_recipe *recipe, const keel_copy_request *request,
                             keel_storage *tags)
{
    for (uint32_t place = 0; place < recipe->members.count; place++) {
        keel_entity entity = recipe->members.items[place].entity;
        if (keel_disabled_is_any(recipe->members.items[place].disabled))
            KEEL_TRY(add_cell(recipe, recipe->disabled, place, KEEL_CELL_DISABLED, 0));
        if (request->makes_prefab)
            KEEL_TRY(add_cell(recipe, tags, place, KEEL_CELL_TAG, 0));
        else if (keel_storage_row_of_live(tags, entity) == KEEL_NO_ROW)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "cannot instantiate %s, which is not a prefab: make it "
                             "with keel_prefab_create(), or give it the tag keel_prefab",
                             KEEL_MENTION(ctx, entity));
        if (recipe->has_parent || recipe->members.count > 1)
            KEEL_TRY(add_cell(recipe, recipe->nodes, place, KEEL_CELL_NODE, 0));
        if (entity.bits)
            KEEL_TRY(add_own_cells(ctx->state, recipe, request, tags, place));
    }
    return add_given_cells(ctx, recipe, request, tags);
}

static int compare_cells(const void *first, const void *second)
{
    const keel_recipe_cell *a = first, *b = second;
    const keel_type *type = a->storage->type, *other = b->storage->type;
    if (type == other)
        return a->member < b->member ? -1 : a->member > b->member;
    if ((type->flags ^ other->flags) & KEEL_TYPE_HIDES)
        return type->flags & KEEL_TYPE_HIDES ? -1 : 1;
    return strcmp(type->name, other->name);
}

static keel_status add_columns(const keel_state *state, keel_recipe *recipe)
{
    keel_recipe_cell *cells = recipe->cells.items;
    keel_sort_in_place(cells, recipe->cells.count, sizeof *cells, compare_cells);
    for (size_t i = 0; i < recipe->cells.count; i++) {
        if (i && cells[i].storage == cells[i - 1].storage)
            recipe->columns.items[recipe->columns.count - 1].count++;
        else if (!KEEL_ARRAY_PUSH(&state->allocator, &recipe->columns,
                                  (keel_recipe_column){cells[i].storage, &cells[i], 1}))
            return KEEL_ERROR_MEMORY;
    }
    for (size_t i = 0; i < recipe->columns.count; i++)
        if (keel_type_is_named(recipe->columns.items[i].storage->type))
            recipe->names = &recipe->columns.items[i];
    return KEEL_OK;
}

KEEL_OUT_OF_LINE static keel_status make(keel_ctx *ctx, keel_recipe *recipe,
                                         const keel_copy_request *request)
{
    keel_state *state = ctx->state;
    keel_storage *tags;
    recipe->storage_count = recipe->given.count = recipe->members.count = recipe->cells.count = 0;
    recipe->columns.count = recipe->assumptions.count = recipe->links.count = 0;
    recipe->names = NULL;
    recipe->has_parent = request->parent.bits != 0;
    recipe->makes_prefab = request->makes_prefab;
    recipe->is_disabled = request->is_disabled;
    recipe->disabled = keel_disabled_storage(state);
    keel_map_clear(&recipe->places);
    KEEL_TRY(keel_state_storage(state, KEEL_TYPE(keel_prefab), &tags));
    if (recipe->has_parent)
        KEEL_TRY(keel_hierarchy_open(state));
    recipe->nodes = keel_hierarchy_storage(state);
    KEEL_TRY(list_members(state, recipe, request->prefab));
    KEEL_TRY(add_cells(ctx, recipe, request, tags));
    KEEL_TRY(add_columns(state, recipe));
    keel_storages_sort(recipe->links.items, recipe->links.count);
    recipe->storage_count = state->storages.count;
    return KEEL_OK;
}

/* ---- Checking ---- */

static bool matches_request(const keel_state *state, const keel_recipe *recipe,
                            const keel_copy_request *request)
{
    if (recipe->storage_count != state->storages.count || !recipe->storage_count ||
        recipe->members.items[0].entity.bits != request->prefab.bits ||
        recipe->has_parent != (request->parent.bits != 0) ||
        recipe->makes_prefab != request->makes_prefab ||
        recipe->is_disabled != request->is_disabled || recipe->given.count != request->given_count)
        return false;
    for (size_t i = 0; i < request->given_count; i++)
        if (recipe->given.items[i].storage != request->given[i].storage ||
            recipe->given.items[i].receiver.bits != request->receivers[i].bits)
            return false;
    return true;
}

/* Whether the tree is still as the recipe describes it. Also updates the rows to copy. The root is
 * alive, and so is each other member once an earlier member's node has been seen to point to it. A
 * member whose marks are the same can have rows only in the storages that the recipe checks. */
static bool matches_tree(const keel_state *state, keel_recipe *recipe)
{
    for (size_t i = 0; i < recipe->members.count; i++) {
        const keel_recipe_member *member = &recipe->members.items[i];
        const keel_node *node = node_of(recipe, member->entity);
        keel_disabled disabled = keel_disabled_of(recipe->disabled, member->entity);
        if (disabled.itself != member->disabled.itself ||
            disabled.descendants != member->disabled.descendants ||
            member->marks != keel_entities_marks(&state->entities, member->entity) ||
            node->first_child.bits != member->first_child.bits ||
            (i && node->next_sibling.bits != member->next_sibling.bits))
            return false;
    }
    for (size_t i = 0; i < recipe->assumptions.count; i++) {
        const keel_recipe_assumption *assumption = &recipe->assumptions.items[i];
        if ((keel_storage_row_of_live(assumption->storage, assumption->entity) != KEEL_NO_ROW) !=
            assumption->has_row)
            return false;
    }
    keel_recipe_cell *cell = recipe->cells.items;
    for (size_t left = recipe->cells.count; left; left--, cell++) {
        if (cell->source != KEEL_CELL_COPIED)
            continue;
        cell->from = keel_storage_row_of_live(cell->storage, cell->entity);
        if (cell->from == KEEL_NO_ROW)
            return false;
    }
    return true;
}

/* ---- Keeping ---- */

static void release_all(keel_state *state)
{
    const keel_allocator *allocator = &state->allocator;
    keel_prefabs *prefabs = keel_prefabs_of(state);
    for (size_t i = 0; i < KEEL_KEPT_RECIPES; i++) {
        keel_recipe *recipe = prefabs->recipes[i];
        if (!recipe)
            continue;
        KEEL_ARRAY_RELEASE(allocator, &recipe->given);
        KEEL_ARRAY_RELEASE(allocator, &recipe->members);
        keel_map_release(&recipe->places, allocator);
        KEEL_ARRAY_RELEASE(allocator, &recipe->cells);
        KEEL_ARRAY_RELEASE(allocator, &recipe->columns);
        KEEL_ARRAY_RELEASE(allocator, &recipe->assumptions);
        KEEL_ARRAY_RELEASE(allocator, &recipe->links);
        KEEL_FREE(allocator, keel_recipe, recipe, 1);
        prefabs->recipes[i] = NULL;
    }
    KEEL_ARRAY_RELEASE(allocator, &prefabs->copies);
    KEEL_ARRAY_RELEASE(allocator, &prefabs->batches);
    KEEL_ARRAY_RELEASE(allocator, &prefabs->link_words);
}

static void destroy_prefabs(keel_state *state)
{
    release_all(state);
    KEEL_FREE(&state->allocator, keel_prefabs, keel_prefabs_of(state), 1);
}

static void survey_prefabs(keel_state *state, keel_survey *survey)
{
    keel_prefabs *prefabs = keel_prefabs_of(state);
    if (survey->purpose == KEEL_SURVEY_TRIM)
        release_all(state);
    KEEL_SURVEY_ARRAY(survey, &prefabs->copies_demand, &prefabs->copies);
    KEEL_SURVEY_ARRAY(survey, &prefabs->link_words_demand, &prefabs->link_words);
}

static size_t slot_of(const keel_copy_request *request)
{
    uint32_t hash = keel_hash_number(keel_entity_index(request->prefab)) + !request->parent.bits;
    for (size_t i = 0; i < request->given_count; i++)
        hash = keel_hash_number(hash + request->given[i].storage->resource +
                                keel_entity_index(request->receivers[i]));
    return hash % KEEL_KEPT_RECIPES;
}

KEEL_OUT_OF_LINE static keel_status create_slot(keel_state *state, size_t slot)
{
    keel_prefabs *prefabs = keel_prefabs_of(state);
    if (!prefabs) {
        prefabs = KEEL_NEW(&state->allocator, keel_prefabs, 1);
        if (!prefabs)
            return KEEL_ERROR_MEMORY;
        state->extensions[KEEL_EXTENSION_PREFABS] =
            (keel_extension){prefabs, destroy_prefabs, NULL, survey_prefabs};
    }
    prefabs->recipes[slot] = KEEL_NEW(&state->allocator, keel_recipe, 1);
    return prefabs->recipes[slot] ? KEEL_OK : KEEL_ERROR_MEMORY;
}

keel_status keel_recipe_for(keel_ctx *ctx, const keel_copy_request *request, keel_recipe **recipe)
{
    keel_state *state = ctx->state;
    size_t slot = slot_of(request);
    if (!keel_prefabs_of(state) || !keel_prefabs_of(state)->recipes[slot])
        KEEL_TRY_IN(ctx, create_slot(state, slot));
    *recipe = keel_prefabs_of(state)->recipes[slot];
    if (!matches_request(state, *recipe, request) || !matches_tree(state, *recipe))
        KEEL_TRY_IN(ctx, make(ctx, *recipe, request));
    return KEEL_OK;
}
