/* Opaque values, which hold only the bytes that a save hook wrote. Saving one writes those bytes
 * again, so its hash is that of the original value. */
#include "snapshot/opaque.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

typedef struct owned_bytes {
    unsigned char *bytes; /* Null if there are none. */
    size_t size;
} owned_bytes;

static keel_status load_owned(void *user, void *value, const void *bytes, size_t size)
{
    (void)user;
    owned_bytes made = {size ? keel_allocate(&keel_default_allocator, size, 1, 1) : NULL, size};
    if (size && !made.bytes)
        return KEEL_ERROR_MEMORY;
    if (size)
        memcpy(made.bytes, bytes, size);
    *(owned_bytes *)value = made;
    return KEEL_OK;
}

static keel_status save_owned(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    const owned_bytes *kept = value;
    return kept->size ? write(sink, kept->bytes, kept->size) : KEEL_OK;
}

static keel_status copy_owned(void *user, void *copy, const void *value)
{
    const owned_bytes *kept = value;
    return load_owned(user, copy, kept->bytes, kept->size);
}

static void destroy_owned(void *user, void *value)
{
    (void)user;
    owned_bytes *kept = value;
    if (kept->size)
        keel_release(&keel_default_allocator, kept->bytes, kept->size, 1, 1);
}

/* A reduction is not allowed to own memory, so its one value holds the bytes inline. */
typedef struct inner_bytes {
    uint32_t size;
    unsigned char bytes[];
} inner_bytes;

/* A later load may bring more than the type was made for. */
static keel_status load_inner(void *room, void *value, const void *bytes, size_t size)
{
    if (size > (uintptr_t)room)
        return KEEL_FAIL(KEEL_ERROR_TYPE,
                         "the type was made for an earlier file, whose value was smaller");
    inner_bytes *made = value;
    made->size = (uint32_t)size;
    if (size)
        memcpy(made->bytes, bytes, size);
    return KEEL_OK;
}

static keel_status save_inner(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    const inner_bytes *kept = value;
    return write(sink, kept->bytes, kept->size);
}

void keel_opaque_describe(keel_type *type, keel_hooks_desc *hooks, size_t largest)
{
    *hooks = (keel_hooks_desc){.struct_size = sizeof *hooks};
    type->hooks = hooks;
    if (type->role == KEEL_ROLE_REDUCTION) {
        type->align = _Alignof(inner_bytes);
        type->size = keel_align_up(sizeof(inner_bytes) + largest, type->align);
        hooks->user = (void *)(uintptr_t)largest; /* NOLINT(performance-no-int-to-ptr) */
        hooks->save = save_inner;
        hooks->load = load_inner;
        return;
    }
    type->align = _Alignof(owned_bytes);
    type->size = sizeof(owned_bytes);
    hooks->destroy = destroy_owned;
    hooks->copy = copy_owned;
    hooks->save = save_owned;
    hooks->load = load_owned;
}

bool keel_opaque_has_room(const keel_type *type, size_t largest)
{
    return type->hooks->load != load_inner || largest <= (uintptr_t)type->hooks->user;
}
