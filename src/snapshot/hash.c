/* Hashes of values, storages and worlds.
 *
 * Where order must not matter (fields, rows, types), the parts are mixed one by one and then added.
 * Numbers are hashed by value, so the machine's byte order does not matter either. */
#include "snapshot/hash.h"

#include "property/key.h"
#include "relation/link_table.h"
#include "snapshot/sections.h"
#include "types/fields.h"

#include <keel/snapshot.h>

enum {
    BATCH_ROWS = 256
};

/* SplitMix64's step: a bijection in which each input bit reaches each output bit. */
static uint64_t mix(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

keel_status keel_storage_require_readable(const keel_storage *storage, const char *job)
{
    return KEEL_HAS_HOOK(&storage->hooks, save) ? KEEL_OK : keel_fields_require(storage->type, job);
}

static keel_status require_whole(const keel_state *state, const keel_type *type, const char *job)
{
    if (KEEL_HAS_HOOK(keel_state_hooks(state, keel_type_record_of(type)), save))
        return KEEL_OK;
    KEEL_TRY(keel_fields_require(type, job));
    return state->options.strict ? keel_fields_require_complete(type, job) : KEEL_OK;
}

keel_status keel_storage_require_whole(const keel_state *state, const keel_storage *storage,
                                       const char *job)
{
    return require_whole(state, storage->type, job);
}

keel_status keel_storage_require_writable(const keel_state *state, const keel_storage *storage,
                                          const char *job)
{
    if (state->options.strict && storage->size && KEEL_HAS_HOOK(&storage->hooks, destroy) &&
        !KEEL_HAS_HOOK(&storage->hooks, save) && !keel_hooks_move(&storage->hooks))
        return KEEL_FAIL(
            KEEL_ERROR_TYPE,
            "type '%s' cannot be %s: it has a destroy hook, so each copy would destroy "
            "the same thing. Bind save and load hooks, or declare it with "
            "KEEL_TYPE_LOCAL",
            storage->type->name, job);
    return require_whole(state, storage->type, job);
}

uint64_t keel_field_bits(const keel_field *field, const unsigned char *value, size_t element)
{
    size_t width = KEEL_SCALAR_SIZE(field->scalar);
    return keel_load_bits(value + field->offset + element * width, width);
}

/* Hashes what a save hook writes, with the same result however the hook splits it into calls. */
typedef struct digest {
    uint64_t hash, word, length;
} digest;

static keel_status digest_write(void *sink, const void *bytes, size_t size)
{
    digest *sum = sink;
    if (size && !bytes)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the bytes to write are null");
    for (size_t i = 0; i < size; i++) {
        sum->word = sum->word << 8 | ((const unsigned char *)bytes)[i];
        if (++sum->length % 8 == 0)
            sum->hash = mix(sum->hash ^ sum->word);
    }
    return KEEL_OK;
}

static void add_field(const keel_field *field, const unsigned char *values, size_t size,
                      size_t count, uint64_t *hashes)
{
    uint64_t key = keel_hash_text(field->name);
    for (size_t row = 0; row < count; row++, values += size) {
        uint64_t hash = key;
        if (KEEL_SCALAR_SIZE(field->scalar) == 1 && field->count > 1)
            hash = keel_hash_bytes(values + field->offset, keel_field_length(field, values), key);
        else
            for (size_t i = 0; i < field->count; i++)
                hash = mix(hash ^ keel_field_bits(field, values, i));
        hashes[row] += hash;
    }
}

static keel_status hash_values(const keel_type *type, const keel_hooks *hooks,
                               const unsigned char *values, size_t count, uint64_t *hashes)
{
    uint64_t key = keel_hash_text(type->name);
    for (size_t row = 0; row < count; row++)
        hashes[row] = key;
    if (hooks && KEEL_HAS_HOOK(hooks, save)) {
        for (size_t row = 0; row < count; row++) {
            digest sum = {key, 0, 0};
            keel_error_mark before = keel_error_tell();
            keel_status status =
                KEEL_CALL_HOOK(hooks, save, values + row * type->size, digest_write, &sum);
            if (status != KEEL_OK)
                return keel_hook_failure(before, status, "save", type->name);
            hashes[row] = mix(mix(sum.hash ^ sum.word) ^ sum.length);
        }
    } else if (type->field_count) {
        for (size_t i = 0; i < type->field_count; i++)
            add_field(&type->fields[i], values, type->size, count, hashes);
    } else if (type->size) {
        for (size_t row = 0; row < count; row++)
            hashes[row] = keel_hash_bytes(values + row * type->size, type->size, key);
    }
    return KEEL_OK;
}

keel_status keel_hash_value(const keel_type *type, const keel_hooks *hooks, const void *value,
                            uint64_t *hash)
{
    uint64_t sum;
    KEEL_TRY(hash_values(type, hooks, value, 1, &sum));
    *hash = mix(sum);
    return KEEL_OK;
}

/* A link type has no save hook, so nothing fails. Its rows follow from its links. */
static uint64_t hash_links(const keel_storage *storage)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < storage->count; row++) {
        keel_links links = keel_links_from(storage, storage->entities[row]);
        uint64_t source = mix(storage->entities[row].bits);
        for (size_t first = 0; first < links.count; first += BATCH_ROWS) {
            uint64_t hashes[BATCH_ROWS];
            size_t count = links.count - first < BATCH_ROWS ? links.count - first : BATCH_ROWS;
            hash_values(storage->type, NULL,
                        (const unsigned char *)links.values + first * storage->size, count, hashes);
            for (size_t i = 0; i < count; i++)
                sum += mix(hashes[i] ^ mix(source ^ links.entities[first + i].bits));
        }
    }
    return sum;
}

