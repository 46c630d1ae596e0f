/* The process's types. Records never move, and only a reload changes what their users read, so
 * reading them takes no lock. */
#ifndef KEEL_SRC_TYPES_REGISTRY_H
#define KEEL_SRC_TYPES_REGISTRY_H

#include "types/formula.h"
#include "types/hooks.h"
#include "types/life.h"

#include <string.h>

/* Queues align values to 8 bytes, so a hook may see a copy of a value that needs more. */
enum {
    KEEL_MAX_REALIGNED_SIZE = 1024,
    KEEL_MAX_REALIGNED_ALIGN = 64
};

struct keel_path_node;

typedef struct keel_type_record {
    keel_type type; /* With all defaults filled in, and its fields in order of offset. */
    const size_t *entity_offsets; /* Of every entity in a value, array elements included. */
    size_t entity_count;
    bool has_entities; /* In fields, or for a hook to visit. */
    bool ordinary;     /* A component that users may change, with no entity and no move hook. */
    bool has_labels;
    const struct keel_path_node *tree; /* Of the whole value. */
    keel_schema schema; /* If it came from one: a member for each field, with its labels. */
    const keel_derivation *derivation; /* Null unless it is derived. */
    keel_hooks_desc own_hooks;         /* What `type.hooks` points to, which is never null. */
    keel_hooks hooks;                  /* In a world that has bound none. */
    keel_type_life life;
} keel_type_record;

/* By id. An entry is written before anyone learns its id, and cleared when a reload retires it. */
extern const keel_type_record *keel_type_records[KEEL_MAX_TYPES + 1];

const keel_type_record *keel_type_record_register(const keel_type *given);

/* The same for a type that Keel makes from `origin`, and that a reload replaces with it. */
const keel_type_record *keel_type_record_register_for(const keel_type *given,
                                                      const keel_type_record *origin);

static inline keel_type_life *keel_type_life_of(const keel_type_record *record)
{
    return (keel_type_life *)&record->life;
}

/* Every object that keeps values of a type counts itself as a holder. A reload can then tell
 * whether it was given all of them. */
static inline void keel_type_hold(const keel_type_record *record)
{
    atomic_fetch_add(&keel_type_life_of(record)->holders, 1);
}

static inline void keel_type_unhold(const keel_type_record *record)
{
    atomic_fetch_sub(&keel_type_life_of(record)->holders, 1);
}

/* These four need KEEL_LOCK_TYPES. No record has an id above keel_type_highest_id(). Listing and
 * unlisting a record decide whether a lookup by name finds it. Retiring an unlisted record frees
 * its id, but keeps its memory so that a stale pointer can be refused. */
uint32_t keel_type_highest_id(void);
void keel_type_record_list(const keel_type_record *record);
void keel_type_record_unlist(const keel_type_record *record);
void keel_type_record_retire(const keel_type_record *record);

/* Sets an id that was KEEL_ID_WANTED_. Other threads may read it meanwhile, without a lock: the old
 * value sends them to the registry, and the new one leads to a record that is complete. */
static inline void keel_id_publish(uint32_t *place, uint32_t id)
{
    _Atomic uint32_t *shared = (_Atomic uint32_t *)place;
    atomic_store_explicit(shared, id, memory_order_release);
}

/* A type's record, registering it if need be. Null, with the error set, if it is null or refused.
 */
static inline const keel_type_record *keel_type_record_of(const keel_type *type)
{
    if (type && type->id <= KEEL_MAX_TYPES && keel_type_records[type->id])
        return keel_type_records[type->id];
    return keel_type_record_register(type);
}

/* The same for a source of the types in `chain`, which may be null. */
const keel_type_record *keel_type_record_within(const keel_type *given,
                                                const keel_type_chain *chain);

/* Entity `i` of the record's `entity_count` in a value, which need not be aligned. */
static inline keel_entity keel_value_entity(const keel_type_record *record, const void *value,
                                            size_t i)
{
    keel_entity entity;
    memcpy(&entity, (const char *)value + record->entity_offsets[i], sizeof entity);
    return entity;
}

static inline void keel_value_set_entity(const keel_type_record *record, void *value, size_t i,
                                         keel_entity entity)
{
    memcpy((char *)value + record->entity_offsets[i], &entity, sizeof entity);
}

/* The labels of one of a registered type's fields, or null. */
static inline const keel_schema *keel_field_labels(const keel_type *type, const keel_field *field)
{
    return type->schema ? type->schema->members[field - type->fields].schema : NULL;
}

/* Whether fields or the plain flag say which bytes matter. */
static inline bool keel_type_is_described(const keel_type *type)
{
    return type->size == 0 || type->field_count || (type->flags & KEEL_TYPE_PLAIN);
}

/* Whether a world keeps it as the one row of the null entity. */
static inline bool keel_type_is_single(const keel_type *type)
{
    return type->role == KEEL_ROLE_UNIQUE || type->role == KEEL_ROLE_REDUCTION;
}

#endif
