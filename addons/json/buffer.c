/* Appending JSON text. Jansson's writer has one precision and one layout for a whole document, so
 * it is used only to encode strings. */
#include "addons/json/buffer.h"

#include <errno.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void keel_json_keep_failure(keel_json_buffer *out, keel_status status)
{
    if (out->status == KEEL_OK)
        out->status = status;
}

char *keel_json_room(keel_json_buffer *out, size_t size)
{
    if (out->status != KEEL_OK || out->is_dry_run)
        return NULL;
    if (size >= out->capacity - out->size) {
        size_t capacity = 2 * out->size + size + 1;
        char *bytes =
            size < SIZE_MAX / 4 && out->size < SIZE_MAX / 4 ? realloc(out->bytes, capacity) : NULL;
        if (!bytes) {
            out->status = KEEL_JSON_NO_MEMORY;
            return NULL;
        }
        out->bytes = bytes;
        out->capacity = capacity;
    }
    return out->bytes + out->size;
}

void keel_json_put_bytes(keel_json_buffer *out, const void *bytes, size_t size)
{
    char *room = keel_json_room(out, size);
    if (room && size) {
        memcpy(room, bytes, size);
        out->size += size;
    }
}

void keel_json_put(keel_json_buffer *out, const char *text)
{
    keel_json_put_bytes(out, text, strlen(text));
}

void keel_json_print(keel_json_buffer *out, const char *format, ...)
{
    if (out->is_dry_run)
        return;
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    keel_json_put(out, text);
}

/* A `<` could end the script element of a page that the text is put in. */
static int put_escaped(const char *bytes, size_t size, void *out)
{
    for (const char *angle; (angle = memchr(bytes, '<', size)) != NULL; bytes = angle + 1) {
        keel_json_put_bytes(out, bytes, (size_t)(angle - bytes));
        keel_json_put(out, "\\u003c");
        size -= (size_t)(angle + 1 - bytes);
    }
    keel_json_put_bytes(out, bytes, size);
    return 0;
}

bool keel_json_put_string(keel_json_buffer *out, const char *text, size_t length)
{
    if (out->is_dry_run || out->status != KEEL_OK)
        return true;
    errno = 0;
    json_t *string = json_stringn(text, length);
    if (!string && errno != ENOMEM)
        return false;
    if (!string || json_dump_callback(string, put_escaped, out, JSON_ENCODE_ANY) != 0)
        keel_json_keep_failure(out, KEEL_JSON_NO_MEMORY);
    json_decref(string);
    return true;
}

keel_status keel_json_put_hex(void *out, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *byte = bytes;
    for (size_t i = 0; i < size; i++)
        keel_json_put_bytes(out, (char[]){digits[byte[i] >> 4], digits[byte[i] & 15]}, 2);
    return ((keel_json_buffer *)out)->status;
}

void keel_json_put_real(keel_json_buffer *out, double real, bool narrow)
{
    if (out->is_dry_run || out->status != KEEL_OK)
        return;
    char text[48];
    for (int digits = narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        double read = strtod(text, NULL);
        if ((narrow ? (float)read : read) == real)
            break;
    }
    /* Replaces the locale's decimal mark with a point, as Windows's msvcrt.dll cannot switch one
     * thread to the "C" locale. A whole number gets ".0", because the integer -0 would read back
     * without its sign. */
    size_t whole = strspn(text, "-0123456789");
    const char *rest = text + whole;
    keel_json_put_bytes(out, text, whole);
    if (*rest != 'e') {
        keel_json_put(out, *rest ? "." : ".0");
        rest += strcspn(rest, "0123456789");
    }
    keel_json_put(out, rest);
}
