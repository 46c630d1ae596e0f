/* The looked-at mode: read-only calls of every kind, between frames and between the steps of the
 * code outside systems. None may change anything that follows. */
#include "command/queue.h"

#include "tests/model/playback.h"

#include <stdio.h>

enum {
    OPS_PER_LOOK = 4,
    SAMPLES = 5
};

static uint64_t draw(subject *self, uint64_t bound)
{
    self->look_draws = mix(self->look_draws, 1) | 1;
    return (self->look_draws >> 1) % bound;
}

static keel_entity anyone(subject *self)
{
    return (keel_entity){self->stage.roster[draw(self, ROSTER)]};
}

static const keel_type *any_component(subject *self)
{
    return self->known.types[draw(self, (uint64_t)self->stage.source->components)];
}

/* The world has no inbox. */
static size_t any_view(subject *self)
{
    size_t view = draw(self, VIEWS);
    return self->stage.source->views[view].inboxes ? 0 : view;
}

static keel_status hash_bytes(void *user, const void *data, size_t size)
{
    uint64_t *hash = user;
    uint64_t sum = *hash;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    *hash = sum;
    return KEEL_OK;
}

static keel_status discard(void *user, const void *data, size_t size)
{
    (void)user, (void)data, (void)size;
    return KEEL_OK;
}

uint64_t subject_hash_file(subject *self)
{
    uint64_t hash = 1;
    EXPECT(self, keel_world_write(self->world, hash_bytes, &hash));
    return hash;
}

/* ---- Looks that work at any time ---- */

static keel_status look_by_loop(subject *self)
{
    const keel_view *view = self->known.read_only[any_view(self)];
    keel_entity list[] = {anyone(self), anyone(self), anyone(self)};
    keel_loop *loop = draw(self, 4) ? keel_loop_begin(self->world, view)
                                    : keel_loop_begin_list(self->world, view, list, 3);
    if (!draw(self, 4) && keel_loop_next(loop).count)
        keel_loop_end(loop, 0, 1);
    else
        while (keel_loop_next(loop).count)
            continue;
    return KEEL_OK;
}

static keel_status look_in_random_order(subject *self)
{
    const keel_view *view = self->known.read_only[any_view(self)];
    keel_random random = keel_random_make(keel_random_stream_make(1, "order", 0), self->look_draws);
    keel_loop *loop = keel_loop_begin_shuffled(self->world, view, &random);
    size_t rows = 0, size = keel_view_chunk_size(view);
    for (keel_chunk_list batch; (batch = keel_loop_next(loop)).count;)
        for (size_t i = 0; i < batch.count; i++)
            rows += ((const keel_chunk *)((const char *)batch.chunks + i * size))->count;
    if (rows != keel_view_count(self->world, view))
        return keel_error_set(KEEL_ERROR_CONFLICT, "a shuffled loop has other rows than its view");
    return KEEL_OK;
}

static keel_status look_by_count(subject *self)
{
    keel_view_count(self->world, self->known.views[any_view(self)]);
    keel_view_is_empty(self->world, self->known.views[any_view(self)]);
    keel_storage_column(self->world, any_component(self));
    keel_entity_count(self->world);
    return KEEL_OK;
}

static keel_status look_by_lookup(subject *self)
{
    void *chunk[CHUNK_WORDS];
    keel_view_lookup(self->world, self->known.read_only[any_view(self)], anyone(self),
                     (void *)chunk);
    keel_component_get(self->world, anyone(self), self->known.types[draw(self, DERIVED + 1)]);
    return KEEL_OK;
}

