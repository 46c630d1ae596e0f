/* Buffering, numbers and escaping. */
#include "scheduler/report/output.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LINE_SIZE = 512
};

const char *const keel_step_kind_names[] = {"system",  "condition", "delivery",
                                            "barrier", "flush",     "pipeline"};
const char *const keel_outcome_names[] = {"none", "ran", "skipped", "failed", "blocked"};
const char *const keel_perf_event_names[] = {"cycles", "instructions", "cache_misses",
                                             "branch_misses", "page_faults"};

/* ---- Numbers ---- */

/* Scales the value to an integer, as printf()'s %f follows the locale, and the writers of
 * csv/number.h give no fixed count of decimals. */
static keel_number_text with_unit(double value, int decimals, const char *unit)
{
    static const unsigned scales[] = {1, 10, 100, 1000};
    static const double most = 1e19;
    keel_number_text number;
    unsigned scale = scales[decimals];
    double scaled = value * scale + 0.5;
    uint64_t units = (uint64_t)(scaled < most ? scaled : most);
    /* With a precision of 0, the fraction 0 prints as nothing. */
    snprintf(number.text, sizeof number.text, "%" PRIu64 "%s%.*u%s", units / scale,
             decimals ? "." : "", decimals & 3, (unsigned)(units % scale), unit);
    return number;
}

keel_number_text keel_fixed_decimals(double value, int decimals)
{
    return with_unit(value, decimals, "");
}

keel_number_text keel_duration(double seconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    double value = seconds / KEEL_NANOSECOND;
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    return with_unit(value, unit ? (value < 9.995) + (value < 99.95) : 0, units[unit]);
}

/* ---- Buffering ---- */

bool keel_output_check(keel_output *out, keel_status status)
{
    if (status != KEEL_OK && out->error.status == KEEL_OK) {
        keel_error_save(&out->error);
        out->error.status = status;
    }
    return out->error.status == KEEL_OK;
}

static void flush(keel_output *out)
{
    if (out->count && out->error.status == KEEL_OK) {
        keel_error_save(&out->error);
        keel_error_set(KEEL_ERROR_IO, "the report's write function failed");
        keel_access_mode mode = keel_ctx_suspend(out->world);
        keel_status status = out->write(out->user, out->buffer, out->count);
        out->world->mode = mode;
        if (status == KEEL_OK)
            keel_error_raise(&out->error);
        out->error.status = KEEL_OK;
        keel_output_check(out, status);
    }
    out->count = 0;
}

keel_status keel_output_end(keel_output *out)
{
    flush(out);
    return out->error.status == KEEL_OK ? KEEL_OK : keel_error_raise(&out->error);
}

void keel_output_bytes(keel_output *out, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (out->count == sizeof out->buffer)
            flush(out);
        out->buffer[out->count++] = bytes[i];
    }
}

void keel_output_print(keel_output *out, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    keel_output_bytes(out, line, strlen(line));
}

/* ---- Escaping ---- */

/* The length of the first character, or 0 if it is not UTF-8. U+FFFE and U+FFFF also give 0, since
 * XML forbids them, and Graphviz writes XML. */
static size_t decode(const char *bytes, size_t size, uint32_t *code)
{
    size_t length = keel_utf8_decode(bytes, size, code);
    return length && (*code | 1) != 0xFFFF ? length : 0;
}

/* Writes the character's escape. False if it needs none. */
static bool escape(keel_output *out, uint32_t code)
{
    bool control = code < ' ' || (code >= 0x7F && code < 0xA0);
    bool dot = out->format == KEEL_REPORT_DOT;
    bool json = !dot && out->format != KEEL_REPORT_TEXT;
    if (json && (control || code == '<' || code == '>' || code == '&'))
        keel_output_print(out, "\\u%04x", (unsigned)code); /* Safe in an HTML script too. */
    else if (control)
        keel_output_print(out, "%s\\x%02x", dot ? "\\" : "", (unsigned)code);
    else if ((json || dot) && (code == '"' || code == '\\'))
        keel_output_print(out, "\\%c", (int)code);
    else if (dot && code == '&')
        keel_output_print(out, "&amp;"); /* Graphviz reads entities in every label. */
    else
        return false;
    return true;
}

static keel_status write_escaped(void *user, const void *text, size_t size)
{
    keel_output *out = user;
    const char *bytes = text;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = decode(bytes + at, size - at, &code);
        if (!length)
            keel_output_print(out, "\xEF\xBF\xBD");
        else if (!escape(out, code))
            keel_output_bytes(out, bytes + at, length);
        at += length ? length : 1;
    }
    return KEEL_OK;
}

void keel_output_name(keel_output *out, const char *name)
{
    write_escaped(out, name, strlen(name));
}

void keel_output_string(keel_output *out, const char *lead, const char *text)
{
    keel_output_print(out, "%s\"", lead);
    keel_output_name(out, text);
    keel_output_print(out, "\"");
}

void keel_output_reason(keel_output *out, const keel_plan *plan, const keel_edge *edge)
{
    keel_output_check(out, keel_plan_describe_edge(plan, edge, write_escaped, out));
}

void keel_output_description(keel_output *out, const keel_plan *plan, size_t step)
{
    keel_output_check(out, keel_plan_describe_step(plan, step, write_escaped, out));
}

void keel_output_step(keel_output *out, const keel_plan_node *node)
{
    if (node->kind == KEEL_STEP_CONDITION || node->kind == KEEL_STEP_DELIVERY)
        keel_output_print(out, "%s of ", keel_step_kind_names[node->kind]);
    keel_output_name(out, node->name);
}
