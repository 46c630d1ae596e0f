/* `keel info`: what a world has, and its hash. */
#include "addons/cli/commands.h"
#include "addons/cli/format.h"
#include "addons/cli/output.h"
#include "addons/cli/saved.h"

#include <inttypes.h>
#include <keel/entity.h>
#include <keel/link.h>
#include <keel/snapshot.h>
#include <keel/timer.h>
#include <stdlib.h>

enum {
    WIDEST_NAME = 32, /* A longer name misaligns only its own line. */
    FIELDS_SHOWN = 16
};

typedef struct amount {
    uint64_t count, bytes;
} amount;

static amount measure(const cli_saved *saved, const keel_type *type)
{
    amount total = {cli_count_rows(saved, type), 0};
    if (type->role == KEEL_ROLE_LINK) {
        keel_column sources = keel_storage_column(saved->world, type);
        total.count = 0;
        for (size_t row = 0; row < sources.count; row++) {
            keel_links links = keel_link_targets(saved->world, sources.entities[row], type);
            for (size_t i = 0; i < links.count; i++)
                total.count += cli_link_counts(type, sources.entities[row], links.entities[i]);
        }
    }
    if (!type->hooks->save) {
        total.bytes = total.count * type->size;
        return total;
    }
    cli_entities owners = cli_entities_with(saved, type);
    for (size_t i = 0; i < owners.count; i++) {
        const void *value = keel_component_get(saved->world, owners.items[i], type);
        total.bytes += cli_bytes_of((keel_value){type, value}).count;
    }
    free(owners.items);
    return total;
}

static void show_fields(const keel_type *type)
{
    if (cli_is_opaque(type))
        cli_print("  (%s)", type->hooks->save ? "bytes from a save hook" : "plain bytes");
    for (size_t i = 0; i < type->field_count && i < FIELDS_SHOWN; i++)
        cli_print("%s%s %s", i ? ", " : "  ", type->fields[i].name,
                  cli_format_field(&type->fields[i]).text);
    if (type->field_count > FIELDS_SHOWN)
        cli_print(", and %zu more", type->field_count - FIELDS_SHOWN);
}

static void show_name(const char *name, size_t width)
{
    size_t shown = cli_print("%s", name);
    cli_print("%*s", shown < width ? (int)(width - shown) : 0, "");
}

static void show_type(const cli_saved *saved, const keel_type *type, size_t width)
{
    bool is_event = type->role == KEEL_ROLE_EVENT;
    amount total = is_event ? (amount){0, 0} : measure(saved, type);
    bool is_tag = type->role == KEEL_ROLE_COMPONENT && !type->size && total.count;
    show_name(type->name, width);
    cli_print("  %-14s", is_tag ? "tag" : cli_role_name(type));
    if (is_event)
        cli_print(" %9s", "-");
    else
        cli_print(" %9" PRIu64, total.count);
    if (type->hooks->save || (!type->size && !total.count))
        cli_print(" %6s", "-");
    else
        cli_print(" %6zu", type->size);
    if (is_event)
        cli_print(" %11s", "-");
    else
        cli_print(" %11" PRIu64, total.bytes);
    show_fields(type);
    cli_end_line();
}

static void show_types(const cli_saved *saved)
{
    size_t width = cli_width("TYPE");
    for (size_t i = 0; i < saved->type_count; i++) {
        size_t wanted = cli_width(saved->types[i]->name);
        width = wanted > width && wanted <= WIDEST_NAME ? wanted : width;
    }
    cli_end_line();
    show_name("TYPE", width);
    cli_print("  %-14s %9s %6s %11s  %s", "ROLE", "COUNT", "SIZE", "BYTES", "FIELDS");
    cli_end_line();
    for (size_t i = 0; i < saved->type_count; i++)
        show_type(saved, saved->types[i], width);
}

static void show_count(const char *what, uint64_t count)
{
    cli_print("%-9s %" PRIu64, what, count);
    cli_end_line();
}

int cli_info(const cli_request *request)
{
    cli_saved saved = cli_open(request->operands[0]);
    uint64_t hash;
    cli_check(keel_world_hash(saved.world, &hash));
    keel_clock clock = keel_clock_read(saved.world);
    cli_print("%-9s %016" PRIx64, "hash", hash);
    cli_end_line();
    show_count("entities", keel_entity_count(saved.world));
    show_count("types", saved.type_count);
    cli_print("%-9s %s", "time",
              cli_format_number(KEEL_SCALAR_F64, (const unsigned char *)&clock.time).text);
    cli_end_line();
    show_count("steps", clock.steps);
    show_count("timers", keel_timer_count(saved.world));
    if (saved.type_count)
        show_types(&saved);
    cli_close(&saved);
    return EXIT_SUCCESS;
}
