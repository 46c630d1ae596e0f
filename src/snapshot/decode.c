/* Reading types and rows, matched by name with what this program has. Nothing here trusts a size.
 */
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/values.h"

#include <keel/change.h>

enum {
    LIST_GROWTH = 8
};

/* For a saved name "change of T", the property T. Otherwise null. */
static const keel_type *find_changed_property(const keel_upgrade *upgrade, const char *name)
{
    static const char prefix[] = "change of ";
    size_t length = sizeof prefix - 1;
    return strncmp(name, prefix, length) == 0
               ? keel_type_find(keel_upgrade_type_name(upgrade, name + length))
               : NULL;
}

/* The type of a property's changes is made on first use, which may come after the load. */
const keel_type *keel_find_saved_type(const keel_upgrade *upgrade, const char *name)
{
    const keel_type *type = keel_type_find(keel_upgrade_type_name(upgrade, name));
    const keel_type *property = find_changed_property(upgrade, name);
    if (property && (!type || (type->flags & KEEL_TYPE_MANAGED)))
        type = keel_change_type(property);
    return type && !(type->flags & KEEL_TYPE_LOCAL) ? type : NULL;
}

static const char *after_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* Turns the layout of a property's changes into that of the property. */
static keel_status halve(keel_parser *in, keel_saved_layout *saved, keel_old_layout *half)
{
    half->field_count /= 2;
    half->size /= 2;
    bool sound = half->encoding != KEEL_ENCODING_HOOK && saved->old.field_count % 2 == 0;
    for (size_t i = 0; sound && i < half->field_count; i++) {
        keel_field *before = &saved->fields.items[i], *after = before + half->field_count;
        const char *name = after_prefix(before->name, "before.");
        const char *other = after_prefix(after->name, "after.");
        sound = name && other && strcmp(name, other) == 0 && before->scalar == after->scalar &&
                before->count == after->count;
        before->name = name;
    }
    return sound ? KEEL_OK
                 : keel_parser_refuse(in, "the before and after fields of %s disagree", half->name);
}

static keel_status plan_conversion(keel_decoder *decoder)
{
    keel_state *state = decoder->state;
    keel_workspace *space = keel_workspace_of(state);
    const keel_type *type = &decoder->part->record->type;
    const keel_type *property = type->flags & KEEL_TYPE_MANAGED
                                    ? find_changed_property(decoder->upgrade, decoder->name.text)
                                    : NULL;
    keel_old_layout old = space->saved.old;
    decoder->is_pair = property && type->size == 2 * property->size;
    if (decoder->is_pair) {
        KEEL_TRY(halve(decoder->in, &space->saved, &old));
        type = property;
    }
    return keel_conversion_plan(&space->conversion, &state->allocator, decoder->upgrade, old, type,
                                keel_state_find(state, type), 0);
}

keel_status keel_saved_heading_parse(keel_parser *in, const char *previous,
                                     keel_saved_heading *heading)
{
    keel_parse_name(in, &heading->name);
    const char *name = heading->name.text;
    unsigned role = keel_parse_u8(in);
    unsigned encoding = keel_parse_u8(in);
    unsigned link_flags = role == KEEL_ROLE_LINK ? keel_parse_u8(in) : 0;
    heading->role = (keel_role)role;
    heading->encoding = (keel_encoding)encoding;
    heading->link_flags = link_flags << KEEL_SAVED_LINK_SHIFT;
    KEEL_TRY(in->status);
    if (strcmp(name, previous) <= 0)
        return keel_parser_refuse(in, "the type '%s' is out of order", name);
    if ((role > KEEL_ROLE_REDUCTION && role != KEEL_ROLE_LINK) ||
        link_flags > KEEL_SAVED_LINK_FLAGS || encoding > KEEL_ENCODING_HOOK)
        return keel_parser_refuse(in, "%s has no valid role or encoding", name);
    return KEEL_OK;
}

keel_status keel_saved_heading_parse_layout(keel_parser *in, const keel_saved_heading *heading,
                                            const keel_allocator *allocator,
                                            keel_saved_layout *saved)
{
    KEEL_TRY(keel_saved_layout_start(saved, allocator, heading->name.text, heading->encoding));
    if (heading->encoding == KEEL_ENCODING_FIELDS)
        return keel_saved_layout_parse_fields(saved, allocator, in);
    return heading->encoding == KEEL_ENCODING_PLAIN ? keel_saved_layout_parse_size(saved, in)
                                                    : KEEL_OK;
}

