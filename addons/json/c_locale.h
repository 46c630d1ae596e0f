/* Platform: the "C" locale for the calling thread alone. Jansson reads numbers by the locale, and
 * version 2.14 aborts on a decimal point of several bytes. */
#ifndef KEEL_ADDONS_JSON_C_LOCALE_H
#define KEEL_ADDONS_JSON_C_LOCALE_H

#include "addons/json/failure.h"

#include <locale.h>

#ifdef _WIN32

#include <stdio.h>

typedef struct keel_json_locale {
    int scope; /* -1 if nothing was changed. */
    char name[256];
} keel_json_locale;

/* msvcrt.dll has no per-thread locales, so nothing changes there. Its decimal marks all have one
 * byte, which Jansson handles. */
static inline keel_status keel_json_enter_c_locale(keel_json_locale *outer)
{
    outer->scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    if (outer->scope != -1) {
        (void)snprintf(outer->name, sizeof outer->name, "%s", setlocale(LC_NUMERIC, NULL));
        (void)setlocale(LC_NUMERIC, "C");
    }
    return KEEL_OK;
}

static inline void keel_json_leave_c_locale(keel_json_locale outer)
{
    if (outer.scope != -1) {
        (void)setlocale(LC_NUMERIC, outer.name);
        _configthreadlocale(outer.scope);
    }
}

#else

#ifdef __APPLE__
#include <xlocale.h>
#endif

typedef locale_t keel_json_locale;

/* Sets `outer` to what keel_json_leave_c_locale() needs. No user's code may run in between. */
static inline keel_status keel_json_enter_c_locale(keel_json_locale *outer)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return KEEL_JSON_NO_MEMORY;
    *outer = uselocale(plain);
    return KEEL_OK;
}

static inline void keel_json_leave_c_locale(keel_json_locale outer)
{
    freelocale(uselocale(outer));
}

#endif

#endif
