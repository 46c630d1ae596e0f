/* Deciding whether a type's values are kept, converted or refused in a reload, and migrating
 * them. */
#include "reload/migration.h"

#include "snapshot/values.h"
#include "types/fields.h"

#include <keel/change.h>

/* Finds the new version's type. The type of a property's change events follows its property. */
static keel_status find_successor(keel_migration *migration, const keel_upgrade *upgrade)
{
    const keel_type_record *origin = migration->from->life.origin;
    const keel_type *old = origin ? &origin->type : &migration->from->type;
    const keel_type *type = keel_type_find(keel_upgrade_type_name(upgrade, old->name));
    migration->type = type;
    if (!type || !origin)
        return KEEL_OK;
    migration->type = keel_change_type(type);
    return migration->type || keel_error_status() != KEEL_ERROR_MEMORY ? KEEL_OK
                                                                       : KEEL_ERROR_MEMORY;
}

static bool has_same_layout(const keel_upgrade *upgrade, const keel_type *old,
                            const keel_type *type)
{
    bool same = old->size == type->size && old->align == type->align &&
                old->field_count == type->field_count && !old->hooks->move == !type->hooks->move;
    for (size_t i = 0; same && old != type && i < old->field_count; i++) {
        const keel_field *from = &old->fields[i], *to = &type->fields[i];
        keel_name room;
        same = from->scalar == to->scalar && from->offset == to->offset &&
               from->count == to->count &&
               strcmp(keel_upgrade_field_name(upgrade, type, from->name, &room), to->name) == 0;
    }
    return same;
}

static keel_status save(keel_migration *migration, const void *value)
{
    migration->saved.bytes.count = 0;
    keel_error_mark before = keel_error_tell();
    keel_status status =
        KEEL_CALL_HOOK(&migration->from_hooks, save, value, keel_writer_append, &migration->saved);
    KEEL_TRY(migration->saved.status);
    return status == KEEL_OK
               ? KEEL_OK
               : keel_hook_failure(before, status, "save", migration->from->type.name);
}

/* A save hook fails with KEEL_ERROR_TYPE to say that its type cannot be saved at all. */
static keel_status try_saving(keel_migration *migration, const void *sample, bool *saves)
{
    keel_status status =
        KEEL_HAS_HOOK(&migration->from_hooks, save) ? save(migration, sample) : KEEL_ERROR_TYPE;
    *saves = status == KEEL_OK;
    return status == KEEL_ERROR_TYPE ? KEEL_OK : status;
}

/* The layout of what a value owns may have changed without Keel seeing it. So if the plug-in has
 * its own save and load hooks, they are preferred to keeping the value. Partial and local types are
 * the exception: the hooks would lose the members that they leave out. */
static bool prefers_hooks(const keel_migration *migration)
{
    const keel_hooks *old = &migration->from_hooks, *now = &migration->hooks;
    return KEEL_HAS_HOOK(old, save) && KEEL_HAS_HOOK(now, load) &&
           KEEL_HOOKS_WITH_(old, save)->save != KEEL_HOOKS_WITH_(now, save)->save &&
           !(migration->from->type.flags & (KEEL_TYPE_PARTIAL | KEEL_TYPE_LOCAL));
}

static keel_status keep(keel_migration *migration)
{
    migration->kept = true;
    if (!migration->type->size || !KEEL_HAS_HOOK(&migration->from_hooks, destroy) ||
        KEEL_HAS_HOOK(&migration->hooks, destroy))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "the values of %s own something, but the new version has no destroy hook for "
                     "them: bind it in the set-up",
                     migration->type->name);
}

/* With neither a save hook nor a converter, all of a value must be in its fields. */
static keel_status check_nothing_is_lost(const keel_migration *migration, const keel_type *old)
{
    const char *job = "converted to its new layout";
    KEEL_TRY(keel_fields_require(old, job));
    KEEL_TRY(keel_fields_require_complete(old, job));
    if (!KEEL_HAS_HOOK(&migration->from_hooks, destroy) || (old->flags & KEEL_TYPE_PARTIAL))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "type '%s' cannot be %s, as its values own something: give it save and load "
                     "hooks, or a converter",
                     old->name, job);
}

