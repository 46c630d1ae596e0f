/* Parsing the description of a saved type. Nothing here trusts a size. */
#include "serial/old_layout.h"

#include "base/error.h"
#include "base/survey.h"

static keel_status add_name(keel_bytes *names, const keel_allocator *allocator, const char *name)
{
    size_t size = strlen(name) + 1;
    if (!KEEL_ARRAY_RESERVE(allocator, names, names->count + size))
        return KEEL_ERROR_MEMORY;
    memcpy(names->items + names->count, name, size);
    names->count += size;
    return KEEL_OK;
}

keel_status keel_saved_layout_start(keel_saved_layout *saved, const keel_allocator *allocator,
                                    const char *name, keel_encoding encoding)
{
    saved->fields.count = saved->names.count = 0;
    saved->old = (keel_old_layout){.encoding = encoding, .little_endian = true};
    KEEL_TRY(add_name(&saved->names, allocator, name));
    keel_saved_layout_finish(saved);
    return KEEL_OK;
}

keel_status keel_saved_layout_add(keel_saved_layout *saved, const keel_allocator *allocator,
                                  keel_field field)
{
    KEEL_TRY(add_name(&saved->names, allocator, field.name));
    field.offset = saved->old.size;
    saved->old.size += field.count * KEEL_SCALAR_SIZE(field.scalar);
    return KEEL_ARRAY_PUSH(allocator, &saved->fields, field) ? KEEL_OK : KEEL_ERROR_MEMORY;
}

void keel_saved_layout_finish(keel_saved_layout *saved)
{
    const char *name = saved->old.name = (const char *)saved->names.items;
    for (size_t i = 0; i < saved->fields.count; i++)
        name = saved->fields.items[i].name = name + strlen(name) + 1;
    saved->old.fields = saved->fields.items;
    saved->old.field_count = saved->fields.count;
}

keel_status keel_saved_field_parse(keel_parser *in, const char *type, keel_name *name,
                                   keel_field *field)
{
    keel_parse_name(in, name);
    unsigned scalar = keel_parse_u8(in);
    uint32_t count = keel_parse_u32(in);
    if (!keel_scalar_is_valid(scalar) || !count ||
        count > KEEL_MAX_TYPE_SIZE / KEEL_SCALAR_SIZE(scalar))
        keel_parser_refuse(in, "the field %s.%s has an invalid scalar or count", type, name->text);
    *field = (keel_field){name->text, (keel_scalar)scalar, 0, count};
    return in->status;
}

keel_status keel_saved_layout_parse_fields(keel_saved_layout *saved,
                                           const keel_allocator *allocator, keel_parser *in)
{
    uint32_t count = keel_parse_u32(in);
    if (count > KEEL_MAX_SCHEMA_FIELDS)
        return keel_parser_refuse(in, "%s claims %u fields", saved->old.name, count);
    for (uint32_t i = 0; i < count; i++) {
        keel_name name;
        keel_field field;
        KEEL_TRY(keel_saved_field_parse(in, (const char *)saved->names.items, &name, &field));
        KEEL_TRY(keel_saved_layout_add(saved, allocator, field));
        if (saved->old.size > KEEL_MAX_TYPE_SIZE)
            return keel_parser_refuse(in, "the field %s.%s makes its type too large",
                                      (const char *)saved->names.items, name.text);
    }
    keel_saved_layout_finish(saved);
    return in->status;
}

keel_status keel_saved_layout_parse_size(keel_saved_layout *saved, keel_parser *in)
{
    saved->old.size = keel_parse_u32(in);
    if (saved->old.size > KEEL_MAX_TYPE_SIZE)
        keel_parser_refuse(in, "%s claims %zu bytes", saved->old.name, saved->old.size);
    return in->status;
}

size_t keel_saved_layout_bytes(const keel_saved_layout *saved)
{
    return KEEL_ARRAY_BYTES(&saved->fields) + KEEL_ARRAY_BYTES(&saved->names);
}

void keel_saved_layout_release(keel_saved_layout *saved, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &saved->fields);
    KEEL_ARRAY_RELEASE(allocator, &saved->names);
}
