/* The clock and the timers in snapshots, files and hashes.
 *
 * After the clock come the timers of each queue, in firing order. Each gives its event type as a
 * number, and the first use of a number is followed by that type's name and fields. A snapshot in
 * memory has only the name, and each event's raw bytes, so that it keeps members that are not
 * fields. Only that form is restored: upgrade.c converts a file's form to it. */
#include "timer/save.h"

#include "base/invariant.h"
#include "serial/saved_fields.h"
#include "timer/timer.h"

#include <math.h>

/* The version number of the form in memory. A file with this version is refused as too new. */
#define IN_MEMORY UINT32_MAX

static bool is_kept(const keel_timer_channel *channel)
{
    return !(channel->type->flags & KEEL_TYPE_LOCAL);
}

static bool is_new(const keel_timers *timers)
{
    return !timers ||
           (!timers->posts && !timers->count && !timers->swept_count && timers->clock.time == 0 &&
            timers->start == 0 && timers->clock.step_time == 0 && !timers->clock.firings);
}

static void write_recurrence(keel_writer *out, keel_recurrence when)
{
    keel_write_f64(out, when.origin);
    keel_write_f64(out, when.period);
    keel_write_u64(out, when.count);
}

/* The saved size of a type with no fields. If it is not plain, the only timers of it in a file are
 * those of dead entities. */
static size_t plain_size(const keel_type *type)
{
    return type->flags & KEEL_TYPE_PLAIN ? type->size : 0;
}

static void write_fields(keel_writer *out, const keel_type *type)
{
    keel_saved_fields_describe(out, type);
    if (!type->field_count)
        keel_write_u32(out, (uint32_t)plain_size(type));
}

static void write_event(keel_writer *out, const keel_type *type, const unsigned char *event,
                        bool whole)
{
    if (whole || !type->field_count) {
        keel_write_bytes(out, event, whole ? type->size : plain_size(type));
        return;
    }
    unsigned char *room = keel_write_room(out, keel_saved_fields_size(type));
    if (room)
        keel_saved_fields_put(room, type, event);
}

static void append_sorted(keel_timers *timers, keel_timer_queue *queue)
{
    size_t first = timers->sorted.count;
    for (const keel_timer_entry *entry; (entry = keel_timer_queue_first(queue, UINT64_MAX)) != NULL;
         keel_timer_queue_drop_first(queue))
        timers->sorted.items[timers->sorted.count++] = *entry;
    queue->base = keel_timer_key(timers->clock.time);
    for (size_t i = first; i < timers->sorted.count; i++)
        keel_timer_queue_push(queue, timers->sorted.items[i]);
}

/* Fills `sorted`, so that equal worlds give equal bytes whatever the queue's layout. */
static keel_status sort(keel_state *state, keel_timers *timers)
{
    if (!KEEL_ARRAY_RESERVE(&state->allocator, &timers->sorted, timers->count))
        return KEEL_ERROR_MEMORY;
    keel_timers_sweep(state, false);
    timers->sorted.count = 0;
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i])
            append_sorted(timers, timers->queues[i]);
    return KEEL_OK;
}

