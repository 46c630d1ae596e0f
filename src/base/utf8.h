/* The library's one check of UTF-8 text. */
#ifndef KEEL_SRC_BASE_UTF8_H
#define KEEL_SRC_BASE_UTF8_H

#include <keel/base.h>

/* Returns the length in bytes of the character that `text` starts with, and stores its code point.
 * Returns 0 if the bytes are not valid UTF-8. It reads at most `size` bytes, which is at least 1,
 * and never reads past a zero byte, so pass SIZE_MAX for a C string. */
size_t keel_utf8_decode(const char *text, size_t size, uint32_t *code);

/* Whether a whole C string is valid UTF-8. */
bool keel_utf8_is_valid(const char *text);

#endif
