/* Writing a value so that reading it gives the same bits. */
#include "addons/json/world.h"
#include "addons/json/writer.h"

#include <inttypes.h>
#include <keel/snapshot.h>
#include <math.h>
#include <string.h>

#define QUIET_NAN 0x7ff8000000000000

void keel_json_put_comma(keel_json_writer *writer, bool *is_first)
{
    if (!*is_first)
        keel_json_put(&writer->out, writer->options.compact ? "," : ", ");
    *is_first = false;
}

void keel_json_put_key(keel_json_writer *writer, bool *is_first, const char *key)
{
    keel_json_put_comma(writer, is_first);
    if (!keel_json_put_string(&writer->out, key, strlen(key)))
        keel_json_keep_failure(&writer->out,
                               KEEL_JSON_FAIL(KEEL_ERROR_TYPE, "the name '%s' is not UTF-8", key));
    keel_json_put(&writer->out, writer->options.compact ? ":" : ": ");
}

static void put_bytes(keel_json_writer *writer, const void *bytes, size_t size)
{
    keel_json_put(&writer->out, "{");
    keel_json_put_key(writer, &(bool){true}, "$bytes");
    keel_json_put(&writer->out, "\"");
    keel_json_put_hex(&writer->out, bytes, size);
    keel_json_put(&writer->out, "\"}");
}

