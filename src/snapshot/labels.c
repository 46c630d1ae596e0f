/* The section that tells a reader of a file the labels of its enums.
 *
 * Values are saved as numbers. So a load only checks that no label has changed its number. */
#include "types/labels.h"
#include "serial/upgrade.h"
#include "snapshot/sections.h"
#include "snapshot/values.h"
#include "timer/save.h"
#include "timer/timer.h"

#include <inttypes.h>

typedef KEEL_ARRAY(const keel_type *) type_list;

/* The types with labels whose fields the file has. An event type may be listed twice. */
static bool list_types(keel_state *state, type_list *types)
{
    for (size_t i = 0; i < state->storages.count; i++) {
        keel_storage *storage = state->storages.items[i];
        if (storage->record->has_labels && !keel_storage_is_local(storage) &&
            !KEEL_HAS_HOOK(&storage->hooks, save) && keel_storage_has_values(storage) &&
            !KEEL_ARRAY_PUSH(&state->allocator, types, storage->type))
            return false;
    }
    const keel_timers *timers = keel_timers_find(state);
    for (size_t i = 0; timers && i < timers->channels.count; i++) {
        const keel_timer_channel *channel = timers->channels.items[i];
        if (keel_type_records[channel->type->id]->has_labels &&
            keel_timer_channel_is_saved(state, channel) &&
            !KEEL_ARRAY_PUSH(&state->allocator, types, channel->type))
            return false;
    }
    return true;
}

static size_t next_with(const keel_type *type, const keel_schema *labels, size_t field)
{
    while (field < type->field_count && keel_field_labels(type, &type->fields[field]) != labels)
        field++;
    return field;
}

static void write_enum(keel_writer *out, const keel_type *type, const keel_schema *labels)
{
    keel_write_name(out, type->name);
    keel_write_u32(out, (uint32_t)labels->label_count);
    for (size_t i = 0; i < labels->label_count; i++) {
        keel_write_name(out, labels->labels[i].name);
        keel_write_u64(out, (uint64_t)labels->labels[i].value);
    }
    for (size_t i = 0; (i = next_with(type, labels, i)) < type->field_count; i++)
        keel_write_name(out, type->fields[i].name);
    keel_write_name(out, "");
}

static keel_status save(keel_state *state, keel_writer *out)
{
    type_list types = {0};
    bool listed = list_types(state, &types);
    keel_type_list_sort(types.items, types.count);
    for (size_t i = 0; listed && i < types.count; i++) {
        const keel_type *type = types.items[i];
        for (size_t k = 0; (!i || type != types.items[i - 1]) && k < type->field_count; k++) {
            const keel_schema *labels = keel_field_labels(type, &type->fields[k]);
            if (labels && next_with(type, labels, 0) == k)
                write_enum(out, type, labels);
        }
    }
    KEEL_ARRAY_RELEASE(&state->allocator, &types);
    return listed ? KEEL_OK : KEEL_ERROR_MEMORY;
}

/* Reads a count and that many labels, and compares them with those of a field, if there is one. */
static keel_status read_labels(keel_parser *in, const keel_type *type, const keel_field *field)
{
    uint32_t count = keel_parse_u32(in);
    if (count > KEEL_MAX_ENUM_LABELS)
        return keel_parser_refuse(in, "an enum claims %u labels", count);
    for (uint32_t i = 0; i < count && in->status == KEEL_OK; i++) {
        keel_name name;
        keel_parse_name(in, &name);
        uint64_t value = keel_parse_u64(in);
        const keel_enum_label *label =
            field ? keel_labels_find(keel_field_labels(type, field), name.text, strlen(name.text))
                  : NULL;
        if (label && (uint64_t)label->value != value)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "the saved %s.%s has %s as %" PRId64 ", which is now %" PRId64
                             ": keep the old number, or give the type a converter that always runs",
                             type->name, field->name, name.text, (int64_t)value, label->value);
    }
    return in->status;
}

/* Fields mostly keep their order, so the search starts at `*next`, which is then set past the field
 * found. */
static const keel_field *find_field(const keel_type *type, const char *name, size_t *next)
{
    for (size_t i = 0; i < type->field_count; i++) {
        size_t place = (*next + i) % type->field_count;
        if (strcmp(type->fields[place].name, name) == 0) {
            *next = place + 1;
            return &type->fields[place];
        }
    }
    return NULL;
}

static keel_status check_enum(keel_parser *in, const keel_upgrade *upgrade)
{
    keel_name name, room;
    keel_parse_name(in, &name);
    const keel_parser labels = *in;
    KEEL_TRY(read_labels(in, NULL, NULL));
    const keel_type *type = keel_find_saved_type(upgrade, name.text);
    const keel_converter *converter = type ? keel_upgrade_converter(upgrade, type) : NULL;
    if (converter && converter->always)
        type = NULL;
    const keel_schema *checked = NULL;
    for (size_t next = 0;;) {
        keel_parse_name(in, &name);
        if (!name.text[0] || in->status != KEEL_OK)
            return in->status;
        const keel_field *field =
            type ? find_field(type, keel_upgrade_field_name(upgrade, type, name.text, &room), &next)
                 : NULL;
        const keel_schema *now = field ? keel_field_labels(type, field) : NULL;
        if (!now || now == checked)
            continue;
        keel_parser again = labels;
        KEEL_TRY(read_labels(&again, type, field));
        checked = now;
    }
}

static keel_status check(keel_state *state, keel_saved_section *kept, keel_writer *out)
{
    (void)state, (void)out;
    while (keel_parser_left(&kept->in))
        KEEL_TRY(check_enum(&kept->in, kept->upgrade));
    return KEEL_OK;
}

const keel_section keel_labels_section = {
    .name = "labels", .version = 1, .only_in_files = true, .save = save, .upgrade = check};
