/* The process's kinds. A registered kind never moves, and only a reload changes it. */
#include "property/kinds.h"

#include "base/check.h"
#include "base/sort.h"
#include "platform/locks.h"
#include "types/fields.h"
#include "types/type_reload.h"
#include "world/state.h"

/* The head of one allocation, which also holds the properties and their defaults. */
typedef struct kind_record {
    keel_kind kind;
    size_t size, align;
    /* After a reload, `kind` points into this later copy, which this record owns. */
    struct kind_record *revision;
    struct kind_record *next_retired;

    /* These are used only during a reload. */
    bool declared, is_new;
    struct kind_record *incoming;
    keel_kind before;
} kind_record;

/* Kinds that a reload has dropped. They stay allocated, and using a stale pointer to one registers
 * it again. */
static kind_record *retired;
static KEEL_ARRAY(kind_record *) registered;
static keel_map by_name;
/* Positions in `registered`, sorted by name. It is out of date if its count is lower than the
 * registry's. It has room to sort them all. */
static keel_numbers order;

static kind_record *find(const char *name)
{
    keel_map_probe probe = keel_map_find(&by_name, keel_hash_text(name));
    for (uint32_t place; keel_map_next(&probe, &place);)
        if (strcmp(registered.items[place]->kind.type->name, name) == 0)
            return registered.items[place];
    return NULL;
}

static bool is_named_before(const void *unused, uint32_t a, uint32_t b)
{
    (void)unused;
    return strcmp(registered.items[a]->kind.type->name, registered.items[b]->kind.type->name) < 0;
}

static void put_in_order(void)
{
    if (order.count == registered.count)
        return;
    for (; order.count < registered.count; order.count++)
        order.items[order.count] = (uint32_t)order.count;
    keel_sort(order.items, order.items + order.count, order.count, is_named_before, NULL);
}

/* Validates a kind and replaces its types with the registered ones. Its properties are copied to
 * `properties`. */
static keel_status check_kind(keel_kind *kind, keel_property *properties)
{
    const keel_type_record *tag = keel_type_record_of(kind->type);
    if (!tag)
        return keel_error_status();
    kind->type = &tag->type;
    const char *name = tag->type.name;
    if (tag->type.size || tag->type.role != KEEL_ROLE_COMPONENT)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "the type of kind %s must be a tag", name);
    if (kind->property_count > KEEL_MAX_PROPERTIES)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "kind %s has more than %d properties", name,
                         KEEL_MAX_PROPERTIES);
    if (kind->property_count && !kind->properties)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the properties of kind %s are null", name);
    for (size_t i = 0; i < kind->property_count; i++) {
        keel_property property = kind->properties[i];
        const keel_type_record *record = keel_type_record_of(property.type);
        if (!record)
            return keel_error_status();
        property.type = &record->type;
        if (property.type->role != KEEL_ROLE_COMPONENT)
            return KEEL_FAIL(KEEL_ERROR_TYPE, "kind %s lists %s, which is not a stored component",
                             name, property.type->name);
        bool repeated = record == tag;
        for (size_t k = 0; k < i; k++)
            repeated |= properties[k].type == property.type;
        if (repeated)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "kind %s lists %s twice", name,
                             property.type->name);
        if (property.required || !property.type->size)
            property.default_value = NULL;
        if (property.default_value && record->own_hooks.move)
            return KEEL_FAIL(KEEL_ERROR_TYPE,
                             "kind %s cannot give a default to %s, which has a move hook", name,
                             property.type->name);
        properties[i] = property;
    }
    kind->properties = properties;
    return KEEL_OK;
}

static bool is_same_property(const keel_property *a, const keel_property *b)
{
    if (a->type != b->type || a->required != b->required)
        return false;
    if (!a->default_value || !b->default_value)
        return a->default_value == b->default_value;
    return !keel_type_is_described(a->type) ||
           keel_fields_equal(a->type, a->default_value, b->default_value);
}

static const keel_kind *check_same(const keel_kind *known, const keel_kind *kind)
{
    bool same = known->property_count == kind->property_count;
    for (size_t i = 0; same && i < kind->property_count; i++)
        same = is_same_property(&known->properties[i], &kind->properties[i]);
    if (same)
        return known;
    keel_error_set(KEEL_ERROR_CONFLICT,
                   "kind %s is registered with other properties: rename one, or share one "
                   "declaration",
                   kind->type->name);
    return NULL;
}

static kind_record *copy_kind(const keel_kind *kind)
{
    size_t offsets[KEEL_MAX_PROPERTIES];
    size_t size = sizeof(kind_record) + kind->property_count * sizeof(keel_property);
    size_t align = _Alignof(kind_record);
    for (size_t i = 0; i < kind->property_count; i++) {
        const keel_type *type = kind->properties[i].type;
        offsets[i] = keel_align_up(size, type->align);
        size = kind->properties[i].default_value ? offsets[i] + type->size : size;
        align = type->align > align ? type->align : align;
    }
    kind_record *copy = keel_allocate(&keel_default_allocator, size, 1, align);
    if (!copy)
        return NULL;
    keel_property *properties = (keel_property *)(copy + 1);
    *copy = (kind_record){
        .kind = {sizeof *kind, &copy->kind, kind->type, properties, kind->property_count},
        .size = size,
        .align = align};
    for (size_t i = 0; i < kind->property_count; i++) {
        properties[i] = kind->properties[i];
        if (properties[i].default_value)
            properties[i].default_value =
                memcpy((unsigned char *)copy + offsets[i], properties[i].default_value,
                       properties[i].type->size);
    }
    return copy;
}

/* Compares defaults byte by byte, since a member that is not a field may point into the old
 * library. */
