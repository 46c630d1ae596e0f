/* Computing derived values. */
#include "storage/derived.h"

#include "base/error.h"

/* NOLINTNEXTLINE(misc-no-recursion): as deep as KEEL_MAX_FORMULAS at most. */
KEEL_OUT_OF_LINE static bool derive_any(const keel_storage *storage, keel_entity entity,
                                        void *value)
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

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
bool keel_storage_derive(const keel_storage *storage, keel_entity entity, void *value)
{
    /* Most formulas read one component. A derived source has no rows, so it is never found here. */
    const keel_formula *formula = storage->type->formula;
    const keel_storage *source = storage->sources->direct[0];
    uint32_t row = keel_storage_paged_row(source, entity);
    if (formula->source_count > 1 || row == KEEL_NO_ROW)
        return derive_any(storage, entity, value);
    formula->compute(value, &(const void *){keel_storage_value(source, row)});
    return true;
}
