/* The text of a search, as terms that an entity must all meet. */
#ifndef KEEL_ADDONS_INSPECT_SEARCH_TERMS_H
#define KEEL_ADDONS_INSPECT_SEARCH_TERMS_H

#include "addons/inspect/call.h"

enum {
    KEEL_INSPECT_MOST_TERMS = 16,
    KEEL_INSPECT_SEARCH_LENGTH = 1024
};

/* The result of comparing a field's value with a term's. An operator is the set of the results that
 * it accepts. */
typedef enum keel_inspect_order {
    KEEL_INSPECT_LESS = 1,
    KEEL_INSPECT_EQUAL = 2,
    KEEL_INSPECT_GREATER = 4,
    KEEL_INSPECT_UNORDERED = 8 /* Just one of them is a NaN. */
} keel_inspect_order;

typedef enum keel_inspect_term_kind {
    KEEL_INSPECT_TERM_WORD,      /* The name contains `word`, or the entity has `type`. */
    KEEL_INSPECT_TERM_INDEX,     /* #index */
    KEEL_INSPECT_TERM_COMPARISON /* Type.path OP value */
} keel_inspect_term_kind;

typedef struct keel_inspect_term {
    keel_inspect_term_kind kind;
    const char *word;
    const keel_type *type; /* Null for a word that names none. */
    uint32_t index;
    keel_path field;
    unsigned orders;
    keel_datum value;
} keel_inspect_term;

typedef struct keel_inspect_terms {
    keel_inspect_term items[KEEL_INSPECT_MOST_TERMS];
    size_t count;
    char words[2 * KEEL_INSPECT_SEARCH_LENGTH + 2]; /* What the terms point to. */
} keel_inspect_terms;

keel_status keel_inspect_parse_search(keel_inspect_call *call, const char *text,
                                      keel_inspect_terms *terms);

/* Whether `text` starts with `part`, ignoring the case of ASCII letters. strncasecmp() would depend
 * on the locale. */
bool keel_inspect_starts_with(const char *text, const char *part);

#endif
