/* The rules by which a value of an old layout becomes one of a type as it is now. */
#include "serial/convert.h"

#include "base/invariant.h"
#include "base/survey.h"
#include "serial/old_value.h"
#include "serial/saved_fields.h"
#include "storage/storage.h"

/* The place of a field among the type's, or their count. Fields mostly keep their order, so the
 * search starts at `next`, which then moves past the field. */
static size_t place_of(const keel_type *type, const char *name, size_t *next)
{
    for (size_t i = 0; i < type->field_count; i++) {
        size_t place = (*next + i) % type->field_count;
        if (strcmp(type->fields[place].name, name) == 0) {
            *next = place + 1;
            return place;
        }
    }
    return type->field_count;
}

static bool has_same_fields(const keel_old_layout *old, const keel_type *type)
{
    for (size_t i = 0, next = 0; i < old->field_count; i++) {
        const keel_field *field = &old->fields[i];
        size_t place = place_of(type, field->name, &next);
        if (place == type->field_count || type->fields[place].scalar != field->scalar ||
            type->fields[place].count != field->count)
            return false;
    }
    return old->field_count == type->field_count;
}

/* Whether the old layout is the type's present one, so that this program could have saved the
 * values. */
static bool is_current(const keel_conversion *plan)
{
    const keel_type *type = plan->type;
    switch (plan->old.encoding) {
    case KEEL_ENCODING_NONE:
        return !type->size;
    case KEEL_ENCODING_FIELDS:
        return has_same_fields(&plan->old, type);
    case KEEL_ENCODING_PLAIN:
        return (type->flags & KEEL_TYPE_PLAIN) && type->size == plan->old.size;
    default:
        return type->size && KEEL_HAS_HOOK(plan->hooks, load);
    }
}

/* Why an old field does not carry over to a new one, or null if it does. */
static const char *obstacle(const keel_field *from, const keel_field *to)
{
    if (!keel_scalar_widens(from->scalar, to->scalar))
        return "is another kind of scalar, or a wider one";
    return from->count > to->count ? "is longer" : NULL;
}

static keel_status place_field(keel_conversion *plan, const keel_field *from, unsigned flags,
                               size_t *next)
{
    const keel_type *type = plan->type;
    keel_name room;
    size_t place =
        place_of(type, keel_upgrade_field_name(plan->upgrade, type, from->name, &room), next);
    bool found = place < type->field_count;
    if (found && plan->sources.items[place])
        return KEEL_FAIL(KEEL_ERROR_CONFLICT, "the saved '%s' and '%s' would both become %s.%s",
                         plan->sources.items[place]->name, from->name, type->name,
                         type->fields[place].name);
    const char *reason = found ? obstacle(from, &type->fields[place]) : NULL;
    if (found && !reason) {
        plan->sources.items[place] = from;
        return KEEL_OK;
    }
    if (plan->converter)
        return KEEL_OK;
    plan->whole = false;
    if (flags & KEEL_CONVERT_LENIENT)
        return KEEL_OK;
    if (!found)
        return keel_upgrade_report_unknown(plan->upgrade, type->name, from->name);
    return KEEL_FAIL(KEEL_ERROR_TYPE, "the saved %s.%s %s: give the type a converter to read it",
                     type->name, from->name, reason);
}

static bool fields_are_verbatim(const keel_conversion *plan)
{
    size_t size = 0;
    for (size_t i = 0; i < plan->type->field_count; i++) {
        const keel_field *to = &plan->type->fields[i];
        const keel_field *from = plan->sources.items[i];
        if (!from || !keel_field_is_verbatim(to) || from->scalar != to->scalar ||
            from->offset != size || to->offset != size)
            return false;
        size += from->count * KEEL_SCALAR_SIZE(to->scalar);
    }
    return size && size == plan->type->size;
}

/* Bytes that no fields describe are of use only to the program that wrote them, or a converter. */
static keel_status plan_bytes(keel_conversion *plan, unsigned flags)
{
    if (plan->converter)
        return KEEL_OK;
    if (is_current(plan)) {
        plan->verbatim = plan->old.encoding == KEEL_ENCODING_PLAIN;
        return KEEL_OK;
    }
    plan->whole = false;
    if (flags & KEEL_CONVERT_LENIENT)
        return KEEL_OK;
    if (plan->old.encoding == KEEL_ENCODING_HOOK)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "%s was saved by a hook: bind its load hook before reading, or give it a "
                         "converter",
                         plan->type->name);
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "%s was saved as %zu plain bytes, but is no longer a plain type of that size: "
                     "give it a converter",
                     plan->type->name, plan->old.size);
}

keel_status keel_conversion_plan(keel_conversion *plan, const keel_allocator *allocator,
                                 const keel_upgrade *upgrade, keel_old_layout old,
                                 const keel_type *type, const keel_storage *storage, unsigned flags)
{
    *plan =
        (keel_conversion){.type = type,
                          .old = old,
                          .upgrade = upgrade,
                          .defaults = storage ? storage->defaults : NULL,
                          .hooks = storage ? &storage->hooks : &keel_type_record_of(type)->hooks,
                          .sources = plan->sources,
                          .whole = true,
                          .room = plan->room};
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    if (!KEEL_ARRAY_RESERVE(allocator, &plan->sources, type->field_count))
        return KEEL_ERROR_MEMORY;
    for (plan->sources.count = 0; plan->sources.count < type->field_count;)
        plan->sources.items[plan->sources.count++] = NULL;
    const keel_converter *converter = keel_upgrade_converter(upgrade, type);
    if (converter && type->size && !(flags & KEEL_CONVERT_PART) &&
        (converter->always || !is_current(plan)))
        plan->converter = converter;
    if (old.encoding == KEEL_ENCODING_PLAIN || old.encoding == KEEL_ENCODING_HOOK)
        return plan_bytes(plan, flags);
    for (size_t i = 0, next = 0; i < old.field_count; i++)
        KEEL_TRY(place_field(plan, &old.fields[i], flags, &next));
    plan->verbatim = !plan->converter && !keel_hooks_move(plan->hooks) && fields_are_verbatim(plan);
    return KEEL_OK;
}

