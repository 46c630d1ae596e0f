/* Buffered output for reports, with escaping for each format and numbers free of the locale. */
#ifndef KEEL_SCHEDULER_REPORT_OUTPUT_H
#define KEEL_SCHEDULER_REPORT_OUTPUT_H

#include "scheduler/report/summary.h"

enum {
    KEEL_OUTPUT_BUFFER = 4096,
    KEEL_NUMBER_SIZE = 32
};

/* A report that is being written. It keeps its first failure, and drops the rest of the output. */
typedef struct keel_output {
    keel_report_format format;
    keel_world *world;
    keel_write_fn write;
    void *user;
    keel_error error;
    size_t count;
    char buffer[KEEL_OUTPUT_BUFFER];
} keel_output;

/* A number as text, to pass as a "%s" in the same expression. */
typedef struct keel_number_text {
    char text[KEEL_NUMBER_SIZE];
} keel_number_text;

/* A number with exactly `decimals` decimals, at most 3, so that columns line up. `value` is not
 * negative. */
keel_number_text keel_fixed_decimals(double value, int decimals);

/* Three figures and a unit, such as "12.3 us". */
keel_number_text keel_duration(double seconds);

void keel_output_bytes(keel_output *out, const char *bytes, size_t size);

/* For short text of our own: never a name, and never a floating-point number. */
void keel_output_print(keel_output *out, const char *format, ...) KEEL_PRINTF_(2, 3);

/* A user's text, escaped to stand between the format's quotes. Bad UTF-8 becomes U+FFFD. */
void keel_output_name(keel_output *out, const char *name);

/* The same with its quotes, after `lead`. */
void keel_output_string(keel_output *out, const char *lead, const char *text);

/* The edge's sentence, escaped likewise. */
void keel_output_reason(keel_output *out, const keel_plan *plan, const keel_edge *edge);

/* What keel_plan_describe_step() says, escaped likewise. */
void keel_output_description(keel_output *out, const keel_plan *plan, size_t step);

/* A step's name, and its kind where that is not plain. */
void keel_output_step(keel_output *out, const keel_plan_node *node);

/* Unless `status` is KEEL_OK, stores the calling thread's latest failure in `out`. Returns whether
 * `out` has had no failure so far. */
bool keel_output_check(keel_output *out, keel_status status);

/* Writes what is left in the buffer, and returns the first failure. */
keel_status keel_output_end(keel_output *out);

extern const char *const keel_step_kind_names[];
extern const char *const keel_outcome_names[];
extern const char *const keel_perf_event_names[];

/* The formats. */
void keel_write_text(keel_output *out, const keel_summary *summary);
void keel_write_dot(keel_output *out, const keel_summary *summary);
void keel_write_json(keel_output *out, const keel_summary *summary);
void keel_write_trace(keel_output *out, const keel_summary *summary);

/* The sections on the order of rows. The JSON one writes a comma and one key of an object. */
void keel_write_arrangement_text(keel_output *out);
void keel_write_arrangement_json(keel_output *out);

/* The sections on confined systems, likewise. */
void keel_write_confinement_text(keel_output *out, const keel_plan *plan);
void keel_write_confinement_json(keel_output *out, const keel_plan *plan);

/* The HTML page, which embed.sh makes from page.html. */
extern const unsigned char keel_report_page[];

#endif