static keel_status write_timers(keel_state *state, keel_writer *out, bool whole)
{
    keel_timers *timers = keel_timers_find(state);
    if (is_new(timers))
        return KEEL_OK;
    KEEL_TRY(sort(state, timers));
    keel_write_f64(out, timers->clock.time);
    keel_write_f64(out, timers->clock.step_time);
    keel_write_u64(out, timers->clock.steps);
    keel_write_u64(out, timers->clock.firings);
    write_recurrence(out, timers->steps);
    keel_write_u64(out, timers->posts);
    keel_write_u32(out, (uint32_t)timers->swept_count);
    keel_write_f64(out, timers->start);
    for (size_t i = 0; i < timers->channels.count; i++)
        timers->channels.items[i]->file_number = 0;
    uint32_t named = 0;
    for (size_t i = 0; i < timers->sorted.count; i++) {
        keel_timer_entry entry = timers->sorted.items[i];
        keel_timer_channel *channel = timers->channels.items[entry.channel];
        const keel_timer_record *timer = keel_timer_at(channel, entry.slot);
        if (!is_kept(channel) && !(whole && state->verifying))
            continue;
        keel_write_u32(out, channel->file_number ? channel->file_number : named + 1);
        if (!channel->file_number) {
            channel->file_number = ++named;
            keel_write_name(out, channel->type->name);
            if (!whole)
                write_fields(out, channel->type);
        }
        keel_write_u64(out, timer->handle.bits[0]);
        keel_write_u64(out, timer->handle.bits[1]);
        keel_write_u64(out, timer->entity.bits);
        write_recurrence(out, timer->when);
        write_event(out, channel->type, keel_timer_event(channel, entry.slot), whole);
    }
    keel_write_u32(out, 0);
    return KEEL_OK;
}

static keel_status save(keel_state *state, keel_writer *out)
{
    return write_timers(state, out, false);
}

static keel_status copy(keel_state *state, keel_writer *out)
{
    return write_timers(state, out, true);
}

typedef struct heading {
    keel_clock clock;
    keel_recurrence steps;
    uint64_t posts;
    size_t swept_count;
    double start;
} heading;

static bool is_length(double time)
{
    return time >= 0 && isfinite(time);
}

static keel_recurrence parse_recurrence(keel_parser *in)
{
    keel_recurrence when;
    when.origin = keel_parse_f64(in);
    when.period = keel_parse_f64(in);
    when.count = keel_parse_u64(in);
    if (!(when.origin >= -DBL_MAX) || !is_length(when.period) || when.count > INT64_MAX / 2)
        keel_parser_refuse(in, "a timer or step has an impossible time");
    return when;
}

static keel_status parse_type(keel_state *state, keel_timers *timers, keel_saved_section *kept)
{
    keel_parser *in = &kept->in;
    keel_name name;
    keel_parse_name(in, &name);
    KEEL_TRY(in->status);
    const keel_type *type = keel_type_find(name.text);
    KEEL_ASSERT(type && kept->version == IN_MEMORY);
    keel_timer_channel *channel;
    KEEL_TRY(keel_timers_channel(state, type, &channel));
    return KEEL_ARRAY_PUSH(&state->allocator, &timers->file_channels, channel) ? KEEL_OK
                                                                               : KEEL_ERROR_MEMORY;
}

/* The clock may pass a timer of the last phase by two rounding errors: it waits for the timers
 * within one, and for a step within another. */
static bool is_past(const keel_timer_record *timer, const heading *head)
{
    double time = keel_recurrence_time(timer->when);
    if (keel_timer_queue_number(timer->handle) == KEEL_QUEUE_LAST)
        time += 2 * keel_time_rounding(time, head->start);
    return time < head->clock.time;
}

/* Counts each channel's timers in `incoming`, and each queue's in `queued`. If `queued` is null, it
 * adds the timers instead. */
static keel_status parse_timers(keel_state *state, keel_saved_section *kept, const heading *head,
                                size_t *queued)
{
    keel_parser *in = &kept->in;
    keel_timers *timers = keel_timers_find(state);
    timers->file_channels.count = 0;
    for (size_t i = 0; i < timers->channels.count; i++)
        timers->channels.items[i]->incoming = 0;
    for (uint32_t number; (number = keel_parse_u32(in)) != 0;) {
        if (number == timers->file_channels.count + 1)
            KEEL_TRY(parse_type(state, timers, kept));
        if (number > timers->file_channels.count)
            return keel_parser_refuse(in, "a timer has no event type");
        keel_timer_channel *channel = timers->file_channels.items[number - 1];
        keel_timer_record timer;
        timer.handle.bits[0] = keel_parse_u64(in);
        timer.handle.bits[1] = keel_parse_u64(in);
        timer.entity.bits = keel_parse_u64(in);
        timer.when = parse_recurrence(in);
        const unsigned char *event = keel_parse_bytes(in, channel->type->size);
        if (event)
            memcpy(channel->firing, event, channel->type->size);
        if (!timer.handle.bits[0] || is_past(&timer, head))
            return keel_parser_refuse(in, "a timer has no handle, or is due in the past");
        if (keel_timer_queue_number(timer.handle) >= KEEL_QUEUE_COUNT)
            return keel_parser_refuse(in, "a timer has an unknown phase");
        channel->incoming++;
        if (queued)
            queued[keel_timer_queue_number(timer.handle)]++;
        else
            KEEL_TRY(keel_timers_add(state, &timer, (keel_value){channel->type, channel->firing}));
    }
    return in->status;
}

