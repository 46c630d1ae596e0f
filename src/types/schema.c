/* Flattening a schema to fields, and checking a type's fields. */
#include "types/schema.h"

#include "base/check.h"
#include "base/error.h"
#include "base/map.h"
#include "base/sort.h"
#include "types/labels.h"
#include "types/scalar.h"

#include <stdio.h>
#include <string.h>

static keel_status refuse_field(const keel_type *type, const char *name, const char *fault)
{
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "field '%s' of type '%s' %s", name, type->name, fault);
}

typedef struct flattening {
    const keel_type *type;
    keel_flat_fields *flat;
    size_t depth;
    char path[KEEL_MAX_NAME + 1];
} flattening;

/* The element type and dimensions of the member that is being flattened. */
typedef struct array {
    keel_scalar scalar;
    keel_schema schema;
    size_t lengths[KEEL_MAX_DIMENSIONS];
    size_t dimensions;
} array;

static keel_status read_schema(const keel_type *type, const keel_schema *given, keel_schema *ours)
{
    KEEL_TRY(KEEL_DESC_READ(keel_schema, label_count, ours, given));
    if ((ours->member_count && !ours->members) || (ours->label_count && !ours->labels))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a schema of type '%s' has a count but no list",
                         type->name);
    if (ours->member_count && ours->label_count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a schema of type '%s' has both members and labels",
                         type->name);
    return KEEL_OK;
}

/* Puts `text` in place of all but the first `length` bytes of the path. */
static keel_status extend_path(flattening *job, size_t length, const char *mark, const char *text)
{
    size_t room = sizeof job->path - length;
    if ((size_t)snprintf(job->path + length, room, "%s%s", mark, text) < room)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_LIMIT, "the path '%.40s...' in type '%s' is longer than %d bytes",
                     job->path, job->type->name, KEEL_MAX_NAME);
}

static keel_status add_field(flattening *job, const array *member, size_t offset, size_t count)
{
    keel_flat_fields *flat = job->flat;
    if (flat->members.count == KEEL_MAX_SCHEMA_FIELDS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "at '%s', type '%s' passes the limit of %d fields: an array of scalars is "
                         "one field, but each struct or row of an array counts",
                         job->path, job->type->name, KEEL_MAX_SCHEMA_FIELDS);
    keel_member field = {job->path, member->scalar, offset, {count}, NULL};
    if (member->schema.label_count)
        KEEL_TRY(keel_labels_register(&member->schema, job->type->name, &field, &field.schema));
    if (!KEEL_ARRAY_RESERVE(&keel_default_allocator, &flat->members, flat->members.count + 1))
        return KEEL_ERROR_MEMORY;
    field.name = keel_string_copy(&keel_default_allocator, job->path);
    if (!field.name)
        return KEEL_ERROR_MEMORY;
    flat->members.items[flat->members.count++] = field;
    return KEEL_OK;
}

static keel_status add_members(flattening *job, const keel_schema *schema, size_t offset);

/* Adds the `size` bytes of a member that are left after indexing its first `taken` dimensions. */
static keel_status add_elements(flattening *job, const array *member, size_t taken, size_t offset,
                                size_t size)
{
    if (member->scalar && taken + 1 >= member->dimensions)
        return add_field(job, member, offset, size / KEEL_SCALAR_SIZE(member->scalar));
    /* The second test shows gcc that the recursion stays within `lengths`. */
    if (taken == member->dimensions || taken == KEEL_MAX_DIMENSIONS)
        return add_members(job, &member->schema, offset);
    size_t length = strlen(job->path);
    size_t stride = size / member->lengths[taken];
    for (size_t i = 0; i < member->lengths[taken]; i++) {
        char index[24];
        (void)snprintf(index, sizeof index, "[%zu]", i);
        KEEL_TRY(extend_path(job, length, "", index));
        KEEL_TRY(add_elements(job, member, taken + 1, offset + i * stride, stride));
    }
    return KEEL_OK;
}

static keel_status add_member(flattening *job, const keel_member *given, size_t offset, size_t room)
{
    array member = {.scalar = given->scalar};
    KEEL_TRY(read_schema(job->type, given->schema, &member.schema));
    if (member.scalar && !keel_scalar_is_valid(member.scalar))
        return refuse_field(job->type, job->path, "has an unknown scalar");
    if (member.scalar ? member.schema.member_count
                      : !member.schema.member_count || !member.schema.size)
        return refuse_field(job->type, job->path,
                            "needs either a scalar, or a schema with a size and members");
    size_t size = member.scalar ? KEEL_SCALAR_SIZE(member.scalar) : member.schema.size;
    bool fits = given->offset <= room && size <= room - given->offset;
    for (size_t i = 0; fits && i < KEEL_MAX_DIMENSIONS; i++) {
        if (!given->lengths[i])
            continue;
        fits = given->lengths[i] <= (room - given->offset) / size;
        size *= given->lengths[i];
        member.lengths[member.dimensions++] = given->lengths[i];
    }
    if (!fits)
        return refuse_field(job->type, job->path, "lies outside its struct");
    return add_elements(job, &member, 0, offset + given->offset, size);
}

