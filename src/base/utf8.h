/* Checking UTF-8 text. */
#ifndef KEEL_SRC_BASE_UTF8_H
#define KEEL_SRC_BASE_UTF8_H

#include <keel/base.h>

enum {
    KEEL_SURROGATE = 0xD800,
    KEEL_SURROGATE_SPAN = 0x400, /* Of the high ones, and of the low ones after them. */
    KEEL_LAST_CODE_POINT = 0x10FFFF
};

/* The length of the UTF-8 character at `text`, which is terminated; 0 if there is none. */
size_t keel_utf8_length(const char *text);
bool keel_utf8_is_valid(const char *text);

#endif
