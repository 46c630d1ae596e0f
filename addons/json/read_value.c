/* Turning JSON into the fields of a value. */
#include "addons/json/reader.h"
#include "addons/json/world.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

static bool suits(const keel_type *type, keel_role role)
{
    if (role == KEEL_ROLE_LINK)
        return type->role == role;
    return !(type->flags & KEEL_TYPE_MANAGED) &&
           (type->role == role || (role == KEEL_ROLE_UNIQUE && type->role == KEEL_ROLE_REDUCTION));
}

static const char *nearest_type(const char *name, keel_role role)
{
    size_t capacity = keel_type_list(NULL, 0);
    const keel_type **types = (const keel_type **)calloc(capacity + 1, sizeof(const keel_type *));
    size_t count = types ? keel_type_list(types, capacity) : 0;
    const char *best = NULL;
    for (size_t i = 0; i < count && i < capacity; i++)
        if (suits(types[i], role))
            best = keel_json_nearer(name, best, types[i]->name);
    free((void *)types);
    return best;
}

keel_status keel_json_find_type(const char *name, keel_role role, const keel_json_place *place,
                                const keel_type **type)
{
    static const char *const lists[] = {[KEEL_ROLE_COMPONENT] = "components",
                                        [KEEL_ROLE_UNIQUE] = "uniques",
                                        [KEEL_ROLE_LINK] = "links"};
    *type = strlen(name) <= KEEL_MAX_NAME ? keel_type_find(name) : NULL;
    if (*type && suits(*type, role))
        return KEEL_OK;
    for (size_t other = 0; *type && other < sizeof lists / sizeof *lists; other++)
        if (lists[other] && suits(*type, (keel_role)other))
            return KEEL_JSON_REFUSE(place, "%s belongs under `%s`", name, lists[other]);
    if (*type)
        return KEEL_JSON_REFUSE(place, "%s is an event, or is derived or managed by Keel", name);
    const char *nearest = nearest_type(name, role);
    return KEEL_JSON_REFUSE(place, "unknown type '%.255s'%s%s%s", name,
                            nearest ? ": the nearest is '" : "", nearest ? nearest : "",
                            nearest ? "'" : "");
}

/* Checks the string of a `$bytes`, and gives the bytes that it stands for. */
static keel_status measure_hex(const json_t *json, const keel_json_place *place, size_t *size)
{
    size_t length = json_string_length(json);
    *size = length / 2;
    if (!json_is_string(json) || length % 2 ||
        strspn(json_string_value(json), HEX_DIGITS) != length)
        return KEEL_JSON_REFUSE(place,
                                "`$bytes` must be a string of two hexadecimal digits a byte");
    return KEEL_OK;
}

static void decode_hex(const json_t *json, unsigned char *bytes)
{
    for (const char *hex = json_string_value(json); *hex; hex += 2)
        *bytes++ = (unsigned char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
}

/* Unlike a string, these bytes need not be UTF-8, and may fill their field. */
static keel_status read_raw_text(const keel_path *path, json_t *json, const keel_json_place *place,
                                 unsigned char *value)
{
    static const char *const keys[] = {"$bytes"};
    KEEL_JSON_TRY(keel_json_check_keys(place, json, keys, 1));
    size_t size;
    KEEL_JSON_TRY(measure_hex(json_object_get(json, keys[0]), place, &size));
    if (size > path->count)
        return KEEL_JSON_REFUSE(place, "%zu bytes do not fit in %zu", size, path->count);
    memset(value + path->offset, 0, path->count);
    decode_hex(json_object_get(json, keys[0]), value + path->offset);
    return KEEL_OK;
}

static keel_status parse_real(const char *text, const keel_json_place *place, keel_datum *datum)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    static const uint64_t bits[] = {0x7ff8000000000000, 0x7ff0000000000000, 0xfff0000000000000};
    *datum = (keel_datum){.kind = KEEL_DATUM_REAL};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcmp(text, words[i]) == 0)
            datum->unsigned_integer = bits[i];
    if (strncmp(text, "NaN(0x", 6) == 0 && strspn(text + 6, HEX_DIGITS) == 16 &&
        strcmp(text + 22, ")") == 0)
        datum->unsigned_integer = strtoull(text + 6, NULL, 16);
    if (!isfinite(datum->real))
        return KEEL_OK;
    if (*text && !text[strspn(text, "+-.0123456789eE")])
        return KEEL_JSON_REFUSE(place, "expected a number, not the string '%.64s': drop the quotes",
                                text);
    return KEEL_JSON_REFUSE(place, "expected a number, not the string '%.64s': the nearest is '%s'",
                            text, keel_text_nearest(text, words, sizeof words / sizeof *words));
}

