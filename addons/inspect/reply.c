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

/* The bytes of the UTF-8 character at `text`, or 0 if there is none. */
static size_t character_size(const unsigned char *text, size_t left)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    size_t size = text[0] >= 0xF0 ? 4 : text[0] >= 0xE0 ? 3 : 2;
    if (text[0] < 0xC0 || text[0] > 0xF4 || size > left)
        return 0;
    uint32_t code = text[0] & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3Fu);
    }
    return code < least[size] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : size;
}

json_t *keel_inspect_bytes(const char *text, size_t length)
{
    static const char replacement[3] = {'\xEF', '\xBF', '\xBD'};
    json_t *string = json_stringn(text, length);
    char *clean = string ? NULL : malloc(sizeof replacement * length + 1);
    if (!clean)
        return string;
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        size_t size = character_size((const unsigned char *)text + at, length - at);
        memcpy(clean + used, size ? text + at : replacement, size ? size : sizeof replacement);
        used += size ? size : sizeof replacement;
        at += size ? size : 1;
    }
    string = json_stringn_nocheck(clean, used);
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
