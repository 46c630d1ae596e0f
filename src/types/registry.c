/* The type registry. It owns copies of everything, as the library that declared a type may close.
 */
#include "types/registry.h"

#include "base/check.h"
#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/sort.h"
#include "platform/locks.h"

#include <string.h>

enum {
    DEATH_FLAGS = KEEL_LINK_TARGET_DIES | KEEL_LINK_SOURCE_DIES,
    LINK_FLAGS = KEEL_LINK_ONE_TARGET | KEEL_LINK_ONE_SOURCE | KEEL_LINK_SYMMETRIC | DEATH_FLAGS,
    KNOWN_FLAGS = KEEL_TYPE_PLAIN | KEEL_TYPE_LOCAL | KEEL_TYPE_MANAGED | KEEL_TYPE_PARTIAL |
                  KEEL_TYPE_HOLDS_ENTITIES | KEEL_TYPE_HIDES,
    LARGEST_NATURAL_ALIGN = 16
};

const keel_type_record *keel_type_records[KEEL_MAX_TYPES + 1];
static uint32_t type_count;
static keel_map by_name;

static bool is_scalar(keel_scalar scalar)
{
    static const keel_scalar all[] = {
        KEEL_SCALAR_BOOL, KEEL_SCALAR_CHAR, KEEL_SCALAR_I8,    KEEL_SCALAR_I16, KEEL_SCALAR_I32,
        KEEL_SCALAR_I64,  KEEL_SCALAR_U8,   KEEL_SCALAR_U16,   KEEL_SCALAR_U32, KEEL_SCALAR_U64,
        KEEL_SCALAR_F32,  KEEL_SCALAR_F64,  KEEL_SCALAR_ENTITY};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (scalar == all[i])
            return true;
    return false;
}

static keel_status check_shape(keel_type *type)
{
    KEEL_TRY(keel_name_check(type->name, "type"));
    if (type->size > KEEL_MAX_TYPE_SIZE || type->align > KEEL_MAX_TYPE_ALIGN ||
        type->field_count > KEEL_MAX_FIELDS)
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "type '%s' is past a limit: %d bytes, an alignment of %d, or %d fields",
                         type->name, KEEL_MAX_TYPE_SIZE, KEEL_MAX_TYPE_ALIGN, KEEL_MAX_FIELDS);
    if (!type->align) {
        size_t bits = type->size ? type->size | LARGEST_NATURAL_ALIGN : 1;
        type->align = bits & (~bits + 1);
    }
    if ((type->align & (type->align - 1)) || type->size % type->align)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "type '%s': the alignment must be a power of two that divides the size",
                         type->name);
    unsigned known = KNOWN_FLAGS | (type->role == KEEL_ROLE_LINK ? LINK_FLAGS : 0);
    if ((unsigned)type->role > KEEL_ROLE_LINK || (type->flags & ~known))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has an unknown role or flag", type->name);
    if (type->role == KEEL_ROLE_LINK)
        type->flags |= KEEL_TYPE_MANAGED;
    if ((type->flags & KEEL_TYPE_LOCAL) && (type->flags & DEATH_FLAGS))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "link '%s' is local, so no entity can die of it",
                         type->name);
    if ((type->flags & KEEL_TYPE_HIDES) &&
        (type->role != KEEL_ROLE_COMPONENT || (type->flags & KEEL_TYPE_LOCAL)))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "type '%s' hides entities, so it must be a component that is not local",
                         type->name);
    if ((type->flags & KEEL_TYPE_HOLDS_ENTITIES) && type->align > sizeof(uint64_t) &&
        (type->size > KEEL_MAX_REALIGNED_SIZE || type->align > KEEL_MAX_REALIGNED_ALIGN))
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "type '%s' holds entities and is aligned to more than 8 bytes, so it may "
                         "have at most %d bytes, aligned to at most %d",
                         type->name, KEEL_MAX_REALIGNED_SIZE, KEEL_MAX_REALIGNED_ALIGN);
    if (type->formula && type->role != KEEL_ROLE_DERIVED)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has a formula but is not derived",
                         type->name);
    if (type->field_count && !type->fields)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has a field count but no fields",
                         type->name);
    return KEEL_OK;
}

static int by_offset(const void *a, const void *b)
{
    size_t first = ((const keel_field *)a)->offset;
    size_t second = ((const keel_field *)b)->offset;
    return (first > second) - (first < second);
}

