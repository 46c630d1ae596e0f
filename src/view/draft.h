/* A view that is being checked, before it enters the registry. */
#ifndef KEEL_SRC_VIEW_DRAFT_H
#define KEEL_SRC_VIEW_DRAFT_H

#include "view/registry.h"

enum {
    KEEL_MOST_TARGETS = KEEL_MAX_TERMS / 2, /* Each target column adds two held terms. */
    KEEL_MOST_HEADERS = KEEL_MAX_TERMS + 1
};

/* A view being checked, with room for all that its record will hold. */
typedef struct keel_view_draft {
    keel_view_record record;
    keel_term given[KEEL_MAX_TERMS];
    keel_flat_term terms[KEEL_MAX_TERMS];
    keel_derived_column derived[KEEL_MAX_TERMS]; /* Each adds at least one term. */
    keel_target_column targets[KEEL_MOST_TARGETS];
    keel_inbox_column inboxes[KEEL_MAX_TERMS];
    uint16_t headers[KEEL_MOST_HEADERS];
    char name[KEEL_MAX_NAME + 1];
} keel_view_draft;

/* Checks a view that is nested `depth` deep, counting from 1, and fills a zeroed draft. */
keel_status keel_view_draft_read(keel_view_draft *view, const keel_view *given, size_t depth);

/* The record of a nested view, which is registered if need be; or null, with the error set. */
const keel_view_record *keel_view_record_of_nested(const keel_view *view, size_t depth);

#endif
