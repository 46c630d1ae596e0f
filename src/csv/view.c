/* Writing a view as CSV, in the order of entity indices, which no sort or group changes. */
#include "base/sort.h"
#include "csv/write.h"
#include "storage/derived.h"
#include "view/match.h"
#include "world/state.h"

/* A view's terms as they were declared, with those of nested views in place. */
typedef struct term_list {
    keel_term items[KEEL_MAX_TERMS];
    size_t count;
} term_list;

/* Where a row's values come from, after the leading ones and the entity. */
typedef struct layout {
    size_t count;
    struct {
        const keel_type *type;
        const keel_flat_term *term; /* Null if it is derived. */
        keel_derived_value room;
    } columns[KEEL_MAX_TERMS];
} layout;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_NESTING at most. */
static void list_terms(const keel_view *view, term_list *list)
{
    for (const keel_term *term = view->terms; term < view->terms + view->term_count; term++)
        if (term->kind == KEEL_TERM_VIEW)
            list_terms(term->view, list);
        else
            list->items[list->count++] = *term;
}

/* Returns a read-only copy of the view, so that writing it flags nothing as modified. In a system
 * it returns the view itself, as a system may loop only over the views that it declared. */
static const keel_view_record *read_only_view(const keel_ctx *ctx, const keel_view_record *view)
{
    if (!view->writes || ctx->mode != KEEL_MODE_ALL)
        return view;
    term_list terms = {0};
    list_terms(&view->view, &terms);
    for (size_t i = 0; i < terms.count; i++)
        if (keel_term_writes(terms.items[i].kind))
            terms.items[i].kind = KEEL_TERM_READ;
    return keel_view_record_of(
        &(keel_view){.name = view->view.name, .terms = terms.items, .term_count = terms.count});
}

static void lay_out(const keel_view_record *view, layout *row)
{
    term_list terms = {0};
    list_terms(&view->view, &terms);
    const keel_flat_term *flat = view->terms;
    row->count = 0;
    for (const keel_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->kind != KEEL_TERM_READ && !keel_term_writes(term->kind))
            continue;
        bool stored = term->type->role != KEEL_ROLE_DERIVED;
        while (stored && !flat->word)
            flat++;
        row->columns[row->count].type = term->type;
        row->columns[row->count++].term = stored ? flat++ : NULL;
    }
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

static bool is_visited_before(const void *user, uint32_t a, uint32_t b)
{
    const keel_csv_visit *visits = user;
    return visits[a].index < visits[b].index;
}

static keel_status sort_visits(keel_csv_writer *writer)
{
    size_t count = writer->visits.count;
    if (!count)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&writer->allocator, &writer->order, 2 * count))
        return KEEL_ERROR_MEMORY;
    uint32_t *order = writer->order.items;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    keel_sort(order, order + count, count, is_visited_before, writer->visits.items);
    return KEEL_OK;
}

/* A chunk's derived columns last only until the loop's next batch, so they are computed again. */
static void point_at(const keel_state *state, layout *from, const unsigned char *chunk, size_t row,
                     keel_value *values)
{
    for (size_t i = 0; i < from->count; i++) {
        const keel_flat_term *term = from->columns[i].term;
        if (!term) {
            values[i].data =
                keel_storage_read(keel_state_find(state, from->columns[i].type),
                                  keel_chunk_header(chunk).entities[row], &from->columns[i].room);
            continue;
        }
        const unsigned char *column;
        memcpy(&column, chunk + term->word * sizeof(void *), sizeof column);
        values[i].data = column && !term->single ? column + row * term->type->size : column;
    }
}

static keel_status write_view(keel_csv_writer *writer, keel_ctx *ctx, const keel_view *given,
                              const keel_value *leading, size_t leading_count)
{
    KEEL_TRY(keel_ctx_check(ctx));
    const keel_view_record *view = keel_view_record_of(given);
    view = view ? read_only_view(ctx, view) : NULL;
    if (!view)
        return keel_ctx_record(ctx);
    layout from;
    lay_out(view, &from);
    KEEL_TRY(keel_csv_writer_take(writer, leading, leading_count, from.count + 1, true));
    if (!view->single)
        writer->row.items[writer->row.count++].type = &keel_csv_entity_type;
    keel_value *values = writer->row.items + writer->row.count;
    for (size_t i = 0; i < from.count; i++)
        writer->row.items[writer->row.count++].type = from.columns[i].type;
    KEEL_TRY(keel_csv_writer_fix_columns(writer));
    KEEL_TRY(collect(writer, ctx, view));
    KEEL_TRY(sort_visits(writer));

    /* The chunks point into the world, which the write function must leave as it is. */
    keel_access_mode mode = keel_ctx_suspend(ctx);
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < writer->visits.count && status == KEEL_OK; i++) {
        keel_csv_visit visit = writer->visits.items[writer->order.items[i]];
        const unsigned char *chunk = writer->chunks.items + visit.chunk;
        if (!view->single)
            writer->row.items[leading_count].data = &keel_chunk_header(chunk).entities[visit.row];
        point_at(ctx->state, &from, chunk, visit.row, values);
        status = keel_csv_writer_put_row(writer);
    }
    ctx->mode = mode;
    return status;
}

keel_status keel_csv_write_view(keel_csv_writer *writer, keel_ctx *ctx, const keel_view *view,
                                const keel_value *leading, size_t leading_count)
{
    KEEL_TRY(keel_csv_writer_enter(writer));
    return keel_csv_writer_leave(writer, write_view(writer, ctx, view, leading, leading_count));
}
