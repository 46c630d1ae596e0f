/* Writing and parsing little-endian bytes. */
#include "serial/wire.h"

#include "base/error.h"

#include <string.h>

unsigned char *keel_write_room(keel_writer *out, size_t size)
{
    if (out->status != KEEL_OK)
        return NULL;
    if (size >= SIZE_MAX - out->bytes.count) {
        out->status = KEEL_FAIL(KEEL_ERROR_LIMIT, "cannot write %zu bytes at once", size);
        return NULL;
    }
    /* One spare byte, so that the result is not null even for a size of 0. */
    if (!KEEL_ARRAY_RESERVE(out->allocator, &out->bytes, out->bytes.count + size + 1)) {
        out->status = KEEL_ERROR_MEMORY;
        return NULL;
    }
    out->bytes.count += size;
    return out->bytes.items + (out->bytes.count - size);
}

void keel_write_bytes(keel_writer *out, const void *bytes, size_t size)
{
    unsigned char *room = keel_write_room(out, size);
    if (room && size)
        memcpy(room, bytes, size);
}

static void write_number(keel_writer *out, const void *number, size_t width)
{
    unsigned char *room = keel_write_room(out, width);
    if (room)
        keel_copy_little(room, number, 1, width);
}

void keel_write_u8(keel_writer *out, uint8_t number)
{
    write_number(out, &number, sizeof number);
}

void keel_write_u32(keel_writer *out, uint32_t number)
{
    write_number(out, &number, sizeof number);
}

void keel_write_u64(keel_writer *out, uint64_t number)
{
    write_number(out, &number, sizeof number);
}

void keel_write_f64(keel_writer *out, double number)
{
    write_number(out, &number, sizeof number);
}

void keel_write_name(keel_writer *out, const char *name)
{
    size_t length = strnlen(name, KEEL_MAX_NAME);
    keel_write_u8(out, (uint8_t)length);
    keel_write_bytes(out, name, length);
}

keel_status keel_parser_refuse(keel_parser *in, const char *format, ...)
{
    if (in->status != KEEL_OK)
        return in->status;
    va_list arguments;
    va_start(arguments, format);
    keel_error_set_list(KEEL_ERROR_FORMAT, format, arguments);
    va_end(arguments);
    in->status = KEEL_FAIL(KEEL_ERROR_FORMAT, "the data is malformed: %s", keel_error_message());
    return in->status;
}

const unsigned char *keel_parse_bytes(keel_parser *in, size_t size)
{
    if (in->status == KEEL_OK && size > keel_parser_left(in))
        in->status = in->refill ? in->refill(in, size) : keel_parser_refuse(in, "it ends too soon");
    if (in->status != KEEL_OK)
        return NULL;
    if (!size)
        return (const unsigned char *)"";
    in->at += size;
    return in->at - size;
}

static void parse_number(keel_parser *in, void *number, size_t width)
{
    const unsigned char *bytes = keel_parse_bytes(in, width);
    if (bytes)
        keel_copy_little(number, bytes, 1, width);
}

uint8_t keel_parse_u8(keel_parser *in)
{
    uint8_t number = 0;
    parse_number(in, &number, sizeof number);
    return number;
}

uint32_t keel_parse_u32(keel_parser *in)
{
    uint32_t number = 0;
    parse_number(in, &number, sizeof number);
    return number;
}

uint64_t keel_parse_u64(keel_parser *in)
{
    uint64_t number = 0;
    parse_number(in, &number, sizeof number);
    return number;
}

double keel_parse_f64(keel_parser *in)
{
    double number = 0;
    parse_number(in, &number, sizeof number);
    return number;
}

void keel_parse_name(keel_parser *in, keel_name *name)
{
    size_t length = keel_parse_u8(in);
    const unsigned char *bytes = keel_parse_bytes(in, length);
    name->text[0] = '\0';
    if (!bytes)
        return;
    memcpy(name->text, bytes, length);
    name->text[length] = '\0';
    if (strlen(name->text) != length)
        keel_parser_refuse(in, "a name holds a zero byte");
}
