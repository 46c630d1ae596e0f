/* Turning scalars into the words of keys, and back. */
#include "property/key.h"

#include <float.h>
#include <math.h>

#define SIGN ((uint64_t)1 << 63)
#define NAN_WORD UINT64_MAX

static uint64_t word_of_real(double real)
{
    if (isnan(real))
        return NAN_WORD;
    if (real == 0)
        return SIGN;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

static double real_of_word(uint64_t word)
{
    uint64_t bits = word & SIGN ? word ^ SIGN : ~word;
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* The first character is the highest byte, so that words sort as their texts do. */
uint64_t keel_key_word_of_text(const char *text, size_t size)
{
    uint64_t word = 0;
    for (unsigned i = 0; i < size && text[i]; i++)
        word |= (uint64_t)(unsigned char)text[i] << (56 - 8 * i);
    return word;
}

uint64_t keel_key_part_read_text_or_real(keel_key_part part, const unsigned char *value)
{
    const unsigned char *at = value + part.offset;
    if (part.scalar == KEEL_SCALAR_CHAR)
        return memchr(at - part.lead, 0, part.lead)
                   ? 0
                   : keel_key_word_of_text((const char *)at, part.size);
    float narrow;
    double wide;
    if (part.scalar == KEEL_SCALAR_F32)
        return memcpy(&narrow, at, sizeof narrow), word_of_real(narrow);
    return memcpy(&wide, at, sizeof wide), word_of_real(wide);
}

void keel_key_part_write(keel_key_part part, uint64_t word, unsigned char *value)
{
    unsigned char *at = value + part.offset;
    uint64_t bits = word ^ keel_key_part_bias(part);
    if (part.scalar == KEEL_SCALAR_CHAR)
        for (unsigned i = 0; i < part.size; i++)
            at[i] = (unsigned char)(word >> (56 - 8 * i));
    else if (part.scalar == KEEL_SCALAR_F32)
        memcpy(at, &(float){(float)real_of_word(word)}, sizeof(float));
    else if (part.scalar == KEEL_SCALAR_F64)
        memcpy(at, &(double){real_of_word(word)}, sizeof(double));
    else if (part.size == 1)
        *at = part.scalar == KEEL_SCALAR_BOOL ? bits != 0 : (unsigned char)bits;
    else if (part.size == 2)
        memcpy(at, &(uint16_t){(uint16_t)bits}, 2);
    else if (part.size == 4)
        memcpy(at, &(uint32_t){(uint32_t)bits}, 4);
    else
        memcpy(at, &bits, 8);
}

double keel_key_part_number(keel_key_part part, uint64_t word)
{
    if (keel_key_part_is_real(part))
        return real_of_word(word);
    return keel_key_part_is_signed(part) ? (double)(int64_t)(word - keel_key_part_bias(part))
                                         : (double)word;
}

/* `whole` is an integer that the part can hold. */
static uint64_t word_of_whole(keel_key_part part, double whole)
{
    return keel_key_part_is_signed(part) ? (uint64_t)(int64_t)whole + keel_key_part_bias(part)
                                         : (uint64_t)whole;
}

bool keel_key_part_bound(keel_key_part part, double low, double high, uint64_t *first,
                         uint64_t *last)
{
    if (keel_key_part_is_real(part)) {
        /* A float that was set to 0.1 is in a range that ends at 0.1. */
        bool narrow = part.scalar == KEEL_SCALAR_F32;
        *first = word_of_real(narrow && fabs(low) <= FLT_MAX ? (float)low : low);
        *last = word_of_real(narrow && fabs(high) <= FLT_MAX ? (float)high : high);
        return low <= high;
    }
    uint64_t greatest = UINT64_MAX >> (64 - 8 * part.size);
    double least = -(double)keel_key_part_bias(part);
    double past = least + 2 * (double)((greatest >> 1) + 1);
    low = ceil(low);
    high = floor(high);
    if (low > high || low >= past || high < least)
        return false;
    *first = low > least ? word_of_whole(part, low) : 0;
    *last = high < past ? word_of_whole(part, high) : greatest;
    return true;
}
