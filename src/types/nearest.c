/* The distance between two names: letters dropped, added, changed, or swapped with a neighbour. */
#include "types/nearest.h"

#include <keel/reflect.h>
#include <string.h>

enum {
    LONGEST = KEEL_MAX_NAME, /* Later bytes do not count. */
    EDIT_COST = LONGEST + 1  /* The cost of one edit: more than a wrong case in every letter. */
};

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static unsigned change_cost(char a, char b)
{
    return a == b ? 0 : lower(a) == lower(b) ? 1 : EDIT_COST;
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    /* Row i, at i % 3, has the distances from the first i letters of `a` to each start of `b`. */
    unsigned rows[3][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3];
        const unsigned *two_above = rows[(i + 1) % 3];
        for (size_t k = 0; k <= b_length; k++) {
            if (!i || !k) {
                row[k] = (unsigned)(i + k) * EDIT_COST;
                continue;
            }
            row[k] = least(least(above[k], row[k - 1]) + EDIT_COST,
                           above[k - 1] + change_cost(a[i - 1], b[k - 1]));
            if (i > 1 && k > 1 && lower(a[i - 1]) == lower(b[k - 2]) &&
                lower(a[i - 2]) == lower(b[k - 1]))
                row[k] = least(row[k], two_above[k - 2] + EDIT_COST);
        }
    }
    return rows[a_length % 3][b_length];
}

void keel_nearest_offer(keel_nearest *nearest, const char *name)
{
    unsigned found = distance(nearest->text, nearest->length < LONGEST ? nearest->length : LONGEST,
                              name, strnlen(name, LONGEST));
    if (nearest->name && found >= nearest->distance)
        return;
    nearest->name = name;
    nearest->distance = found;
}

const char *keel_text_nearest(const char *text, const char *const *names, size_t count)
{
    keel_nearest nearest = {.text = text, .length = text ? strnlen(text, LONGEST) : 0};
    for (size_t i = 0; text && names && i < count; i++)
        if (names[i])
            keel_nearest_offer(&nearest, names[i]);
    return nearest.name;
}
