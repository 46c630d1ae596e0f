/* Platform: the "C" locale for the calling thread alone. Jansson and the C library spell numbers by
 * the locale, and Jansson 2.14 aborts on a decimal point of several bytes. */
#ifndef KEEL_ADDONS_JSON_C_LOCALE_H
#define KEEL_ADDONS_JSON_C_LOCALE_H

#include "addons/json/failure.h"

#include <locale.h>

/* Sets `outer` to what keel_json_leave_c_locale() needs. No user's code may run in between. */
static inline keel_status keel_json_enter_c_locale(locale_t *outer)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return KEEL_JSON_NO_MEMORY;
    *outer = uselocale(plain);
    return KEEL_OK;
}

static inline void keel_json_leave_c_locale(locale_t outer)
{
    freelocale(uselocale(outer));
}

#endif
