/* Rewriting a file's pending changes for the properties as they are now. See pending.c. */
#include "property/section.h"
#include "property/watch.h"
#include "serial/convert.h"

typedef struct rewriting {
    keel_state *state;
    const keel_upgrade *upgrade;
    keel_writer *out;
    keel_saved_layout saved;
    keel_conversion plan;
    /* For each saved field, its value before each change. */
    KEEL_ARRAY(const unsigned char *) columns;
    keel_bytes values; /* One old value, and then all the new ones. */
} rewriting;

static size_t bytes_of(const keel_field *field)
{
    return field->count * KEEL_SCALAR_SIZE(field->scalar);
}

/* Skips the dirty rows and the entities, and returns how many changes there are. */
static size_t skip_entities(keel_parser *in)
{
    for (size_t sources = keel_parse_u8(in); sources; sources--) {
        size_t few = keel_parse_u8(in);
        keel_parse_bytes(in, few <= KEEL_FEW_POINTERS ? few * sizeof(uint64_t) : 0);
    }
    size_t count = keel_parse_u32(in);
    keel_pending_parse_items(in, count, sizeof(uint64_t));
    return count;
}

static keel_status parse_columns(rewriting *job, keel_parser *in, const char *type, size_t count)
{
    const keel_allocator *allocator = &job->state->allocator;
    keel_saved_layout *saved = &job->saved;
    KEEL_TRY(keel_saved_layout_start(saved, allocator, type, KEEL_ENCODING_FIELDS));
    job->columns.count = 0;
    for (uint32_t left = keel_parse_u32(in); left; left--) {
        keel_name name;
        keel_field field;
        KEEL_TRY(keel_saved_field_parse(in, type, &name, &field));
        KEEL_TRY(keel_saved_layout_add(saved, allocator, field));
        if (saved->fields.count > KEEL_MAX_SCHEMA_FIELDS || saved->old.size > KEEL_MAX_TYPE_SIZE)
            return keel_parser_refuse(in, "the pending changes of %s have too many fields", type);
        if (!KEEL_ARRAY_PUSH(allocator, &job->columns,
                             keel_pending_parse_items(in, count, bytes_of(&field))))
            return KEEL_ERROR_MEMORY;
    }
    keel_saved_layout_finish(saved);
    if (saved->old.field_count == 1 && !saved->old.fields[0].name[0]) {
        saved->old.encoding = KEEL_ENCODING_PLAIN;
        saved->old.field_count = 0;
    }
    return in->status;
}

static keel_status convert_values(rewriting *job, size_t count)
{
    const keel_allocator *allocator = &job->state->allocator;
    size_t old_size = job->saved.old.size, size = job->plan.type->size;
    if (count > (SIZE_MAX - old_size) / size)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "%s has too many pending changes", job->plan.type->name);
    if (!KEEL_ARRAY_RESERVE(allocator, &job->values, old_size + count * size))
        return KEEL_ERROR_MEMORY;
    unsigned char *old = job->values.items;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < job->columns.count; i++) {
            const keel_field *field = &job->saved.fields.items[i];
            memcpy(old + field->offset, job->columns.items[i] + row * bytes_of(field),
                   bytes_of(field));
        }
        KEEL_TRY(keel_conversion_apply_detached(&job->plan, allocator, old + old_size + row * size,
                                                old));
    }
    return KEEL_OK;
}

static void write_column(const rewriting *job, const keel_field *field, size_t count)
{
    keel_write_name(job->out, field->name);
    keel_write_u8(job->out, (uint8_t)field->scalar);
    keel_write_u32(job->out, (uint32_t)field->count);
    const unsigned char *value = job->values.items + job->saved.old.size;
    for (size_t row = 0; row < count; row++, value += job->plan.type->size) {
        unsigned char *room = keel_write_room(job->out, bytes_of(field));
        if (room)
            keel_copy_little(room, value + field->offset, field->count,
                             KEEL_SCALAR_SIZE(field->scalar));
    }
}

/* A field that the conversion does not produce is left out, and so counts as unchanged. */
static void write_columns(const rewriting *job, size_t count)
{
    const keel_conversion *plan = &job->plan;
    const keel_type *type = plan->type;
    bool all = plan->converter || plan->verbatim;
    if (!type->field_count && all) {
        keel_write_u32(job->out, 1);
        write_column(job, &(keel_field){"", KEEL_SCALAR_U8, 0, type->size}, count);
        return;
    }
    uint32_t made = 0;
    for (size_t i = 0; i < type->field_count; i++)
        made += all || plan->sources.items[i];
    keel_write_u32(job->out, made);
    for (size_t i = 0; i < type->field_count; i++)
        if (all || plan->sources.items[i])
            write_column(job, &type->fields[i], count);
}

static keel_status rewrite_body(rewriting *job, keel_parser *in, const char *name,
                                const keel_type *type)
{
    const unsigned char *start = in->at, *end = in->end;
    size_t count = skip_entities(in);
    KEEL_TRY(in->status);
    if (!type || !type->size || !count) {
        keel_write_bytes(job->out, start, (size_t)(end - start));
        return KEEL_OK;
    }
    keel_write_bytes(job->out, start, (size_t)(in->at - start));
    KEEL_TRY(parse_columns(job, in, name, count));
    KEEL_TRY(keel_conversion_plan(&job->plan, &job->state->allocator, job->upgrade, job->saved.old,
                                  type, keel_state_find(job->state, type), KEEL_CONVERT_LENIENT));
    KEEL_TRY(convert_values(job, count));
    write_columns(job, count);
    return KEEL_OK;
}

static keel_status rewrite_watch(rewriting *job, keel_parser *section)
{
    keel_writer *out = job->out;
    keel_name name;
    keel_parser in = keel_pending_parse_watch(section, &name);
    KEEL_TRY(section->status);
    const char *now = keel_upgrade_type_name(job->upgrade, name.text);
    keel_write_name(out, now);
    keel_write_u64(out, 0);
    size_t start = out->bytes.count;
    KEEL_TRY(rewrite_body(job, &in, name.text, keel_type_find(now)));
    KEEL_TRY(out->status);
    uint64_t size = out->bytes.count - start;
    keel_copy_little(out->bytes.items + start - sizeof size, &size, 1, sizeof size);
    return KEEL_OK;
}

keel_status keel_pending_upgrade(keel_state *state, keel_saved_section *kept, keel_writer *out)
{
    rewriting job = {.state = state, .upgrade = kept->upgrade, .out = out};
    keel_status status = KEEL_OK;
    while (status == KEEL_OK && keel_parser_left(&kept->in))
        status = rewrite_watch(&job, &kept->in);
    keel_saved_layout_release(&job.saved, &state->allocator);
    keel_conversion_release(&job.plan, &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, &job.columns);
    KEEL_ARRAY_RELEASE(&state->allocator, &job.values);
    return status;
}