static heading parse_heading(keel_parser *in)
{
    heading head;
    head.clock.time = keel_parse_f64(in);
    head.clock.step_time = keel_parse_f64(in);
    head.clock.steps = keel_parse_u64(in);
    head.clock.firings = keel_parse_u64(in);
    head.steps = parse_recurrence(in);
    head.posts = keel_parse_u64(in);
    head.swept_count = keel_parse_u32(in);
    head.start = keel_parse_f64(in);
    if (!isfinite(head.start) || !isfinite(head.clock.time) || head.clock.time < head.start ||
        !is_length(head.clock.step_time) || !isfinite(head.steps.origin) ||
        (head.steps.period > 0 && head.steps.origin < head.start))
        keel_parser_refuse(in, "the clock has an impossible time");
    return head;
}

static keel_status prepare(keel_state *state, keel_saved_section *kept)
{
    keel_timers *timers;
    if (keel_timers_find(state) && keel_timers_find(state)->driven)
        return KEEL_FAIL(KEEL_ERROR_BUSY,
                         "cannot restore a world while it is driven: end the drive first");
    if (!keel_parser_left(&kept->in))
        return KEEL_OK;
    KEEL_TRY(keel_timers_get(state, &timers));
    heading head = parse_heading(&kept->in);
    size_t queued[KEEL_QUEUE_COUNT] = {0};
    KEEL_TRY(parse_timers(state, kept, &head, queued));
    size_t total = 0;
    for (size_t i = 0; i < timers->file_channels.count; i++) {
        keel_timer_channel *channel = timers->file_channels.items[i];
        total += channel->incoming;
        if (total > KEEL_MAX_TIMERS)
            return keel_parser_refuse(&kept->in, "there are over %d timers", KEEL_MAX_TIMERS);
        KEEL_TRY(keel_timer_channel_reserve(state, channel, channel->incoming));
    }
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (queued[i])
            KEEL_TRY(keel_timers_reserve_queue(state, i, queued[i]));
    return KEEL_OK;
}

static void restore(keel_state *state, keel_saved_section *kept)
{
    keel_timers *timers = keel_timers_find(state);
    if (!timers)
        return;
    for (size_t i = 0; i < timers->channels.count; i++)
        timers->channels.items[i]->used = timers->channels.items[i]->free_slot = 0;
    for (unsigned i = 0; i < KEEL_QUEUE_COUNT; i++)
        if (timers->queues[i])
            keel_timer_queue_clear(timers->queues[i]);
    timers->count = 0;
    timers->mapped = false;
    heading head = {0};
    if (keel_parser_left(&kept->in)) {
        head = parse_heading(&kept->in);
        timers->swept_count = KEEL_MAX_TIMERS; /* No sweep may drop what was saved. */
        (void)parse_timers(state, kept, &head, NULL);
    }
    timers->clock = head.clock;
    timers->start = head.start;
    timers->steps = head.steps;
    timers->posts = head.posts;
    timers->swept_count = head.swept_count;
}

