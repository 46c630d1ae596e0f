/* The part of a report on the order of the world's rows, as text and as JSON. */
#include "scheduler/report/output.h"

#include <keel/advice.h>

enum {
    MOST_LINES = 20 /* Of one list in the text. JSON has them all. */
};

static const char *const reason_names[] = {
    [KEEL_ORDER_NOT_JOINED] = "not_joined", [KEEL_ORDER_LITTLE_GAIN] = "little_gain",
    [KEEL_ORDER_CHURNS] = "churns",         [KEEL_ORDER_FRAGMENTS] = "fragments",
    [KEEL_ORDER_TOO_MANY] = "too_many",     [KEEL_ORDER_ARRANGED] = "arranged",
    [KEEL_ORDER_SORTED] = "sorted",         [KEEL_ORDER_GROUPED] = "grouped",
    [KEEL_ORDER_LOCAL] = "local",           [KEEL_ORDER_FIXED] = "fixed"};

/* Null if it fails. The failure is then stored in `out`. */
static const keel_arrangement *get_arrangement(keel_output *out)
{
    const keel_arrangement *arrangement = keel_world_get_arrangement(out->world);
    if (!arrangement)
        keel_output_check(out, keel_error_status());
    return arrangement;
}

/* ---- Text ---- */

static void write_archetypes(keel_output *out, const keel_arrangement *arrangement)
{
    size_t count = arrangement->archetype_count, unlisted = 0;
    keel_output_print(out, "\nArchetypes: %zu\n", count);
    if (count)
        keel_output_print(out, "\n%10s  types\n", "entities");
    for (size_t i = 0; i < count; i++) {
        const keel_archetype_info *archetype = &arrangement->archetypes[i];
        if (i >= MOST_LINES) {
            unlisted += archetype->count;
            continue;
        }
        keel_output_print(out, "%10zu", archetype->count);
        for (size_t k = 0; archetype->types[k]; k++) {
            keel_output_print(out, "%s", k ? ", " : "  ");
            keel_output_name(out, archetype->types[k]->name);
        }
        keel_output_print(out, "\n");
    }
    if (count > MOST_LINES)
        keel_output_print(out, "%10zu  in %zu more\n", unlisted, count - MOST_LINES);
}

static void write_left_out(keel_output *out, const keel_arrangement *arrangement,
                           keel_order_reason reason)
{
    size_t count = 0;
    for (size_t i = 0; i < arrangement->type_count; i++) {
        const keel_type_order *order = &arrangement->types[i];
        if (order->reason != reason || ++count > MOST_LINES)
            continue;
        if (count == 1)
            keel_output_print(out, "\nLeft out, as %s:\n", order->text);
        keel_output_print(out, "    ");
        keel_output_name(out, order->type->name);
        keel_output_print(out, "\n");
    }
    if (count > MOST_LINES)
        keel_output_print(out, "    and %zu more\n", count - MOST_LINES);
}

void keel_write_arrangement_text(keel_output *out)
{
    const keel_arrangement *arrangement = get_arrangement(out);
    if (!arrangement)
        return;
    if (arrangement->saving_seconds > 0)
        keel_output_print(out,
                          "\nThis world does not arrange its rows. By estimate, KEEL_WORLD() "
                          "would have saved its systems %s so far.\n",
                          keel_duration(arrangement->saving_seconds).text);
    if (!out->world->state->options.auto_group || !arrangement->type_count)
        return;
    write_archetypes(out, arrangement);
    for (size_t reason = 0; reason < sizeof reason_names / sizeof *reason_names; reason++)
        if (reason != KEEL_ORDER_ARRANGED)
            write_left_out(out, arrangement, (keel_order_reason)reason);
}

/* ---- JSON ---- */

void keel_write_arrangement_json(keel_output *out)
{
    const keel_arrangement *arrangement = get_arrangement(out);
    if (!arrangement)
        return;
    keel_output_print(out, ",\n\"arrangement\":{\"auto_group\":%s,\"saving_ns\":%s",
                      out->world->state->options.auto_group ? "true" : "false",
                      keel_fixed_decimals(arrangement->saving_seconds / KEEL_NANOSECOND, 0).text);
    keel_output_print(out, ",\n\"archetypes\":[");
    for (size_t i = 0; i < arrangement->archetype_count; i++) {
        const keel_archetype_info *archetype = &arrangement->archetypes[i];
        keel_output_print(out, "%s\n{\"entities\":%zu,\"types\":[", i ? "," : "", archetype->count);
        for (size_t k = 0; archetype->types[k]; k++)
            keel_output_string(out, k ? "," : "", archetype->types[k]->name);
        keel_output_print(out, "]}");
    }
    keel_output_print(out, "],\n\"types\":[");
    for (size_t i = 0; i < arrangement->type_count; i++) {
        const keel_type_order *order = &arrangement->types[i];
        keel_output_string(out, i ? ",\n{\"type\":" : "\n{\"type\":", order->type->name);
        keel_output_string(out, ",\"reason\":", reason_names[order->reason]);
        keel_output_string(out, ",\"why\":", order->text);
        keel_output_print(out, "}");
    }
    keel_output_print(out, "]}");
}