static void carry_fields(const keel_conversion *plan, unsigned char *value,
                         const unsigned char *old)
{
    for (size_t i = 0; i < plan->sources.count; i++) {
        const keel_field *from = plan->sources.items[i];
        const keel_field *to = &plan->type->fields[i];
        if (!from)
            continue;
        keel_old_elements_copy(value + to->offset, to->scalar, &plan->old, from, old, from->count);
        if (to->scalar == KEEL_SCALAR_CHAR && from->count < to->count)
            value[to->offset + from->count] = '\0';
    }
}

static void destroy(const keel_conversion *plan, void *value)
{
    keel_values_destroy(plan->hooks, value, 1, plan->type->size);
}

static keel_status run_converter(const keel_conversion *plan, void *value,
                                 const unsigned char *bytes, size_t size)
{
    keel_error failure;
    failure.status = KEEL_OK;
    keel_old_value old = {&plan->old, bytes, size, &failure};
    keel_error_mark before = keel_error_tell();
    keel_status status = plan->converter->convert(plan->upgrade->rules.user, value, &old);
    if (status == KEEL_OK ? failure.status != KEEL_OK : keel_hooks_move(plan->hooks))
        destroy(plan, value);
    if (status == KEEL_OK && failure.status != KEEL_OK)
        status = keel_error_raise(&failure);
    return status == KEEL_OK ? KEEL_OK
                             : keel_hook_failure(before, status, "convert", plan->type->name);
}

keel_status keel_conversion_apply(const keel_conversion *plan, void *value,
                                  const unsigned char *old, size_t size)
{
    if (!plan->type->size)
        return KEEL_OK;
    if (plan->verbatim) {
        memcpy(value, old, plan->type->size);
        return KEEL_OK;
    }
    bool loads = plan->old.encoding == KEEL_ENCODING_HOOK && plan->whole && !plan->converter;
    if (loads && keel_hooks_move(plan->hooks)) {
        memset(value, 0, plan->type->size);
    } else {
        KEEL_TRY(keel_type_check_default(plan->type));
        keel_value_construct(plan->type, plan->defaults, value);
    }
    carry_fields(plan, value, old);
    if (plan->converter)
        return run_converter(plan, value, old, size);
    if (!loads)
        return KEEL_OK;
    keel_error_mark before = keel_error_tell();
    keel_status status = KEEL_CALL_HOOK(plan->hooks, load, value, old, size);
    return status == KEEL_OK ? KEEL_OK
                             : keel_hook_failure(before, status, "load", plan->type->name);
}

keel_status keel_conversion_apply_detached(keel_conversion *plan, const keel_allocator *allocator,
                                           unsigned char *value, const unsigned char *old)
{
    const keel_type *type = plan->type;
    KEEL_ASSERT(plan->old.encoding != KEEL_ENCODING_HOOK);
    bool moves = keel_hooks_move(plan->hooks);
    if (!plan->converter && moves) { /* Only its fields are read, so it needs no constructor. */
        carry_fields(plan, memset(value, 0, type->size), old);
        return KEEL_OK;
    }
    if (!plan->converter && !keel_hooks_construct(type->hooks))
        return keel_conversion_apply(plan, value, old, plan->old.size);
    if (!KEEL_ARRAY_RESERVE(allocator, &plan->room, type->size + type->align))
        return KEEL_ERROR_MEMORY;
    unsigned char *made = plan->room.items + (-(uintptr_t)plan->room.items & (type->align - 1));
    KEEL_TRY(keel_conversion_apply(plan, made, old, plan->old.size));
    /* A link's copies are compared by their bytes, and a converter may leave any in the padding. */
    bool owns = moves || KEEL_HAS_HOOK(plan->hooks, destroy);
    if (!type->field_count || (!owns && type->role != KEEL_ROLE_LINK)) {
        memcpy(value, made, type->size);
    } else {
        if (plan->defaults)
            memcpy(value, plan->defaults, type->size);
        else
            memset(value, 0, type->size);
        for (const keel_field *field = type->fields; field < type->fields + type->field_count;
             field++)
            if (field->scalar == KEEL_SCALAR_CHAR)
                strncpy((char *)value + field->offset, (char *)made + field->offset, field->count);
            else
                memcpy(value + field->offset, made + field->offset, keel_field_length(field, made));
    }
    destroy(plan, made);
    return KEEL_OK;
}

size_t keel_conversion_bytes(const keel_conversion *plan)
{
    return KEEL_ARRAY_BYTES(&plan->sources) + KEEL_ARRAY_BYTES(&plan->room);
}

void keel_conversion_release(keel_conversion *plan, const keel_allocator *allocator)
{
    KEEL_ARRAY_RELEASE(allocator, &plan->sources);
    KEEL_ARRAY_RELEASE(allocator, &plan->room);
}
