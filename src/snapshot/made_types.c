/* Finding or registering a type for each one that a file describes. A made type has its fields as
 * the file does, with no padding. */
#include "snapshot/made_types.h"

#include "snapshot/links.h"
#include "snapshot/opaque.h"
#include "snapshot/values.h"
#include "types/labels.h"

/* Including these registers Keel's own types, so that none of them is made. */
#include <keel/disable.h>
#include <keel/name.h>
#include <keel/prefab.h>
#include <stdio.h>

enum {
    MOST_LAYOUTS = 100, /* Of one name. */
    LINK_FLAGS = KEEL_SAVED_LINK_FLAGS << KEEL_SAVED_LINK_SHIFT
};

/* A type that is about to be matched or registered. */
typedef struct draft {
    keel_state *state;
    const keel_saved_type *saved;
    KEEL_ARRAY(keel_member) members;
    keel_map by_name; /* Of the members. */
} draft;

static keel_member *find_member(const draft *type, const char *name)
{
    keel_map_probe probe = keel_map_find(&type->by_name, keel_hash_text(name));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (strcmp(type->members.items[place].name, name) == 0)
            return &type->members.items[place];
    return NULL;
}

static keel_status add_members(draft *type)
{
    const keel_allocator *allocator = &type->state->allocator;
    const keel_old_layout *old = &type->saved->layout.old;
    for (uint32_t i = 0; i < old->field_count; i++) {
        const keel_field *field = &old->fields[i];
        if (find_member(type, field->name))
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "%s.%s is listed twice", old->name, field->name);
        keel_member member = {field->name, field->scalar, field->offset, {field->count}, NULL};
        if (!KEEL_ARRAY_PUSH(allocator, &type->members, member))
            return KEEL_ERROR_MEMORY;
        KEEL_TRY(keel_map_add(&type->by_name, allocator, keel_hash_text(field->name), i));
    }
    return KEEL_OK;
}

/* Gives labels to the members that `in` lists. */
static keel_status label_members(draft *type, keel_parser *in, const keel_schema *labels)
{
    const keel_schema *registered = NULL;
    for (keel_name name; keel_parse_name(in, &name), name.text[0] && in->status == KEEL_OK;) {
        keel_member *member = find_member(type, name.text);
        if (member && !registered)
            KEEL_TRY(
                keel_labels_register(labels, type->saved->layout.old.name, member, &registered));
        if (member)
            member->schema = registered;
    }
    return in->status;
}

/* `in` is after the type's name, in an entry whose count has been checked. */
static keel_status add_enum(draft *type, keel_parser *in)
{
    const keel_allocator *allocator = &type->state->allocator;
    size_t count = keel_parse_u32(in);
    if (!count)
        return in->status;
    keel_name *names = KEEL_NEW(allocator, keel_name, count);
    keel_enum_label *labels = names ? KEEL_NEW(allocator, keel_enum_label, count) : NULL;
    for (size_t i = 0; labels && i < count; i++) {
        keel_parse_name(in, &names[i]);
        labels[i] = (keel_enum_label){names[i].text, (int64_t)keel_parse_u64(in)};
    }
    keel_status status =
        labels ? label_members(type, in, &(keel_schema){.labels = labels, .label_count = count})
               : KEEL_ERROR_MEMORY;
    KEEL_FREE(allocator, keel_enum_label, labels, count);
    KEEL_FREE(allocator, keel_name, names, count);
    return status;
}

/* Moves `entry` past the name of its type. */
static int compare_owner(keel_parser *entry, const char *type)
{
    keel_name name;
    keel_parse_name(entry, &name);
    return strcmp(name.text, type);
}