/* `width` is that of a number in `bytes`. */
static uint64_t hash_numbers(uint64_t hash, const void *bytes, size_t size, size_t width)
{
    unsigned char little[sizeof(uint64_t)];
    for (size_t at = 0; at < size; at += width) {
        keel_copy_little(little, (const unsigned char *)bytes + at, 1, width);
        hash = keel_hash_bytes(little, width, hash);
    }
    return hash;
}

/* Both zeros have the bits of 0. */
static uint64_t bits_of(double time)
{
    uint64_t bits = 0;
    if (time != 0)
        memcpy(&bits, &time, sizeof bits);
    return bits;
}

static uint64_t hash_timer(const keel_timer_channel *channel, uint32_t slot)
{
    const keel_type *type = channel->type;
    const keel_timer_record *timer = keel_timer_at(channel, slot);
    const unsigned char *event = keel_timer_event(channel, slot);
    uint64_t words[] = {timer->entity.bits, bits_of(keel_recurrence_time(timer->when)),
                        bits_of(timer->when.period), keel_hash_text(type->name)};
    if (!type->field_count && keel_type_is_described(type))
        words[3] = keel_hash_bytes(event, type->size, words[3]);
    for (size_t i = 0; i < type->field_count; i++) {
        const keel_field *field = &type->fields[i];
        words[3] += hash_numbers(keel_hash_text(field->name), event + field->offset,
                                 keel_field_length(field, event), KEEL_SCALAR_SIZE(field->scalar));
    }
    uint64_t phase_and_passivity = timer->handle.bits[0] >> KEEL_TIMER_QUEUE_SHIFT;
    return hash_numbers(phase_and_passivity, words, sizeof words, sizeof *words);
}

static uint64_t hash(const keel_state *state)
{
    const keel_timers *timers = keel_timers_find(state);
    if (!timers)
        return 0;
    uint64_t words[] = {bits_of(timers->clock.time), timers->clock.steps};
    uint64_t sum = words[0] || words[1] ? hash_numbers(0, words, sizeof words, sizeof *words) : 0;
    for (size_t i = 0; i < timers->channels.count; i++) {
        const keel_timer_channel *channel = timers->channels.items[i];
        for (uint32_t slot = 0; is_kept(channel) && slot < channel->used; slot++)
            if (keel_timer_is_live(state, keel_timer_at(channel, slot)))
                sum += hash_timer(channel, slot);
    }
    return sum;
}

bool keel_timer_channel_is_saved(const keel_state *state, const keel_timer_channel *channel)
{
    for (uint32_t slot = 0; is_kept(channel) && slot < channel->used; slot++)
        if (keel_timer_is_live(state, keel_timer_at(channel, slot)))
            return true;
    return false;
}

static keel_status require_whole(const keel_state *state, const keel_type *type, const char *job)
{
    KEEL_TRY(keel_fields_require(type, job));
    return state->options.strict ? keel_fields_require_complete(type, job) : KEEL_OK;
}

/* Of several unreadable types, the error names the first by name, as no result may depend on the
 * order of the channels. */
static keel_status require_readable(const keel_state *state, const char *job)
{
    const keel_timers *timers = keel_timers_find(state);
    const keel_type *first = NULL;
    for (size_t i = 0; timers && i < timers->channels.count; i++) {
        const keel_timer_channel *channel = timers->channels.items[i];
        if ((!first || strcmp(channel->type->name, first->name) < 0) &&
            keel_timer_channel_is_saved(state, channel) &&
            require_whole(state, channel->type, job) != KEEL_OK)
            first = channel->type;
    }
    return first ? require_whole(state, first, job) : KEEL_OK;
}

const keel_section keel_timer_section = {
    .name = "timers",
    .version = 2,
    .save = save,
    .upgrade = keel_timers_upgrade,
    .prepare = prepare,
    .restore = restore,
    .hash = hash,
    .require_readable = require_readable,
};

const keel_section keel_timer_memory_section = {.version = IN_MEMORY, .save = copy};
