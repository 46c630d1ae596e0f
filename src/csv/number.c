/* Numbers as CSV text. The C library does the hard roundings, but never sees or supplies a decimal
 * mark that counts, so its locale does not matter. */
#include "csv/number.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_EXPONENT = 1000000000,
    PRINTF_DIGITS = 6,
    EXACT_POWERS = 22,
    EXACT_FLOAT_POWERS = 10
};

static const double powers[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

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
            /* Only whether the rest is zero can still change the rounding. */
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

/* Reads what follows a first group of digits: threes, or India's twos and then a three. */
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
        long exponent = 0;
        for (; is_digit(*text); text++)
            exponent =
                exponent < LARGEST_EXPONENT / 10 ? exponent * 10 + (*text - '0') : LARGEST_EXPONENT;
        number->exponent += negative ? -exponent : exponent;
    }
    /* R writes an exact 1.2e+07 where that is shorter than the digits. A spreadsheet's rounding has
     * a capital E, and printf's has six digits. */
    bool as_r_writes = lower_case && number->count < PRINTF_DIGITS &&
                       text - start < (long)number->count + number->exponent;
    number->rounded = fraction && number->count && number->exponent > 0 && !as_r_writes;
    for (; number->count && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    if (!number->count)
        number->exponent = 0;
    return !*text;
}

static uint64_t digits_value(const keel_csv_number *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < number->count; i++)
        value = value * 10 + (uint64_t)(number->digits[i] - '0');
    return value;
}

/* Where both the digits and the power of ten are exact, one operation rounds correctly. A double
 * has over twice a float's bits, so rounding its result again does no harm. */
static bool is_quick(size_t digits, long exponent, bool single)
{
    return FLT_EVAL_METHOD == 0 && digits <= (single ? FLT_DIG + 1 : DBL_DIG) &&
           labs(exponent) <= (single ? EXACT_FLOAT_POWERS : EXACT_POWERS);
}

static double scale(double digits, long exponent, bool single)
{
    double value = exponent < 0 ? digits / powers[-exponent] : digits * powers[exponent];
    return single ? (float)value : value;
}

static double magnitude_of(const keel_csv_number *number, bool single)
{
    if (is_quick(number->count, number->exponent, single))
        return scale((double)digits_value(number), number->exponent, single);
    char text[KEEL_NUMBER_DIGITS + KEEL_NUMBER_TEXT + 2];
    memcpy(text, number->digits, number->count);
    char *end = text + number->count;
    *end++ = 'e';
    end += keel_number_write_integer((uint64_t)labs(number->exponent), number->exponent < 0, end);
    *end = '\0';
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

/* Text means the nearest value, whatever rounding the program computes with. Returns the mode to
 * give to restore_rounding(). */
static int round_to_nearest(void)
{
    int mode = fegetround();
    if (mode != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    return mode;
}

static void restore_rounding(int mode)
{
    if (mode != FE_TONEAREST)
        fesetround(mode);
}

double keel_csv_number_to_real(const keel_csv_number *number, bool single)
{
    int mode = round_to_nearest();
    volatile double magnitude = magnitude_of(number, single); /* Computed before the mode ends. */
    restore_rounding(mode);
    return number->negative ? -magnitude : magnitude;
}

bool keel_csv_number_to_integer(const keel_csv_number *number, uint64_t *magnitude)
{
    uint64_t value = 0;
    for (size_t i = 0; i < number->count + (size_t)number->exponent; i++) {
        unsigned digit = i < number->count ? (unsigned)(number->digits[i] - '0') : 0;
        if (value > (UINT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *magnitude = value;
    return true;
}

size_t keel_number_write_integer(uint64_t magnitude, bool negative, char *text)
{
    char reversed[KEEL_NUMBER_TEXT];
    size_t count = 0;
    do
        reversed[count++] = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (negative)
        reversed[count++] = '-';
    for (size_t i = 0; i < count; i++)
        text[i] = reversed[count - 1 - i];
    return count;
}

/* Finds the digits of a positive value that has few, as counts and measurements do. */
static bool find_short_digits(double value, bool single, keel_csv_number *number)
{
    double limit = powers[single ? FLT_DIG : DBL_DIG];
    for (long places = 0; is_quick(1, places, single) && value * powers[places] < limit; places++) {
        uint64_t digits = (uint64_t)llround(value * powers[places]);
        if (scale((double)digits, -places, single) == value) {
            number->count = keel_number_write_integer(digits, false, number->digits);
            number->exponent = -places;
            return true;
        }
    }
    return false;
}

static void find_digits(double value, bool single, keel_csv_number *number)
{
    /* Up to this many digits always read back as themselves, so fewer show as trailing zeros. */
    int count = single ? FLT_DIG : DBL_DIG;
    if (value < (single ? FLT_MIN : DBL_MIN))
        count = 1;
    for (;; count++) {
        char text[2 * KEEL_NUMBER_TEXT];
        (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
        const char *exponent = strrchr(text, 'e');
        number->count = (size_t)count;
        number->digits[0] = text[0];
        memcpy(number->digits + 1, exponent - (count - 1), (size_t)count - 1);
        number->exponent = strtol(exponent + 1, NULL, 10) - (count - 1);
        if (count == (single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG) ||
            magnitude_of(number, single) == value)
            return;
    }
}

static char *append(char *end, const char *text, size_t size)
{
    memcpy(end, text, size);
    return end + size;
}

static char *lay_out(const keel_csv_number *number, char mark, char *end)
{
    static const char zeros[] = "0000000000000000";
    long point = (long)number->count + number->exponent;
    bool scientific = point > (long)sizeof zeros - 1 || point < -3;
    if (!scientific && number->exponent >= 0)
        return append(append(end, number->digits, number->count), zeros, (size_t)number->exponent);
    size_t whole = scientific ? 1 : point > 0 ? (size_t)point : 0;
    end = whole ? append(end, number->digits, whole) : append(end, zeros, 1);
    if (whole < number->count)
        *end++ = mark;
    if (!whole)
        end = append(end, zeros, (size_t)-point);
    end = append(end, number->digits + whole, number->count - whole);
    if (!scientific)
        return end;
    *end++ = 'e';
    return end + keel_number_write_integer((uint64_t)labs(point - 1), point < 1, end);
}

size_t keel_number_write_real(double value, bool single, char mark, char *text)
{
    if (isnan(value))
        return (size_t)(append(text, "nan", 3) - text);
    char *end = signbit(value) ? append(text, "-", 1) : text;
    if (isinf(value) || value == 0)
        return (size_t)((value == 0 ? append(end, "0", 1) : append(end, "inf", 3)) - text);
    keel_csv_number number;
    int mode = round_to_nearest();
    if (!find_short_digits(fabs(value), single, &number))
        find_digits(fabs(value), single, &number);
    restore_rounding(mode);
    for (; number.count > 1 && number.digits[number.count - 1] == '0'; number.count--)
        number.exponent++;
    return (size_t)(lay_out(&number, mark, end) - text);
}
