/* Computing derived columns, and marking the dirty rows of written columns. */
#include "view/properties.h"

#include "storage/derived.h"

/* The view's terms include every source, so each row has a value. Returns the column's end. */
static unsigned char *derive_column(const keel_loop *loop, keel_derived_column column,
                                    unsigned char *chunk, unsigned char *values)
{
    const keel_storage *storage = keel_state_find(loop->ctx->state, column.type);
    keel_chunk header = keel_chunk_header(chunk);
    keel_chunk_set_word(chunk, column.word, values);
    for (size_t i = 0; i < header.count; i++, values += storage->size)
        keel_storage_derive(storage, header.entities[i], values);
    return values;
}

keel_status keel_loop_derive(keel_loop *loop)
{
    const keel_join *join = &loop->join;
    const keel_view_record *view = join->bound.view;
    keel_arena_reset(&loop->derived);
    for (size_t i = 0; i < view->derived_count; i++) {
        if (!view->derived[i].word)
            continue;
        unsigned char *values = keel_arena_take(&loop->derived, &loop->ctx->state->allocator,
                                                join->ready_rows * view->derived[i].type->size);
        if (!values)
            return KEEL_ERROR_MEMORY;
        for (size_t k = 0; k < join->ready; k++)
            values = derive_column(loop, view->derived[i],
                                   join->chunks.items + k * view->chunk_size, values);
    }
    return KEEL_OK;
}

keel_status keel_loop_derive_row(keel_loop *loop, unsigned char *chunk)
{
    const keel_view_record *view = loop->join.bound.view;
    for (size_t i = 0; i < view->derived_count; i++) {
        if (!view->derived[i].word)
            continue;
        unsigned char *value = keel_ctx_take_value(loop->ctx, view->derived[i].type);
        if (!value)
            return KEEL_ERROR_MEMORY;
        derive_column(loop, view->derived[i], chunk, value);
    }
    return KEEL_OK;
}

/* The storage of a term that writes a whole column, if its dirty rows are counted; or null. */
static keel_storage *dirty_storage_of(const keel_loop *loop, size_t term)
{
    const keel_bound_view *bound = &loop->join.bound;
    bool marks = bound->view->terms[term].kind == KEEL_TERM_WRITE &&
                 keel_ctx_marks_dirty(loop->ctx, bound->storages[term]);
    return marks ? bound->storages[term] : NULL;
}

void keel_loop_mark_columns_dirty(keel_loop *loop, bool begins)
{
    loop->marks_dirty = false;
    for (size_t i = 0; i < loop->hold.count; i++) {
        keel_storage *storage = dirty_storage_of(loop, i);
        if (!storage)
            continue;
        storage->dirty.open_loops += begins ? 1 : -1;
        loop->marks_dirty = loop->ctx->has_dirty_rows = true;
    }
}

void keel_loop_mark_chunk_dirty(keel_loop *loop, const unsigned char *chunk, size_t rows)
{
    for (size_t i = 0; loop->marks_dirty && i < loop->hold.count; i++) {
        keel_storage *storage = dirty_storage_of(loop, i);
        if (!storage)
            continue;
        if (keel_type_is_single(storage->type) ||
            loop->pass_rows > keel_storage_few_dirty(storage)) {
            keel_storage_mark_many_dirty(storage);
            continue;
        }
        for (size_t row = 0; row < rows; row++)
            keel_storage_mark_dirty(storage, keel_chunk_header(chunk).entities[row]);
        storage->dirty.loops_until = storage->dirty.count;
    }
}

void keel_loop_mark_row_dirty(keel_loop *loop, keel_entity entity)
{
    for (size_t i = 0; i < loop->hold.count; i++) {
        keel_storage *storage = dirty_storage_of(loop, i);
        if (storage)
            keel_ctx_mark_dirty(loop->ctx, storage,
                                keel_type_is_single(storage->type) ? KEEL_NO_ENTITY : entity);
    }
}

static bool is_writing(const keel_loop *loop, const keel_storage *storage)
{
    for (size_t i = 0; loop->phase == KEEL_LOOP_RUNNING && i < loop->hold.count; i++)
        if (dirty_storage_of(loop, i) == storage)
            return true;
    return false;
}

bool keel_ctx_visit_open_rows(const keel_ctx *ctx, const keel_storage *storage,
                              void (*visit)(void *user, keel_entity entity), void *user)
{
    for (const keel_loop *loop = ctx->loops; loop; loop = loop->next) {
        if (!is_writing(loop, storage))
            continue;
        const keel_join *join = &loop->join;
        if (keel_type_is_single(storage->type) ||
            join->ready_rows > keel_storage_few_dirty(storage))
            return false;
        for (size_t i = 0; i < join->ready; i++) {
            keel_chunk chunk =
                keel_chunk_header(join->chunks.items + i * join->bound.view->chunk_size);
            for (size_t row = 0; row < chunk.count; row++)
                visit(user, chunk.entities[row]);
        }
    }
    return true;
}
