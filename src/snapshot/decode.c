/* Reading types and rows, matched by name with what this program has. Nothing here trusts a size.
 */
#include "serial/saved_fields.h"
#include "snapshot/hash.h"
#include "snapshot/values.h"

#include <keel/change.h>

enum {
    LIST_GROWTH = 8
};

/* The type of a property's changes is made on first use, which may come after the load. */
static const keel_type *find_change_type(const char *name)
{
    static const char prefix[] = "change of ";
    size_t length = sizeof prefix - 1;
    const keel_type *property =
        strncmp(name, prefix, length) == 0 ? keel_type_find(name + length) : NULL;
    return property ? keel_change_type(property) : NULL;
}

const keel_type *keel_find_saved_type(const char *name)
{
    const keel_type *type = keel_type_find(name);
    if (!type)
        type = find_change_type(name);
    return type && !(type->flags & KEEL_TYPE_LOCAL) ? type : NULL;
}

keel_status keel_report_unknown(const keel_decoder *decoder, const char *type, const char *field)
{
    keel_status status = KEEL_ERROR_TYPE;
    if (decoder->unknown)
        status = decoder->unknown(decoder->user, type, field);
    if (status == KEEL_OK)
        return KEEL_OK;
    return KEEL_FAIL(status, "the data has %s%s%s, which this program has no place for%s", type,
                     field ? "." : "", field ? field : "",
                     decoder->unknown ? "" : ": declare it, or pass an `unknown` callback");
}

static bool is_scalar(unsigned scalar)
{
    unsigned family = scalar >> 4;
    unsigned width = KEEL_SCALAR_SIZE(scalar);
    if (family == KEEL_SCALAR_I8 >> 4 || family == KEEL_SCALAR_U8 >> 4)
        return width && !(width & (width - 1));
    return scalar == KEEL_SCALAR_BOOL || scalar == KEEL_SCALAR_CHAR || scalar == KEEL_SCALAR_F32 ||
           scalar == KEEL_SCALAR_F64 || scalar == KEEL_SCALAR_ENTITY;
}

/* Notes where a saved field of the latest type goes. */
static keel_status match_field(keel_decoder *decoder, const char *name, unsigned scalar,
                               size_t count)
{
    const keel_type *type = &decoder->part->record->type;
    const keel_field *field = NULL;
    for (size_t i = 0; i < type->field_count && !field; i++)
        if (strcmp(type->fields[i].name, name) == 0)
            field = &type->fields[i];
    if (!field)
        return keel_report_unknown(decoder, type->name, name);
    if (field->scalar != scalar || field->count < count)
        return KEEL_FAIL(
            KEEL_ERROR_TYPE, "the saved %s.%s %s: keep the old field to read it, and add a new one",
            type->name, name, field->scalar != scalar ? "is another kind of scalar" : "is longer");
    keel_workspace *space = keel_workspace_of(decoder->state);
    return KEEL_ARRAY_PUSH(&decoder->state->allocator, &space->fields,
                           (keel_saved_field){field, decoder->saved_size, count})
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static bool fields_are_verbatim(const keel_decoder *decoder)
{
    const keel_workspace *space = keel_workspace_of(decoder->state);
    size_t size = 0;
    for (size_t i = 0; i < space->fields.count; i++) {
        const keel_saved_field *item = &space->fields.items[i];
        if (!keel_field_is_verbatim(item->field) || item->offset != size ||
            item->field->offset != size)
            return false;
        size += item->count * KEEL_SCALAR_SIZE(item->field->scalar);
    }
    return size == decoder->part->record->type.size;
}

static keel_status read_fields(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    uint32_t field_count = keel_parse_u32(in);
    if (field_count > KEEL_MAX_FIELDS)
        return keel_parser_refuse(in, "%s claims %u fields", decoder->name.text, field_count);
    for (uint32_t i = 0; i < field_count; i++) {
        keel_name name;
        keel_parse_name(in, &name);
        unsigned scalar = keel_parse_u8(in);
        uint32_t count = keel_parse_u32(in);
        uint64_t end = decoder->saved_size + (uint64_t)count * KEEL_SCALAR_SIZE(scalar);
        if (in->status != KEEL_OK || !is_scalar(scalar) || !count || end > KEEL_MAX_TYPE_SIZE)
            return keel_parser_refuse(in, "%s.%s is no field", decoder->name.text, name.text);
        if (decoder->part)
            KEEL_TRY(match_field(decoder, name.text, scalar, count));
        decoder->saved_size = (size_t)end;
    }
    decoder->verbatim = decoder->part && fields_are_verbatim(decoder);
    return in->status;
}

static keel_status read_encoding(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    const keel_image_storage *part = decoder->part;
    const char *name = decoder->name.text;
    switch (decoder->encoding) {
    case KEEL_ENCODING_NONE:
        return KEEL_OK;
    case KEEL_ENCODING_FIELDS:
        return read_fields(decoder);
    case KEEL_ENCODING_PLAIN:
        decoder->saved_size = keel_parse_u32(in);
        if (in->status != KEEL_OK || decoder->saved_size > KEEL_MAX_TYPE_SIZE)
            return keel_parser_refuse(in, "%s claims %zu bytes", name, decoder->saved_size);
        if (part && (!(part->record->type.flags & KEEL_TYPE_PLAIN) ||
                     part->record->type.size != decoder->saved_size))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "%s was saved as %zu plain bytes, which it no longer is", name,
                             decoder->saved_size);
        return KEEL_OK;
    default:
        if (part && (!part->hooks.load || !part->record->type.size))
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "%s was saved by a hook: bind its load hook before reading", name);
        return KEEL_OK;
    }
}

