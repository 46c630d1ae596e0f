/* Making copies of a tree. First come all the steps that can fail: making room, and building each
 * value just past its storage's last row. Then the entities are created and take those rows. */
#include "prefab/copy.h"

#include "relation/hierarchy.h"
#include "relation/names.h"
#include "storage/handles.h"
#include "world/mention.h"

typedef struct copying {
    keel_ctx *ctx;
    keel_copy_request *request;
    const keel_recipe *recipe;
    const keel_entity *copies; /* The handles that the members of each copy will get. */
    size_t count, member_count;
} copying;

/* ---- Making room ---- */

static keel_status foresee_handles(copying *job)
{
    keel_state *state = job->ctx->state;
    keel_entities *table = &state->entities;
    keel_prefabs *prefabs = keel_prefabs_of(state);
    if (job->count > 1 && job->count > KEEL_MAX_ENTITIES / job->member_count)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu copies would pass the limit of %d entities",
                         job->count, KEEL_MAX_ENTITIES);
    size_t total = job->count * job->member_count;
    if (total > table->free_count)
        KEEL_TRY(keel_entities_reserve(table, &state->allocator, total));
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &prefabs->copies, total))
        return KEEL_ERROR_MEMORY;
    keel_demand_note(&prefabs->copies_demand, total);
    keel_entities_peek(table, prefabs->copies.items, total);
    job->copies = prefabs->copies.items;
    return KEEL_OK;
}

static keel_status make_room(const copying *job, const keel_recipe_column *column)
{
    keel_storage *storage = column->storage;
    size_t rows = job->count * column->count;
    if (storage == job->recipe->nodes &&
        job->recipe->has_parent) { /* The parent may lack a node. */
        rows++;
        KEEL_TRY_IN(job->ctx,
                    keel_storage_add_page(storage, keel_entity_index(job->request->parent)));
    }
    if (job->ctx->holds)
        KEEL_TRY(keel_ctx_check_unheld(job->ctx, storage));
    if (rows > storage->capacity - storage->count)
        KEEL_TRY_IN(job->ctx, keel_rows_reserve(storage, rows, job->request->given,
                                                job->request->given_count));
    const keel_entity *copy = job->copies;
    for (size_t n = 0; n < job->count; n++, copy += job->member_count) {
        for (size_t i = 0; i < column->count; i++) {
            uint32_t index = keel_entity_index(copy[column->cells[i].member]);
            if (!keel_storage_has_page(storage, index))
                KEEL_TRY_IN(job->ctx, keel_storage_add_page(storage, index));
        }
    }
    return KEEL_OK;
}

/* ---- Building the values ---- */

static keel_entity member_of(const keel_entity *copy, uint32_t place_plus_one)
{
    return place_plus_one ? copy[place_plus_one - 1] : KEEL_NO_ENTITY;
}

static void stage_given(const copying *job, const keel_recipe_cell *cell, size_t n,
                        unsigned char *to)
{
    const unsigned char *data = job->request->given[cell->from].data;
    keel_storage_fill(cell->storage, to, data ? data + n * cell->storage->size : NULL);
}

/* Writes a column's values past the storage's last row, as raw bytes. It calls no hook, so a later
 * failure has nothing to undo. */
static void stage(const copying *job, const keel_recipe_column *column)
{
    const keel_storage *storage = column->storage;
    size_t size = storage->size;
    unsigned char *to = keel_rows_next_value(storage);
    const keel_entity *copy = job->copies;
    for (size_t n = 0; n < job->count; n++, copy += job->member_count) {
        for (size_t i = 0; i < column->count; i++, to += size) {
            const keel_recipe_cell *cell = &column->cells[i];
            if (cell->source == KEEL_CELL_COPIED) {
                keel_value_copy(to, keel_storage_value(storage, cell->from), size);
            } else if (cell->source == KEEL_CELL_GIVEN) {
                if (!(storage->features & KEEL_FEATURE_MOVES))
                    stage_given(job, cell, n, to);
            } else if (cell->source == KEEL_CELL_DISABLED) {
                *(keel_disabled *)to = job->recipe->members.items[cell->member].disabled;
            } else if (cell->source == KEEL_CELL_NODE) {
                const keel_recipe_member *member = &job->recipe->members.items[cell->member];
                *(keel_node *)to =
                    (keel_node){member_of(copy, member->parent), member_of(copy, member->first),
                                member_of(copy, member->last), member_of(copy, member->previous),
                                member_of(copy, member->next)};
            }
        }
    }
}

static unsigned char *staged_value(const keel_recipe_column *column, size_t number)
{
    return keel_storage_value(column->storage, column->storage->count + number);
}

/* Destroys what copy hooks made of a column's first `count` staged values. */
static void discard(const keel_recipe_column *column, size_t count)
{
    const keel_hooks *hooks = &column->storage->hooks;
    while (KEEL_HAS_HOOK(hooks, destroy) && count-- > 0)
        if (column->cells[count % column->count].source == KEEL_CELL_COPIED)
            KEEL_CALL_HOOK(hooks, destroy, staged_value(column, count));
}

static keel_status call_copy_hook(const copying *job, const keel_recipe_cell *cell,
                                  unsigned char *value)
{
    const keel_storage *storage = cell->storage;
    const keel_hooks *hooks = &storage->hooks;
    if (!KEEL_HAS_HOOK(hooks, copy))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' of %s has a %s hook, so copying it needs a copy hook; in C++, make "
                         "the type copyable",
                         storage->type->name,
                         keel_state_mention(job->ctx->state, NULL, cell->entity).text,
                         keel_hooks_reason(hooks));
    return keel_value_duplicate(storage->type, hooks, value,
                                keel_storage_value(storage, cell->from));
}