/* Also puts the fields in order. */
static keel_status check_fields(const keel_type *type, keel_field *fields)
{
    keel_sort_in_place(fields, type->field_count, sizeof *fields, by_offset);
    size_t end = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        keel_field *field = &fields[i];
        KEEL_TRY(keel_name_check(field->name, "field"));
        field->count += !field->count;
        const char *fault = NULL;
        if (!is_scalar(field->scalar))
            fault = "has an unknown scalar";
        else if (field->offset < end)
            fault = "overlaps another";
        else if (field->offset > type->size || field->count > type->size ||
                 field->count * KEEL_SCALAR_SIZE(field->scalar) > type->size - field->offset)
            fault = "lies outside the type";
        for (size_t other = 0; other < i; other++)
            if (strcmp(fields[other].name, field->name) == 0)
                fault = "is listed twice";
        if (fault)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "field '%s' of type '%s' %s", field->name,
                             type->name, fault);
        end = field->offset + field->count * KEEL_SCALAR_SIZE(field->scalar);
    }
    return KEEL_OK;
}

static keel_status check_same(const keel_type *known, const keel_type *type)
{
    const char *part = NULL;
    if (known->field_count != type->field_count)
        part = "fields";
    for (size_t i = 0; !part && i < type->field_count; i++) {
        const keel_field *a = &known->fields[i];
        const keel_field *b = &type->fields[i];
        if (strcmp(a->name, b->name) != 0 || a->scalar != b->scalar || a->offset != b->offset ||
            a->count != b->count)
            part = "fields";
    }
    if (!keel_formulas_agree(known->formula, type->formula))
        part = "sources";
    if (known->role != type->role || known->flags != type->flags)
        part = "role or flags";
    if (known->size != type->size || known->align != type->align)
        part = "size or alignment";
    if (!part)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "type '%s' (%zu bytes) differs in its %s from the '%s' (%zu bytes) that is "
                     "registered: rename one, or share one declaration",
                     type->name, type->size, part, known->name, known->size);
}

static const keel_type_record *find(const char *name)
{
    keel_map_probe probe = keel_map_find(&by_name, keel_hash_text(name));
    for (uint32_t id; keel_map_next(&probe, &id);)
        if (strcmp(keel_type_records[id]->type.name, name) == 0)
            return keel_type_records[id];
    return NULL;
}

static const char *place_text(char **cursor, const char *text)
{
    size_t size = strlen(text) + 1;
    *cursor += size;
    return memcpy(*cursor - size, text, size);
}

/* One block: the record, its fields, its entity offsets, any derivation, and the names. */
static keel_type_record *copy_record(const keel_type *type, const keel_derivation *derivation)
{
    size_t entity_count = 0;
    size_t text_size = strlen(type->name) + 1;
    for (size_t i = 0; i < type->field_count; i++) {
        text_size += strlen(type->fields[i].name) + 1;
        if (type->fields[i].scalar == KEEL_SCALAR_ENTITY)
            entity_count += type->fields[i].count;
    }
    size_t size = sizeof(keel_type_record) + type->field_count * sizeof(keel_field) +
                  entity_count * sizeof(size_t) + (derivation ? sizeof *derivation : 0) + text_size;
    keel_type_record *record =
        keel_allocate(&keel_default_allocator, size, 1, _Alignof(keel_type_record));
    if (!record)
        return NULL;
    keel_field *fields = (keel_field *)(record + 1);
    size_t *offsets = (size_t *)(fields + type->field_count);
    keel_derivation *copy = (keel_derivation *)(offsets + entity_count);
    char *text = (char *)(copy + (derivation != NULL));
    bool has_entities = entity_count || (type->flags & KEEL_TYPE_HOLDS_ENTITIES);
    *record = (keel_type_record){.type = *type,
                                 .entity_offsets = offsets,
                                 .entity_count = entity_count,
                                 .has_entities = has_entities,
                                 .ordinary = type->role == KEEL_ROLE_COMPONENT &&
                                             !(type->flags & KEEL_TYPE_MANAGED) && !has_entities};
    record->type.schema = NULL;
    if (derivation) {
        *copy = *derivation;
        copy->formula.sources = copy->sources;
        record->derivation = copy;
        record->type.formula = &copy->formula;
    }
    record->type.name = place_text(&text, type->name);
    record->type.fields = fields;
    for (size_t i = 0; i < type->field_count; i++) {
        fields[i] = type->fields[i];
        fields[i].name = place_text(&text, fields[i].name);
        for (size_t k = 0; fields[i].scalar == KEEL_SCALAR_ENTITY && k < fields[i].count; k++)
            *offsets++ = fields[i].offset + k * sizeof(keel_entity);
    }
    return record;
}