static keel_status add_part(keel_decoder *decoder, const keel_type *type, unsigned role)
{
    if (type->role != role)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "%s was saved in another role (component, unique, event or reduction)",
                         type->name);
    keel_image_storage *part = keel_image_add(decoder->image, keel_type_record_of(type));
    if (!part)
        return KEEL_ERROR_MEMORY;
    const keel_storage *storage = keel_state_find(decoder->state, type);
    part->hooks = storage ? storage->hooks : (keel_hooks_desc){0};
    part->present = true;
    decoder->part = part;
    return KEEL_OK;
}

keel_status keel_read_type(keel_decoder *decoder)
{
    keel_parser *in = decoder->in;
    keel_name name;
    keel_parse_name(in, &name);
    unsigned role = keel_parse_u8(in);
    unsigned encoding = keel_parse_u8(in);
    KEEL_TRY(in->status);
    if (strcmp(name.text, decoder->name.text) <= 0)
        return keel_parser_refuse(in, "the type '%s' is out of order", name.text);
    if (role > KEEL_ROLE_REDUCTION || encoding > KEEL_ENCODING_HOOK)
        return keel_parser_refuse(in, "%s has no valid role or encoding", name.text);
    decoder->name = name;
    decoder->part = NULL;
    decoder->reported = false;
    decoder->encoding = (keel_encoding)encoding;
    decoder->saved_size = 0;
    decoder->verbatim = encoding == KEEL_ENCODING_PLAIN;
    keel_workspace_of(decoder->state)->fields.count = 0;
    const keel_type *type = keel_find_saved_type(name.text);
    if (type)
        KEEL_TRY(add_part(decoder, type, role));
    return read_encoding(decoder);
}

static void get_fields(unsigned char *value, const keel_workspace *space,
                       const unsigned char *saved)
{
    for (size_t i = 0; i < space->fields.count; i++) {
        const keel_saved_field *item = &space->fields.items[i];
        keel_saved_field_get(item->field, value, saved + item->offset, item->count);
    }
}

/* Appends one row to a list with room. */
static keel_status get_row(const keel_decoder *decoder, keel_channel *list, const void *defaults,
                           const unsigned char *saved, size_t size)
{
    if (list->size && decoder->verbatim) {
        memcpy(list->values + list->end * list->size, saved, list->size);
    } else if (list->size) {
        const keel_image_storage *part = decoder->part;
        unsigned char *value = list->values + list->end * list->size;
        if (defaults)
            memcpy(value, defaults, list->size);
        else
            memset(value, 0, list->size);
        if (decoder->encoding == KEEL_ENCODING_FIELDS) {
            get_fields(value, keel_workspace_of(decoder->state), saved);
        } else if (decoder->encoding == KEEL_ENCODING_HOOK) {
            keel_error_mark before = keel_error_tell();
            keel_status status = part->hooks.load(part->hooks.user, value, saved, size);
            if (status != KEEL_OK)
                return keel_hook_failure(before, status, "load", part->record->type.name);
        }
    }
    list->end++;
    return KEEL_OK;
}

/* Grows a full list by a bounded factor, in steps that end at exactly the claimed count. */
static keel_status grow_list(keel_channel *list, const keel_allocator *allocator, uint64_t claimed)
{
    uint64_t total = claimed;
    while (total / LIST_GROWTH > list->end)
        total /= LIST_GROWTH;
    return keel_list_reserve(list, allocator, total < SIZE_MAX ? (size_t)total : SIZE_MAX);
}

keel_status keel_read_rows(keel_decoder *decoder, keel_list_kind kind, uint64_t count)
{
    keel_parser *in = decoder->in;
    KEEL_TRY(in->status);
    if (count && !decoder->part && !decoder->reported) {
        decoder->reported = true;
        KEEL_TRY(keel_report_unknown(decoder, decoder->name.text, NULL));
    }
    keel_channel *list = decoder->part ? &decoder->part->lists[kind] : NULL;
    const keel_storage *storage =
        list ? keel_state_find(decoder->state, &decoder->part->record->type) : NULL;
    bool has_values = kind != KEEL_LIST_REMOVED;
    for (uint64_t row = 0; row < count; row++) {
        keel_entity key = {keel_parse_u64(in)};
        size_t size = has_values ? decoder->saved_size : 0;
        if (has_values && decoder->encoding == KEEL_ENCODING_HOOK)
            size = keel_parse_u32(in);
        const unsigned char *saved = keel_parse_bytes(in, size);
        if (!saved)
            return in->status;
        if (!list)
            continue;
        if (list->end == list->capacity)
            KEEL_TRY(grow_list(list, &decoder->image->allocator, count));
        list->keys[list->end] = key;
        KEEL_TRY(get_row(decoder, list, storage ? storage->defaults : NULL, saved, size));
    }
    return KEEL_OK;
}
