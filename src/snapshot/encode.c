/* Writing types and rows. */
#include "serial/saved_fields.h"
#include "snapshot/hash.h"
#include "snapshot/links.h"
#include "snapshot/values.h"

static keel_encoding encoding_of(const keel_storage *storage)
{
    if (!storage->size)
        return KEEL_ENCODING_NONE;
    if (KEEL_HAS_HOOK(&storage->hooks, save))
        return KEEL_ENCODING_HOOK;
    return storage->type->field_count ? KEEL_ENCODING_FIELDS : KEEL_ENCODING_PLAIN;
}

void keel_write_type(keel_writer *out, const keel_storage *storage, bool has_values)
{
    const keel_type *type = storage->type;
    keel_encoding encoding = has_values ? encoding_of(storage) : KEEL_ENCODING_NONE;
    keel_write_name(out, type->name);
    keel_write_u8(out, (uint8_t)type->role);
    keel_write_u8(out, (uint8_t)encoding);
    if (type->role == KEEL_ROLE_LINK)
        keel_write_u8(out, (uint8_t)(type->flags >> KEEL_SAVED_LINK_SHIFT & KEEL_SAVED_LINK_FLAGS));
    if (encoding == KEEL_ENCODING_PLAIN)
        keel_write_u32(out, storage->size);
    if (encoding == KEEL_ENCODING_FIELDS)
        keel_saved_fields_describe(out, type);
}

keel_status keel_writer_append(void *sink, const void *bytes, size_t size)
{
    keel_writer *out = sink;
    if (size && !bytes)
        keel_keep_first(&out->status,
                        KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the bytes to write are null"));
    keel_write_bytes(out, bytes, size);
    return out->status;
}

static void write_by_hook(keel_writer *out, const keel_storage *storage, keel_entity key,
                          const unsigned char *value)
{
    keel_write_u64(out, key.bits);
    keel_write_u32(out, 0);
    if (out->status != KEEL_OK)
        return;
    size_t start = out->bytes.count;
    keel_error_mark before = keel_error_tell();
    keel_status status = KEEL_CALL_HOOK(&storage->hooks, save, value, keel_writer_append, out);
    if (out->status != KEEL_OK)
        return;
    uint32_t size = (uint32_t)(out->bytes.count - start);
    if (status != KEEL_OK)
        out->status = keel_hook_failure(before, status, "save", storage->type->name);
    else if (size != out->bytes.count - start)
        out->status = KEEL_FAIL(KEEL_ERROR_LIMIT, "a saved value of %s must be under 4 GiB",
                                storage->type->name);
    keel_copy_little(out->bytes.items + start - sizeof size, &size, 1, sizeof size);
}

static size_t saved_size(const keel_type *type)
{
    return type->field_count ? keel_saved_fields_size(type) : type->size;
}

/* Whether a value is saved as it lies in memory. */
static bool is_verbatim(const keel_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (!keel_field_is_verbatim(&type->fields[i]))
            return false;
    return saved_size(type) == type->size;
}

/* Writes rows from `first` on, as many as suit one block, and returns how many. */
static size_t write_batch(keel_writer *out, const keel_type *type, keel_list_view rows,
                          size_t first)
{
    size_t row_size = sizeof(keel_entity) + (rows.size ? saved_size(type) : 0);
    size_t count = rows.count - first;
    if (count > 1 && count > KEEL_BLOCK_SIZE / row_size)
        count = KEEL_BLOCK_SIZE / row_size + 1;
    bool verbatim = is_verbatim(type);
    unsigned char *to = keel_write_room(out, count * row_size);
    for (size_t row = first; to && row < first + count; row++) {
        keel_copy_little(to, &rows.keys[row].bits, 1, sizeof(keel_entity));
        to += sizeof(keel_entity);
        if (rows.size && !verbatim) {
            to = keel_saved_fields_put(to, type, rows.values + row * rows.size);
        } else if (rows.size) {
            memcpy(to, rows.values + row * rows.size, rows.size);
            to += rows.size;
        }
    }
    return count;
}

void keel_write_rows(keel_stream_output *output, const keel_storage *storage, keel_list_view rows)
{
    for (size_t row = 0; row < rows.count && output->out.status == KEEL_OK;) {
        if (rows.size && KEEL_HAS_HOOK(&storage->hooks, save)) {
            write_by_hook(&output->out, storage, rows.keys[row], rows.values + row * rows.size);
            row++;
        } else {
            row += write_batch(&output->out, storage->type, rows, row);
        }
        keel_stream_output_spill(output);
    }
}
