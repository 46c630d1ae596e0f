/* The hooks of a program's types. They keep accounts, which show a value that is destroyed twice or
 * never, and an insertion or a removal that is not told. */
#include "tests/model/subject.h"

#include <string.h>

/* Relaxed, so as to hide no race from ThreadSanitizer. */
#define ADD(word, amount) atomic_fetch_add_explicit(word, amount, memory_order_relaxed)

void account_transfer(account *book, long count)
{
    const type_spec *spec = &book->known->source->types[book->type];
    if (spec->owns && !spec->moves)
        ADD(&book->owned, count);
}

bool is_anchored(const void *data)
{
    uintptr_t anchor;
    memcpy(&anchor, (const char *)data + ANCHOR_OFFSET, sizeof anchor);
    return !anchor || anchor == (uintptr_t)data;
}

/* A value that was out of place stays so. */
static void anchor_copy(void *made, const void *original)
{
    uintptr_t anchor = is_anchored(original) ? (uintptr_t)made : 1;
    memcpy((char *)made + ANCHOR_OFFSET, &anchor, sizeof anchor);
}

static void move(void *user, void *to, void *from)
{
    (void)user;
    anchor_copy(memcpy(to, from, WIDEST), from);
}

const keel_hooks_desc anchor_hooks = {.struct_size = sizeof anchor_hooks, .move = move};

static void destroy(void *user, void *data)
{
    account *book = user;
    memset(data, 0xdd, book->known->types[book->type]->size);
    account_transfer(book, -1);
}

static keel_status copy(void *user, void *made, const void *original)
{
    const account *book = user;
    if (book->known->source->types[book->type].moves)
        anchor_copy(made, original);
    account_transfer(user, 1);
    return KEEL_OK;
}

static keel_status save(void *user, const void *data, keel_write_fn write, void *sink)
{
    const account *book = user;
    value item = value_decode(book->known, book->type, data);
    const uint64_t words[] = {item.key, item.data, item.link};
    return write(sink, words, sizeof words);
}

static keel_status load(void *user, void *data, const void *saved, size_t size)
{
    account *book = user;
    uint64_t words[3];
    if (size != sizeof words)
        return keel_error_set(KEEL_ERROR_ARGUMENT, "a saved value has %zu bytes", size);
    memcpy(words, saved, size);
    value_encode(book->known, book->type, (value){(uint32_t)words[0], words[1], words[2]}, data);
    account_transfer(book, 1);
    return KEEL_OK;
}

static void on_insert(void *user, keel_entity entity, const void *data)
{
    (void)data;
    ADD(&((account *)user)->members, member_hash(entity));
}

static void on_remove(void *user, keel_entity entity, const void *data)
{
    (void)data;
    ADD(&((account *)user)->members, -member_hash(entity));
}

static void chain_parts(void *user, void *total, const void *part)
{
    const names *known = ((const account *)user)->known;
    value sum = value_decode(known, HASH_CHAIN, total);
    sum.data = combine_parts(HASH_CHAIN, sum.data, value_decode(known, HASH_CHAIN, part).data);
    value_encode(known, HASH_CHAIN, sum, total);
}

keel_status account_bind(account *book, keel_world *world)
{
    const type_spec *spec = &book->known->source->types[book->type];
    keel_hooks_desc hooks = {.user = book};
    if (spec->owns)
        hooks = (keel_hooks_desc){.user = book,
                                  .destroy = spec->moves ? NULL : destroy,
                                  .copy = copy,
                                  .save = save,
                                  .load = load};
    if (spec->tells) {
        hooks.on_insert = on_insert;
        hooks.on_remove = on_remove;
    }
    if (book->type == HASH_CHAIN)
        hooks.combine = chain_parts;
    else if (!spec->owns && !spec->tells)
        return KEEL_OK;
    return keel_storage_set_hooks(world, book->known->types[book->type], &hooks);
}
