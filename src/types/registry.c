/* The type registry. It owns copies of everything, as the library that declared a type may close.
 */
#include "types/registry.h"

#include "base/check.h"
#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "platform/locks.h"
#include "types/schema.h"
#include "types/tree.h"
#include "types/type_reload.h"

#include <string.h>

enum {
    DEATH_FLAGS = KEEL_LINK_TARGET_DIES | KEEL_LINK_SOURCE_DIES,
    LINK_FLAGS = KEEL_LINK_ONE_TARGET | KEEL_LINK_ONE_SOURCE | KEEL_LINK_SYMMETRIC | DEATH_FLAGS,
    KNOWN_FLAGS = KEEL_TYPE_PLAIN | KEEL_TYPE_LOCAL | KEEL_TYPE_MANAGED | KEEL_TYPE_PARTIAL |
                  KEEL_TYPE_HOLDS_ENTITIES | KEEL_TYPE_HIDES,
    LARGEST_NATURAL_ALIGN = 16,
    RETIRED_ID = 0x7e71bed /* Above every id, and no number that a program would choose. */
};

const keel_type_record *keel_type_records[KEEL_MAX_TYPES + 1];
static uint32_t type_count, latest_id, highest_id;
static const keel_type_record *retired; /* The head of the list of retired records. */
static keel_map by_name;

static keel_status check_shape(keel_type *type)
{
    KEEL_TRY(keel_name_check(type->name, "type"));
    if (type->size > KEEL_MAX_TYPE_SIZE || type->align > KEEL_MAX_TYPE_ALIGN)
        return KEEL_FAIL(
            KEEL_ERROR_LIMIT,
            "type '%s' passes a limit: it may have at most %d bytes, aligned to at most %d",
            type->name, KEEL_MAX_TYPE_SIZE, KEEL_MAX_TYPE_ALIGN);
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
        return KEEL_FAIL(
            KEEL_ERROR_ARGUMENT,
            "link '%s' is local, so it cannot have KEEL_LINK_TARGET_DIES or KEEL_LINK_SOURCE_DIES",
            type->name);
    if ((type->flags & KEEL_TYPE_HIDES) &&
        (type->role != KEEL_ROLE_COMPONENT || (type->flags & KEEL_TYPE_LOCAL)))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                         "type '%s' hides entities, so it must be a component that is not local",
                         type->name);
    if ((type->flags & KEEL_TYPE_HOLDS_ENTITIES) && type->align > sizeof(uint64_t) &&
        !type->hooks->move &&
        (type->size > KEEL_MAX_REALIGNED_SIZE || type->align > KEEL_MAX_REALIGNED_ALIGN))
        return KEEL_FAIL(KEEL_ERROR_LIMIT,
                         "type '%s' holds entities and is aligned to more than 8 bytes, so it may "
                         "have at most %d bytes, aligned to at most %d",
                         type->name, KEEL_MAX_REALIGNED_SIZE, KEEL_MAX_REALIGNED_ALIGN);
    if (type->formula && type->role != KEEL_ROLE_DERIVED)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "type '%s' has a formula but is not derived",
                         type->name);
    return keel_hooks_check_own(type, type->hooks);
}

