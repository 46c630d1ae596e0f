/* Opening a saved world, and listing what it has. */
#include "addons/cli/saved.h"

#include "addons/cli/output.h"
#include "addons/cli/system.h"

#include <errno.h>
#include <keel/entity.h>
#include <keel/reflect.h>
#include <keel/snapshot.h>
#include <stdlib.h>
#include <string.h>

static keel_status read_stream(void *stream, void *bytes, size_t size, size_t *count)
{
    *count = fread(bytes, 1, size, stream);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet. */
    return ferror(stream) ? keel_error_set(KEEL_ERROR_IO, "cannot read: %s", strerror(errno))
                          : KEEL_OK;
}

/* The load registers every type of the file, so only a section can be unknown. */
static keel_status warn_of_unknown(void *user, const char *section, const char *field)
{
    (void)field;
    const cli_saved *saved = user;
    cli_warn("%s: leaving out '%s', which a later Keel wrote: the hash may not be the program's",
             saved->name, section);
    return KEEL_OK;
}

cli_saved cli_open(const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    if (is_input && cli_is_terminal(stdin))
        cli_fail("standard input is a terminal: name a file, or pipe one in");
    /* With auto_group, the world keeps the archetypes that were saved. */
    cli_saved saved = {
        .name = is_input ? "standard input" : path,
        .world = keel_world_create(KEEL_DESC(keel_world_desc, .threads = 1, .auto_group = true))};
    if (!saved.world)
        cli_fail("%s", keel_error_message());
    const keel_load_desc options = {.struct_size = sizeof options,
                                    .unknown = warn_of_unknown,
                                    .user = &saved,
                                    .make_types = true};
    if (!is_input)
        cli_check(keel_world_load(saved.world, path, &options));
    else if (keel_world_read(saved.world, read_stream, stdin, &options) != KEEL_OK)
        cli_fail("%s: %s", saved.name, keel_error_message());
    cli_check(keel_world_trim(saved.world));
    saved.type_count = keel_world_list_types(saved.world, NULL, 0);
    saved.types = (const keel_type **)cli_allocate(saved.type_count, sizeof(const keel_type *));
    keel_world_list_types(saved.world, saved.types, saved.type_count);
    return saved;
}

void cli_close(cli_saved *saved)
{
    free((void *)saved->types);
    keel_world_destroy(saved->world);
}

static int compare_to_type(const void *name, const void *type)
{
    return strcmp(name, (*(const keel_type *const *)type)->name);
}

const keel_type *cli_find_type(const cli_saved *saved, const char *name)
{
    const keel_type *const *found =
        (const keel_type *const *)bsearch(name, (const void *)saved->types, saved->type_count,
                                          sizeof(const keel_type *), compare_to_type);
    return found ? *found : NULL;
}

static int by_index(const void *first, const void *second)
{
    uint32_t a = cli_index(*(const keel_entity *)first);
    uint32_t b = cli_index(*(const keel_entity *)second);
    return (a > b) - (a < b);
}

cli_entities cli_entities_sort(const keel_entity *entities, size_t count)
{
    cli_entities sorted = {cli_allocate(count, sizeof *entities), count};
    if (count)
        qsort(memcpy(sorted.items, entities, count * sizeof *entities), count, sizeof *entities,
              by_index);
    return sorted;
}

size_t cli_count_rows(const cli_saved *saved, const keel_type *type)
{
    if (!type || type->role == KEEL_ROLE_EVENT)
        return 0;
    return cli_is_single(type) ? keel_component_has(saved->world, KEEL_NO_ENTITY, type)
                               : keel_storage_column(saved->world, type).count;
}

cli_entities cli_entities_with(const cli_saved *saved, const keel_type *type)
{
    if (type && cli_is_single(type))
        return cli_entities_sort(&KEEL_NO_ENTITY, cli_count_rows(saved, type));
    if (type) {
        keel_column rows = keel_storage_column(saved->world, type);
        return cli_entities_sort(rows.entities, rows.count);
    }
    size_t count = keel_entity_count(saved->world);
    cli_entities all = {cli_allocate(count, sizeof(keel_entity)), count};
    for (size_t i = 0; i < count; i++)
        all.items[i] = keel_entity_next(saved->world, i ? all.items[i - 1] : KEEL_NO_ENTITY);
    return all;
}
