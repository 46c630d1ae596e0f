/* The public functions that write, and opening and closing a writer. */
#include "addons/json/writer.h"

#include <keel/entity.h>
#include <keel/snapshot.h>
#include <stdlib.h>

static keel_status open_writer(keel_json_writer *writer, const keel_json_write_desc *desc)
{
    keel_json_write_desc *options = &writer->options;
    KEEL_JSON_TRY(keel_json_copy_desc(options, sizeof *options, desc));
    if (!options->path == !options->write)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT, "set one of `path` and `write`");
    for (const keel_type *const *type = options->types; type && *type; type++)
        if (!keel_type_register(*type))
            return keel_error_status();
    return KEEL_OK;
}

static keel_status send_text(const keel_json_write_desc *options, const keel_json_buffer *text)
{
    if (options->path)
        return keel_file_replace(options->path, text->bytes, text->size);
    keel_error_set(KEEL_OK, "it gave no reason");
    keel_status status = options->write(options->user, text->bytes, text->size);
    return status == KEEL_OK
               ? KEEL_OK
               : KEEL_JSON_FAIL(status, "the write callback failed: %s", keel_error_message());
}

static keel_status close_writer(keel_json_writer *writer)
{
    if (!writer->options.compact)
        keel_json_put(&writer->out, "\n");
    keel_status status = writer->out.status;
    if (status == KEEL_OK)
        status = send_text(&writer->options, &writer->out);
    free(writer->out.bytes);
    free(writer->path.bytes);
    free(writer->members.bytes);
    return status;
}

keel_status keel_json_write_scene(keel_ctx *ctx, const keel_json_write_desc *desc)
{
    KEEL_JSON_TRY(keel_json_require_exclusive(ctx));
    keel_json_writer writer = {.ctx = ctx};
    KEEL_JSON_TRY(open_writer(&writer, desc));
    keel_json_put_scene(&writer);
    return close_writer(&writer);
}

keel_status keel_json_write_entity(keel_ctx *ctx, keel_entity entity,
                                   const keel_json_write_desc *desc)
{
    KEEL_JSON_TRY(keel_json_require_exclusive(ctx));
    if (!keel_entity_is_alive(ctx, entity))
        return KEEL_JSON_FAIL(KEEL_ERROR_ENTITY, "the entity to write is null or dead");
    keel_json_writer writer = {.ctx = ctx, .root = entity};
    KEEL_JSON_TRY(open_writer(&writer, desc));
    keel_json_put_root(&writer);
    return close_writer(&writer);
}

keel_status keel_json_write_value(keel_ctx *ctx, keel_value value, const keel_json_write_desc *desc)
{
    KEEL_JSON_TRY(ctx ? keel_json_require_exclusive(ctx) : KEEL_OK);
    const keel_type *type = keel_type_register(value.type);
    if (!type)
        return keel_error_status();
    if (!value.data && type->size)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT, "the %s to write is null", type->name);
    keel_json_writer writer = {.ctx = ctx};
    KEEL_JSON_TRY(open_writer(&writer, desc));
    keel_json_put_value(&writer, type, value.data);
    return close_writer(&writer);
}