static bool has_same_bytes(const keel_kind *known, const keel_kind *kind)
{
    bool same = known->type == kind->type && known->property_count == kind->property_count;
    for (size_t i = 0; same && i < kind->property_count; i++) {
        const keel_property *a = &known->properties[i], *b = &kind->properties[i];
        same =
            is_same_property(a, b) &&
            (!a->default_value || memcmp(a->default_value, b->default_value, a->type->size) == 0);
    }
    return same;
}

/* During a reload, the first declaration of a kind replaces the registered one. */
static const keel_kind *revise(kind_record *known, const keel_kind *kind)
{
    known->declared = true;
    if (has_same_bytes(&known->kind, kind))
        return &known->kind;
    const keel_type_record *tag = keel_type_record_of(known->kind.type);
    if (!tag->life.was_private && keel_type_reload_check_holders(tag) != KEEL_OK)
        return NULL;
    known->incoming = copy_kind(kind);
    if (!known->incoming)
        return NULL;
    known->before = known->kind;
    known->kind = known->incoming->kind;
    return known->kind.copy = &known->kind;
}

static const keel_kind *find_or_add(const keel_kind *kind)
{
    kind_record *known = find(kind->type->name);
    if (known)
        return keel_type_reload_is_mine() && !known->declared ? revise(known, kind)
                                                              : check_same(&known->kind, kind);
    size_t total = registered.count + 1;
    if (!KEEL_ARRAY_RESERVE(&keel_default_allocator, &registered, total) ||
        !KEEL_ARRAY_RESERVE(&keel_default_allocator, &order, 2 * total) ||
        keel_map_reserve(&by_name, &keel_default_allocator, total) != KEEL_OK)
        return NULL;
    kind_record *copy = copy_kind(kind);
    if (!copy)
        return NULL;
    copy->declared = copy->is_new = keel_type_reload_is_mine();
    keel_map_add(&by_name, NULL, keel_hash_text(kind->type->name), (uint32_t)registered.count);
    registered.items[registered.count++] = copy;
    return &copy->kind;
}

static const keel_kind *declare(const keel_kind *kind)
{
    if (!kind) {
        keel_error_set(KEEL_ERROR_ARGUMENT, "the kind is null");
        return NULL;
    }
    keel_kind checked;
    keel_property properties[KEEL_MAX_PROPERTIES];
    if (KEEL_DESC_READ(keel_kind, property_count, &checked, kind) != KEEL_OK ||
        check_kind(&checked, properties) != KEEL_OK)
        return NULL;
    keel_lock(KEEL_LOCK_KINDS);
    const keel_kind *copy = find_or_add(&checked);
    /* As with keel_id_publish(), other threads may read either value. */
    if (copy && keel_kind_wants_copy(kind))
        atomic_store_explicit((_Atomic(const keel_kind *) *)&((keel_kind *)kind)->copy, copy,
                              memory_order_release);
    keel_unlock(KEEL_LOCK_KINDS);
    return copy;
}

const keel_kind *keel_kind_register(const keel_kind *kind)
{
    const keel_kind *copy = declare(kind);
    if (!copy)
        keel_type_reload_note_refusal();
    return copy;
}

const keel_kind *keel_kind_find(const char *name)
{
    if (keel_name_check(name, "kind") != KEEL_OK)
        return NULL;
    keel_lock(KEEL_LOCK_KINDS);
    const kind_record *record = find(name);
    keel_unlock(KEEL_LOCK_KINDS);
    if (record)
        return &record->kind;
    keel_error_set(KEEL_ERROR_MISSING, "no kind is named '%s'", name);
    return NULL;
}

size_t keel_kind_list(const keel_kind **kinds, size_t capacity)
{
    keel_lock(KEEL_LOCK_KINDS);
    size_t count = registered.count;
    if (kinds)
        put_in_order();
    for (size_t i = 0; kinds && i < count && i < capacity; i++)
        kinds[i] = &registered.items[order.items[i]]->kind;
    keel_unlock(KEEL_LOCK_KINDS);
    return count;
}

static void release(kind_record *record)
{
    if (record)
        keel_release(&keel_default_allocator, record, record->size, 1, record->align);
}

static bool has_type_at(const keel_kind *kind, keel_type_stage stage)
{
    bool found = keel_type_record_of(kind->type)->life.stage == stage;
    for (size_t i = 0; i < kind->property_count; i++)
        found |= keel_type_record_of(kind->properties[i].type)->life.stage == stage;
    return found;
}

/* Returns whether the kind stays. */
static bool end_reload(kind_record *record, bool keep_new)
{
    if (record->incoming && keep_new) {
        release(record->revision);
        record->revision = record->incoming;
    } else if (record->incoming) {
        record->kind = record->before;
        release(record->incoming);
    }
    bool declared = record->declared, is_new = record->is_new;
    record->incoming = NULL;
    record->declared = record->is_new = false;
    if (!keep_new)
        return !is_new;
    return !has_type_at(&record->kind, KEEL_STAGE_OUTGOING) &&
           (declared || !keel_type_record_of(record->kind.type)->life.was_private);
}

void keel_kinds_end_reload(bool keep_new)
{
    keel_lock(KEEL_LOCK_KINDS);
    size_t kept = 0;
    keel_map_clear(&by_name);
    for (size_t i = 0; i < registered.count; i++) {
        kind_record *record = registered.items[i];
        if (end_reload(record, keep_new)) {
            keel_map_add(&by_name, NULL, keel_hash_text(record->kind.type->name), (uint32_t)kept);
            registered.items[kept++] = record;
        } else {
            record->kind.copy = NULL;
            record->next_retired = retired;
            retired = record;
        }
    }
    registered.count = kept;
    order.count = 0;
    keel_unlock(KEEL_LOCK_KINDS);
}