static keel_status look_by_query(subject *self)
{
    const program *source = self->stage.source;
    index_spec keys = {(int)draw(self, (uint64_t)source->components), (mask)draw(self, 2)};
    if (source->index_count && draw(self, 4))
        keys = source->indexes[draw(self, (uint64_t)source->index_count)];
    request asked = {.type = keys.kind, .others = keys.keys, .between = draw(self, 2)};
    asked.value.key = (uint32_t)draw(self, KEYS);
    query_lists lists;
    const keel_query *query = query_describe(&self->known, &asked, &lists);
    keel_random random = keel_random_make(keel_random_stream_make(1, "looks", 0), self->look_draws);
    keel_entity drawn[SAMPLES];
    size_t count = keel_query_count(self->world, query);
    keel_matches all = keel_query_collect(self->world, query);
    bool agree = all.count == count &&
                 keel_query_filter(self->world, query, all.entities, count).count == count &&
                 !keel_query_next(self->world, query, KEEL_NO_ENTITY).bits == !count &&
                 !keel_query_sample(self->world, query, &random).bits == !count &&
                 keel_query_sample_many(self->world, query, &random, SAMPLES, drawn) ==
                     (count < SAMPLES ? count : SAMPLES);
    if (agree && query->clause_count && !asked.between) {
        keel_key weight = {query->clauses[0].type, "key"};
        agree = keel_query_total_weight(self->world, query, weight) ==
                    (double)count * asked.value.key &&
                !keel_query_sample_weighted(self->world, query, weight, &random).bits ==
                    !(count && asked.value.key);
    }
    return agree ? KEEL_OK : keel_error_set(KEEL_ERROR_CONFLICT, "the answers to a query disagree");
}

static keel_status add_row(void *user, const keel_value *values, uint64_t count)
{
    (void)values;
    *(uint64_t *)user += count;
    return KEEL_OK;
}

static keel_status look_at_tally(subject *self)
{
    uint64_t sum = 0;
    if (!self->tally)
        return KEEL_OK;
    KEEL_TRY(keel_tally_list(self->world, self->tally, add_row, &sum));
    if (sum != keel_tally_count(self->world, self->tally, NULL, 0))
        return keel_error_set(KEEL_ERROR_CONFLICT, "a tally's rows do not add up to its count");
    return KEEL_OK;
}

static keel_status look_at_timers(subject *self)
{
    timer_name name = self->stage.timers[draw(self, KEPT_TIMERS)];
    keel_timer_count(self->world);
    keel_timer_due(self->world, (keel_timer){{name.bits[0], name.bits[1]}}, NULL);
    return KEEL_OK;
}

static keel_status look_at_links(subject *self)
{
    int type = FIRST_LINK + (int)draw(self, NAMED - FIRST_LINK);
    const keel_type *link = self->known.types[type];
    keel_entity source = anyone(self);
    keel_random random = keel_random_make(keel_random_stream_make(1, "links", 0), self->look_draws);
    keel_entity target = keel_link_sample(self->world, keel_link_targets(self->world, source, link),
                                          link, link->size ? "key" : NULL, &random);
    const void *data = keel_link_get(self->world, source, target, link);
    if (keel_entity_is_alive(self->world, source))
        keel_entity_list_link_types(self->world, source, NULL, 0);
    if (target.bits && (!data || (link->size && !value_decode(&self->known, type, data).key)))
        return keel_error_set(KEEL_ERROR_CONFLICT, "a sample is no link, or weighs nothing");
    return KEEL_OK;
}

static keel_status look_at_csv(subject *self)
{
    keel_csv_writer *writer = keel_csv_writer_open(&(keel_csv_writer_desc){.write = discard});
    keel_csv_write_view(writer, self->world, self->known.views[any_view(self)], NULL, 0);
    return keel_csv_writer_close(writer);
}

static keel_status look_at_hashes(subject *self)
{
    uint64_t hash;
    KEEL_TRY(keel_world_hash_layouts(self->world, &hash));
    KEEL_TRY(keel_storage_hash(self->world, any_component(self), &hash));
    return keel_world_hash(self->world, &hash);
}

static keel_status look_at_pack(subject *self)
{
    keel_entity entity = anyone(self);
    keel_pack_desc desc = {.entities = &entity,
                           .entity_count = keel_entity_is_alive(self->world, entity)};
    return keel_entity_pack(self->world, &desc, discard, NULL);
}

