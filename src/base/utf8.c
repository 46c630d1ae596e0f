/* Checking UTF-8 text. */
#include "base/utf8.h"

size_t keel_utf8_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t point = (unsigned char)*text;
    if (point < 0x80)
        return 1;
    if (point < 0xC0 || point >= 0xF8)
        return 0;
    size_t length = 2U + (point >= 0xE0) + (point >= 0xF0);
    point &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3F);
    }
    bool surrogate = point - KEEL_SURROGATE < 2 * KEEL_SURROGATE_SPAN;
    return point >= least[length] && point <= KEEL_LAST_CODE_POINT && !surrogate ? length : 0;
}

bool keel_utf8_is_valid(const char *text)
{
    for (size_t length; *text; text += length) {
        length = keel_utf8_length(text);
        if (!length)
            return false;
    }
    return true;
}