static keel_status plan_values(keel_migration *migration, keel_state *state,
                               const keel_upgrade *upgrade, const void *sample)
{
    const keel_type *old = &migration->from->type, *type = migration->type;
    if (migration->from->life.origin) {
        migration->is_pair = true;
        old = &migration->from->life.origin->type;
        type = &keel_type_record_of(type)->life.origin->type;
    }
    const keel_converter *converter = keel_upgrade_converter(upgrade, type);
    bool same = has_same_layout(upgrade, old, type) && !(converter && converter->always);
    bool saves = false;
    if (!migration->is_pair && (!same || prefers_hooks(migration)))
        KEEL_TRY(try_saving(migration, sample, &saves));
    const keel_storage *storage = keel_state_find(state, type);
    /* A change event only points to what its property's value owned, and the old world destroys
     * that. */
    bool shows_owned = migration->is_pair && storage && KEEL_HAS_HOOK(&storage->hooks, destroy);
    if (same && !saves && !shows_owned)
        return keep(migration);
    bool needs_all_fields = !saves && !migration->is_pair;
    if (needs_all_fields && !converter)
        KEEL_TRY(check_nothing_is_lost(migration, old));
    keel_old_layout layout = {old->name, KEEL_ENCODING_HOOK, NULL, 0, old->size, false};
    if (!saves) {
        layout.encoding = old->field_count ? KEEL_ENCODING_FIELDS
                          : old->size      ? KEEL_ENCODING_PLAIN
                                           : KEEL_ENCODING_NONE;
        layout.fields = old->fields;
        layout.field_count = old->field_count;
    }
    KEEL_TRY(keel_conversion_plan(&migration->conversion, &state->allocator, upgrade, layout, type,
                                  storage, 0));
    /* A converter does not run if the fields have only moved. */
    return needs_all_fields && !migration->conversion.converter
               ? check_nothing_is_lost(migration, old)
               : KEEL_OK;
}

keel_status keel_migration_open(keel_migration *migration, keel_state *state,
                                const keel_upgrade *upgrade, const keel_type_record *from,
                                keel_hooks hooks, const void *sample)
{
    *migration =
        (keel_migration){.from = from, .from_hooks = hooks, .saved.allocator = &state->allocator};
    KEEL_TRY(find_successor(migration, upgrade));
    const keel_type *type = migration->type;
    if (!type)
        return sample ? keel_upgrade_report_unknown(upgrade, from->type.name, NULL) : KEEL_OK;
    if (type->role != from->type.role || ((type->flags ^ from->type.flags) & KEEL_LINK_SYMMETRIC)) {
        migration->type = NULL;
        return sample ? KEEL_FAIL(KEEL_ERROR_TYPE,
                                  "%s has values, so it cannot change its role, or whether it is a "
                                  "symmetric link",
                                  type->name)
                      : KEEL_OK;
    }
    const keel_storage *storage = keel_state_find(state, type);
    migration->hooks = storage ? storage->hooks : keel_type_record_of(type)->hooks;
    return sample ? plan_values(migration, state, upgrade, sample) : KEEL_OK;
}

void keel_migration_close(keel_migration *migration)
{
    keel_conversion_release(&migration->conversion, migration->saved.allocator);
    KEEL_ARRAY_RELEASE(migration->saved.allocator, &migration->saved.bytes);
}

keel_status keel_migration_make(keel_migration *migration, unsigned char *value,
                                const unsigned char *old)
{
    keel_conversion *plan = &migration->conversion;
    if (migration->kept) {
        memcpy(value, old, migration->type->size);
        return KEEL_OK;
    }
    if (plan->old.encoding == KEEL_ENCODING_HOOK) {
        KEEL_TRY(save(migration, old));
        const keel_bytes *saved = &migration->saved.bytes;
        return keel_conversion_apply(plan, value, saved->count ? saved->items : old, saved->count);
    }
    if (!migration->is_pair && migration->type->role != KEEL_ROLE_LINK)
        return keel_conversion_apply(plan, value, old, plan->old.size);
    for (size_t half = 0; half < (migration->is_pair ? 2U : 1U); half++)
        KEEL_TRY(keel_conversion_apply_detached(plan, migration->saved.allocator,
                                                value + half * plan->type->size,
                                                old + half * plan->old.size));
    return KEEL_OK;
}

/* The new version's hook does the moving, so that an object gets the new virtual table. */
void keel_migration_hand_over(const keel_migration *migration, void *stand_in, void *old)
{
    const keel_hooks_desc *own = migration->hooks.own;
    if (!own->move)
        return;
    own->move(own->user, stand_in, old);
    keel_values_destroy(&migration->from_hooks, old, 1, migration->from->type.size);
}
