/* `keel csv`: a row for each entity or link. The library's writer takes only values of types, so
 * each column that is no field, such as a handle or a name, gets a type of its own. */
#include "addons/cli/commands.h"
#include "addons/cli/format.h"
#include "addons/cli/output.h"
#include "addons/cli/saved.h"

#include <keel/csv.h>
#include <keel/disable.h>
#include <keel/entity.h>
#include <keel/link.h>
#include <keel/name.h>
#include <keel/prefab.h>
#include <keel/reflect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LEADING = 4 /* Columns for both ends of a link, and their names. */
};

typedef struct chosen_type {
    const keel_type *type;
    const keel_type *shown; /* `type`, a text type for its bytes, or null if it only filters. */
    char *digits;           /* Room for one value of that text type. */
} chosen_type;

typedef struct table {
    cli_saved saved;
    chosen_type *chosen;
    size_t chosen_count;
    const keel_type *lead; /* Its entities are the candidate rows. Null with only uniques. */
    bool with_disabled, with_prefabs;
    const keel_type *handles[2], *names[2]; /* Of an entity or a source, and of a target. */
    keel_value *row;
    keel_csv_writer *writer;
} table;

/* Registers a type for one column. If the name is taken, underscores are put before it. */
static const keel_type *make_column(const char *stem, const char *ending, keel_scalar scalar,
                                    size_t count)
{
    char name[KEEL_MAX_NAME * 2] = "";
    size_t underscores = 0;
    do {
        memset(name, '_', underscores);
        (void)snprintf(name + underscores, sizeof name - underscores, "%s%s", stem, ending);
        underscores++;
    } while (keel_type_find(name));
    const keel_field field = {"value", scalar, 0, count};
    const keel_type *type = keel_type_register(
        KEEL_DESC(keel_type, .name = name, .size = count * KEEL_SCALAR_SIZE(scalar), .align = 1,
                  .scalar = scalar, .fields = &field, .field_count = 1));
    if (!type)
        cli_fail("%s", keel_error_message());
    return type;
}

static const keel_type *need_type(const cli_saved *saved, const char *name)
{
    const keel_type *type = cli_find_type(saved, name);
    if (type && type->role == KEEL_ROLE_EVENT)
        cli_fail("'%s' is an event, which no entity has", name);
    if (type)
        return type;
    const char **names = (const char **)cli_allocate(saved->type_count, sizeof(const char *));
    for (size_t i = 0; i < saved->type_count; i++)
        names[i] = saved->types[i]->name;
    const char *nearest = keel_text_nearest(name, names, saved->type_count);
    if (!nearest)
        cli_fail("%s has no type '%s', nor any other", saved->name, name);
    cli_fail("%s has no type '%s': the nearest is '%s'", saved->name, name, nearest);
}

static void show_as_digits(const table *job, chosen_type *chosen)
{
    const keel_type *type = chosen->type;
    cli_entities owners = cli_entities_with(&job->saved, type);
    size_t most = 0;
    for (size_t i = 0; i < owners.count; i++) {
        const void *value = keel_component_get(job->saved.world, owners.items[i], type);
        size_t count = cli_bytes_of((keel_value){type, value}).count;
        most = count > most ? count : most;
    }
    free(owners.items);
    if (most > (KEEL_MAX_TYPE_SIZE - sizeof "0x") / 2)
        cli_fail("a value of '%s' has %zu bytes, too many for a cell", type->name, most);
    chosen->shown = make_column(type->name, ".bytes", KEEL_SCALAR_CHAR, 2 * most + sizeof "0x");
    chosen->digits = cli_allocate(chosen->shown->size, 1);
}

static void choose(table *job, const keel_type *type)
{
    for (size_t i = 0; i < job->chosen_count; i++)
        if (job->chosen[i].type == type)
            return;
    chosen_type *chosen = &job->chosen[job->chosen_count++];
    *chosen = (chosen_type){type, type->size ? type : NULL, NULL};
    if (cli_is_opaque(type))
        show_as_digits(job, chosen);
    job->with_disabled |= strcmp(type->name, KEEL_TYPE(keel_disabled)->name) == 0;
    job->with_prefabs |= strcmp(type->name, KEEL_TYPE(keel_prefab)->name) == 0;
    bool has_link = job->lead && job->lead->role == KEEL_ROLE_LINK;
    if (type->role == KEEL_ROLE_LINK && has_link)
        cli_fail("'%s' and '%s' are both links: a table lists those of one type", job->lead->name,
                 type->name);
    if (type->role == KEEL_ROLE_LINK || (!job->lead && !cli_is_single(type)))
        job->lead = type;
}

static void make_leading_columns(table *job)
{
    if (!job->lead)
        return;
    bool is_link = job->lead->role == KEEL_ROLE_LINK;
    bool has_names = keel_storage_column(job->saved.world, KEEL_TYPE(keel_named)).count;
    const char *const ends[] = {"from", "to"};
    for (size_t i = 0; i < (is_link ? 2U : 1U); i++) {
        job->handles[i] = make_column(is_link ? ends[i] : "entity", "", KEEL_SCALAR_ENTITY, 1);
        if (has_names)
            job->names[i] = make_column(is_link ? ends[i] : "", is_link ? "_name" : "name",
                                        KEEL_SCALAR_CHAR, sizeof(keel_named));
    }
}