static keel_status look_at_memory(subject *self)
{
    keel_memory memory;
    return keel_storage_memory(self->world, draw(self, 2) ? any_component(self) : NULL, &memory);
}

/* ---- Looks that an open loop refuses ---- */

static keel_status look_at_advice(subject *self)
{
    const keel_advice *advice;
    size_t count;
    if (!keel_world_get_arrangement(self->world))
        return keel_error_status();
    return keel_world_advise(self->world, &advice, &count);
}

static keel_status look_at_report(subject *self)
{
    if (!keel_workload_plan(self->workload))
        return keel_error_status();
    if (!draw(self, 2))
        return draw(self, 4)
                   ? keel_report_start(self->workload, KEEL_DESC(keel_report_desc, .runs = 2))
                   : keel_workload_prepare(self->workload);
    return keel_report_write(self->workload, (keel_report_format)draw(self, KEEL_REPORT_HTML + 1),
                             discard, NULL);
}

/* To the watch of a local property, a local run is a run and no mere look. */
static bool watches_local_type(const program *source)
{
    return source->watched != NONE &&
           (with_sources(source, BIT(source->watched)) & local_types(source));
}

static keel_status look_by_cursor(subject *self)
{
    if (watches_local_type(self->stage.source))
        return KEEL_OK;
    return subject_use_local_cursor(self, draw(self, UINT32_MAX));
}

static keel_status look_by_workload(subject *self)
{
    if (watches_local_type(self->stage.source))
        return KEEL_OK;
    return subject_run_local_workload(self, draw(self, UINT32_MAX));
}

/* ---- Looks that queued commands refuse too ---- */

static keel_status look_by_snapshot(subject *self)
{
    keel_snapshot *snapshot = keel_snapshot_create(&self->memory.allocator);
    keel_status result = keel_snapshot_take(snapshot, self->world);
    keel_snapshot_destroy(snapshot);
    return result;
}

static keel_status look_by_saving(subject *self)
{
    return keel_world_write(self->world, discard, NULL);
}

static keel_status look_by_clone(subject *self)
{
    keel_world *clone = keel_world_clone(self->world, NULL);
    if (!clone)
        return keel_error_status();
    keel_difference difference;
    keel_status result = keel_world_diff(self->world, clone, &difference);
    if (result == KEEL_OK && difference.kind != KEEL_DIFFERENCE_NONE)
        result = keel_error_set(KEEL_ERROR_CONFLICT, "a clone differs: %s", difference.text);
    EXPECT(self, keel_world_destroy(clone));
    return result;
}

typedef struct trial {
    subject *owner;
    bookmark start;
} trial;

static void reset_trial(void *user)
{
    trial *job = user;
    subject_go_back(job->owner, &job->start);
}

/* Generated programs declare all that they share, so only their planned failures may be found. */
static keel_status look_by_verifying(subject *self)
{
    trial job = {self, subject_bookmark(self)};
    keel_verify_desc desc = {
        .shuffles = 1, .seed = self->look_draws, .reset = reset_trial, .user = &job};
    keel_finding finding;
    keel_status result = keel_workload_verify(self->workload, &desc, &finding);
    self->record->features[FEATURE_VERIFIED] += result == KEEL_OK;
    if (result == KEEL_OK && finding.step)
        return keel_error_set(KEEL_ERROR_CONFLICT, "%s", finding.text);
    /* Commands that attach pending entities can make a cycle in any program, and any program's
     * prefabs can be spoilt. */
    bool spoilt = self->stage.source->templated &&
                  (result == KEEL_ERROR_TYPE || result == KEEL_ERROR_MISSING);
    return self->stage.source->faulty || spoilt || result == KEEL_ERROR_CONFLICT ? KEEL_OK : result;
}

/* ---- Choosing ---- */

