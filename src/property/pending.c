/* Pending changes in snapshots, so that a restored world records the same changes as the original.
 * The bytes are the section `changes` in docs/snapshot-format.md. */
#include "property/section.h"

#include "property/watch.h"
#include "types/fields.h"

static size_t field_count_of(const keel_type *type)
{
    return type->field_count ? type->field_count : 1;
}

/* A plain type is one field of bytes. */
static keel_field field_of(const keel_type *type, size_t i)
{
    return type->field_count ? type->fields[i] : (keel_field){"", KEEL_SCALAR_U8, 0, type->size};
}

static void count_change(void *count, keel_entity entity, const unsigned char *before)
{
    (void)entity, (void)before;
    ++*(uint32_t *)count;
}

static void write_entity(void *out, keel_entity entity, const unsigned char *before)
{
    (void)before;
    keel_write_u64(out, entity.bits);
}

typedef struct field_writer {
    keel_writer *out;
    keel_field field;
} field_writer;

static void write_field(void *user, keel_entity entity, const unsigned char *before)
{
    (void)entity;
    const field_writer *writer = user;
    const keel_field *field = &writer->field;
    size_t width = KEEL_SCALAR_SIZE(field->scalar);
    unsigned char *room = keel_write_room(writer->out, field->count * width);
    if (!room)
        return;
    memset(room, 0, field->count * width);
    keel_copy_little(room, before + field->offset, keel_field_length(field, before) / width, width);
}

static bool has_dirty_rows(const keel_watch *watch)
{
    for (size_t i = 0; i < watch->observer.sources.count; i++)
        if (keel_source_few_dirty(&watch->observer.sources.items[i]).count)
            return true;
    return false;
}

/* A watch with a local source is not saved, except while verifying, which restores local types
 * too. */
static bool is_left_out(const keel_watch *watch)
{
    uint32_t flags = watch->property->type->flags;
    for (size_t i = 0; i < watch->observer.sources.count; i++)
        flags |= watch->observer.sources.items[i].storage->type->flags;
    return (flags & KEEL_TYPE_LOCAL) && !watch->observer.state->verifying;
}

static void save_watch(keel_watch *watch, keel_writer *out)
{
    const keel_type *type = watch->property->type;
    keel_write_name(out, type->name);
    keel_write_u64(out, 0);
    size_t start = out->bytes.count;
    keel_write_u8(out, (uint8_t)watch->observer.sources.count);
    for (size_t i = 0; i < watch->observer.sources.count; i++) {
        keel_few_dirty few = keel_source_few_dirty(&watch->observer.sources.items[i]);
        keel_write_u8(out, (uint8_t)few.count);
        for (size_t k = 0; few.count <= KEEL_FEW_POINTERS && k < few.count; k++)
            keel_write_u64(out, few.entities[k].bits);
    }
    uint32_t count = 0;
    keel_watch_list_pending(watch, count_change, &count);
    keel_write_u32(out, count);
    keel_watch_list_pending(watch, write_entity, out);
    keel_write_u32(out, count ? (uint32_t)field_count_of(type) : 0);
    for (size_t i = 0; count && i < field_count_of(type); i++) {
        field_writer writer = {out, field_of(type, i)};
        keel_write_name(out, writer.field.name);
        keel_write_u8(out, (uint8_t)writer.field.scalar);
        keel_write_u32(out, (uint32_t)writer.field.count);
        keel_watch_list_pending(watch, write_field, &writer);
    }
    uint64_t size = out->bytes.count - start;
    if (out->status == KEEL_OK)
        keel_copy_little(out->bytes.items + start - sizeof size, &size, 1, sizeof size);
}

static keel_parser parked_of(const keel_state *state)
{
    const keel_properties *all = keel_properties_of(state);
    return keel_parser_of(all->parked_changes.items,
                          all->parked_tick == state->root.tick ? all->parked_changes.count : 0);
}

keel_parser keel_pending_parse_watch(keel_parser *in, keel_name *name)
{
    keel_parse_name(in, name);
    uint64_t size = keel_parse_u64(in);
    if (size > keel_parser_left(in))
        keel_parser_refuse(in, "the pending changes of %s are cut short", name->text);
    const unsigned char *bytes = keel_parse_bytes(in, (size_t)size);
    return keel_parser_of(bytes, in->status == KEEL_OK ? (size_t)size : 0);
}

static keel_watch *watch_named(const keel_state *state, const char *name)
{
    const keel_type *type = keel_type_find(name);
    keel_watch *watch = type ? keel_watch_find(state, type) : NULL;
    return watch && !is_left_out(watch) ? watch : NULL;
}

static keel_status save(keel_state *state, keel_writer *out)
{
    const keel_properties *all = keel_properties_of(state);
    if (!all)
        return KEEL_OK;
    for (size_t i = 0; i < all->watches.count; i++) {
        keel_watch *watch = (keel_watch *)all->watches.items[i];
        if (watch->observer.access.events && (watch->lost || watch->retired.destroyed_early))
            return KEEL_FAIL(KEEL_ERROR_MEMORY,
                             "out of memory: some changes of %s went unrecorded: flush to go on",
                             watch->property->type->name);
        if (has_dirty_rows(watch) && !is_left_out(watch))
            save_watch(watch, out);
    }
    for (keel_parser in = parked_of(state); keel_parser_left(&in);) {
        const unsigned char *start = in.at;
        keel_name name;
        keel_pending_parse_watch(&in, &name);
        if (!watch_named(state, name.text))
            keel_write_bytes(out, start, (size_t)(in.at - start));
    }
    return KEEL_OK;
}

