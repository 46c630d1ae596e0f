/* Writing and parsing little-endian bytes. The first failure sticks, with the thread's error set,
 * so a caller may check `status` once, after a run of calls. A failed parser yields zeros. */
#ifndef KEEL_SRC_SERIAL_WIRE_H
#define KEEL_SRC_SERIAL_WIRE_H

#include "base/array.h"

#include <string.h>

typedef struct keel_writer {
    keel_bytes bytes;
    const keel_allocator *allocator;
    keel_status status;
} keel_writer;

typedef struct keel_parser {
    const unsigned char *at, *end;
    keel_status status;
    /* Optional. Makes at least `size` bytes lie between `at` and `end`. */
    keel_status (*refill)(struct keel_parser *parser, size_t size);
} keel_parser;

/* A name as it was parsed. */
typedef struct keel_name {
    char text[KEEL_MAX_NAME + 1];
} keel_name;

static inline bool keel_is_little_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one;
}

/* Copies `count` numbers of `width` bytes, between this machine's order and little-endian. */
static inline void keel_copy_little(void *to, const void *from, size_t count, size_t width)
{
    if (keel_is_little_endian()) {
        if (count)
            memcpy(to, from, count * width);
        return;
    }
    for (size_t at = 0; at < count * width; at += width)
        for (size_t i = 0; i < width; i++)
            ((unsigned char *)to)[at + i] = ((const unsigned char *)from)[at + width - 1 - i];
}

/* Appends `size` bytes for the caller to fill, or returns null. */
unsigned char *keel_write_room(keel_writer *out, size_t size);
void keel_write_bytes(keel_writer *out, const void *bytes, size_t size);
void keel_write_u8(keel_writer *out, uint8_t number);
void keel_write_u32(keel_writer *out, uint32_t number);
void keel_write_u64(keel_writer *out, uint64_t number);
void keel_write_f64(keel_writer *out, double number);
/* Of 0 to KEEL_MAX_NAME bytes. */
void keel_write_name(keel_writer *out, const char *name);

static inline keel_parser keel_parser_of(const unsigned char *bytes, size_t size)
{
    return (keel_parser){.at = bytes, .end = size ? bytes + size : bytes};
}

/* How many bytes can be parsed without a refill. Check a count against it before allocating for
 * that many. */
static inline size_t keel_parser_left(const keel_parser *in)
{
    return in->at == in->end ? 0 : (size_t)(in->end - in->at);
}

/* Fails the parser with KEEL_ERROR_FORMAT, unless it has failed already. Returns its status. */
keel_status keel_parser_refuse(keel_parser *in, const char *format, ...) KEEL_PRINTF_(2, 3);

/* The next `size` bytes, which last until the next call; or null. */
const unsigned char *keel_parse_bytes(keel_parser *in, size_t size);
uint8_t keel_parse_u8(keel_parser *in);
uint32_t keel_parse_u32(keel_parser *in);
uint64_t keel_parse_u64(keel_parser *in);
double keel_parse_f64(keel_parser *in);
void keel_parse_name(keel_parser *in, keel_name *name);

#endif
