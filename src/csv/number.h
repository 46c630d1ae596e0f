/* Reading and writing numbers as CSV text, in the same way under every locale. */
#ifndef KEEL_SRC_CSV_NUMBER_H
#define KEEL_SRC_CSV_NUMBER_H

#include <keel/base.h>

enum {
    KEEL_NUMBER_TEXT = 40,   /* Room for any number that Keel writes. */
    KEEL_NUMBER_DIGITS = 800 /* More than it takes to tell any two doubles apart. */
};

/* `digits` times ten to the `exponent`. */
typedef struct keel_csv_number {
    bool negative;
    bool rounded; /* Written like 1.23457E+11, so digits may have been lost. */
    long exponent;
    size_t count; /* Of digits, with no zero at either end. */
    char digits[KEEL_NUMBER_DIGITS + 1];
} keel_csv_number;

/* Reads an optional sign, and returns the text after it. */
const char *keel_csv_number_read_sign(const char *text, bool *negative);

/* Reads a whole cell as a number with this decimal mark. The thousands separator may be the other
 * mark, a space or an apostrophe. */
bool keel_csv_number_read(const char *text, char mark, keel_csv_number *number);

/* The nearest double, or float if `single`. Infinite if it is too large. */
double keel_csv_number_to_real(const keel_csv_number *number, bool single);

/* Stores the magnitude of a number whose exponent is not negative. False if it is over 64 bits. */
bool keel_csv_number_to_integer(const keel_csv_number *number, uint64_t *magnitude);

/* Both writers store a C string in `text`, which has KEEL_NUMBER_TEXT bytes, and return its length.
 */
size_t keel_number_write_integer(uint64_t magnitude, bool negative, char *text);

/* Writes the fewest digits that read back as the same double, or the same float if `single`. */
size_t keel_number_write_real(double value, bool single, char mark, char *text);

#endif
