/* Translating an image: its values, its groups and its sections. */
#include "reload/translation.h"

#include "grouping/sections.h"
#include "snapshot/workspace.h"
#include "timer/save.h"

/* The original values, from the world if there is one. A hook cannot use a stand-in for a value
 * that points into itself. */
static keel_list_view old_list(const keel_translation *job, const keel_image_storage *part,
                               keel_list_kind kind)
{
    if (!job->source || kind == KEEL_LIST_ENDS)
        return keel_list_span(&part->lists[kind]);
    keel_storage *storage = keel_state_find(job->source, &part->record->type);
    return kind == KEEL_LIST_ROWS ? keel_storage_span(storage, kind)
                                  : keel_list_span(keel_storage_log(storage, kind));
}

static const void *sample_of(const keel_translation *job, const keel_image_storage *part)
{
    for (int kind = 0; kind < KEEL_LIST_COUNT; kind++) {
        keel_list_view list = old_list(job, part, kind);
        if (list.count && kind != KEEL_LIST_REMOVED)
            return list.size ? (const void *)list.values : (const void *)list.keys;
    }
    return NULL;
}

static keel_status translate_list(const keel_translation *job, keel_translated_part *part,
                                  keel_list_kind kind)
{
    keel_list_view old = old_list(job, part->from, kind);
    keel_channel *list = &part->to->lists[kind];
    KEEL_TRY(keel_list_reserve(list, &job->image->allocator, old.count));
    list->first = old.first;
    keel_copy(list->keys, old.keys, old.count * sizeof *old.keys);
    if (part->migration.kept || !list->size) {
        keel_copy(list->values, old.values, old.count * list->size);
        list->end = old.count;
    }
    const unsigned char *values = old.size ? old.values : (const unsigned char *)old.keys;
    for (; list->end < old.count; list->end++)
        KEEL_TRY(keel_migration_make(&part->migration, list->values + list->end * list->size,
                                     values + list->end * old.size));
    return KEEL_OK;
}

static keel_status copy_stamps(keel_stamp_list *to, const keel_stamp_list *from,
                               const keel_allocator *allocator)
{
    if (!KEEL_ARRAY_RESERVE(allocator, to, from->count))
        return KEEL_ERROR_MEMORY;
    keel_copy(to->items, from->items, from->count * sizeof *from->items);
    to->count = from->count;
    return KEEL_OK;
}

/* A restore checks the links in a world's image but trusts those in a snapshot, so a snapshot
 * cannot take a new limit. */
static keel_status check_link_limits(const keel_translation *job, const keel_migration *migration)
{
    unsigned gained = migration->type->flags & ~migration->from->type.flags;
    if (job->source || !(gained & (KEEL_LINK_ONE_TARGET | KEEL_LINK_ONE_SOURCE)))
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE,
                     "link '%s' has a new limit, which a snapshot's links may break: destroy the "
                     "snapshot first",
                     migration->type->name);
}

static keel_status translate_part(keel_translation *job, keel_image_storage *from)
{
    keel_translated_part *part = &job->parts.items[job->parts.count++];
    *part = (keel_translated_part){.from = from};
    const keel_type_record *record = from->record;
    keel_hooks hooks =
        job->source ? keel_state_find(job->source, &record->type)->hooks : from->hooks;
    hooks.own = &record->life.before.hooks; /* The record may have the new version's by now. */
    const void *sample = sample_of(job, from);
    keel_migration *migration = &part->migration;
    KEEL_TRY(keel_migration_open(migration, job->successor, job->upgrade, record, hooks, sample));
    const keel_type *type = migration->type;
    if (!type || (!job->image->whole && (type->flags & KEEL_TYPE_LOCAL)))
        return KEEL_OK;
    if (sample)
        KEEL_TRY(check_link_limits(job, migration));
    if (keel_image_find(job->image, type))
        return !sample ? KEEL_OK
                       : KEEL_FAIL(KEEL_ERROR_CONFLICT, "%s and another type would both become %s",
                                   record->type.name, type->name);
    keel_image_storage *to = part->to = keel_image_add(job->image, keel_type_record_of(type));
    if (!to)
        return KEEL_ERROR_MEMORY;
    to->present = true;
    to->keep_order = from->keep_order;
    to->tracking = from->tracking;
    to->mark = from->mark;
    to->changes = from->changes;
    to->hooks = migration->kept ? (keel_hooks){.own = &keel_no_hooks} : migration->hooks;
    memcpy(to->shared, from->shared, sizeof to->shared);
    for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++)
        KEEL_TRY(translate_list(job, part, kind));
    KEEL_TRY(copy_stamps(&to->inserted, &from->inserted, &job->image->allocator));
    return copy_stamps(&to->modified, &from->modified, &job->image->allocator);
}

/* Parts with values go first, so that a type that is renamed to the name of an empty one replaces
 * it. */
