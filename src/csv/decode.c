/* Reading a CSV file's bytes and turning them into UTF-8. */
#include "base/error.h"
#include "csv/text.h"
#include "platform/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_SIZE = 1 << 16,
    BYTE_ORDER_MARK = 0xFEFF,
    LOW_SURROGATE = 0xDC00,
    DOS_END_OF_FILE = 0x1A
};

typedef struct source {
    const unsigned char *bytes;
    size_t size;
    size_t width; /* Of a code unit. */
    bool big_endian;
} source;

static bool starts_with(const source *text, const char *prefix, size_t size)
{
    return text->size >= size && !memcmp(text->bytes, prefix, size);
}

static keel_status refuse_other_formats(const source *text)
{
    if (starts_with(text, "PK\3\4", 4) || starts_with(text, "\xD0\xCF\x11\xE0", 4))
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "this is a workbook or a ZIP file: save it as CSV");
    if (starts_with(text, "\x1F\x8B", 2))
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "this file is compressed: unpack it with gunzip");
    return KEEL_OK;
}

static uint32_t unit_at(const source *text, size_t offset)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < text->width; i++)
        unit = unit << 8 | text->bytes[offset + (text->big_endian ? i : text->width - 1 - i)];
    return unit;
}

/* Wide text starts with a byte order mark, or with two characters below 256. */
static void find_width(source *text)
{
    for (text->width = 4; text->width > 1; text->width /= 2)
        for (int big = 0; big < 2 && text->size >= text->width; big++) {
            text->big_endian = big;
            uint32_t first = unit_at(text, 0);
            if (first == BYTE_ORDER_MARK || (text->size >= 2 * text->width && first - 1 < 255 &&
                                             unit_at(text, text->width) - 1 < 255))
                return;
        }
}

static uint32_t from_windows_1252(uint32_t byte)
{
    static const uint16_t from_0x80[] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return byte - 0x80 < sizeof from_0x80 / sizeof *from_0x80 ? from_0x80[byte - 0x80] : byte;
}

static void append_utf8(keel_bytes *utf8, uint32_t point)
{
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    if (point > KEEL_LAST_CODE_POINT)
        point = KEEL_SURROGATE;
    unsigned rest = (unsigned)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    utf8->items[utf8->count++] = (unsigned char)(leads[rest] | point >> 6 * rest);
    while (rest--)
        utf8->items[utf8->count++] = (unsigned char)(0x80 | (point >> 6 * rest & 0x3F));
}

static keel_status convert(const source *text, const keel_allocator *allocator, keel_bytes *utf8)
{
    if (text->size % text->width)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "this UTF-%zu text ends in the middle of a character",
                         8 * text->width);
    for (size_t at = 0; at < text->size; at += text->width) {
        uint32_t point = unit_at(text, at);
        if (text->width == 1) {
            point = from_windows_1252(point);
        } else if (text->width == 2 && point - KEEL_SURROGATE < KEEL_SURROGATE_SPAN &&
                   at + 2 < text->size &&
                   unit_at(text, at + 2) - LOW_SURROGATE < KEEL_SURROGATE_SPAN) {
            at += 2;
            point = 0x10000 + (point - KEEL_SURROGATE) * KEEL_SURROGATE_SPAN + unit_at(text, at) -
                    LOW_SURROGATE;
        }
        if (!KEEL_ARRAY_RESERVE(allocator, utf8, utf8->count + 4))
            return KEEL_ERROR_MEMORY;
        append_utf8(utf8, point);
    }
    return KEEL_OK;
}

static keel_status read_file(const char *path, const keel_allocator *allocator, keel_bytes *bytes)
{
    FILE *file = keel_stream_open(path, false);
    if (!file)
        return KEEL_FAIL(KEEL_ERROR_IO, "cannot be opened: %s", keel_cause_of(errno).text);
    keel_status status = KEEL_OK;
    while (status == KEEL_OK && !feof(file)) {
        if (!KEEL_ARRAY_RESERVE(allocator, bytes, bytes->count + READ_SIZE)) {
            status = KEEL_ERROR_MEMORY;
            break;
        }
        unsigned char *piece = bytes->items + bytes->count;
        size_t size = fread(piece, 1, READ_SIZE, file);
        bytes->count += size;
        if (ferror(file) && errno != EINTR)
            status = KEEL_FAIL(KEEL_ERROR_IO, "cannot be read: %s", keel_cause_of(errno).text);
        else if (ferror(file))
            clearerr(file);
        else if (size == READ_SIZE && !piece[0] && !memcmp(piece, piece + 1, size - 1))
            status = KEEL_FAIL(KEEL_ERROR_FORMAT, "this is not text: it is full of zero bytes");
    }
    (void)fclose(file);
    return status;
}

keel_status keel_csv_decode(const keel_csv_load_desc *desc, const keel_allocator *allocator,
                            keel_bytes *buffer, keel_csv_place *start)
{
    static const char mark[] = "\xEF\xBB\xBF";
    source text = {.bytes = desc->bytes, .size = desc->size};
    if (desc->path) {
        KEEL_TRY(read_file(desc->path, allocator, buffer));
        text = (source){.bytes = buffer->items, .size = buffer->count};
    }
    KEEL_TRY(refuse_other_formats(&text));
    find_width(&text);
    if (text.width > 1 ||
        (desc->encoding == KEEL_CSV_WINDOWS_1252 && text.size && !starts_with(&text, mark, 3))) {
        keel_bytes utf8 = {0};
        keel_status status = convert(&text, allocator, &utf8);
        KEEL_ARRAY_RELEASE(allocator, buffer);
        *buffer = utf8;
        KEEL_TRY(status);
        text = (source){.bytes = utf8.items, .size = utf8.count};
    }
    for (; starts_with(&text, mark, 3); text.size -= 3)
        text.bytes += 3;
    if (text.size && text.bytes[text.size - 1] == DOS_END_OF_FILE)
        text.size--;
    *start = (keel_csv_place){(const char *)text.bytes, (const char *)text.bytes + text.size, 1};
    return KEEL_OK;
}