static void parse_sources(keel_parser *in, keel_watch *watch)
{
    size_t count = keel_parse_u8(in);
    for (size_t i = 0; i < count; i++) {
        keel_few_dirty few = {.count = keel_parse_u8(in)};
        for (size_t k = 0; few.count <= KEEL_FEW_POINTERS && k < few.count; k++)
            few.entities[k].bits = keel_parse_u64(in);
        if (watch && count == watch->observer.sources.count)
            watch->observer.sources.items[i].restored = few;
    }
    /* The formula's sources have changed since the save, so treat every row as dirty. */
    if (watch && count != watch->observer.sources.count)
        watch->observer.sources.items[0].restored.count = KEEL_FEW_POINTERS + 1;
}

static unsigned char *known_value(const keel_watch *watch, keel_parser *entities)
{
    keel_entity entity = {keel_parse_u64(entities)};
    return keel_entities_has(&watch->observer.state->entities, entity)
               ? keel_entries_find(&watch->known, keel_entity_index(entity))
               : NULL;
}

/* Restores one field's old values. A field that the program has dropped or changed since the save
 * counts as unchanged. */
static void restore_field(const keel_watch *watch, const keel_field *saved, keel_parser entities,
                          const unsigned char *values)
{
    const keel_type *type = watch->property->type;
    size_t place = 0;
    while (place < field_count_of(type) && strcmp(field_of(type, place).name, saved->name) != 0)
        place++;
    if (place == field_count_of(type))
        return;
    keel_field field = field_of(type, place);
    if (field.scalar != saved->scalar || field.count != saved->count)
        return;
    size_t width = KEEL_SCALAR_SIZE(field.scalar);
    for (; keel_parser_left(&entities); values += field.count * width) {
        unsigned char *known = known_value(watch, &entities);
        if (!known)
            continue;
        keel_copy_little(known + field.offset, values, field.count, width);
        for (size_t i = 0; field.scalar == KEEL_SCALAR_BOOL && i < field.count; i++)
            known[field.offset + i] = values[i] != 0;
    }
}

const unsigned char *keel_pending_parse_items(keel_parser *in, size_t count, uint64_t size)
{
    if (size && count > keel_parser_left(in) / size)
        keel_parser_refuse(in, "there are more pending changes than bytes");
    return keel_parse_bytes(in, (size_t)(count * size));
}

/* With a null `watch`, this only checks the bytes. */
static keel_status restore_watch(keel_parser *in, keel_watch *watch)
{
    parse_sources(in, watch);
    size_t count = keel_parse_u32(in);
    const unsigned char *handles = keel_pending_parse_items(in, count, sizeof(uint64_t));
    size_t field_count = keel_parse_u32(in);
    KEEL_TRY(in->status);
    keel_parser entities = keel_parser_of(handles, count * sizeof(uint64_t));
    for (size_t i = 0; i < field_count; i++) {
        keel_name name;
        keel_parse_name(in, &name);
        keel_field field = {.name = name.text, .scalar = (keel_scalar)keel_parse_u8(in)};
        field.count = keel_parse_u32(in);
        const unsigned char *values = keel_pending_parse_items(
            in, count, (uint64_t)field.count * KEEL_SCALAR_SIZE(field.scalar));
        KEEL_TRY(in->status);
        if (watch)
            restore_field(watch, &field, entities, values);
    }
    if (watch)
        watch->observer.state->root.has_dirty_rows = true;
    return KEEL_OK;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    size_t size = keel_parser_left(&kept->in);
    for (keel_name name; keel_parser_left(&kept->in);) {
        keel_parser in = keel_pending_parse_watch(&kept->in, &name);
        KEEL_TRY(kept->in.status);
        KEEL_TRY(restore_watch(&in, NULL));
    }
    if (size &&
        (!keel_properties_need(state) ||
         !KEEL_ARRAY_RESERVE(&state->allocator, &keel_properties_of(state)->parked_changes, size)))
        return KEEL_ERROR_MEMORY;
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    keel_properties *all = keel_properties_of(state);
    if (!all)
        return;
    keel_bytes *parked = &all->parked_changes;
    parked->count = 0;
    all->parked_tick = kept->tick;
    for (keel_name name; keel_parser_left(&kept->in);) {
        const unsigned char *start = kept->in.at;
        keel_parser in = keel_pending_parse_watch(&kept->in, &name);
        keel_watch *watch = watch_named(state, name.text);
        if (watch) {
            restore_watch(&in, watch);
        } else {
            memcpy(parked->items + parked->count, start, (size_t)(kept->in.at - start));
            parked->count += (size_t)(kept->in.at - start);
        }
    }
}

void keel_watch_adopt_pending(keel_watch *watch)
{
    keel_parser parked = parked_of(watch->observer.state);
    for (keel_name name; !is_left_out(watch) && keel_parser_left(&parked);) {
        keel_parser in = keel_pending_parse_watch(&parked, &name);
        if (strcmp(name.text, watch->property->type->name) == 0)
            watch->adopted = restore_watch(&in, watch) == KEEL_OK;
    }
}

const keel_section keel_pending_section = {.name = "changes",
                                           .version = 1,
                                           .save = save,
                                           .upgrade = keel_pending_upgrade,
                                           .prepare = prepare,
                                           .restore = restore};