static keel_status translate_parts(keel_translation *job)
{
    keel_snapshot *from = job->from;
    if (!KEEL_ARRAY_RESERVE(&job->successor->allocator, &job->parts, from->parts.count))
        return KEEL_ERROR_MEMORY;
    keel_image_sort(from);
    for (int empty = 0; empty < 2; empty++)
        for (size_t i = 0; i < from->parts.count; i++)
            if (from->parts.items[i]->present &&
                (sample_of(job, from->parts.items[i]) == NULL) == empty)
                KEEL_TRY(translate_part(job, from->parts.items[i]));
    return KEEL_OK;
}

static const keel_type *type_now(const keel_translation *job, const keel_type *old)
{
    for (size_t i = 0; i < job->parts.count; i++)
        if (&job->parts.items[i].from->record->type == old && job->parts.items[i].to)
            return job->parts.items[i].migration.type;
    return NULL;
}

/* A group is dropped if any of its types is. */
static keel_status translate_group(const keel_translation *job, keel_group_image group)
{
    for (uint32_t i = 0; i < group.type_count; i++)
        if (!(group.types[i] = type_now(job, group.types[i])))
            return KEEL_OK;
    keel_group_image_sort(&group);
    return KEEL_ARRAY_PUSH(&job->image->allocator, &job->image->groups, group) ? KEEL_OK
                                                                               : KEEL_ERROR_MEMORY;
}

static bool renames_a_type(const keel_translation *job)
{
    for (size_t i = 0; i < job->parts.count; i++) {
        const keel_migration *migration = &job->parts.items[i].migration;
        if (migration->type && strcmp(migration->type->name, migration->from->type.name) != 0)
            return true;
    }
    return false;
}

static keel_status translate_section(const keel_translation *job, size_t place, keel_writer *out)
{
    const keel_section *section = keel_sections[place];
    keel_section_span span = job->from->sections[place];
    /* Renames reach the archetypes only in a restore, and a snapshot is restored after the reload
     * has ended. So its archetypes are dropped if a type was renamed. */
    if (!span.size || (section == &keel_archetypes_section && !job->source && renames_a_type(job)))
        return KEEL_OK;
    keel_saved_section kept = {.in = keel_parser_of(job->from->kept.items + span.start, span.size),
                               .version = span.version,
                               .upgrade = job->upgrade};
    size_t start = out->bytes.count;
    if (section == &keel_timer_section)
        KEEL_TRY(keel_timers_translate(job, &kept.in, out));
    else if (section->upgrade)
        KEEL_TRY(section->upgrade(job->successor, &kept, out));
    else
        keel_write_bytes(out, kept.in.at, span.size);
    job->image->sections[place] =
        (keel_section_span){start, out->bytes.count - start, kept.version};
    return kept.in.status != KEEL_OK ? kept.in.status : out->status;
}

keel_status keel_translation_make(keel_translation *job)
{
    const keel_snapshot *from = job->from;
    keel_snapshot *image = job->image = keel_snapshot_create(&from->allocator);
    if (!image)
        return KEEL_ERROR_MEMORY;
    if (!from->filled)
        return KEEL_OK;
    if (!KEEL_ARRAY_RESERVE(&image->allocator, &image->entities.slots, from->entities.slots.count))
        return KEEL_ERROR_MEMORY;
    keel_entity_table_copy(&image->entities, &from->entities);
    image->tick = from->tick;
    image->whole = from->whole;
    KEEL_TRY(translate_parts(job));
    for (size_t i = 0; i < from->groups.count; i++)
        KEEL_TRY(translate_group(job, from->groups.items[i]));
    keel_writer out = {.allocator = &image->allocator};
    keel_status status = KEEL_OK;
    for (size_t i = 0; keel_sections[i] && status == KEEL_OK; i++)
        status = translate_section(job, i, &out);
    image->kept = out.bytes;
    return status;
}

void keel_translation_replace_snapshot(keel_translation *job)
{
    for (size_t i = 0; i < job->parts.count; i++) {
        keel_translated_part *part = &job->parts.items[i];
        part->from->hooks = part->migration.from_hooks;
        if (!part->to || !part->migration.kept)
            continue;
        part->to->hooks = part->migration.hooks;
        for (int kind = 0; kind < KEEL_IMAGE_LISTS; kind++) {
            keel_channel *from = &part->from->lists[kind];
            for (size_t at = 0; at < from->end * from->size; at += from->size)
                keel_migration_hand_over(&part->migration, part->to->lists[kind].values + at,
                                         from->values + at);
            from->head = from->end = 0;
        }
    }
    keel_snapshot old = *job->from;
    *job->from = *job->image;
    job->from->filled = old.filled;
    *job->image = old;
}

void keel_translation_release(keel_translation *job)
{
    for (size_t i = 0; i < job->parts.count; i++)
        keel_migration_close(&job->parts.items[i].migration);
    if (job->successor)
        KEEL_ARRAY_RELEASE(&job->successor->allocator, &job->parts);
    keel_snapshot_destroy(job->image);
    job->image = NULL;
}