keel_status keel_hash_rows(const keel_storage *storage, uint64_t *hash)
{
    if (storage->count)
        KEEL_TRY(keel_storage_require_readable(storage, "hashed"));
    if (storage->type->role == KEEL_ROLE_LINK) {
        *hash = hash_links(storage);
        return KEEL_OK;
    }
    uint64_t sum = 0;
    for (size_t first = 0; first < storage->count; first += BATCH_ROWS) {
        uint64_t hashes[BATCH_ROWS];
        size_t count = storage->count - first < BATCH_ROWS ? storage->count - first : BATCH_ROWS;
        KEEL_TRY(hash_values(storage->type, &storage->hooks, keel_storage_value(storage, first),
                             count, hashes));
        for (size_t i = 0; i < count; i++)
            sum += mix(hashes[i] ^ mix(storage->entities[first + i].bits));
    }
    *hash = sum;
    return KEEL_OK;
}

uint64_t keel_hash_entities(const keel_entities *table)
{
    uint64_t sum = 0;
    for (size_t i = 1; i < table->slots.count; i++)
        if (table->slots.items[i].generation & 1)
            sum += mix(keel_entity_make((uint32_t)i, table->slots.items[i].generation).bits);
    return sum;
}

static keel_status hash_storage(const keel_state *state, const keel_storage *storage,
                                uint64_t *hash)
{
    if (storage->count)
        KEEL_TRY(require_whole(state, storage->type, "hashed"));
    return keel_hash_rows(storage, hash);
}

keel_status keel_hash_world(keel_state *state, uint64_t *hash)
{
    uint64_t sum = keel_hash_entities(&state->entities);
    const keel_storages *storages = keel_state_ordered(state);
    for (size_t i = 0; i < storages->count; i++) {
        uint64_t part = 0;
        if (!keel_storage_is_local(storages->items[i]))
            KEEL_TRY(hash_storage(state, storages->items[i], &part));
        sum += part;
    }
    KEEL_TRY(keel_sections_require_readable(state, "hashed"));
    for (const keel_section *const *section = keel_sections; *section; section++) {
        uint64_t part = (*section)->hash ? (*section)->hash(state) : 0;
        if (part)
            sum += mix(part ^ keel_hash_text((*section)->name));
    }
    *hash = mix(sum);
    return KEEL_OK;
}

static keel_status check_call(keel_ctx *ctx, const uint64_t *hash)
{
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "compute a hash"));
    return hash ? KEEL_OK : KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the hash is null");
}

keel_status keel_world_hash(keel_ctx *ctx, uint64_t *hash)
{
    KEEL_TRY(check_call(ctx, hash));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    return keel_ctx_resume(ctx, mode, keel_hash_world(ctx->state, hash));
}

keel_status keel_storage_hash(keel_ctx *ctx, const keel_type *type, uint64_t *hash)
{
    KEEL_TRY(check_call(ctx, hash));
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_ctx_record(ctx);
    const keel_storage *storage = keel_state_find(ctx->state, &record->type);
    if (!storage || keel_storage_is_local(storage)) {
        *hash = 0;
        return KEEL_OK;
    }
    keel_access_mode mode = keel_ctx_suspend(ctx);
    return keel_ctx_resume(ctx, mode, hash_storage(ctx->state, storage, hash));
}

keel_status keel_value_hash(keel_ctx *ctx, keel_value value, uint64_t *hash)
{
    KEEL_TRY(check_call(ctx, hash));
    const keel_type_record *record = keel_type_record_of(value.type);
    if (!record)
        return keel_ctx_record(ctx);
    const keel_type *type = &record->type;
    if (!value.data && type->size)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the %s to hash is null", type->name);
    KEEL_TRY_IN(ctx, require_whole(ctx->state, type, "hashed"));
    keel_access_mode mode = keel_ctx_suspend(ctx);
    return keel_ctx_resume(ctx, mode,
                           keel_hash_value(type, keel_state_hooks(ctx->state, record),
                                           value.data ? value.data : "", hash));
}

static uint64_t hash_layout(const keel_type *type)
{
    uint64_t hash = mix(mix(keel_hash_text(type->name) ^ type->role) ^ type->size);
    if (type->role == KEEL_ROLE_LINK)
        hash = mix(hash ^ type->flags / KEEL_LINK_ONE_TARGET);
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        hash = mix(mix(hash ^ keel_hash_text(field->name)) ^ field->scalar);
        hash = mix(mix(hash ^ field->offset) ^ field->count);
    }
    return hash;
}

keel_status keel_type_hash(const keel_type *type, uint64_t *hash)
{
    if (!hash)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the place for the hash is null");
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_error_status();
    *hash = hash_layout(&record->type);
    return KEEL_OK;
}

keel_status keel_world_hash_layouts(keel_ctx *ctx, uint64_t *hash)
{
    KEEL_TRY(check_call(ctx, hash));
    const keel_storages *storages = &ctx->state->storages;
    *hash = 0;
    for (size_t i = 0; i < storages->count; i++)
        if (!keel_storage_is_local(storages->items[i]))
            *hash += hash_layout(storages->items[i]->type);
    return KEEL_OK;
}
