/* Loading links from a CSV file that names their ends by id. The rows are read as those of a kind
 * with three properties: `from` and `to`, which are copies of the id's type, and the link's value.
 */
#include "csv/load.h"
#include "relation/link_table.h"
#include "types/fields.h"

#include <keel/prefab.h>

enum {
    FROM,
    TO,
    VALUE,
    PROPERTIES
};

/* An id that the world or the file has. */
typedef struct known_id {
    const unsigned char *value;
    keel_entity entity; /* Null for a new id, until predict_handles(). */
    bool is_shared;     /* By several entities. */
    /* For an end that may have only one link: the row that gave it one, plus one. */
    uint32_t row_as[2];
} known_id;

typedef struct link_row {
    uint32_t ends[2]; /* Places among the ids. */
    size_t line;
} link_row;

typedef struct link_loader {
    keel_csv_loader base;
    keel_storage *links;
    const keel_storage *id_storage;
    const keel_kind *new_kind;
    KEEL_ARRAY(known_id) ids; /* Those of the world, and then new ones in the file's order. */
    size_t first_new;
    size_t line_of_sign[2]; /* A line with an id from 2^63 up, and one with a negative id; or 0. */
    KEEL_ARRAY(link_row) rows;
    keel_map by_id, by_pair;
    KEEL_ARRAY(keel_entity) handles; /* New entities, then sources, then targets. */
    unsigned char *new_ids;
} link_loader;

static uint64_t hash_id(const keel_type *type, const unsigned char *value)
{
    const keel_field *field = type->fields;
    return keel_hash_bytes(value + field->offset, keel_field_length(field, value), 0);
}

/* Returns false, and leaves `place` at the end, if the id is not known. */
static bool find_id(const link_loader *load, const unsigned char *value, uint32_t *place)
{
    const keel_type *type = load->id_storage->type;
    keel_map_probe probe = keel_map_find(&load->by_id, hash_id(type, value));
    while (keel_map_next(&probe, place))
        if (keel_fields_equal(type, load->ids.items[*place].value, value))
            return true;
    *place = (uint32_t)load->ids.count;
    return false;
}

static keel_status add_id(link_loader *load, const unsigned char *value, keel_entity entity)
{
    const keel_allocator *allocator = load->base.table.allocator;
    if (!KEEL_ARRAY_PUSH(allocator, &load->ids, (known_id){.value = value, .entity = entity}))
        return KEEL_ERROR_MEMORY;
    return keel_map_add(&load->by_id, allocator, hash_id(load->id_storage->type, value),
                        (uint32_t)load->ids.count - 1);
}

/* Lists the world's ids. Prefabs are left out, as a prefab's id is only the initial value for its
 * copies. */
static keel_status list_ids(link_loader *load)
{
    const keel_storage *storage = load->id_storage;
    const keel_type_record *tag = keel_type_record_of(KEEL_TYPE(keel_prefab));
    if (!tag)
        return keel_error_status();
    const keel_storage *prefabs = keel_state_find(load->base.ctx->state, &tag->type);
    for (size_t row = 0; row < storage->count; row++) {
        uint32_t place;
        if (prefabs && keel_storage_row_of_live(prefabs, storage->entities[row]) != KEEL_NO_ROW)
            continue;
        if (find_id(load, keel_storage_value(storage, row), &place))
            load->ids.items[place].is_shared = true;
        else
            KEEL_TRY(add_id(load, keel_storage_value(storage, row), storage->entities[row]));
    }
    load->first_new = load->ids.count;
    return KEEL_OK;
}

static keel_status refuse_end(link_loader *load, int end, const char *reason)
{
    const keel_csv_row *row = &load->base.row;
    size_t column = load->base.properties[end].first_column;
    char quote[KEEL_CSV_QUOTE_SIZE];
    keel_error_set(KEEL_ERROR_FORMAT, "'%s' is the %s of %s",
                   keel_csv_quote(keel_csv_cell_text(row, column - 1), quote),
                   load->id_storage->type->name, reason);
    return keel_csv_fail_at(&load->base.table, KEEL_ERROR_FORMAT, row->cells.items[column - 1].line,
                            column);
}

/* Refuses a file with both negative ids and ids from 2^63 up, as two such ids could have the same
 * bits. */
static keel_status check_sign(link_loader *load, int end, const unsigned char *value)
{
    int64_t bits;
    memcpy(&bits, value + load->id_storage->type->fields->offset, sizeof bits);
    if (bits >= 0)
        return KEEL_OK;
    const keel_csv_row *row = &load->base.row;
    size_t column = load->base.properties[end].first_column;
    bool negative = keel_csv_is_negative(keel_csv_cell_text(row, column - 1));
    load->line_of_sign[negative] = row->line;
    if (!load->line_of_sign[!negative])
        return KEEL_OK;
    keel_error_set(KEEL_ERROR_FORMAT,
                   "line %zu has a negative id, and line %zu one from 2^63 up: 64 bits cannot hold "
                   "both",
                   load->line_of_sign[true], load->line_of_sign[false]);
    return keel_csv_fail_at(&load->base.table, KEEL_ERROR_FORMAT, row->line, column);
}

