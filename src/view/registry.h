/* The process's views, checked and flattened. Records never change or move. */
#ifndef KEEL_SRC_VIEW_REGISTRY_H
#define KEEL_SRC_VIEW_REGISTRY_H

#include <keel/view.h>

typedef struct keel_flat_term {
    const keel_type *type;
    keel_term_kind kind;
    keel_presence presence;
    uint16_t word; /* Where its column's pointer is in a chunk; 0 if it has none. */
    bool single;   /* A unique or a reduction. */
    bool source;   /* It has no column, but a derived or target column comes from its values. */
} keel_flat_term;

/* A term on a derived type. Among the flat terms it is a KEEL_TERM_WITH for each stored source. */
typedef struct keel_derived_column {
    const keel_type *type;
    uint16_t word; /* As above. */
} keel_derived_column;

/* A term on a component of the entity that a row links to. If it is required, the flat terms have a
 * KEEL_TERM_WITH for the link. */
typedef struct keel_target_column {
    const keel_type *link, *type;
    uint16_t word;                 /* As above. */
    uint8_t link_term, value_term; /* The held terms of those two types. */
    bool required;
} keel_target_column;

/* An inbox term. It is not among the flat terms. */
typedef struct keel_inbox_column {
    const keel_type *type;
    uint16_t word; /* As above. */
    bool required;
    uint8_t key_term;
    keel_scalar key; /* The type of `key_term`'s values, or none if the address is the entity. */
} keel_inbox_column;

/* Sets of a view's flat terms. */
typedef struct keel_term_masks {
    uint64_t all, required, without;
    uint64_t flagged; /* KEEL_TERM_WRITE_SOME */
    uint64_t either;  /* The first of each either-set. */
    uint64_t rows;    /* Those that need an entity's row, for a column or a stamp. */
} keel_term_masks;

typedef struct keel_view_record {
    keel_view view; /* With registered types and views in its terms. */
    keel_flat_term *terms;
    size_t term_count;
    /* `term_count`, plus the terms after those, which target columns read. A loop borrows and holds
     * the types of all these held terms, but its join matches only the first `term_count`. */
    size_t held_count;
    keel_term_masks masks;
    keel_derived_column *derived;
    size_t derived_count;
    keel_target_column *targets;
    size_t target_count;
    keel_inbox_column *inboxes;
    size_t inbox_count;
    uint16_t *headers; /* Where each keel_chunk is in a chunk: 0, then those of nested views. */
    size_t header_count;
    size_t chunk_size;
    size_t depth;
    /* The term whose storage `first_row` counts in, or -1 for the lead term. */
    int first_column;
    const keel_type *ordered_by; /* If set, a required term on this type leads. */
    bool filtered;               /* It has a tracking or an inbox term, so each pass may differ. */
    bool picks_rows;    /* An entity's set of types is not enough to tell whether it matches. */
    bool needs_targets; /* Some target column is required. */
    bool single;        /* All its terms are on uniques or reductions. */
    bool writes;
    bool has_lead; /* If false, the view can only be nested in others. */
} keel_view_record;

/* A view's record, registering it if need be. Null, with the error set, if it is null or refused.
 */
const keel_view_record *keel_view_record_of(const keel_view *view);

static inline bool keel_term_writes(keel_term_kind kind)
{
    return kind == KEEL_TERM_WRITE || kind == KEEL_TERM_WRITE_SOME;
}

static inline bool keel_term_is_filter(keel_term_kind kind)
{
    return kind >= KEEL_TERM_INSERTED && kind <= KEEL_TERM_CHANGED;
}

/* Whether it looks at rows' values or stamps, and not just at which entities have one. */
static inline bool keel_term_reads_rows(const keel_flat_term *term)
{
    return term->word || term->source || keel_term_is_filter(term->kind);
}

static inline bool keel_term_needs_unique(const keel_flat_term *term)
{
    return term->single && term->word && term->presence == KEEL_PRESENCE_REQUIRED;
}

/* How many terms, from `first`, must match as one: more than 1 for an either-set. */
static inline size_t keel_view_set_size(const keel_view_record *view, size_t first)
{
    size_t end = first + 1;
    while (end < view->term_count && view->terms[end].presence == KEEL_PRESENCE_OR)
        end++;
    return end - first;
}

/* Whether every entity that matches the set is in one of its storages. */
bool keel_view_set_can_lead(const keel_view_record *view, size_t first);

#endif
