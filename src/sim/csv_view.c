/* Writing a view as CSV, in the order of entity indices, which no sort or group changes. */
#include "sim/csv_write.h"
#include "view/registry.h"
#include "world/state.h"

#include <stdlib.h>

/* The same entities and columns, without flagging them as modified. A system's loop must be over
 * the very view that it declared. */
static const keel_view_record *to_read(const keel_ctx *ctx, const keel_view_record *view)
{
    keel_term terms[KEEL_MAX_TERMS];
    bool writes = false;
    for (size_t i = 0; i < view->term_count; i++) {
        keel_flat_term term = view->terms[i];
        writes |= keel_term_writes(term.kind);
        terms[i] = (keel_term){keel_term_writes(term.kind) ? KEEL_TERM_READ : term.kind,
                               term.presence, term.type, NULL};
    }
    if (!writes || ctx->power != KEEL_POWER_ALL)
        return view;
    return keel_view_record_of(
        &(keel_view){.name = view->view.name, .terms = terms, .term_count = view->term_count});
}

static keel_status keep_chunk(keel_csv_writer *writer, const keel_chunk *chunk, size_t size)
{
    size_t offset = writer->chunks.count;
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->chunks, offset + size) ||
        !KEEL_ARRAY_RESERVE(&writer->allocator, &writer->visits,
                            writer->visits.count + chunk->count))
        return KEEL_ERROR_MEMORY;
    memcpy(writer->chunks.items + offset, chunk, size);
    writer->chunks.count += size;
    for (uint32_t row = 0; row < chunk->count; row++)
        writer->visits.items[writer->visits.count++] =
            (keel_csv_visit){keel_entity_index(chunk->entities[row]), row, offset};
    return KEEL_OK;
}

static keel_status collect(keel_csv_writer *writer, keel_ctx *ctx, const keel_view_record *view)
{
    writer->chunks.count = writer->visits.count = 0;
    keel_status earlier = ctx->status;
    keel_each_ each = {.loop = keel_loop_begin(ctx, &view->view)};
    if (!each.loop)
        return keel_error_status();
    while (keel_each_next_(&each)) {
        if (keep_chunk(writer, each.next, view->chunk_size) != KEEL_OK) {
            keel_each_end_(&each);
            return KEEL_ERROR_MEMORY;
        }
        each.next = (const unsigned char *)each.next + view->chunk_size;
    }
    return ctx->status == earlier ? KEEL_OK : keel_error_raise(&ctx->error);
}

static int compare_visits(const void *a, const void *b)
{
    uint32_t first = ((const keel_csv_visit *)a)->index;
    uint32_t second = ((const keel_csv_visit *)b)->index;
    return (first > second) - (first < second);
}

static void sort_visits(keel_csv_writer *writer)
{
    keel_csv_visit *visits = writer->visits.items;
    for (size_t i = 1; i < writer->visits.count; i++)
        if (visits[i].index < visits[i - 1].index) {
            qsort(visits, writer->visits.count, sizeof *visits, compare_visits);
            return;
        }
}

/* `values` are the row's, after the leading ones. */
static void point_at(const keel_view_record *view, const unsigned char *chunk, size_t row,
                     keel_value *values)
{
    keel_chunk head;
    memcpy(&head, chunk, sizeof head);
    if (!view->single)
        (values++)->data = &head.entities[row];
    for (const keel_flat_term *term = view->terms; term < view->terms + view->term_count; term++) {
        if (!term->word)
            continue;
        const unsigned char *column;
        memcpy(&column, chunk + term->word * sizeof(void *), sizeof column);
        (values++)->data = column && !term->single ? column + row * term->type->size : column;
    }
}

static keel_status write_view(keel_csv_writer *writer, keel_ctx *ctx, const keel_view *given,
                              const keel_value *leading, size_t leading_count)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_view_record *view = keel_view_record_of(given);
    view = view ? to_read(ctx, view) : NULL;
    if (!view)
        return keel_ctx_record(ctx);
    KEEL_TRY(keel_csv_writer_take(writer, leading, leading_count, view->term_count + 1, true));
    if (!view->single)
        writer->row.items[writer->row.count++].type = &keel_csv_entity_type;
    for (size_t i = 0; i < view->term_count; i++)
        if (view->terms[i].word)
            writer->row.items[writer->row.count++].type = view->terms[i].type;
    KEEL_TRY(keel_csv_writer_settle(writer));
    KEEL_TRY(collect(writer, ctx, view));
    sort_visits(writer);

    /* The chunks point into the world, which the write function must leave as it is. */
    keel_power power = keel_ctx_suspend(ctx);
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < writer->visits.count && status == KEEL_OK; i++) {
        keel_csv_visit visit = writer->visits.items[i];
        point_at(view, writer->chunks.items + visit.chunk, visit.row,
                 writer->row.items + leading_count);
        status = keel_csv_writer_put_row(writer);
    }
    ctx->power = power;
    return status;
}

keel_status keel_csv_write_view(keel_csv_writer *writer, keel_ctx *ctx, const keel_view *view,
                                const keel_value *leading, size_t leading_count)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, write_view(writer, ctx, view, leading, leading_count));
}