/* A string of digits is a number, as no label consists of digits. Any other string is a label. */
static keel_status parse_integer(const char *text, const keel_json_place *place, keel_datum *datum)
{
    const char *digits = text + (text[0] == '-');
    *datum = keel_datum_text(text);
    if (!*digits || digits[strspn(digits, "0123456789")])
        return KEEL_OK;
    errno = 0;
    *datum = digits == text ? keel_datum_uint(strtoull(text, NULL, 10))
                            : keel_datum_int(strtoll(text, NULL, 10));
    return errno ? KEEL_JSON_REFUSE(place, "%.64s does not fit in 64 bits", text) : KEEL_OK;
}

static keel_status parse_number(const keel_path *path, const json_t *json,
                                const keel_json_place *place, keel_datum *datum)
{
    bool is_real = path->scalar == KEEL_SCALAR_F32 || path->scalar == KEEL_SCALAR_F64;
    if (json_is_string(json))
        return (is_real ? parse_real : parse_integer)(json_string_value(json), place, datum);
    if (!json_is_number(json))
        return keel_json_refuse_kind(place, json, path->labels ? "a label" : "a number");
    if (json_is_real(json) && !is_real && fabs(json_real_value(json)) >= 0x1p53)
        return KEEL_JSON_REFUSE(place, "so large an integer is exact only when written as digits");
    *datum = json_is_real(json) ? keel_datum_real(json_real_value(json))
                                : keel_datum_int(json_integer_value(json));
    return KEEL_OK;
}

keel_status keel_json_read_datum(keel_json_reader *reader, const keel_path *path, json_t *json,
                                 const keel_json_place *place, unsigned char *value)
{
    keel_datum datum = {.kind = KEEL_DATUM_ENTITY};
    switch (path->scalar) {
    case KEEL_SCALAR_ENTITY:
        KEEL_JSON_TRY(keel_json_resolve(reader, json, place, &datum.entity));
        break;
    case KEEL_SCALAR_BOOL:
        if (!json_is_boolean(json))
            return keel_json_refuse_kind(place, json, "true or false");
        datum = keel_datum_bool(json_is_true(json));
        break;
    case KEEL_SCALAR_CHAR:
        if (json_is_object(json))
            return read_raw_text(path, json, place, value);
        if (!json_is_string(json))
            return keel_json_refuse_kind(place, json, "a string");
        datum = keel_datum_text(json_string_value(json));
        break;
    default:
        KEEL_JSON_TRY(parse_number(path, json, place, &datum));
    }
    return keel_json_as_format_error(place, keel_path_write(path, value, datum));
}

static keel_status read_node(keel_json_reader *reader, const keel_path *path, json_t *json,
                             const keel_json_place *place, unsigned char *value);

/* With `has_bytes`, it skips the keys `$bytes` and `$handles`, which the caller has read. */
static keel_status read_members(keel_json_reader *reader, const keel_path *path, json_t *json,
                                const keel_json_place *place, unsigned char *value, bool has_bytes)
{
    if (!json_is_object(json))
        return keel_json_refuse_kind(place, json, path->count ? "an object" : "{}");
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        if (has_bytes && (strcmp(key, "$bytes") == 0 || strcmp(key, "$handles") == 0))
            continue;
        keel_path member;
        KEEL_JSON_TRY(keel_json_as_format_error(place, keel_path_member(path, key, &member)));
        KEEL_JSON_TRY(read_node(reader, &member, json_object_iter_value(at),
                                &(keel_json_place){place, key, 0}, value));
    }
    return KEEL_OK;
}

static keel_status read_node(keel_json_reader *reader, const keel_path *path, json_t *json,
                             const keel_json_place *place, unsigned char *value)
{
    if (path->kind == KEEL_PATH_STRUCT)
        return read_members(reader, path, json, place, value, false);
    /* An array of one scalar is described as that scalar. */
    if (path->kind == KEEL_PATH_DATUM)
        return keel_json_read_datum(reader, path,
                                    json_array_size(json) == 1 ? json_array_get(json, 0) : json,
                                    place, value);
    if (!json_is_array(json))
        return keel_json_refuse_kind(place, json, "a list");
    if (json_array_size(json) > path->count)
        return KEEL_JSON_REFUSE(place, "%zu elements do not fit in %zu", json_array_size(json),
                                path->count);
    for (size_t i = 0; i < json_array_size(json); i++) {
        keel_path element;
        KEEL_JSON_TRY(keel_path_child(path, i, &element));
        KEEL_JSON_TRY(read_node(reader, &element, json_array_get(json, i),
                                &(keel_json_place){place, NULL, i}, value));
    }
    return KEEL_OK;
}

