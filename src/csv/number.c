/* Numbers as CSV text. This file checks a cell's form and places the decimal mark. The C library
 * does every conversion, on digits and an exponent alone, as in 615e-1, which no locale affects.
 * The calls that take a locale would need a second path, as msvcrt.dll has no _strtof_l(). */
#include "csv/number.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_EXPONENT = 1000000000,
    PRINTF_DIGITS = 6,
    INTEGER_DIGITS = 20 /* Of UINT64_MAX. */
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

const char *keel_csv_number_read_sign(const char *text, bool *negative)
{
    bool typeset = text[0] == '\xE2' && !strncmp(text, "\xE2\x88\x92", 3);
    *negative = typeset || *text == '-';
    return text + (typeset ? 3 : *negative || *text == '+');
}

/* The length of the thousands separator at `text`, or 0. */
static size_t separator_length(const char *text, char mark)
{
    /* The no-break, narrow no-break and thin spaces, and the typeset apostrophe. */
    static const char *const wide[] = {"\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99"};
    if (*text == (mark == '.' ? ',' : '.') || *text == ' ' || *text == '\'')
        return 1;
    for (size_t i = 0; (*text & 0x80) && i < sizeof wide / sizeof *wide; i++)
        if (!strncmp(text, wide[i], strlen(wide[i])))
            return strlen(wide[i]);
    return 0;
}

/* Appends the digits at `*text`, and returns how many there were. */
static size_t read_digits(const char **text, keel_csv_number *number)
{
    const char *start = *text;
    const char *at = start;
    for (; is_digit(*at); at++) {
        if (number->count == KEEL_NUMBER_DIGITS) {
            /* Further digits affect the rounding only by whether any of them is not zero. */
            number->exponent++;
            if (*at != '0')
                number->digits[KEEL_NUMBER_DIGITS - 1] = '1';
        } else if (number->count || *at != '0') {
            number->digits[number->count++] = *at;
        }
    }
    *text = at;
    return (size_t)(at - start);
}

/* Reads the thousands groups after the first: groups of three digits, or as in India, groups of two
 * and a last one of three. Returns false if they are malformed. */
static bool read_groups(const char **text, char mark, size_t first_size, keel_csv_number *number)
{
    const char *separator = *text;
    size_t length = separator_length(separator, mark);
    if (!length)
        return true;
    size_t last = 0;
    size_t inner = 0;
    while (!strncmp(*text, separator, length)) {
        if (last && (last > 3 || last < 2 || (inner && last != inner)))
            return false;
        inner = last;
        *text += length;
        last = read_digits(text, number);
        if (!last)
            return false;
    }
    return last == 3 && first_size && first_size <= (inner ? inner : 3) &&
           *(separator - first_size) != '0';
}