static keel_status find_end(link_loader *load, size_t number, int end, uint32_t *place)
{
    const unsigned char *value =
        load->base.properties[end].values + number * load->id_storage->size;
    if (load->base.wide_id_count)
        KEEL_TRY(check_sign(load, end, value));
    if (find_id(load, value, place))
        return load->ids.items[*place].is_shared ? refuse_end(load, end, "more than one entity")
                                                 : KEEL_OK;
    return load->new_kind ? add_id(load, value, KEEL_NO_ENTITY)
                          : refuse_end(load, end, "no entity");
}

static keel_status refuse_conflict(link_loader *load, uint32_t earlier, const char *reason)
{
    keel_error_set(KEEL_ERROR_FORMAT, "line %zu has %s: keep one of the two",
                   load->rows.items[earlier].line, reason);
    return keel_csv_fail_at(&load->base.table, KEEL_ERROR_FORMAT, load->base.row.line, 0);
}

/* The same for both directions of a symmetric link. */
static uint64_t pair_of(const link_loader *load, link_row row)
{
    bool swapped = keel_link_is_symmetric(load->links->type) && row.ends[TO] < row.ends[FROM];
    return (uint64_t)row.ends[swapped] << 32 | row.ends[!swapped];
}

/* A row may repeat an earlier link, but may not change its value or displace it. */
static keel_status check_conflicts(link_loader *load, uint32_t number)
{
    const keel_type *type = load->links->type;
    const unsigned char *values = load->base.properties[VALUE].values;
    link_row row = load->rows.items[number];
    uint64_t pair = pair_of(load, row), hash = keel_hash_bytes(&pair, sizeof pair, 0);
    keel_map_probe probe = keel_map_find(&load->by_pair, hash);
    for (uint32_t earlier; keel_map_next(&probe, &earlier);)
        if (pair_of(load, load->rows.items[earlier]) == pair)
            return !values || keel_fields_equal(type, values + earlier * type->size,
                                                values + number * type->size)
                       ? KEEL_OK
                       : refuse_conflict(load, earlier, "the same link with another value");
    const bool has_one[] = {keel_link_has_one_target(type), keel_link_has_one_source(type)};
    for (int end = FROM; end <= TO; end++) {
        uint32_t *taken =
            &load->ids.items[row.ends[end]].row_as[keel_link_is_symmetric(type) ? FROM : end];
        if (has_one[end] && *taken && *taken != number + 1)
            return refuse_conflict(load, *taken - 1,
                                   end == FROM ? "a link from the same id, which may have only one"
                                               : "a link to the same id, which may have only one");
        *taken = number + 1;
    }
    return keel_map_add(&load->by_pair, load->base.table.allocator, hash, number);
}

static keel_status take_row(keel_csv_loader *base, size_t number)
{
    link_loader *load = (link_loader *)base;
    link_row row = {.line = base->row.line};
    if (base->count > KEEL_MAX_LINKS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%zu links pass the limit of %d", base->count,
                         KEEL_MAX_LINKS);
    if (!KEEL_ARRAY_RESERVE(base->table.allocator, &load->rows, base->count))
        return KEEL_ERROR_MEMORY;
    KEEL_TRY(keel_map_reserve(&load->by_pair, base->table.allocator, base->count));
    for (int end = FROM; end <= TO; end++)
        KEEL_TRY(find_end(load, number, end, &row.ends[end]));
    load->rows.items[load->rows.count++] = row;
    return check_conflicts(load, (uint32_t)number);
}

/* Fills `handles` and `new_ids`, with the handles that the new entities will get when they are
 * spawned. */
static keel_status predict_handles(link_loader *load, size_t new_count)
{
    keel_state *state = load->base.ctx->state;
    const keel_type *id = load->id_storage->type;
    const keel_allocator *allocator = load->base.table.allocator;
    size_t count = load->rows.count;
    KEEL_TRY(keel_entities_reserve(&state->entities, &state->allocator, new_count));
    load->new_ids = keel_allocate(allocator, new_count, id->size, id->align);
    if (!load->new_ids || !KEEL_ARRAY_RESERVE(allocator, &load->handles, new_count + 2 * count))
        return KEEL_ERROR_MEMORY;
    keel_entities_peek(&state->entities, load->handles.items, new_count);
    for (size_t i = 0; i < new_count; i++) {
        known_id *known = &load->ids.items[load->first_new + i];
        known->entity = load->handles.items[i];
        memcpy(load->new_ids + i * id->size, known->value, id->size);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t end = FROM; end <= TO; end++)
            load->handles.items[new_count + end * count + i] =
                load->ids.items[load->rows.items[i].ends[end]].entity;
    return KEEL_OK;
}

