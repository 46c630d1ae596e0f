/* Scanning a saved world for its types. No allocation is sized by a count that the file merely
 * claims. */
#include "snapshot/contents.h"

#include "base/error.h"
#include "snapshot/links.h"
#include "snapshot/values.h"
#include "timer/save.h"

static void skip(keel_parser *in, uint64_t count, size_t size)
{
    if (count > keel_parser_left(in) / size)
        keel_parser_refuse(in, "it ends too soon");
    else
        keel_parse_bytes(in, (size_t)count * size);
}

static void skip_name(keel_parser *in)
{
    skip(in, keel_parse_u8(in), 1);
}

static void skip_table(keel_parser *in)
{
    uint64_t free_count = 0;
    for (uint32_t left = keel_parse_u32(in); left && in->status == KEEL_OK; left--) {
        uint32_t generation = keel_parse_u32(in);
        free_count += generation && !(generation & 1);
    }
    skip(in, free_count, sizeof(uint32_t));
}

static void skip_values(keel_parser *in, keel_saved_type *type, uint64_t count)
{
    type->values += count;
    if (type->layout.old.encoding != KEEL_ENCODING_HOOK) {
        skip(in, count, sizeof(keel_entity) + type->layout.old.size);
        return;
    }
    for (; count && in->status == KEEL_OK; count--) {
        skip(in, 1, sizeof(keel_entity));
        uint32_t size = keel_parse_u32(in);
        skip(in, size, 1);
        type->largest = size > type->largest ? size : type->largest;
    }
}

static void skip_storage(keel_parser *in, keel_saved_type *type)
{
    unsigned flags = keel_parse_u8(in);
    skip(in, 1, sizeof(uint64_t));
    uint32_t rows = keel_parse_u32(in);
    skip_values(in, type, rows);
    skip(in, flags & KEEL_TRACK_INSERTED ? rows : 0, sizeof(uint64_t));
    skip(in, flags & KEEL_TRACK_MODIFIED ? rows : 0, sizeof(uint64_t));
    for (int kind = KEEL_LIST_EVENTS; kind < KEEL_LIST_COUNT; kind++) {
        skip(in, 1, sizeof(uint64_t));
        uint64_t count = keel_parse_u64(in);
        if (kind == KEEL_LIST_REMOVED)
            skip(in, count, sizeof(keel_entity));
        else
            skip_values(in, type, count);
    }
    if (type->role == KEEL_ROLE_LINK)
        skip_values(in, type, keel_parse_u64(in));
}

static keel_status add_type(const keel_contents *contents, keel_saved_types *types, keel_parser *in,
                            keel_saved_type **type)
{
    KEEL_TRY(in->status);
    if (types->count == KEEL_MAX_TYPES)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "the data has over %d types", KEEL_MAX_TYPES);
    if (!KEEL_ARRAY_PUSH(contents->allocator, types, (keel_saved_type){.role = KEEL_ROLE_EVENT}))
        return KEEL_ERROR_MEMORY;
    *type = &types->items[types->count - 1];
    return KEEL_OK;
}

static keel_status list_storage(keel_contents *contents, keel_parser *in)
{
    keel_saved_type *type = NULL;
    KEEL_TRY(add_type(contents, &contents->stored, in, &type));
    keel_saved_heading heading;
    KEEL_TRY(keel_saved_heading_parse(
        in, contents->stored.count > 1 ? type[-1].layout.old.name : "", &heading));
    type->role = heading.role;
    type->link_flags = heading.link_flags;
    KEEL_TRY(keel_saved_heading_parse_layout(in, &heading, contents->allocator, &type->layout));
    skip_storage(in, type);
    /* Requiring a value means that a type cannot claim more bytes than the file has. */
    if (heading.encoding != KEEL_ENCODING_NONE && !type->values)
        return keel_parser_refuse(in, "it describes values of %s and has none", heading.name.text);
    return in->status;
}

static void skip_groups(keel_parser *in)
{
    for (uint32_t left = keel_parse_u32(in); left && in->status == KEEL_OK; left--) {
        skip(in, 1, 1);
        unsigned names = keel_parse_u8(in);
        names += keel_parse_u8(in);
        skip(in, 1, sizeof(uint32_t));
        for (; names; names--)
            skip_name(in);
    }
}

static keel_status list_timers(keel_contents *contents, keel_parser *in, uint32_t version)
{
    keel_saved_types *types = &contents->timed;
    skip(in, 1, keel_saved_clock_size(version));
    for (uint32_t number; (number = keel_parse_u32(in)) != 0;) {
        if (number == types->count + 1) {
            keel_saved_type *type = NULL;
            KEEL_TRY(add_type(contents, types, in, &type));
            KEEL_TRY(keel_saved_timer_parse_layout(in, contents->allocator, &type->layout));
        }
        if (number > types->count)
            return keel_parser_refuse(in, "a timer has no event type");
        types->items[number - 1].values++;
        skip(in, 1, KEEL_SAVED_TIMER_SIZE + types->items[number - 1].layout.old.size);
    }
    return in->status;
}

static keel_status list_enums(keel_contents *contents, keel_parser *in)
{
    while (in->status == KEEL_OK && keel_parser_left(in)) {
        if (!KEEL_ARRAY_PUSH(contents->allocator, &contents->enums, *in))
            return KEEL_ERROR_MEMORY;
        skip_name(in);
        uint32_t count = keel_parse_u32(in);
        if (count > KEEL_MAX_ENUM_LABELS)
            return keel_parser_refuse(in, "an enum claims %u labels", count);
        for (; count && in->status == KEEL_OK; count--)
            skip(in, keel_parse_u8(in) + sizeof(uint64_t), 1);
        for (size_t length; (length = keel_parse_u8(in)) != 0;)
            skip(in, length, 1);
    }
    return in->status;
}

/* The load refuses a section that is too new, with a message that says so. */
static keel_status list_section(keel_contents *contents, keel_parser *in, const char *name)
{
    uint32_t version = keel_parse_u32(in);
    uint64_t size = keel_parse_u64(in);
    const unsigned char *start = in->at;
    skip(in, size, 1);
    KEEL_TRY(in->status);
    keel_parser section = keel_parser_of(start, (size_t)size);
    if (size && strcmp(name, keel_timer_section.name) == 0 && version <= keel_timer_section.version)
        return list_timers(contents, &section, version);
    if (strcmp(name, keel_labels_section.name) == 0 && version <= keel_labels_section.version)
        return list_enums(contents, &section);
    return KEEL_OK;
}

keel_status keel_contents_list(keel_contents *contents, keel_parser in)
{
    skip(&in, 1, sizeof(uint64_t));
    skip_table(&in);
    for (uint32_t left = keel_parse_u32(&in); left; left--)
        KEEL_TRY(list_storage(contents, &in));
    skip_groups(&in);
    for (;;) {
        keel_name name;
        keel_parse_name(&in, &name);
        if (!name.text[0] || in.status != KEEL_OK)
            return in.status;
        KEEL_TRY(list_section(contents, &in, name.text));
    }
}

static void release_types(const keel_allocator *allocator, keel_saved_types *types)
{
    for (size_t i = 0; i < types->count; i++)
        keel_saved_layout_release(&types->items[i].layout, allocator);
    KEEL_ARRAY_RELEASE(allocator, types);
}

void keel_contents_release(keel_contents *contents)
{
    release_types(contents->allocator, &contents->stored);
    release_types(contents->allocator, &contents->timed);
    KEEL_ARRAY_RELEASE(contents->allocator, &contents->enums);
}
