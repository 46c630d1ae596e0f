/* Messages that say where in a document a failure lies. */
#include "addons/json/failure.h"

#include <keel/entity.h>
#include <keel/reflect.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_DESCRIPTOR = 4096,
    PLACE_SIZE = 320 /* A longer path loses its start, so that the reason fits in the message. */
};

keel_status keel_json_locate(const keel_json_place *place, keel_status status)
{
    if (!place || status == KEEL_OK)
        return status;
    char text[PLACE_SIZE];
    size_t start = sizeof text - 1;
    text[start] = '\0';
    for (; place; place = place->outer) {
        char step[80];
        size_t length = (size_t)(place->key ? snprintf(step, sizeof step, "%s%.64s",
                                                       place->outer ? "." : "", place->key)
                                            : snprintf(step, sizeof step, "[%zu]", place->index));
        if (length > start)
            break;
        start -= length;
        memcpy(text + start, step, length);
    }
    return keel_error_set(status, "%s%s: %s", place ? ".." : "", text + start,
                          keel_error_message());
}

keel_status keel_json_name_file(const char *path, keel_status status)
{
    if (path && status != KEEL_OK)
        keel_error_set(status, "%.300s: %s", path, keel_error_message());
    return status;
}

keel_status keel_json_as_format_error(const keel_json_place *place, keel_status status)
{
    if (status == KEEL_OK || status == KEEL_ERROR_MEMORY)
        return status;
    return KEEL_JSON_REFUSE(place, "%s", keel_error_message());
}

keel_status keel_json_refuse_kind(const keel_json_place *place, const json_t *json,
                                  const char *wanted)
{
    static const char *const kinds[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",
        [JSON_STRING] = "a string",  [JSON_INTEGER] = "an integer",
        [JSON_TRUE] = "true",        [JSON_REAL] = "a number with a point or an exponent",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    return KEEL_JSON_REFUSE(place, "expected %s, not %s", wanted, kinds[json_typeof(json)]);
}

keel_status keel_json_check_keys(const keel_json_place *place, json_t *json,
                                 const char *const *keys, size_t count)
{
    if (!json_is_object(json))
        return keel_json_refuse_kind(place, json, "an object");
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        size_t i = 0;
        while (i < count && strcmp(keys[i], key) != 0)
            i++;
        if (i == count)
            return KEEL_JSON_REFUSE(place, "unknown key '%.64s': the nearest is '%s'", key,
                                    keel_text_nearest(key, keys, count));
    }
    return KEEL_OK;
}

const char *keel_json_nearer(const char *text, const char *best, const char *other)
{
    return best ? keel_text_nearest(text, (const char *[]){best, other}, 2) : other;
}

keel_status keel_json_require_exclusive(keel_ctx *ctx)
{
    keel_status status = keel_entity_reserve_despawns(ctx, 0);
    return status == KEEL_OK ? KEEL_OK
                             : KEEL_JSON_FAIL(status, "JSON needs exclusive access to a world: %s",
                                              keel_error_message());
}

keel_status keel_json_copy_desc(void *ours, size_t size, const void *theirs)
{
    if (!theirs)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT, "the descriptor is null");
    size_t given;
    memcpy(&given, theirs, sizeof given);
    if ((given && given < size) || given > LARGEST_DESCRIPTOR)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT,
                              "the descriptor has struct_size %zu: set it to its sizeof, or 0",
                              given);
    for (size_t at = size; at < given; at++)
        if (((const unsigned char *)theirs)[at])
            return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT,
                                  "the descriptor sets a field that this libkeel-json lacks");
    memcpy(ours, theirs, size);
    return KEEL_OK;
}
