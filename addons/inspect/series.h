/* Plots: a number for each recent frame, sampled while a page asks for it. */
#ifndef KEEL_ADDONS_INSPECT_SERIES_H
#define KEEL_ADDONS_INSPECT_SERIES_H

#include "addons/inspect/call.h"

enum {
    KEEL_INSPECT_MOST_PLOTS = 32 /* Of all pages together. */
};

typedef struct keel_inspect_series {
    struct keel_inspect_plot *plots[KEEL_INSPECT_MOST_PLOTS];
    size_t count;
    /* Of the request under way. */
    uint64_t fill_before; /* The history has been read for this frame and later ones. */
    double fill_seconds;
} keel_inspect_series;

/* Samples the present frame for each plot, and drops the plots that no page has asked for
 * recently. */
void keel_inspect_series_sample(keel_inspector *inspector);

void keel_inspect_series_drop_after(keel_inspect_series *series, uint64_t frame);
void keel_inspect_series_clear(keel_inspector *inspector);

/* {plots: [{id, type, path} or {count: type}], since} gives {frames, values}: for each plot
 * a number or null for each frame from `since`, or the earliest known, to the present. */
keel_inspect_answer_fn keel_inspect_answer_series;

#endif