static keel_status add_part(keel_decoder *decoder, const keel_type *type, unsigned role)
{
    if (type->role != role)
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "%s was saved in another role (component, unique, event, reduction or link)",
            type->name);
    if (keel_image_find(decoder->image, type))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "the saved %s and another type would both become %s",
                         decoder->name.text, type->name);
    keel_image_storage *part = keel_image_add(decoder->image, keel_type_record_of(type));
    if (!part)
        return KEEL_ERROR_MEMORY;
    part->hooks = *keel_state_hooks(decoder->state, part->record);
    part->present = true;
    decoder->part = part;
    return KEEL_OK;
}

keel_status keel_read_type(keel_decoder *decoder)
{
    keel_saved_heading heading;
    KEEL_TRY(keel_saved_heading_parse(decoder->in, decoder->name.text, &heading));
    decoder->name = heading.name;
    decoder->is_link = heading.role == KEEL_ROLE_LINK;
    decoder->part = NULL;
    decoder->reported = false;
    const keel_type *type = decoder->chosen
                                ? *decoder->chosen++
                                : keel_find_saved_type(decoder->upgrade, heading.name.text);
    if (type)
        KEEL_TRY(add_part(decoder, type, heading.role));
    if (type && ((type->flags ^ heading.link_flags) & KEEL_LINK_SYMMETRIC))
        return KEEL_FAIL(KEEL_ERROR_TYPE, "the link %s was saved as %s, which it no longer is",
                         type->name, type->flags & KEEL_LINK_SYMMETRIC ? "directed" : "symmetric");
    keel_saved_layout *saved = &keel_workspace_of(decoder->state)->saved;
    KEEL_TRY(
        keel_saved_heading_parse_layout(decoder->in, &heading, &decoder->state->allocator, saved));
    decoder->saved_size = saved->old.size;
    return type ? plan_conversion(decoder) : KEEL_OK;
}

/* Appends one row to a list that has room for it. */
static keel_status get_row(const keel_decoder *decoder, keel_conversion *plan, keel_channel *list,
                           const unsigned char *saved, size_t size)
{
    unsigned char *value = list->size ? list->values + list->end * list->size : NULL;
    if (value && decoder->is_pair) {
        for (size_t half = 0; half < 2; half++)
            KEEL_TRY(keel_conversion_apply_detached(plan, &decoder->state->allocator,
                                                    value + half * plan->type->size,
                                                    saved + half * plan->old.size));
    } else if (value && plan->verbatim) {
        memcpy(value, saved, list->size);
    } else if (value && decoder->is_link && plan->old.encoding != KEEL_ENCODING_HOOK) {
        KEEL_TRY(keel_conversion_apply_detached(plan, &decoder->state->allocator, value, saved));
    } else if (value) {
        KEEL_TRY(keel_conversion_apply(plan, value, saved, size));
    }
    list->end++;
    return KEEL_OK;
}

/* Grows a full list by a bounded factor, so that a false count in a file cannot cause a huge
 * allocation. The last step ends at exactly the claimed count. */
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
        KEEL_TRY(keel_upgrade_report_unknown(decoder->upgrade, decoder->name.text, NULL));
    }
    keel_channel *list = decoder->part ? &decoder->part->lists[kind] : NULL;
    keel_workspace *space = keel_workspace_of(decoder->state);
    bool has_values = kind != KEEL_LIST_REMOVED;
    for (uint64_t row = 0; row < count; row++) {
        keel_entity key = {keel_parse_u64(in)};
        size_t size = has_values ? decoder->saved_size : 0;
        if (has_values && space->saved.old.encoding == KEEL_ENCODING_HOOK)
            size = keel_parse_u32(in);
        const unsigned char *saved = keel_parse_bytes(in, size);
        if (!saved)
            return in->status;
        if (!list)
            continue;
        if (list->end == list->capacity)
            KEEL_TRY(grow_list(list, &decoder->image->allocator, count));
        list->keys[list->end] = key;
        KEEL_TRY(get_row(decoder, &space->conversion, list, saved, size));
    }
    return KEEL_OK;
}