static keel_status add_enums(draft *type, const keel_contents *contents)
{
    const char *name = type->saved->layout.old.name;
    size_t first = 0;
    for (size_t end = contents->enums.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        keel_parser entry = contents->enums.items[middle];
        if (compare_owner(&entry, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; type->members.count && i < contents->enums.count; i++) {
        keel_parser entry = contents->enums.items[i];
        if (compare_owner(&entry, name) != 0)
            break;
        KEEL_TRY(add_enum(type, &entry));
    }
    return KEEL_OK;
}

/* Either may lack labels that the other has. Files of release 0.1 have none. */
static bool labels_agree(const keel_schema *a, const keel_schema *b)
{
    for (size_t i = 0; a && b && a != b && i < a->label_count; i++) {
        const char *name = a->labels[i].name;
        const keel_enum_label *other = keel_labels_find(b, name, strlen(name));
        if (other && other->value != a->labels[i].value)
            return false;
    }
    return true;
}

static bool has_fields_of(const draft *type, const keel_type *known)
{
    for (size_t i = 0; i < known->field_count; i++) {
        const keel_field *field = &known->fields[i];
        const keel_member *member = find_member(type, field->name);
        if (!member || member->scalar != field->scalar || member->lengths[0] != field->count ||
            !labels_agree(member->schema, keel_field_labels(known, field)))
            return false;
    }
    return known->field_count == type->members.count && (known->field_count || !known->size);
}

/* Whether a registered type can hold the saved values exactly. */
static bool fits(const draft *type, const keel_type *known, bool timed)
{
    const keel_saved_type *saved = type->saved;
    const keel_hooks *hooks = keel_state_hooks(type->state, keel_type_record_of(known));
    if (known->role != saved->role || (known->flags & KEEL_TYPE_LOCAL) ||
        (known->flags & LINK_FLAGS) != saved->link_flags)
        return false;
    if (saved->layout.old.encoding == KEEL_ENCODING_HOOK)
        return known->size && KEEL_HAS_HOOK(hooks, load) &&
               keel_opaque_has_room(known, saved->largest);
    if (!saved->values)
        return true;
    if (!timed && known->size && KEEL_HAS_HOOK(hooks, save))
        return false;
    if (saved->layout.old.encoding == KEEL_ENCODING_PLAIN)
        return (known->flags & KEEL_TYPE_PLAIN) && !known->field_count &&
               known->size == saved->layout.old.size;
    return has_fields_of(type, known);
}

static keel_status register_draft(const draft *type, const char *name, const keel_type **made)
{
    const keel_saved_type *saved = type->saved;
    const keel_member *first = type->members.items;
    keel_schema schema = {sizeof schema, 0, first, type->members.count, NULL, 0};
    keel_hooks_desc hooks;
    keel_type described = {.struct_size = sizeof described,
                           .role = saved->role,
                           .name = name,
                           .size = saved->layout.old.size,
                           .align = 1,
                           .flags = saved->link_flags,
                           .schema = type->members.count ? &schema : NULL};
    if (type->members.count == 1 && first->lengths[0] == 1 && strcmp(first->name, "value") == 0) {
        described.scalar = first->scalar;
        described.schema = first->schema;
    }
    if (saved->layout.old.encoding == KEEL_ENCODING_PLAIN)
        described.flags |= KEEL_TYPE_PLAIN;
    if (saved->layout.old.encoding == KEEL_ENCODING_HOOK) {
        if (saved->role == KEEL_ROLE_REDUCTION && saved->values > 1)
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "the reduction %s has several values", name);
        keel_opaque_describe(&described, &hooks, saved->largest);
    }
    *made = keel_type_register(&described);
    return *made ? KEEL_OK : keel_error_status();
}

static keel_status place_draft(const draft *type, bool timed, const keel_type **placed)
{
    const char *saved = type->saved->layout.old.name;
    char name[KEEL_MAX_NAME + sizeof " (2147483647)"];
    for (int number = 1; number <= MOST_LAYOUTS; number++) {
        (void)snprintf(name, sizeof name, number > 1 ? "%s (%d)" : "%s", saved, number);
        *placed = keel_type_find(name);
        if (!*placed)
            return register_draft(type, name, placed);
        if (fits(type, *placed, timed))
            return KEEL_OK;
    }
    return KEEL_FAIL(KEEL_ERROR_LIMIT, "this process has met %d layouts of %s already",
                     MOST_LAYOUTS, saved);
}

static keel_status place(keel_made_types *made, keel_state *state, const keel_saved_type *saved,
                         bool timed, const keel_type **placed)
{
    draft type = {.state = state, .saved = saved};
    keel_status status = add_members(&type);
    if (status == KEEL_OK)
        status = add_enums(&type, &made->contents);
    if (status == KEEL_OK)
        status = place_draft(&type, timed, placed);
    KEEL_ARRAY_RELEASE(&state->allocator, &type.members);
    keel_map_release(&type.by_name, &state->allocator);
    if (status == KEEL_OK || status == KEEL_ERROR_MEMORY || status == KEEL_ERROR_LIMIT)
        return status;
    return KEEL_FAIL(KEEL_ERROR_FORMAT, "the data is malformed: %s", keel_error_message());
}

static keel_status note_name(keel_made_types *made, const keel_saved_type *saved,
                             const keel_type *placed)
{
    keel_rename rename = {.type = placed, .was = saved->layout.old.name};
    return strcmp(rename.was, placed->name) == 0 ||
                   KEEL_ARRAY_PUSH(made->contents.allocator, &made->renames, rename)
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static bool is_timed(const keel_contents *contents, const keel_saved_type *saved)
{
    for (size_t i = 0; i < contents->timed.count; i++)
        if (strcmp(contents->timed.items[i].layout.old.name, saved->layout.old.name) == 0)
            return true;
    return false;
}

/* Timers save an event by its fields even if it has a save hook. Their types are chosen first, as
 * timers are in the world's hash and events are not. Unread events that such a hook wrote then get
 * a type of their own. */
keel_status keel_made_types_make(keel_made_types *made, keel_state *state, keel_parser in)
{
    keel_contents *contents = &made->contents;
    contents->allocator = &state->allocator;
    KEEL_TRY(keel_contents_list(contents, in));
    /* The changes of a property that the program has get their usual type. */
    for (size_t i = 0; i < contents->stored.count; i++)
        (void)keel_find_saved_type(NULL, contents->stored.items[i].layout.old.name);
    const keel_type *placed = NULL;
    for (size_t i = 0; i < contents->timed.count; i++) {
        KEEL_TRY(place(made, state, &contents->timed.items[i], true, &placed));
        KEEL_TRY(note_name(made, &contents->timed.items[i], placed));
    }
    for (size_t i = 0; i < contents->stored.count; i++) {
        const keel_saved_type *saved = &contents->stored.items[i];
        KEEL_TRY(place(made, state, saved, false, &placed));
        if (!KEEL_ARRAY_PUSH(&state->allocator, &made->stored, placed))
            return KEEL_ERROR_MEMORY;
        if (strcmp(placed->name, saved->layout.old.name) != 0 && !is_timed(contents, saved))
            KEEL_TRY(note_name(made, saved, placed));
    }
    return KEEL_OK;
}

void keel_made_types_release(keel_made_types *made)
{
    const keel_allocator *allocator = made->contents.allocator;
    if (!allocator)
        return;
    KEEL_ARRAY_RELEASE(allocator, &made->stored);
    KEEL_ARRAY_RELEASE(allocator, &made->renames);
    keel_contents_release(&made->contents);
}
