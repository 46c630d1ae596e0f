/* Visiting the handles in a value. */
#include "storage/handles.h"

static void visit_aligned_copy(const keel_type *type, const keel_hooks *hooks, void *value,
                               keel_entity_visit_fn visit, void *visitor)
{
    _Alignas(KEEL_MAX_REALIGNED_ALIGN) unsigned char copy[KEEL_MAX_REALIGNED_SIZE];
    memcpy(copy, value, type->size);
    KEEL_CALL_HOOK(hooks, visit_entities, copy, visit, visitor);
    if (memcmp(copy, value, type->size) != 0)
        memcpy(value, copy, type->size);
}

void keel_value_visit_entities(const keel_type_record *record, const keel_hooks *hooks, void *value,
                               keel_entity_visit_fn visit, void *visitor)
{
    for (size_t i = 0; i < record->entity_count; i++) {
        keel_entity before = keel_value_entity(record, value, i);
        keel_entity after = before;
        visit(visitor, &after);
        if (after.bits != before.bits)
            keel_value_set_entity(record, value, i, after);
    }
    if (!KEEL_HAS_HOOK(hooks, visit_entities))
        return;
    if ((uintptr_t)value % record->type.align && record->type.size <= KEEL_MAX_REALIGNED_SIZE)
        visit_aligned_copy(&record->type, hooks, value, visit, visitor);
    else
        KEEL_CALL_HOOK(hooks, visit_entities, value, visit, visitor);
}
