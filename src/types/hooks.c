/* Which hooks a type may have, and calling those that make and move its values. */
#include "types/hooks.h"

#include "base/error.h"
#include "base/invariant.h"

const keel_hooks_desc keel_no_hooks = {.struct_size = sizeof(keel_hooks_desc)};

static keel_status check_role(const keel_type *type, const keel_hooks_desc *hooks)
{
    if ((hooks->destroy || hooks->move) && type->role == KEEL_ROLE_REDUCTION)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "reduction '%s' cannot have a %s hook", type->name,
                         hooks->move ? "move" : "destroy");
    if (type->role == KEEL_ROLE_LINK && (hooks->destroy || hooks->copy || hooks->save ||
                                         hooks->load || hooks->visit_entities || hooks->move))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "link '%s' has a copy of its value at each end, which must own nothing: "
                         "it can have only construct, on_insert and on_remove hooks",
                         type->name);
    if (hooks->visit_entities && !(type->flags & KEEL_TYPE_HOLDS_ENTITIES))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "'%s' cannot have a visit_entities hook: declare it with "
                         "KEEL_TYPE_HOLDS_ENTITIES",
                         type->name);
    return KEEL_OK;
}

keel_status keel_hooks_check_own(const keel_type *type, const keel_hooks_desc *own)
{
    const char *reason = NULL;
    if (own->on_insert || own->on_remove || own->resource)
        reason = "on_insert, on_remove and resource belong to one world: bind them with "
                 "keel_storage_set_hooks()";
    else if (own->move && !type->size)
        reason = "it has no value to move";
    else if (own->move && (type->flags & KEEL_TYPE_PLAIN))
        reason = "a type with KEEL_TYPE_PLAIN is moved by its bytes, so it cannot have a move hook";
    else if (own->move && type->role == KEEL_ROLE_DERIVED)
        reason = "a derived value is never destroyed, so it cannot have a move hook";
    else if (own->construct && own->destroy && !own->move)
        reason = "a type with construct and destroy hooks needs a move hook too";
    if (reason)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "type '%s' cannot have these hooks: %s", type->name,
                         reason);
    return check_role(type, own);
}

/* A bit for each hook that either the type or a world may supply. */
static unsigned kinds_of(const keel_hooks_desc *hooks)
{
    return (hooks->destroy ? 1U : 0) | (hooks->copy ? 2U : 0) | (hooks->save ? 4U : 0) |
           (hooks->load ? 8U : 0) | (hooks->combine ? 16U : 0) | (hooks->visit_entities ? 32U : 0);
}

keel_status keel_hooks_check_bound(const keel_type *type, const keel_hooks_desc *bound)
{
    if (bound->construct || bound->move || (bound->destroy && type->hooks->move))
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "a world cannot bind the %s hook of '%s': give it in keel_type::hooks",
                         bound->construct ? "construct"
                         : bound->move    ? "move"
                                          : "destroy",
                         type->name);
    if (kinds_of(bound) & kinds_of(type->hooks))
        return KEEL_FAIL(KEEL_ERROR_CONFLICT,
                         "'%s' has hooks of its own, and a world can bind only those that it lacks",
                         type->name);
    return check_role(type, bound);
}

bool keel_hooks_agree(const keel_hooks_desc *known, const keel_hooks_desc *later)
{
    if (!kinds_of(later) && !later->move)
        return !later->construct || known->move || !known->destroy;
    return kinds_of(known) == kinds_of(later) && !known->move == !later->move;
}

void keel_hooks_adopt_constructor(keel_hooks_desc *known, const keel_hooks_desc *later)
{
    if (!later->construct || keel_hooks_construct(known) || known->move)
        return;
    if (!kinds_of(known))
        known->user = later->user;
    __atomic_store_n(&known->construct, later->construct, __ATOMIC_RELEASE);
}

keel_status keel_type_check_default(const keel_type *type)
{
    if (!type->hooks->move || keel_hooks_construct(type->hooks))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "'%s' has no default: give a value, or give the type a construct hook",
                     type->name);
}

void keel_value_construct(const keel_type *type, const void *defaults, void *value)
{
    KEEL_ASSERT(!type->hooks->move || keel_hooks_construct(type->hooks));
    if (!type->size)
        return;
    if (defaults) {
        memcpy(value, defaults, type->size);
        return;
    }
    memset(value, 0, type->size);
    if (keel_hooks_construct(type->hooks))
        type->hooks->construct(type->hooks->user, value);
}

keel_status keel_value_duplicate(const keel_type *type, const keel_hooks *hooks, void *to,
                                 const void *from)
{
    memcpy(to, from, type->size);
    keel_error_mark before = keel_error_tell();
    keel_status status = KEEL_CALL_HOOK(hooks, copy, to, from);
    return status == KEEL_OK ? KEEL_OK : keel_hook_failure(before, status, "copy", type->name);
}

void keel_values_relocate_by_hook(const keel_hooks_desc *own, void *to, void *from, size_t count,
                                  size_t size)
{
    for (size_t at = 0; to != from && at < count * size; at += size) {
        own->move(own->user, (unsigned char *)to + at, (unsigned char *)from + at);
        if (own->destroy)
            own->destroy(own->user, (unsigned char *)from + at);
    }
}
