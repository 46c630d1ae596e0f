/* The table of names, and naming an entity. */
#include "relation/names.h"

#include "base/utf8.h"
#include "command/queue.h"
#include "relation/hierarchy.h"
#include "world/components.h"
#include "world/mention.h"

/* ---- The table ---- */

static void destroy_names(keel_state *state)
{
    keel_names *names = keel_names_of(state);
    state->label = NULL;
    keel_map_release(&names->table, &state->allocator);
    KEEL_FREE(&state->allocator, keel_names, names, 1);
}

static void survey_names(keel_state *state, keel_survey *survey)
{
    keel_map *table = &keel_names_of(state)->table;
    size_t count = keel_names_of(state)->storage->count;
    keel_map fitted = {0};
    if (survey->purpose != KEEL_SURVEY_TRIM || count > table->capacity / 4)
        return;
    keel_status status = keel_map_reserve(&fitted, survey->allocator, count);
    keel_survey_keep_failure(survey, status);
    if (status != KEEL_OK)
        return;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].position)
            keel_map_add(&fitted, survey->allocator, table->slots[i].hash,
                         table->slots[i].position - 1);
    keel_map_release(table, survey->allocator);
    *table = fitted;
}

keel_status keel_names_reserve(keel_state *state, size_t count)
{
    keel_names *names = keel_names_of(state);
    if (!names) {
        keel_storage *storage;
        KEEL_TRY(keel_state_storage(state, KEEL_TYPE(keel_named), &storage));
        names = KEEL_NEW(&state->allocator, keel_names, 1);
        if (!names)
            return KEEL_ERROR_MEMORY;
        names->storage = storage;
        state->extensions[KEEL_EXTENSION_NAMES] =
            (keel_extension){names, destroy_names, NULL, survey_names};
        state->label = keel_path_label;
        keel_hierarchy_start(state);
    }
    return keel_map_reserve(&names->table, &state->allocator, names->storage->count + count);
}

const char *keel_names_text(const keel_names *names, keel_entity entity)
{
    uint32_t row = names ? keel_storage_row(names->storage, entity) : KEEL_NO_ROW;
    const char *text =
        row == KEEL_NO_ROW ? "" : (const char *)keel_storage_value(names->storage, row);
    return text[0] ? text : NULL;
}

static uint32_t key_of(keel_entity parent, const char *name)
{
    uint64_t key = (keel_hash_text(name) ^ keel_entity_index(parent)) * 0x9e3779b97f4a7c15U;
    return (uint32_t)((key ^ key >> 32) * 0xd6e8feb86659fd93U >> 32);
}

/* The first child of `parent`, which need not be alive; or the null entity. `nodes` may be null. */
static keel_entity first_child(const keel_storage *nodes, keel_entity parent)
{
    uint32_t row = nodes ? keel_storage_row(nodes, parent) : KEEL_NO_ROW;
    return row == KEEL_NO_ROW ? KEEL_NO_ENTITY
                              : ((const keel_node *)nodes->values)[row].first_child;
}

/* keel_names_find() for an entity other than `except`. Sets `*scanned` if `except` is among the
 * first children, which a lookup finds without the table. */
static keel_entity find_other(const keel_state *state, keel_entity parent, const char *name,
                              keel_entity except, bool *scanned)
{
    const keel_names *names = keel_names_of(state);
    const keel_storage *nodes = keel_hierarchy_storage(state);
    keel_entity child = first_child(nodes, parent);
    *scanned = false;
    for (size_t i = 0; i < KEEL_SCANNED_CHILDREN && child.bits; i++) {
        const char *text = keel_names_text(names, child);
        if (child.bits == except.bits)
            *scanned = true;
        else if (text && strcmp(text, name) == 0)
            return child;
        child = keel_hierarchy_node(nodes, child)->next_sibling;
    }
    if (parent.bits && !child.bits)
        return KEEL_NO_ENTITY;
    keel_map_probe probe = keel_map_find(&names->table, key_of(parent, name));
    for (uint32_t index; keel_map_next(&probe, &index);) {
        uint32_t row = keel_storage_row_of_live(names->storage, keel_entity_make(index, 0));
        KEEL_ASSERT(row != KEEL_NO_ROW);
        keel_entity entity = names->storage->entities[row];
        if (keel_hierarchy_parent(state, entity).bits == parent.bits &&
            strcmp((const char *)keel_storage_value(names->storage, row), name) == 0)
            return entity;
    }
    return KEEL_NO_ENTITY;
}

