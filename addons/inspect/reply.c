/* The values of a reply. */
#include "addons/inspect/call.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *keel_inspect_put(keel_inspect_call *call, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) == 0)
        return value;
    call->out_of_memory = true;
    return NULL;
}

json_t *keel_inspect_append(keel_inspect_call *call, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return value;
    call->out_of_memory = true;
    return NULL;
}

/* Has Jansson find the size of the UTF-8 character that starts `text`, which is 0 if there is none.
 * Returns false if memory runs out. */
static bool measure_character(const char *text, size_t left, size_t *size)
{
    for (*size = 1; *size <= left && *size <= 4; ++*size) {
        json_error_t error = {0};
        json_t *character = json_pack_ex(&error, 0, "s%", text, *size);
        if (character) {
            json_decref(character);
            return true;
        }
        if (json_error_code(&error) != json_error_invalid_utf8)
            return false;
    }
    *size = 0;
    return true;
}

json_t *keel_inspect_bytes(const char *text, size_t length)
{
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    json_t *string = json_stringn(text, length);
    char *clean = string ? NULL : malloc(sizeof replacement * length + 1);
    if (!clean)
        return string;
    size_t used = 0, at = 0;
    for (size_t size; at < length && measure_character(text + at, length - at, &size);) {
        memcpy(clean + used, size ? text + at : replacement, size ? size : sizeof replacement);
        used += size ? size : sizeof replacement;
        at += size ? size : 1;
    }
    string = at == length ? json_stringn_nocheck(clean, used) : NULL;
    free(clean);
    return string;
}

json_t *keel_inspect_text(const char *text)
{
    return text ? keel_inspect_bytes(text, strlen(text)) : json_null();
}

json_t *keel_inspect_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

json_t *keel_inspect_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *keel_inspect_id(keel_entity entity)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, entity.bits);
    return entity.bits ? json_string_nocheck(text) : json_null();
}
