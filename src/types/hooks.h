/* A type's hooks, and the few operations through which values are made, moved, copied and
 * destroyed. Code that may meet a type with a move hook handles its values only through these. */
#ifndef KEEL_SRC_TYPES_HOOKS_H
#define KEEL_SRC_TYPES_HOOKS_H

#include <keel/storage.h>
#include <string.h>

/* The hooks of a type in one world or snapshot. Each hook is in `own` or in `bound`, never in
 * both. */
typedef struct keel_hooks {
    const keel_hooks_desc *own; /* The type's, in its record, which is their only copy. */
    keel_hooks_desc bound;      /* The world's. */
} keel_hooks;

extern const keel_hooks_desc keel_no_hooks;

/* `own` and `bound` each have a `user` pointer, so a hook is called with that of the descriptor
 * which holds it. */
#define KEEL_HOOKS_WITH_(hooks, name) ((hooks)->own->name ? (hooks)->own : &(hooks)->bound)
#define KEEL_HAS_HOOK(hooks, name) ((hooks)->own->name || (hooks)->bound.name)
#define KEEL_CALL_HOOK(hooks, name, ...) \
    KEEL_HOOKS_WITH_(hooks, name)->name(KEEL_HOOKS_WITH_(hooks, name)->user, __VA_ARGS__)

/* Refuses hooks that a type cannot have as its own, or that a world cannot bind for it. */
keel_status keel_hooks_check_own(const keel_type *type, const keel_hooks_desc *own);
keel_status keel_hooks_check_bound(const keel_type *type, const keel_hooks_desc *bound);

/* Whether a later declaration's hooks suit those that are registered. */
bool keel_hooks_agree(const keel_hooks_desc *known, const keel_hooks_desc *later);

/* A type may be shared with C code, which registers it first and has no constructor to give. Other
 * threads may be using the type meanwhile, so `construct` is read only through
 * keel_hooks_construct(). */
void keel_hooks_adopt_constructor(keel_hooks_desc *known, const keel_hooks_desc *later);

static inline bool keel_hooks_construct(const keel_hooks_desc *own)
{
    return __atomic_load_n(&own->construct, __ATOMIC_ACQUIRE) != NULL;
}

/* `hooks` may be null, for values that own nothing. */
static inline bool keel_hooks_move(const keel_hooks *hooks)
{
    return hooks && hooks->own->move;
}

/* Whether copying a value's bytes is not enough to copy the value. */
static inline bool keel_hooks_need_copy(const keel_hooks *hooks)
{
    return hooks->own->move || KEEL_HAS_HOOK(hooks, destroy) || KEEL_HAS_HOOK(hooks, copy);
}

/* For messages: the name of the hook that makes a copy hook necessary. */
static inline const char *keel_hooks_reason(const keel_hooks *hooks)
{
    return hooks->own->move ? "move" : "destroy";
}

/* Refuses a registered type that has a move hook and no constructor. */
keel_status keel_type_check_default(const keel_type *type);

/* Makes the default in aligned memory: the bytes of `defaults` unless that is null, or else what
 * the constructor makes of zeros. The type is registered, and has a default. */
void keel_value_construct(const keel_type *type, const void *defaults, void *value);

/* Gives `to` the bytes of `from`, and then calls the copy hook, which exists. */
keel_status keel_value_duplicate(const keel_type *type, const keel_hooks *hooks, void *to,
                                 const void *from);

/* `hooks` may be null. */
static inline void keel_values_destroy(const keel_hooks *hooks, void *values, size_t count,
                                       size_t size)
{
    for (size_t i = 0; hooks && KEEL_HAS_HOOK(hooks, destroy) && i < count; i++)
        KEEL_CALL_HOOK(hooks, destroy, (unsigned char *)values + i * size);
}

/* The long path of keel_values_relocate(). */
void keel_values_relocate_by_hook(const keel_hooks_desc *own, void *to, void *from, size_t count,
                                  size_t size);

/* Moves values to uninitialised memory, and leaves `from` uninitialised. The two may overlap if
 * `to` is not after `from`. `hooks` may be null, and so may the pointers if there are no bytes. */
static inline void keel_values_relocate(const keel_hooks *hooks, void *to, const void *from,
                                        size_t count, size_t size)
{
    if (keel_hooks_move(hooks))
        keel_values_relocate_by_hook(hooks->own, to, (void *)from, count, size);
    else if (count && size)
        memmove(to, from, count * size);
}

#endif
