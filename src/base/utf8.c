/* The library's one check of UTF-8 text. mbrtowc() would depend on the locale. */
#include "base/utf8.h"

enum {
    FIRST_SURROGATE = 0xD800,
    LAST_SURROGATE = 0xDFFF,
    LAST_CODE_POINT = 0x10FFFF
};

size_t keel_utf8_decode(const char *text, size_t size, uint32_t *code)
{
    /* By length: a smaller code point has a shorter encoding, which is the only valid one. */
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)*text;
    if (*code < 0x80)
        return 1;
    size_t length = 2U + (*code >= 0xE0) + (*code >= 0xF0);
    if (*code < 0xC0 || *code >= 0xF8 || length > size)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = *code >= FIRST_SURROGATE && *code <= LAST_SURROGATE;
    return *code >= least[length] && *code <= LAST_CODE_POINT && !surrogate ? length : 0;
}

bool keel_utf8_is_valid(const char *text)
{
    uint32_t code;
    for (size_t length; *text; text += length) {
        length = keel_utf8_decode(text, SIZE_MAX, &code);
        if (!length)
            return false;
    }
    return true;
}