/* Also terminates the digits. */
static void drop_trailing_zeros(keel_csv_number *number)
{
    for (; number->count && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    if (!number->count)
        number->exponent = 0;
    number->digits[number->count] = '\0';
}

bool keel_csv_number_read(const char *text, char mark, keel_csv_number *number)
{
    number->count = 0;
    number->exponent = 0;
    text = keel_csv_number_read_sign(text, &number->negative);
    const char *start = text;
    size_t whole = read_digits(&text, number);
    if (!read_groups(&text, mark, whole, number))
        return false;
    size_t fraction = 0;
    if (*text == mark) {
        text++;
        fraction = read_digits(&text, number);
    }
    if (whole + fraction == 0 || whole + fraction > LARGEST_EXPONENT)
        return false;
    number->exponent -= (long)fraction;
    bool lower_case = *text == 'e';
    if (lower_case || *text == 'E') {
        bool negative;
        text = keel_csv_number_read_sign(text + 1, &negative);
        if (!is_digit(*text))
            return false;
        char *end;
        long exponent = strtol(text, &end, 10);
        exponent = exponent < LARGEST_EXPONENT ? exponent : LARGEST_EXPONENT;
        text = end;
        number->exponent += negative ? -exponent : exponent;
    }
    /* R writes an exact integer as 1.2e+07 where that is shorter than its digits. A number that a
     * spreadsheet rounded has a capital E, and one that printf rounded has six digits. */
    bool as_r_writes = lower_case && number->count < PRINTF_DIGITS &&
                       text - start < (long)number->count + number->exponent;
    number->rounded = fraction && number->count && number->exponent > 0 && !as_r_writes;
    drop_trailing_zeros(number);
    return !*text;
}

static double magnitude_of(const keel_csv_number *number, bool single)
{
    char text[KEEL_NUMBER_DIGITS + KEEL_NUMBER_TEXT];
    (void)snprintf(text, sizeof text, "0%se%ld", number->digits, number->exponent);
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

/* The C library follows the thread's rounding mode, but text always means the nearest value.
 * Returns the previous mode. */
static int set_rounding(int mode)
{
    int previous = fegetround();
    if (previous != mode)
        fesetround(mode);
    return previous;
}

double keel_csv_number_to_real(const keel_csv_number *number, bool single)
{
    int mode = set_rounding(FE_TONEAREST);
    double magnitude = magnitude_of(number, single);
    set_rounding(mode);
    return number->negative ? -magnitude : magnitude;
}

bool keel_csv_number_to_integer(const keel_csv_number *number, uint64_t *magnitude)
{
    char text[INTEGER_DIGITS + 1] = "";
    if (number->count + (size_t)number->exponent > INTEGER_DIGITS)
        return false;
    memcpy(text, number->digits, number->count);
    memset(text + number->count, '0', (size_t)number->exponent);
    errno = 0;
    *magnitude = strtoull(text, NULL, 10);
    return errno != ERANGE;
}

size_t keel_number_write_integer(uint64_t magnitude, bool negative, char *text)
{
    return (size_t)snprintf(text, KEEL_NUMBER_TEXT, "%s%" PRIu64, negative ? "-" : "", magnitude);
}

/* Finds the fewest digits that read back as `value`, which is positive and finite. */
static void find_digits(double value, bool single, keel_csv_number *number)
{
    /* Up to DBL_DIG digits always read back unchanged, so a normal value that needs fewer shows
     * them followed by zeros. A subnormal one has less precision. */
    int count = single ? FLT_DIG : DBL_DIG;
    if (value < (single ? FLT_MIN : DBL_MIN))
        count = 1;
    int mode = set_rounding(FE_TONEAREST);
    do {
        /* The locale's decimal mark, of any length, follows the first digit and is left behind. */
        char text[2 * KEEL_NUMBER_TEXT];
        (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
        const char *exponent = strrchr(text, 'e');
        number->count = (size_t)count;
        number->digits[0] = text[0];
        memcpy(number->digits + 1, exponent - (count - 1), (size_t)count - 1);
        number->exponent = strtol(exponent + 1, NULL, 10) - (count - 1);
        drop_trailing_zeros(number);
    } while (count++ < (single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG) &&
             magnitude_of(number, single) != value);
    set_rounding(mode);
}

size_t keel_number_write_real(double value, bool single, char mark, char *text)
{
    static const char zeros[] = "0000000000000000";
    const size_t room = KEEL_NUMBER_TEXT;
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    if (!isfinite(value) || value == 0)
        return (size_t)snprintf(text, room, "%s%s", sign,
                                isnan(value)   ? "nan"
                                : isinf(value) ? "inf"
                                               : "0");
    keel_csv_number number;
    find_digits(fabs(value), single, &number);
    const char *digits = number.digits;
    int count = (int)number.count;
    int whole = count + (int)number.exponent; /* Digits before the mark. */
    if (whole > (int)sizeof zeros - 1 || whole < -3)
        return (size_t)snprintf(text, room, "%s%c%.*s%se%d", sign, digits[0], count > 1,
                                (char[]){mark, '\0'}, digits + 1, whole - 1);
    if (whole <= 0)
        return (size_t)snprintf(text, room, "%s0%c%.*s%s", sign, mark, -whole, zeros, digits);
    if (whole >= count)
        return (size_t)snprintf(text, room, "%s%s%.*s", sign, digits, whole - count, zeros);
    return (size_t)snprintf(text, room, "%s%.*s%c%s", sign, whole, digits, mark, digits + whole);
}