static keel_status add_members(flattening *job, const keel_schema *schema, size_t offset)
{
    if (job->depth == KEEL_MAX_SCHEMA_DEPTH)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "at '%s', type '%s' nests more than %d structs",
                         job->path, job->type->name, KEEL_MAX_SCHEMA_DEPTH);
    size_t length = strlen(job->path);
    job->depth++;
    for (size_t i = 0; i < schema->member_count; i++) {
        KEEL_TRY(keel_name_check(schema->members[i].name, "member"));
        KEEL_TRY(extend_path(job, length, length ? "." : "", schema->members[i].name));
        KEEL_TRY(add_member(job, &schema->members[i], offset, schema->size));
    }
    job->depth--;
    return KEEL_OK;
}

static keel_status flatten(keel_flat_fields *flat, const keel_type *type, keel_schema schema)
{
    flattening job = {.type = type, .flat = flat};
    const keel_member whole = {"value", type->scalar, 0, {0}, type->schema};
    if (schema.label_count && !type->scalar)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has labels, but is not one integer",
                         type->name);
    if (schema.label_count)
        schema = (keel_schema){.members = &whole, .member_count = 1};
    schema.size = type->size;
    flat->from_schema = true;
    return add_members(&job, &schema, 0);
}

static keel_status copy_fields(keel_flat_fields *flat, const keel_type *type)
{
    if (type->field_count > KEEL_MAX_FIELDS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "type '%s' is past the limit of %d fields", type->name,
                         KEEL_MAX_FIELDS);
    if (type->field_count && !type->fields)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has a field count but no fields",
                         type->name);
    const keel_field whole = {"value", type->scalar, 0, 1};
    const keel_field *fields = type->field_count ? type->fields : &whole;
    size_t count = type->field_count ? type->field_count : type->scalar != KEEL_SCALAR_NONE;
    for (const keel_field *field = fields; field < fields + count; field++)
        if (!KEEL_ARRAY_PUSH(&keel_default_allocator, &flat->members,
                             (keel_member){field->name,
                                           field->scalar,
                                           field->offset,
                                           {field->count + !field->count},
                                           NULL}))
            return KEEL_ERROR_MEMORY;
    return KEEL_OK;
}

static int by_offset(const void *a, const void *b)
{
    size_t first = ((const keel_member *)a)->offset;
    size_t second = ((const keel_member *)b)->offset;
    return (first > second) - (first < second);
}

static keel_status check_fields(const keel_flat_fields *flat, const keel_type *type,
                                keel_map *names)
{
    size_t end = 0;
    for (size_t i = 0; i < flat->members.count; i++) {
        const keel_member *field = &flat->members.items[i];
        size_t count = field->lengths[0];
        KEEL_TRY(keel_name_check(field->name, "field"));
        uint64_t hash = keel_hash_text(field->name);
        keel_map_probe probe = keel_map_find(names, hash);
        for (uint32_t other; keel_map_next(&probe, &other);)
            if (strcmp(flat->members.items[other].name, field->name) == 0)
                return refuse_field(type, field->name, "is listed twice");
        KEEL_TRY(keel_map_add(names, &keel_default_allocator, hash, (uint32_t)i));
        if (!keel_scalar_is_valid(field->scalar))
            return refuse_field(type, field->name, "has an unknown scalar");
        if (field->offset < end)
            return refuse_field(type, field->name, "overlaps another");
        if (field->offset > type->size || count > type->size ||
            count * KEEL_SCALAR_SIZE(field->scalar) > type->size - field->offset)
            return refuse_field(type, field->name, "lies outside the type");
        end = field->offset + count * KEEL_SCALAR_SIZE(field->scalar);
    }
    return KEEL_OK;
}

keel_status keel_flat_fields_make(keel_flat_fields *flat, const keel_type *type)
{
    keel_schema schema;
    KEEL_TRY(read_schema(type, type->schema, &schema));
    KEEL_TRY(schema.member_count || schema.label_count ? flatten(flat, type, schema)
                                                       : copy_fields(flat, type));
    keel_sort_in_place(flat->members.items, flat->members.count, sizeof(keel_member), by_offset);
    keel_map names = {0};
    keel_status status = check_fields(flat, type, &names);
    keel_map_release(&names, &keel_default_allocator);
    return status;
}

void keel_flat_fields_release(keel_flat_fields *flat)
{
    for (size_t i = 0; flat->from_schema && i < flat->members.count; i++)
        keel_string_release(&keel_default_allocator, flat->members.items[i].name);
    KEEL_ARRAY_RELEASE(&keel_default_allocator, &flat->members);
}