keel_entity keel_names_find(const keel_state *state, keel_entity parent, const char *name)
{
    bool scanned;
    return keel_names_of(state) ? find_other(state, parent, name, KEEL_NO_ENTITY, &scanned)
                                : KEEL_NO_ENTITY;
}

keel_status keel_names_check_free(keel_ctx *ctx, keel_entity parent, const char *name,
                                  keel_entity owner)
{
    keel_entity holder = keel_names_find(ctx->state, parent, name);
    if (!holder.bits || holder.bits == owner.bits)
        return KEEL_OK;
    return KEEL_REFUSE(ctx, KEEL_ERROR_CONFLICT,
                       "two %s cannot have the name '%s', and %s has it: rename one first",
                       parent.bits ? "siblings" : "roots", name, KEEL_MENTION(ctx, holder));
}

void keel_names_leave(keel_state *state, keel_entity entity)
{
    keel_names *names = keel_names_of(state);
    const char *name = keel_names_text(names, entity);
    if (name)
        keel_map_remove(&names->table, key_of(keel_hierarchy_parent(state, entity), name),
                        keel_entity_index(entity));
}

static void add(keel_state *state, keel_entity entity, keel_entity parent, const char *name)
{
    keel_map *table = &keel_names_of(state)->table;
    KEEL_ASSERT(table->count < table->capacity / 2);
    keel_map_add(table, &state->allocator, key_of(parent, name), keel_entity_index(entity));
}

/* Returns false, and leaves the entity out, if its name is taken. */
static bool try_enter(keel_state *state, keel_entity entity)
{
    const char *name = keel_names_text(keel_names_of(state), entity);
    if (!name)
        return true;
    keel_entity parent = keel_hierarchy_parent(state, entity);
    bool scanned;
    if (find_other(state, parent, name, entity, &scanned).bits)
        return false;
    if (!scanned)
        add(state, entity, parent, name);
    return true;
}

void keel_names_shift(keel_state *state, keel_entity parent)
{
    const keel_storage *nodes = keel_hierarchy_storage(state);
    keel_entity child = first_child(nodes, parent);
    for (size_t i = 0; i < KEEL_SCANNED_CHILDREN && child.bits; i++)
        child = keel_hierarchy_node(nodes, child)->next_sibling;
    const char *name = keel_names_text(keel_names_of(state), child);
    if (!name)
        return;
    keel_names_leave(state, child);
    add(state, child, parent, name);
}

void keel_names_enter(keel_ctx *ctx, keel_entity entity)
{
    /* The name is emptied and its row stays, as a despawn has reserved no log room for a
     * removal. */
    if (!try_enter(ctx->state, entity))
        memset(keel_managed_change(ctx, keel_names_of(ctx->state)->storage, entity), 0,
               sizeof(keel_named));
}

/* ---- Snapshots and files ---- */

static keel_status prepare_names(keel_state *state, keel_saved_section *kept)
{
    const keel_type_record *record = keel_type_record_of(KEEL_TYPE(keel_named));
    size_t count = record ? kept->row_count(kept->image, &record->type) : 0;
    size_t present = keel_names_of(state) ? keel_names_of(state)->storage->count : 0;
    return count > present ? keel_names_reserve(state, count - present) : KEEL_OK;
}

static void restore_names(keel_state *state, keel_saved_section *kept)
{
    (void)kept;
    keel_names *names = keel_names_of(state);
    if (!names)
        return;
    keel_map_clear(&names->table);
    /* Only a file that Keel did not write can hold a duplicate name. */
    for (uint32_t row = 0; row < names->storage->count; row++)
        if (!try_enter(state, names->storage->entities[row]))
            memset(keel_storage_value(names->storage, row), 0, sizeof(keel_named));
}