/* Runs the copy hook on a column's copied values, and points their handles to the copy's own
 * members. On failure it destroys what it has made. */
static keel_status finish_values(const copying *job, const keel_recipe_column *column)
{
    const keel_storage *storage = column->storage;
    keel_translation into = {job->recipe, job->copies};
    for (size_t n = 0, done = 0; n < job->count; n++, into.copy += job->member_count) {
        for (size_t i = 0; i < column->count; i++, done++) {
            unsigned char *value = staged_value(column, done);
            if (column->cells[i].source != KEEL_CELL_COPIED)
                continue;
            keel_status status = keel_hooks_need_copy(&storage->hooks)
                                     ? call_copy_hook(job, &column->cells[i], value)
                                     : KEEL_OK;
            if (status != KEEL_OK) {
                discard(column, done);
                return status;
            }
            if (storage->record->has_entities)
                keel_value_visit_entities(storage->record, &storage->hooks, value, keel_translate,
                                          &into);
        }
    }
    return KEEL_OK;
}

/* Moves in the given values of a type with a move hook. stage() leaves those out, as moving them
 * must wait until nothing can fail. */
static void move_given(const copying *job, const keel_recipe_column *column)
{
    for (size_t n = 0, done = 0; n < job->count; n++)
        for (size_t i = 0; i < column->count; i++, done++)
            if (column->cells[i].source == KEEL_CELL_GIVEN)
                stage_given(job, &column->cells[i], n, staged_value(column, done));
}

static keel_status build_values(const copying *job)
{
    const keel_recipe_column *columns = job->recipe->columns.items;
    unsigned features = 0;
    for (size_t i = 0; i < job->recipe->columns.count; i++) {
        const keel_storage *storage = columns[i].storage;
        features |= storage->features;
        stage(job, &columns[i]);
        if (!keel_hooks_need_copy(&storage->hooks) &&
            (!storage->record->has_entities || storage == job->recipe->nodes))
            continue;
        keel_status status = finish_values(job, &columns[i]);
        if (status == KEEL_OK)
            continue;
        while (i-- > 0)
            discard(&columns[i], job->count * columns[i].count);
        return status;
    }
    for (size_t i = 0; (features & KEEL_FEATURE_MOVES) && i < job->recipe->columns.count; i++)
        if (columns[i].storage->features & KEEL_FEATURE_MOVES)
            move_given(job, &columns[i]);
    return KEEL_OK;
}

/* ---- Creating the entities ---- */

KEEL_INLINE_ void add_rows(const copying *job, const keel_recipe_column *column, unsigned features)
{
    const keel_entity *copy = job->copies;
    for (size_t n = 0; n < job->count; n++, copy += job->member_count)
        for (size_t i = 0; i < column->count; i++)
            keel_rows_add(column->storage, features, copy[column->cells[i].member],
                          KEEL_ROWS_WHOLE_ENTITY, job->ctx->tick);
}

static void create_entities(const copying *job)
{
    const keel_recipe *recipe = job->recipe;
    keel_ctx *ctx = job->ctx;
    for (size_t n = 0; n < job->count; n++)
        for (size_t i = 0; i < job->member_count; i++)
            keel_entities_create(&ctx->state->entities, recipe->members.items[i].copy_marks);
    for (size_t i = 0; i < recipe->columns.count; i++) {
        const keel_recipe_column *column = &recipe->columns.items[i];
        if (column->storage->features)
            add_rows(job, column, column->storage->features);
        else
            add_rows(job, column, 0);
        if (!keel_storage_is_local(column->storage))
            ctx->counters.structural_changes += job->count * column->count;
    }
}

static void relate(const copying *job)
{
    const keel_recipe_column *names = job->recipe->names;
    const keel_entity *copy = job->copies;
    for (size_t n = 0; n < job->count; n++, copy += job->member_count) {
        if (job->request->parent.bits)
            keel_hierarchy_adopt(job->ctx, copy[0], job->request->parent);
        for (size_t i = 0; names && i < names->count; i++) {
            uint32_t place = names->cells[i].member;
            if (!place ||
                job->recipe->members.items[place].earlier_siblings >= KEEL_SCANNED_CHILDREN)
                keel_names_enter(job->ctx, copy[place]);
        }
    }
    if (job->recipe->links.count)
        keel_copy_commit_links(job->ctx);
}

static keel_status prepare(copying *job)
{
    const keel_recipe *recipe = job->recipe;
    keel_ctx *ctx = job->ctx;
    KEEL_TRY_IN(ctx, foresee_handles(job));
    for (size_t i = 0; i < recipe->columns.count; i++)
        KEEL_TRY(make_room(job, &recipe->columns.items[i]));
    if (recipe->names)
        KEEL_TRY_IN(ctx, keel_names_reserve(ctx->state, job->count * recipe->names->count));
    return recipe->links.count ? keel_copy_prepare_links(ctx, recipe, job->copies, job->count)
                               : KEEL_OK;
}

keel_status keel_copy_tree(keel_ctx *ctx, keel_copy_request *request, keel_entity *roots)
{
    keel_recipe *recipe;
    KEEL_TRY(keel_recipe_for(ctx, request, &recipe));
    if (!request->count)
        return KEEL_OK;
    copying job = {ctx, request, recipe, NULL, request->count, recipe->members.count};
    KEEL_TRY(prepare(&job));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = build_values(&job);
    if (status == KEEL_OK)
        create_entities(&job);
    else if (recipe->links.count)
        keel_copy_cancel_links(ctx->state);
    KEEL_TRY(keel_ctx_resume(ctx, mode, status));
    relate(&job);
    for (size_t n = 0; roots && n < job.count; n++)
        roots[n] = job.copies[n * job.member_count];
    return KEEL_OK;
}