/* Writes the bytes in hexadecimal. The prefix "0x" keeps a CSV reader from taking them for a
 * decimal number. */
static const char *put_digits(char *digits, keel_value value)
{
    cli_bytes bytes = cli_bytes_of(value);
    memcpy(digits, "0x", sizeof "0x");
    for (size_t i = 0; i < bytes.count; i++)
        (void)snprintf(digits + 2 + 2 * i, sizeof "ff", "%02x", bytes.items[i]);
    return digits;
}

static const void *value_of(const table *job, const keel_type *type, const keel_entity ends[2])
{
    keel_world *world = job->saved.world;
    if (type->role == KEEL_ROLE_LINK)
        return keel_link_get(world, ends[0], ends[1], type);
    return keel_component_get(world, cli_is_single(type) ? KEEL_NO_ENTITY : ends[0], type);
}

/* With null for `ends`, it writes the header. */
static void write_row(const table *job, const keel_entity ends[2])
{
    static const keel_named no_name;
    size_t count = 0;
    for (size_t i = 0; i < 2 && job->handles[i]; i++)
        job->row[count++] = (keel_value){job->handles[i], ends ? &ends[i] : NULL};
    for (size_t i = 0; i < 2 && job->names[i]; i++) {
        const keel_named *name = ends ? KEEL_GET(job->saved.world, ends[i], keel_named) : NULL;
        job->row[count++] = (keel_value){job->names[i], name ? name : &no_name};
    }
    for (const chosen_type *each = job->chosen; each < job->chosen + job->chosen_count; each++) {
        if (!each->shown)
            continue;
        const void *value = ends ? value_of(job, each->type, ends) : NULL;
        if (value && each->digits)
            value = put_digits(each->digits, (keel_value){each->type, value});
        job->row[count++] = (keel_value){each->shown, value};
    }
    if (!count)
        cli_fail("%s has no value of '%s'", job->saved.name, job->chosen[0].type->name);
    cli_check(keel_csv_write_rows(job->writer, ends ? 1 : 0, job->row, count));
}

static bool is_left_out(const table *job, keel_entity entity)
{
    keel_world *world = job->saved.world;
    return (!job->with_disabled && KEEL_HAS(world, entity, keel_disabled)) ||
           (!job->with_prefabs && KEEL_HAS(world, entity, keel_prefab));
}

static bool has_all(const table *job, keel_entity entity)
{
    for (size_t i = 0; i < job->chosen_count; i++) {
        const keel_type *type = job->chosen[i].type;
        if (!keel_component_has(job->saved.world, cli_is_single(type) ? KEEL_NO_ENTITY : entity,
                                type))
            return false;
    }
    return true;
}

/* A symmetric link is written once: from its first end that has the other types. */
static void write_links(const table *job, keel_entity source)
{
    keel_links links = keel_link_targets(job->saved.world, source, job->lead);
    for (size_t i = 0; i < links.count; i++) {
        keel_entity target = links.entities[i];
        if (!is_left_out(job, target) &&
            (cli_link_counts(job->lead, source, target) || !has_all(job, target)))
            write_row(job, (const keel_entity[]){source, target});
    }
}

static void write_rows(const table *job)
{
    cli_entities tried =
        cli_entities_with(&job->saved, job->lead ? job->lead : job->chosen[0].type);
    for (size_t i = 0; i < tried.count; i++) {
        keel_entity entity = tried.items[i];
        if (!has_all(job, entity) || (job->lead && is_left_out(job, entity)))
            continue;
        if (job->lead && job->lead->role == KEEL_ROLE_LINK)
            write_links(job, entity);
        else
            write_row(job, (const keel_entity[]){entity, KEEL_NO_ENTITY});
    }
    free(tried.items);
}

int cli_csv(const cli_request *request)
{
    size_t most = request->operand_count - 1;
    table job = {
        .saved = cli_open(request->operands[0]),
        .chosen = cli_allocate(most, sizeof(chosen_type)),
        .with_disabled = request->hidden,
        .with_prefabs = request->hidden,
        .row = cli_allocate(MOST_LEADING + most, sizeof(keel_value)),
        .writer = keel_csv_writer_open(KEEL_DESC(keel_csv_writer_desc, .write = cli_write_data))};
    if (!job.writer)
        cli_fail("%s", keel_error_message());
    for (size_t i = 1; i <= most; i++)
        choose(&job, need_type(&job.saved, request->operands[i]));
    make_leading_columns(&job);
    write_row(&job, NULL);
    write_rows(&job);
    cli_check(keel_csv_writer_close(job.writer));
    for (size_t i = 0; i < job.chosen_count; i++)
        free(job.chosen[i].digits);
    free(job.chosen);
    free(job.row);
    cli_close(&job.saved);
    return EXIT_SUCCESS;
}