const keel_section keel_names_section = {
    .name = "names", .version = 1, .prepare = prepare_names, .restore = restore_names};

keel_status keel_named_check_loaded(const keel_type *type, const unsigned char *values,
                                    size_t count, keel_parser *in)
{
    if (!keel_type_is_named(type))
        return KEEL_OK;
    for (size_t i = 0; i < count; i++) {
        const char *text = (const char *)values + i * sizeof(keel_named);
        if (!memchr(text, 0, sizeof(keel_named)) || !keel_utf8_is_valid(text))
            return keel_parser_refuse(in, "an entity's name is too long, or is not UTF-8");
    }
    return KEEL_OK;
}

/* ---- Naming ---- */

keel_status keel_named_make(const char *name, keel_named *named)
{
    size_t length = name ? strnlen(name, KEEL_MAX_ENTITY_NAME + 1) : 0;
    *named = (keel_named){""};
    if (length > KEEL_MAX_ENTITY_NAME)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the entity name '%.40s...' is longer than %d bytes",
                         name, KEEL_MAX_ENTITY_NAME);
    if (length)
        memcpy(named->text, name, length);
    return keel_utf8_is_valid(named->text)
               ? KEEL_OK
               : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "an entity's name must be UTF-8");
}

static keel_status remove_name(keel_ctx *ctx, keel_entity entity)
{
    const keel_names *names = keel_names_of(ctx->state);
    uint32_t row = names ? keel_storage_row_of_live(names->storage, entity) : KEEL_NO_ROW;
    if (row == KEEL_NO_ROW)
        return KEEL_OK;
    KEEL_TRY(keel_ctx_check_unheld(ctx, names->storage));
    KEEL_TRY_IN(ctx, keel_rows_prepare_remove(names->storage, 1));
    keel_names_leave(ctx->state, entity);
    keel_component_take(ctx, names->storage, row, 0);
    return KEEL_OK;
}

static keel_status set_name(keel_ctx *ctx, keel_entity entity, const keel_named *named)
{
    keel_state *state = ctx->state;
    if (!named->text[0])
        return remove_name(ctx, entity);
    KEEL_TRY(keel_names_check_free(ctx, keel_hierarchy_parent(state, entity), named->text, entity));
    KEEL_TRY_IN(ctx, keel_names_reserve(state, 1));
    keel_storage *storage = keel_names_of(state)->storage;
    uint32_t row = keel_storage_row_of_live(storage, entity);
    if (row == KEEL_NO_ROW) {
        KEEL_TRY(keel_component_insert(ctx, storage, entity, named));
    } else {
        keel_names_leave(state, entity);
        keel_component_replace(ctx, storage, entity, row, named);
    }
    keel_names_enter(ctx, entity);
    return KEEL_OK;
}

keel_status keel_entity_set_name(keel_ctx *ctx, keel_entity entity, const char *name)
{
    keel_named named;
    KEEL_TRY(keel_ctx_check_exclusive(ctx, "name an entity, except by command,"));
    KEEL_TRY_IN(ctx, keel_named_make(name, &named));
    KEEL_TRY(keel_ctx_check_alive(ctx, entity));
    return set_name(ctx, entity, &named);
}

static keel_status apply_set_name(keel_ctx *flusher, keel_command *command)
{
    keel_entity entity = keel_queue_resolve(flusher->state, command->entity);
    return keel_entities_has(&flusher->state->entities, entity)
               ? set_name(flusher, entity, (const keel_named *)keel_command_head(command))
               : KEEL_ERROR_ENTITY;
}

keel_status keel_command_set_name(keel_ctx *ctx, keel_entity entity, const char *name)
{
    static const keel_command_class class = {
        .name = "name an entity", .head_size = sizeof(keel_named), .apply = apply_set_name};
    keel_named named;
    KEEL_TRY(keel_queue_check_target(ctx, entity));
    KEEL_TRY_IN(ctx, keel_named_make(name, &named));
    return keel_queue_call(ctx, &class, entity, &named, (keel_value){0});
}
