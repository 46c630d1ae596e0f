/* Computing derived values. */
#include "storage/derived.h"

/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_FORMULAS at most. */
bool keel_storage_derive(const keel_storage *storage, keel_entity entity, void *value)
{
    const keel_formula *formula = storage->type->formula;
    const void *sources[KEEL_MAX_SOURCES];
    keel_derived_value rooms[KEEL_MAX_SOURCES];
    for (size_t i = 0; i < formula->source_count; i++) {
        const keel_storage *source = storage->sources->direct[i];
        bool single = keel_type_is_single(source->type);
        sources[i] = keel_storage_read(source, single ? KEEL_NO_ENTITY : entity, &rooms[i]);
        if (!sources[i])
            return false;
    }
    formula->compute(value, sources);
    return true;
}