static keel_status commit(link_loader *load)
{
    keel_ctx *ctx = load->base.ctx;
    size_t new_count = load->ids.count - load->first_new, count = load->rows.count;
    KEEL_TRY_IN(ctx, predict_handles(load, new_count));
    const keel_entity *sources = load->handles.items + new_count;
    const keel_link_batch batch = {load->links, sources, sources + count,
                                   load->base.properties[VALUE].values, count};
    const keel_value column = {load->id_storage->type, load->new_ids};
    KEEL_TRY(keel_link_batch_prepare(ctx, &batch));
    keel_status status =
        new_count ? keel_kind_spawn_many(ctx, load->new_kind, new_count, &column, 1, NULL)
                  : KEEL_OK;
    if (status == KEEL_OK)
        keel_link_batch_commit(ctx, &batch);
    else
        keel_link_batch_cancel(&batch);
    return status;
}

static keel_status load_links(link_loader *load)
{
    const keel_csv_load_desc *desc = load->base.table.desc;
    KEEL_TRY_IN(load->base.ctx, list_ids(load));
    KEEL_TRY(keel_csv_parse(&load->base));
    if (load->rows.count)
        KEEL_TRY(commit(load));
    load->base.table.outcome.rows = load->rows.count;
    if (desc->loaded)
        desc->loaded(desc->user, load->handles.items, load->ids.count - load->first_new);
    return KEEL_OK;
}

static keel_status open_types(link_loader *load, const keel_type *link, const keel_type *id)
{
    keel_state *state = load->base.ctx->state;
    const keel_type_record *link_record = keel_type_record_of(link);
    const keel_type_record *id_record = link_record ? keel_type_record_of(id) : NULL;
    if (!id_record)
        return keel_error_status();
    KEEL_TRY(keel_link_check_type(&link_record->type));
    const keel_field *field = id_record->type.fields;
    if (id_record->type.role != KEEL_ROLE_COMPONENT || id_record->type.field_count != 1 ||
        field->scalar < KEEL_SCALAR_CHAR || field->scalar > KEEL_SCALAR_U64 ||
        keel_csv_width(field) != 1)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' cannot be an id: it must be a component of one integer or one text",
                         id_record->type.name);
    if (load->new_kind && !(load->new_kind = keel_kind_register(load->new_kind)))
        return keel_error_status();
    keel_storage *ids;
    KEEL_TRY(keel_state_storage(state, id, &ids));
    load->id_storage = ids;
    load->base.wide_id_count = KEEL_SCALAR_SIZE(field->scalar) == sizeof(uint64_t) ? VALUE : 0;
    return keel_state_storage(state, link, &load->links);
}

/* An unregistered copy of the id's type, whose one column is called `name`. */
static keel_type_record end_type(const keel_type_record *id, const char *name)
{
    keel_type_record end = *id;
    end.type.id = 0;
    end.type.name = name;
    end.type.scalar = id->type.fields->scalar;
    return end;
}

keel_status keel_csv_load_links(keel_ctx *ctx, const keel_type *link, const keel_type *id,
                                const keel_kind *new_kind, const keel_csv_load_desc *desc,
                                keel_csv_outcome *outcome)
{
    if (outcome)
        *outcome = (keel_csv_outcome){0};
    keel_csv_load_desc ours;
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "load links"));
    KEEL_TRY_IN(ctx, keel_csv_read_load_desc(&ours, desc));
    link_loader load = {.base = {.ctx = ctx, .take_row = take_row}, .new_kind = new_kind};
    if (open_types(&load, link, id) != KEEL_OK || !load.id_storage)
        return keel_ctx_record(ctx);

    const keel_type_record from = end_type(load.id_storage->record, "from");
    const keel_type_record to = end_type(load.id_storage->record, "to");
    const keel_property properties[PROPERTIES] = {
        {&from.type, true, NULL}, {&to.type, true, NULL}, {load.links->type, false, NULL}};
    const keel_kind kind = {sizeof kind, NULL, load.links->type, properties, PROPERTIES};
    /* A copy, as `loaded` may do anything with the world. */
    const keel_allocator allocator = ctx->state->allocator;
    load.base.table = (keel_csv_table){.desc = &ours, .kind = &kind, .allocator = &allocator};
    keel_status status = load_links(&load);
    keel_release(&allocator, load.new_ids, load.ids.count - load.first_new, from.type.size,
                 from.type.align);
    KEEL_ARRAY_RELEASE(&allocator, &load.ids);
    KEEL_ARRAY_RELEASE(&allocator, &load.rows);
    KEEL_ARRAY_RELEASE(&allocator, &load.handles);
    keel_map_release(&load.by_id, &allocator);
    keel_map_release(&load.by_pair, &allocator);
    keel_csv_loader_release(&load.base);
    if (outcome)
        *outcome = load.base.table.outcome;
    return status;
}