static const keel_type_record *find_or_add(const keel_type *type, const keel_derivation *derivation)
{
    const keel_type_record *known = find(type->name);
    if (known)
        return check_same(&known->type, type) == KEEL_OK ? known : NULL;
    if (type_count == KEEL_MAX_TYPES) {
        keel_error_set(KEEL_ERROR_LIMIT, "type '%s' would pass the limit of %d types", type->name,
                       KEEL_MAX_TYPES);
        return NULL;
    }
    if (keel_map_reserve(&by_name, &keel_default_allocator, type_count + 1) != KEEL_OK)
        return NULL;
    keel_type_record *record = copy_record(type, derivation);
    if (!record)
        return NULL;
    record->type.id = ++type_count;
    keel_type_records[type_count] = record;
    keel_map_add(&by_name, &keel_default_allocator, keel_hash_text(type->name), type_count);
    return record;
}

static const keel_type_record *register_type(const keel_type *given, const keel_type_chain *chain)
{
    keel_type type;
    if (!given) {
        keel_error_set(KEEL_ERROR_ARGUMENT, "the type is null");
        return NULL;
    }
    if (KEEL_DESC_READ(keel_type, formula, &type, given) != KEEL_OK ||
        check_shape(&type) != KEEL_OK)
        return NULL;
    keel_derivation derivation;
    if (type.role == KEEL_ROLE_DERIVED) {
        if (keel_derivation_make(&derivation, &type, chain) != KEEL_OK)
            return NULL;
        type.formula = &derivation.formula;
    }
    keel_field whole = {"value", type.scalar, 0, 1};
    if (type.scalar && !type.field_count) {
        type.fields = &whole;
        type.field_count = 1;
    }
    keel_field *fields = KEEL_NEW(&keel_default_allocator, keel_field, type.field_count);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < type.field_count; i++)
        fields[i] = type.fields[i];
    type.fields = fields;
    type.struct_size = sizeof type;
    const keel_type_record *record = NULL;
    if (check_fields(&type, fields) == KEEL_OK) {
        keel_lock(KEEL_LOCK_TYPES);
        record = find_or_add(&type, type.formula ? &derivation : NULL);
        keel_unlock(KEEL_LOCK_TYPES);
    }
    KEEL_FREE(&keel_default_allocator, keel_field, fields, type.field_count);
    return record;
}

const keel_type_record *keel_type_record_register(const keel_type *given)
{
    return register_type(given, NULL);
}

const keel_type_record *keel_type_record_within(const keel_type *given,
                                                const keel_type_chain *chain)
{
    if (given && given->id <= KEEL_MAX_TYPES && keel_type_records[given->id])
        return keel_type_records[given->id];
    return register_type(given, chain);
}

const keel_type *keel_type_register(const keel_type *type)
{
    const keel_type_record *record = keel_type_record_register(type);
    return record ? &record->type : NULL;
}

const keel_type *keel_type_find(const char *name)
{
    if (keel_name_check(name, "type") != KEEL_OK)
        return NULL;
    keel_lock(KEEL_LOCK_TYPES);
    const keel_type_record *record = find(name);
    keel_unlock(KEEL_LOCK_TYPES);
    if (record)
        return &record->type;
    keel_error_set(KEEL_ERROR_MISSING, "no type is named '%s'", name);
    return NULL;
}

size_t keel_type_list_dependents(const keel_type *type, const keel_type **types, size_t capacity)
{
    const keel_type_record *record = keel_type_record_of(type);
    size_t count = 0;
    keel_lock(KEEL_LOCK_TYPES);
    for (uint32_t id = 1; record && id <= type_count; id++) {
        const keel_type *next = &keel_type_records[id]->type;
        if (!keel_type_depends_on(next, &record->type))
            continue;
        /* It takes its place, and pushes the later names along and perhaps off the end. */
        for (size_t i = 0; types && i <= count && i < capacity; i++) {
            if (i == count) {
                types[i] = next;
            } else if (strcmp(next->name, types[i]->name) < 0) {
                const keel_type *later = types[i];
                types[i] = next;
                next = later;
            }
        }
        count++;
    }
    keel_unlock(KEEL_LOCK_TYPES);
    return count;
}
