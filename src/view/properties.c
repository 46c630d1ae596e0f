/* Derived columns, and dirty rows of written ones. */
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
    for (size_t i = 0; i < loop->hold.count; i++) {
        keel_storage *storage = dirty_storage_of(loop, i);
        if (!storage)
            continue;
        storage->dirty.open_loops += begins ? 1 : -1;
        keel_storage_mark_many_dirty(storage);
    }
}

void keel_loop_mark_row_dirty(keel_loop *loop, keel_entity entity)
{
    for (size_t i = 0; i < loop->hold.count; i++) {
        keel_storage *storage = dirty_storage_of(loop, i);
        if (storage)
            keel_storage_mark_dirty(storage,
                                    keel_type_is_single(storage->type) ? KEEL_NO_ENTITY : entity);
    }
}
