/* Translating the timers of an image. timer/save.c gives their form in memory. */
#include "reload/translation.h"
#include "timer/save.h"
#include "timer/timer.h"
#include "types/type_reload.h"

typedef struct timed_type {
    keel_migration migration;
    uint32_t number;           /* In the output, from 1; 0 if its timers are dropped. */
    unsigned char *old, *made; /* Aligned room for one event of each layout. */
} timed_type;

typedef struct rewriting {
    const keel_translation *job;
    const keel_allocator *allocator;
    keel_parser *in;
    keel_writer *out;
    KEEL_ARRAY(timed_type) types;
    uint32_t kept_count;
} rewriting;

static keel_status add_type(rewriting *work)
{
    const keel_translation *job = work->job;
    keel_name name;
    keel_parse_name(work->in, &name);
    const keel_type_record *from = keel_type_reload_former(name.text);
    if (!KEEL_ARRAY_PUSH(work->allocator, &work->types, (timed_type){.number = 0}))
        return KEEL_ERROR_MEMORY;
    timed_type *timed = &work->types.items[work->types.count - 1];
    keel_migration *migration = &timed->migration;
    /* As in a file, a timer's event is converted by its fields and never by a hook. */
    KEEL_TRY(keel_migration_open(migration, job->successor, job->upgrade, from,
                                 (keel_hooks){.own = &keel_no_hooks},
                                 work->in->at + KEEL_SAVED_TIMER_SIZE));
    const keel_type *type = migration->type;
    if (!type || (!job->image->whole && (type->flags & KEEL_TYPE_LOCAL)))
        return KEEL_OK;
    KEEL_TRY(keel_timer_check_hooks(type, &migration->hooks));
    for (const timed_type *other = work->types.items; other < timed; other++)
        if (other->migration.type == type)
            return KEEL_FAIL(KEEL_ERROR_CONFLICT, "%s and another type would both become %s",
                             name.text, type->name);
    timed->old = keel_allocate(work->allocator, 1, from->type.size, from->type.align);
    timed->made = keel_allocate(work->allocator, 1, type->size, type->align);
    timed->number = ++work->kept_count;
    return timed->old && timed->made && keel_image_add(job->image, keel_type_record_of(type))
               ? KEEL_OK
               : KEEL_ERROR_MEMORY;
}

static keel_status rewrite_timer(rewriting *work, uint32_t number)
{
    bool is_first = number > work->types.count;
    if (is_first)
        KEEL_TRY(add_type(work));
    timed_type *timed = &work->types.items[number - 1];
    size_t old_size = timed->migration.from->type.size;
    const unsigned char *timer = keel_parse_bytes(work->in, KEEL_SAVED_TIMER_SIZE + old_size);
    if (!timer || !timed->number)
        return work->in->status;
    const keel_type *type = timed->migration.type;
    keel_write_u32(work->out, timed->number);
    if (is_first)
        keel_write_name(work->out, type->name);
    keel_write_bytes(work->out, timer, KEEL_SAVED_TIMER_SIZE);
    memcpy(timed->old, timer + KEEL_SAVED_TIMER_SIZE, old_size);
    KEEL_TRY(keel_migration_make(&timed->migration, timed->made, timed->old));
    keel_write_bytes(work->out, timed->made, type->size);
    return work->out->status;
}

static void release_type(timed_type *timed, const keel_allocator *allocator)
{
    const keel_type *old = &timed->migration.from->type, *type = timed->migration.type;
    if (timed->number) {
        keel_release(allocator, timed->old, 1, old->size, old->align);
        keel_release(allocator, timed->made, 1, type->size, type->align);
    }
    keel_migration_close(&timed->migration);
}

keel_status keel_timers_translate(const keel_translation *job, keel_parser *in, keel_writer *out)
{
    rewriting work = {.job = job, .allocator = &job->successor->allocator, .in = in, .out = out};
    keel_write_bytes(out, keel_parse_bytes(in, KEEL_SAVED_CLOCK_SIZE), KEEL_SAVED_CLOCK_SIZE);
    keel_status status = KEEL_OK;
    for (uint32_t number; status == KEEL_OK && (number = keel_parse_u32(in)) != 0;)
        status = rewrite_timer(&work, number);
    keel_write_u32(out, 0);
    for (size_t i = 0; i < work.types.count; i++)
        release_type(&work.types.items[i], work.allocator);
    KEEL_ARRAY_RELEASE(work.allocator, &work.types);
    return status;
}