static void put_real(keel_json_buffer *out, const keel_datum *datum, bool narrow)
{
    if (isfinite(datum->real))
        keel_json_put_real(out, datum->real, narrow);
    else if (isinf(datum->real))
        keel_json_put(out, datum->real < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    else if (datum->unsigned_integer == QUIET_NAN)
        keel_json_put(out, "\"NaN\"");
    else
        keel_json_print(out, "\"NaN(0x%016" PRIx64 ")\"", datum->unsigned_integer);
}

static void put_integer(keel_json_buffer *out, const keel_datum *datum)
{
    if (datum->text && keel_json_put_string(out, datum->text, datum->length))
        return;
    if (datum->kind == KEEL_DATUM_UINT && datum->unsigned_integer > INT64_MAX)
        keel_json_print(out, "\"%" PRIu64 "\"", datum->unsigned_integer);
    else
        keel_json_print(out, "%" PRId64, datum->integer);
}

static void put_datum(keel_json_writer *writer, const keel_path *path, const void *value)
{
    keel_json_buffer *out = &writer->out;
    keel_datum datum = {0};
    keel_json_keep_failure(out, keel_path_read(path, value, &datum));
    switch (datum.kind) {
    case KEEL_DATUM_BOOL:
        keel_json_put(out, datum.boolean ? "true" : "false");
        break;
    case KEEL_DATUM_REAL:
        put_real(out, &datum, path->scalar == KEEL_SCALAR_F32);
        break;
    case KEEL_DATUM_ENTITY:
        keel_json_put_reference(writer, datum.entity);
        break;
    case KEEL_DATUM_TEXT:
        /* A string that leaves no room for a zero byte would be refused. */
        if ((datum.length == path->count && path->count > 1) ||
            !keel_json_put_string(out, datum.text, datum.length))
            put_bytes(writer, datum.text, datum.length);
        break;
    default:
        put_integer(out, &datum);
    }
}

static void put_node(keel_json_writer *writer, const keel_path *path, const void *value);

static void put_children(keel_json_writer *writer, const keel_path *path, const void *value,
                         bool is_first)
{
    for (size_t i = 0; i < path->count && writer->out.status == KEEL_OK; i++) {
        keel_path child = {0};
        keel_json_keep_failure(&writer->out, keel_path_child(path, i, &child));
        if (child.name)
            keel_json_put_key(writer, &is_first, child.name);
        else
            keel_json_put_comma(writer, &is_first);
        put_node(writer, &child, value);
    }
}

static void put_node(keel_json_writer *writer, const keel_path *path, const void *value)
{
    if (path->kind == KEEL_PATH_DATUM) {
        put_datum(writer, path, value);
        return;
    }
    keel_json_put(&writer->out, path->kind == KEEL_PATH_ARRAY ? "[" : "{");
    put_children(writer, path, value, true);
    keel_json_put(&writer->out, path->kind == KEEL_PATH_ARRAY ? "]" : "}");
}

typedef struct handle_list {
    keel_json_writer *writer;
    bool is_first;
} handle_list;

static void put_handle(void *visitor, keel_entity *entity)
{
    handle_list *list = visitor;
    keel_json_put_comma(list->writer, &list->is_first);
    keel_json_put_reference(list->writer, *entity);
}

/* The fields are written beside the bytes: for people to read, and so that entity fields become
 * references. */
static void put_by_hook(keel_json_writer *writer, const keel_hooks_desc *hooks,
                        const keel_path *whole, const void *value)
{
    keel_json_buffer *out = &writer->out;
    bool is_first = true;
    keel_json_put(out, "{");
    keel_json_put_key(writer, &is_first, "$bytes");
    keel_json_put(out, "\"");
    if (!out->is_dry_run && out->status == KEEL_OK) {
        keel_error_set(KEEL_OK, "it gave no reason");
        keel_status status = hooks->save(hooks->user, value, keel_json_put_hex, out);
        if (status != KEEL_OK)
            keel_json_keep_failure(out, KEEL_JSON_FAIL(status, "the save hook of %s failed: %s",
                                                       whole->type->name, keel_error_message()));
    }
    keel_json_put(out, "\"");
    const keel_hooks_desc visiting = KEEL_JSON_HOOKS_WITH(writer->ctx, whole->type, visit_entities);
    if (visiting.visit_entities) {
        keel_json_put_key(writer, &is_first, "$handles");
        keel_json_put(out, "[");
        visiting.visit_entities(visiting.user, (void *)value, put_handle,
                                &(handle_list){writer, true});
        keel_json_put(out, "]");
    }
    if (whole->kind == KEEL_PATH_STRUCT)
        put_children(writer, whole, value, false);
    keel_json_put(out, "}");
}

/* Refuses the types that a saved file would refuse, of which a strict world has more. Hashing the
 * value makes that check. */
static keel_status check_described(const keel_json_writer *writer, const keel_type *type,
                                   const void *value)
{
    if (!type->field_count && !(type->flags & KEEL_TYPE_PLAIN))
        return KEEL_JSON_FAIL(KEEL_ERROR_TYPE,
                              "type '%s' cannot be written as JSON: list its fields, declare it "
                              "with KEEL_TYPE_PLAIN, or bind a save hook",
                              type->name);
    uint64_t hash;
    keel_status status =
        writer->ctx ? keel_value_hash(writer->ctx, (keel_value){type, value}, &hash) : KEEL_OK;
    return status == KEEL_OK
               ? KEEL_OK
               : KEEL_JSON_FAIL(status, "a value must be hashable to be written as JSON: %s",
                                keel_error_message());
}

void keel_json_put_value(keel_json_writer *writer, const keel_type *type, const void *value)
{
    keel_json_buffer *out = &writer->out;
    if (out->status != KEEL_OK || (out->is_dry_run && !keel_json_holds_entities(type)))
        return;
    keel_path whole;
    keel_hooks_desc hooks = KEEL_JSON_HOOKS_WITH(type->size ? writer->ctx : NULL, type, save);
    out->status = keel_path_find(type, "", &whole);
    if (type->size && !hooks.save && out->status == KEEL_OK)
        out->status = check_described(writer, type, value);
    if (out->status != KEEL_OK)
        return;
    if (hooks.save)
        put_by_hook(writer, &hooks, &whole, value);
    else if (type->size && !type->field_count)
        put_bytes(writer, value, type->size);
    else
        put_node(writer, &whole, value);
}
