/* Reading a CSV file's bytes and converting them to UTF-8 with iconv(). */
#include "base/error.h"
#include "csv/text.h"
#include "platform/files.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum {
    READ_SIZE = 1 << 16,
    BYTE_ORDER_MARK = 0xFEFF,
    NEVER_IN_UTF8 = 0xFF,
    SPARE_BYTES = 8,
    DOS_END_OF_FILE = 0x1A
};

typedef struct source {
    const unsigned char *bytes;
    size_t size;
    size_t width; /* The bytes in a code unit: 1, 2 or 4. */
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

/* UTF-16 and UTF-32 start with a byte order mark, or with two characters from 1 to 255. */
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

/* Replaces a code unit that iconv() refused. Bad UTF-16 or UTF-32 becomes bad UTF-8, so that the
 * error names its cell, and a skipped column may hold it. Some C libraries refuse the five bytes
 * that Windows-1252 leaves undefined. The rest read them as Latin-1, and all platforms must agree.
 */
static void replace_unit(const source *text, char unit, keel_bytes *utf8)
{
    utf8->items[utf8->count++] = text->width > 1 ? NEVER_IN_UTF8 : 0xC2;
    if (text->width == 1)
        utf8->items[utf8->count++] = (unsigned char)unit;
}

static keel_status convert(const source *text, const keel_allocator *allocator, keel_bytes *utf8)
{
    static const char *const names[][2] = {
        {"WINDOWS-1252", "WINDOWS-1252"}, {"UTF-16LE", "UTF-16BE"}, {"UTF-32LE", "UTF-32BE"}};
    const char *name = names[text->width / 2][text->big_endian];
    if (text->size % text->width)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "this %s text ends in the middle of a character: save the file again",
                         name);
    iconv_t converter = iconv_open("UTF-8", name);
    if ((intptr_t)converter == -1 && errno == ENOMEM)
        return KEEL_FAIL(KEEL_ERROR_MEMORY, "out of memory while opening iconv for %s", name);
    if ((intptr_t)converter == -1)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "this system's iconv cannot convert %s: save the file as UTF-8, or "
                         "install the C library's conversion modules",
                         name);
    char *in = (char *)text->bytes;
    size_t left = text->size;
    /* Each round has room for one character at least, and keeps two bytes for a replacement. */
    while (left &&
           KEEL_ARRAY_RESERVE(allocator, utf8, utf8->count + left / text->width + SPARE_BYTES)) {
        char *out = (char *)utf8->items + utf8->count;
        size_t room = utf8->capacity - utf8->count - 2;
        bool refused = iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG;
        utf8->count = (size_t)(out - (char *)utf8->items);
        if (refused) {
            replace_unit(text, *in, utf8);
            in += text->width;
            left -= text->width;
        }
    }
    (void)iconv_close(converter);
    return left ? KEEL_ERROR_MEMORY : KEEL_OK;
}

static keel_status read_file(keel_file file, const keel_allocator *allocator, keel_bytes *bytes)
{
    for (size_t size = 1; size; bytes->count += size) {
        if (!KEEL_ARRAY_RESERVE(allocator, bytes, bytes->count + READ_SIZE))
            return KEEL_ERROR_MEMORY;
        unsigned char *piece = bytes->items + bytes->count;
        int error = keel_file_receive(file, piece, READ_SIZE, &size);
        if (error)
            return KEEL_FAIL(KEEL_ERROR_IO, "cannot be read: %s", keel_cause_of(error).text);
        if (size == READ_SIZE && !piece[0] && !memcmp(piece, piece + 1, size - 1))
            return KEEL_FAIL(KEEL_ERROR_FORMAT, "this is not text: it is full of zero bytes");
    }
    return KEEL_OK;
}

keel_status keel_csv_decode(const keel_csv_load_desc *desc, const keel_allocator *allocator,
                            keel_bytes *buffer, keel_csv_place *start)
{
    static const char mark[] = "\xEF\xBB\xBF";
    source text = {.bytes = desc->bytes, .size = desc->size};
    if (desc->path) {
        keel_file file;
        int error = keel_file_open(desc->path, &file);
        if (error)
            return KEEL_FAIL(KEEL_ERROR_IO, "cannot be opened: %s", keel_cause_of(error).text);
        keel_status status = read_file(file, allocator, buffer);
        keel_file_close(file);
        KEEL_TRY(status);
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