static keel_status check_same(const keel_type *known, const keel_type *type,
                              const keel_flat_fields *flat)
{
    const char *part = NULL;
    if (known->field_count != flat->members.count)
        part = "fields";
    for (size_t i = 0; !part && i < known->field_count; i++) {
        const keel_field *a = &known->fields[i];
        const keel_member *b = &flat->members.items[i];
        if (strcmp(a->name, b->name) != 0 || a->scalar != b->scalar || a->offset != b->offset ||
            a->count != b->lengths[0])
            part = "fields";
        else if (keel_field_labels(known, a) != b->schema)
            part = "labels";
    }
    if (!keel_hooks_agree(known->hooks, type->hooks))
        part = "hooks";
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

/* The rest of a record's block. */
typedef struct record_parts {
    size_t entity_count, member_count, text_size;
} record_parts;

static record_parts measure(const keel_type *type, const keel_flat_fields *flat)
{
    record_parts parts = {0, flat->from_schema ? flat->members.count : 0, strlen(type->name) + 1};
    for (size_t i = 0; i < flat->members.count; i++) {
        const keel_member *field = &flat->members.items[i];
        parts.text_size += strlen(field->name) + 1;
        parts.entity_count += field->scalar == KEEL_SCALAR_ENTITY ? field->lengths[0] : 0;
    }
    return parts;
}

/* One block: the record, its fields, the members of its schema, its entity offsets, any derivation,
 * and the names. */
static keel_type_record *copy_record(const keel_type *type, const keel_flat_fields *flat,
                                     const keel_derivation *derivation)
{
    record_parts parts = measure(type, flat);
    size_t count = flat->members.count;
    size_t size = sizeof(keel_type_record) + count * sizeof(keel_field) +
                  parts.member_count * sizeof(keel_member) + parts.entity_count * sizeof(size_t) +
                  (derivation ? sizeof *derivation : 0) + parts.text_size;
    keel_type_record *record =
        keel_allocate(&keel_default_allocator, size, 1, _Alignof(keel_type_record));
    if (!record)
        return NULL;
    keel_field *fields = (keel_field *)(record + 1);
    keel_member *members = (keel_member *)(fields + count);
    size_t *offsets = (size_t *)(members + parts.member_count);
    keel_derivation *copy = (keel_derivation *)(offsets + parts.entity_count);
    char *text = (char *)(copy + (derivation != NULL));
    bool has_entities = parts.entity_count || (type->flags & KEEL_TYPE_HOLDS_ENTITIES);
    *record = (keel_type_record){
        .type = *type,
        .entity_offsets = offsets,
        .entity_count = parts.entity_count,
        .has_entities = has_entities,
        .ordinary = type->role == KEEL_ROLE_COMPONENT && !(type->flags & KEEL_TYPE_MANAGED) &&
                    !has_entities && !type->hooks->move,
        .own_hooks = *type->hooks,
        .hooks = {.own = &record->own_hooks},
        .schema = {sizeof(keel_schema), type->size, members, parts.member_count, NULL, 0}};
    if (derivation) {
        *copy = *derivation;
        copy->formula.sources = copy->sources;
        record->derivation = copy;
        record->type.formula = &copy->formula;
    }
    record->type.hooks = &record->own_hooks;
    record->type.name = place_text(&text, type->name);
    record->type.fields = fields;
    record->type.field_count = count;
    record->type.schema = flat->from_schema ? &record->schema : NULL;
    for (size_t i = 0; i < count; i++) {
        keel_member field = flat->members.items[i];
        field.name = place_text(&text, field.name);
        fields[i] = (keel_field){field.name, field.scalar, field.offset, field.lengths[0]};
        if (flat->from_schema)
            members[i] = field;
        record->has_labels = record->has_labels || field.schema;
        for (size_t k = 0; field.scalar == KEEL_SCALAR_ENTITY && k < fields[i].count; k++)
            *offsets++ = field.offset + k * sizeof(keel_entity);
    }
    record->tree = keel_tree_make(&record->type);
    if (record->tree)
        return record;
    keel_release(&keel_default_allocator, record, size, 1, _Alignof(keel_type_record));
    return NULL;
}

uint32_t keel_type_highest_id(void)
{
    return highest_id;
}

/* The map has room for every record, listed or not. */
void keel_type_record_list(const keel_type_record *record)
{
    keel_map_add(&by_name, &keel_default_allocator, keel_hash_text(record->type.name),
                 record->type.id);
}

void keel_type_record_unlist(const keel_type_record *record)
{
    keel_map_remove(&by_name, keel_hash_text(record->type.name), record->type.id);
}

void keel_type_record_retire(const keel_type_record *record)
{
    keel_type_record *ours = (keel_type_record *)record;
    keel_type_records[ours->type.id] = NULL;
    type_count--;
    ours->type.id = RETIRED_ID;
    ours->life.next_retired = retired;
    retired = ours;
}

/* Ids are given out in a cycle, so a freed id is reused as late as possible. A library that is
 * still loaded long after its reload then finds no type under its old ids, and gets an error that
 * says why. */
static const keel_type_record *add(const keel_type *type, const keel_flat_fields *flat,
                                   const keel_derivation *derivation)
{
    if (type_count == KEEL_MAX_TYPES) {
        keel_error_set(KEEL_ERROR_LIMIT, "type '%s' would pass the limit of %d types", type->name,
                       KEEL_MAX_TYPES);
        return NULL;
    }
    if (keel_map_reserve(&by_name, &keel_default_allocator, type_count + 1) != KEEL_OK)
        return NULL;
    keel_type_record *record = copy_record(type, flat, derivation);
    if (!record)
        return NULL;
    do
        latest_id = latest_id % KEEL_MAX_TYPES + 1;
    while (keel_type_records[latest_id]);
    highest_id = latest_id > highest_id ? latest_id : highest_id;
    type_count++;
    record->type.id = latest_id;
    keel_type_records[latest_id] = record;
    keel_type_record_list(record);
    return record;
}

static const keel_type_record *find_or_add(const keel_type *type, const keel_flat_fields *flat,
                                           const keel_derivation *derivation)
{
    const keel_type_record *known = find(type->name);
    if (!known)
        return add(type, flat, derivation);
    bool same = check_same(&known->type, type, flat) == KEEL_OK;
    if (keel_type_reload_is_mine()) {
        if (!same || keel_type_reload_needs_record(known, type))
            return keel_type_reload_replace(known) == KEEL_OK ? add(type, flat, derivation) : NULL;
        same = keel_type_reload_rebind(known, type) == KEEL_OK;
    }
    if (same)
        keel_hooks_adopt_constructor((keel_hooks_desc *)&known->own_hooks, type->hooks);
    return same ? known : NULL;
}

static void note_declarer(const keel_type_record *record, const keel_type *given,
                          const keel_type_record *origin)
{
    keel_type_life *life = keel_type_life_of(record);
    if (origin) {
        if (life->origin != origin) /* Other threads may be reading it. */
            life->origin = origin;
        return;
    }
    keel_addresses_add(&life->declarers.descriptors, (uintptr_t)given, (uintptr_t)given + 1);
    keel_addresses_add(&life->declarers.names, (uintptr_t)given->name, (uintptr_t)given->name + 1);
}

/* Does for a descriptor what keel_type_start_() does where there are constructors. */
static void fill_in_descriptor(keel_type *descriptor, const keel_type *registered)
{
    if (registered->schema) {
        descriptor->fields = registered->fields;
        descriptor->field_count = registered->field_count;
    }
    keel_id_publish(&descriptor->id, registered->id);
}

static const keel_type_record *declare(const keel_type *given, const keel_type_chain *chain,
                                       const keel_type_record *origin)
{
    keel_type type;
    if (!given) {
        keel_error_set(KEEL_ERROR_ARGUMENT, "the type is null");
        return NULL;
    }
    if (given->id == RETIRED_ID) {
        keel_error_set(
            KEEL_ERROR_TYPE,
            "a reload has replaced or dropped this '%s': get the new one with keel_type_find()",
            given->name);
        return NULL;
    }
    const keel_type_record *own = given->id <= KEEL_MAX_TYPES ? keel_type_records[given->id] : NULL;
    if (own && &own->type == given)
        return own;
    keel_hooks_desc hooks;
    if (KEEL_DESC_READ(keel_type, formula, &type, given) != KEEL_OK ||
        KEEL_DESC_READ(keel_hooks_desc, resource, &hooks, type.hooks) != KEEL_OK)
        return NULL;
    hooks.struct_size = sizeof hooks;
    type.hooks = &hooks;
    if (check_shape(&type) != KEEL_OK)
        return NULL;
    keel_derivation derivation;
    if (type.role == KEEL_ROLE_DERIVED) {
        if (keel_derivation_make(&derivation, &type, chain) != KEEL_OK)
            return NULL;
        type.formula = &derivation.formula;
    }
    /* A program may copy the record, as far as its own keel_type reaches, and register the copy. */
    if (!type.struct_size)
        type.struct_size = offsetof(keel_type, schema);
    if (type.struct_size > sizeof type)
        type.struct_size = sizeof type;
    const keel_type_record *record = NULL;
    keel_flat_fields flat = {0};
    if (keel_flat_fields_make(&flat, &type) == KEEL_OK) {
        keel_lock(KEEL_LOCK_TYPES);
        uint32_t count = type_count;
        record = find_or_add(&type, &flat, type.formula ? &derivation : NULL);
        if (record)
            note_declarer(record, given, origin);
        if (record && given->id == KEEL_ID_WANTED_)
            fill_in_descriptor((keel_type *)given, &record->type);
        if (record && type_count > count)
            keel_type_reload_admit(record);
        keel_unlock(KEEL_LOCK_TYPES);
    }
    keel_flat_fields_release(&flat);
    return record;
}

static const keel_type_record *register_type(const keel_type *given, const keel_type_chain *chain)
{
    const keel_type_record *record = declare(given, chain, NULL);
    if (!record)
        keel_type_reload_note_refusal();
    return record;
}

const keel_type_record *keel_type_record_register_for(const keel_type *given,
                                                      const keel_type_record *origin)
{
    return declare(given, NULL, origin);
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