typedef struct handle_list {
    keel_json_reader *reader;
    const json_t *json;
    keel_json_place place;
    size_t visited;
    keel_status status;
} handle_list;

static void read_handle(void *visitor, keel_entity *entity)
{
    handle_list *list = visitor;
    json_t *json = json_array_get(list->json, list->visited);
    if (json && list->status == KEEL_OK)
        list->status = keel_json_resolve(
            list->reader, json, &(keel_json_place){&list->place, NULL, list->visited}, entity);
    list->visited++;
}

static keel_status read_handles(keel_json_reader *reader, const keel_type *type, const json_t *json,
                                const keel_json_place *place, void *value)
{
    handle_list list = {
        reader, json_object_get(json, "$handles"), {place, "$handles", 0}, 0, KEEL_OK};
    if (list.json && !json_is_array(list.json))
        return keel_json_refuse_kind(&list.place, list.json, "a list");
    const keel_hooks_desc hooks = KEEL_JSON_HOOKS_WITH(reader->ctx, type, visit_entities);
    if (hooks.visit_entities)
        hooks.visit_entities(hooks.user, value, read_handle, &list);
    if (list.status == KEEL_OK && list.visited != json_array_size(list.json))
        return KEEL_JSON_REFUSE(&list.place, "the value holds %zu handles, not %zu", list.visited,
                                json_array_size(list.json));
    return list.status;
}

static keel_status load_bytes(keel_json_reader *reader, const keel_type *type,
                              const keel_hooks_desc *hooks, const json_t *hex,
                              const keel_json_place *place, void *value)
{
    size_t size;
    KEEL_JSON_TRY(measure_hex(hex, place, &size));
    if (!hooks->load) {
        if (!(type->flags & KEEL_TYPE_PLAIN))
            return KEEL_JSON_REFUSE(place, "`$bytes` needs the load hook of %s: bind it first",
                                    type->name);
        if (size != type->size)
            return KEEL_JSON_REFUSE(place, "%s has %zu bytes, not %zu", type->name, type->size,
                                    size);
        decode_hex(hex, value);
        return KEEL_OK;
    }
    if (type->hooks->move || !reader->ctx)
        memset(value, 0, type->size);
    else
        KEEL_JSON_TRY(keel_storage_get_default(reader->ctx, type, value));
    unsigned char *bytes = malloc(size + 1);
    if (!bytes)
        return KEEL_JSON_NO_MEMORY;
    decode_hex(hex, bytes);
    keel_error_set(KEEL_OK, "it gave no reason");
    keel_status status = hooks->load(hooks->user, value, bytes, size);
    free(bytes);
    return status == KEEL_OK ? KEEL_OK
                             : KEEL_JSON_FAIL_AT(place, status, "the load hook of %s failed: %s",
                                                 type->name, keel_error_message());
}

void keel_json_discard(keel_ctx *ctx, const keel_type *type, void *value)
{
    keel_hooks_desc hooks = KEEL_JSON_HOOKS_WITH(ctx, type, destroy);
    if (hooks.destroy)
        hooks.destroy(hooks.user, value);
}

keel_status keel_json_decode(keel_json_reader *reader, const keel_type *type, json_t *json,
                             const keel_json_place *place, void *value, bool *is_new)
{
    *is_new = false;
    keel_path whole;
    KEEL_JSON_TRY(keel_path_find(type, "", &whole));
    const json_t *hex = json_object_get(json, "$bytes");
    keel_hooks_desc hooks = KEEL_JSON_HOOKS_WITH(hex ? reader->ctx : NULL, type, load);
    if (!hex || (whole.scalar == KEEL_SCALAR_CHAR && !hooks.load))
        return read_node(reader, &whole, json, place, value);
    KEEL_JSON_TRY(load_bytes(reader, type, &hooks, hex, place, value));
    keel_status status = read_handles(reader, type, json, place, value);
    if (status == KEEL_OK)
        status = read_members(reader, &whole, json, place, value, true);
    if (status != KEEL_OK && hooks.load)
        keel_json_discard(reader->ctx, type, value);
    *is_new = status == KEEL_OK && hooks.load;
    return status;
}