typedef enum refusal {
    NEVER_REFUSED,
    REFUSED_IN_LOOP,
    REFUSED_WITH_COMMANDS
} refusal;

static const struct look {
    const char *name;
    keel_status (*take)(subject *self);
    refusal refused;
    unsigned rarity; /* The dearer, the rarer. */
} looks[] = {{"loop", look_by_loop, NEVER_REFUSED, 1},
             {"shuffled loop", look_in_random_order, NEVER_REFUSED, 1},
             {"count", look_by_count, NEVER_REFUSED, 1},
             {"lookup", look_by_lookup, NEVER_REFUSED, 1},
             {"query", look_by_query, NEVER_REFUSED, 1},
             {"tally", look_at_tally, NEVER_REFUSED, 1},
             {"timers", look_at_timers, NEVER_REFUSED, 2},
             {"links", look_at_links, NEVER_REFUSED, 1},
             {"CSV", look_at_csv, NEVER_REFUSED, 2},
             {"hash", look_at_hashes, NEVER_REFUSED, 2},
             {"pack", look_at_pack, NEVER_REFUSED, 1},
             {"memory", look_at_memory, NEVER_REFUSED, 1},
             {"advice", look_at_advice, REFUSED_IN_LOOP, 1},
             {"report", look_at_report, REFUSED_IN_LOOP, 2},
             {"local cursor", look_by_cursor, REFUSED_IN_LOOP, 1},
             {"local workload", look_by_workload, REFUSED_IN_LOOP, 1},
             {"snapshot", look_by_snapshot, REFUSED_WITH_COMMANDS, 1},
             {"save", look_by_saving, REFUSED_WITH_COMMANDS, 2},
             {"clone", look_by_clone, REFUSED_WITH_COMMANDS, 2},
             {"verify", look_by_verifying, REFUSED_WITH_COMMANDS, 4}};

void subject_look(subject *self)
{
    if (!self->look_draws)
        return;
    const struct look *chosen = &looks[draw(self, sizeof looks / sizeof *looks)];
    if (draw(self, chosen->rarity))
        return;
    bool in_loop = self->world->holds;
    bool may_be_refused =
        (chosen->refused >= REFUSED_IN_LOOP && in_loop) ||
        (chosen->refused == REFUSED_WITH_COMMANDS && keel_queue_size(self->world));
    self->record->features[FEATURE_LOOK_IN_LOOP] += in_loop;
    if (self->record->verbose)
        printf("frame %d, note %zu: %s\n", self->stage.frame, self->record->of[OUTSIDE].count,
               chosen->name);
    (void)keel_ctx_status(self->world);
    keel_status result = chosen->take(self);
    if (result == KEEL_OK && chosen->refused == NEVER_REFUSED)
        result = keel_ctx_status(self->world);
    if (result != KEEL_OK && !(may_be_refused && result == KEEL_ERROR_BUSY))
        trace_fault(self->record, "frame %d, a look (%s): %s", self->stage.frame, chosen->name,
                    keel_error_message());
}

/* A loop has as many ops as rows, and most looks take as long as the loop. */
static void look_now_and_then(call *base)
{
    subject *self = ((subject_call *)base)->owner;
    if (!draw(self, self->world->holds ? 2 + self->stage.source->population / 4 : OPS_PER_LOOK))
        subject_look(self);
}

static void take_note(call *self, unsigned kind, uint64_t seen)
{
    subject_ecs.note(self, kind, seen);
}

static answer perform(call *self, const request *asked)
{
    answer given = subject_ecs.perform(self, asked);
    look_now_and_then(self);
    return given;
}

static void loop(call *self)
{
    subject_ecs.loop(self);
    subject_look(((subject_call *)self)->owner);
}

static void store(call *self, const row *at, int term, value item)
{
    subject_ecs.store(self, at, term, item);
    if (((subject_call *)self)->ctx->holds)
        look_now_and_then(self);
}

const ecs looking_ecs = {take_note, perform, loop, store};
