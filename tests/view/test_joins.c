/* Random views over random worlds, compared with testing every entity against every term. */
#include "tests/world/fixture.h"

#include <stdio.h>

enum {
    MOST_ENTITIES = 2500,
    TYPES = 5,
    TAG = 4,
    MOST_TERMS = 5,
    HEADER_WORDS = sizeof(keel_chunk) / sizeof(void *),
    FRAMES = 6
};

typedef enum layout {
    ALIGNED,
    IN_RUNS,
    FRAGMENTED,
    GROUPED,
    LAYOUTS
} layout;

static const keel_type *const types[TYPES] = {KEEL_TYPE(Apple), KEEL_TYPE(Berry), KEEL_TYPE(Cherry),
                                              KEEL_TYPE(Date), KEEL_TYPE(Frozen)};

KEEL_VIEW(NewApples, KEEL_MODIFIED(Apple));
KEEL_VIEW(NewBerries, KEEL_MODIFIED(Berry));

/* Each mask has a bit for each of `types`. */
typedef struct record {
    keel_entity entity;
    unsigned has, inserted, modified; /* The last two since the system ran. */
    unsigned flagged;                 /* Since the observer looked. */
    int visits;
} record;

typedef struct model {
    keel_world *world;
    uint64_t seed;
    size_t count;
    record records[MOST_ENTITIES]; /* By entity index. */
    keel_term terms[MOST_TERMS];
    unsigned term_types[MOST_TERMS];
    const keel_view *view;
    atomic_int faults;
} model;

static size_t draw(model *m, size_t bound)
{
    return (size_t)(test_random(&m->seed) % bound);
}

static int32_t value_for(keel_entity entity, unsigned type)
{
    return (int32_t)((uint32_t)entity.bits * TYPES + type);
}

static record *record_of(model *m, keel_entity entity)
{
    return &m->records[(uint32_t)entity.bits - (uint32_t)m->records[0].entity.bits];
}

static void set(model *m, record *r, unsigned type)
{
    int32_t value = value_for(r->entity, type);
    unsigned bit = 1U << type;
    m->faults +=
        keel_component_set(m->world, r->entity, (keel_value){types[type], &value}) != KEEL_OK;
    r->modified |= r->has & bit;
    r->flagged |= r->has & bit;
    r->inserted |= ~r->has & bit;
    r->has |= bit;
}

static void forget(record *r, unsigned bits)
{
    r->has &= ~bits;
    r->inserted &= ~bits;
    r->modified &= ~bits;
    r->flagged &= ~bits;
}

static void disturb(model *m)
{
    record *r = &m->records[draw(m, m->count)];
    unsigned type = (unsigned)draw(m, TYPES);
    size_t dice = draw(m, 10);
    if (dice == 0) {
        keel_entity_despawn(m->world, r->entity);
        r->entity = KEEL_SPAWN(m->world);
        forget(r, ~0U);
    } else if (dice < 4) {
        keel_component_delete(m->world, r->entity, types[type]);
        forget(r, 1U << type);
    } else {
        set(m, r, type);
    }
}

static void populate(model *m, layout shape)
{
    for (size_t e = 0; e < m->count; e++)
        m->records[e].entity = KEEL_SPAWN(m->world);
    for (unsigned type = 0; type < TYPES; type++) {
        CHECK_OK(keel_storage_track(m->world, types[type], KEEL_TRACK_CHANGED));
        size_t stride = shape < FRAGMENTED ? 1 : 2503 + 18 * (type % 2); /* Both are primes. */
        bool present = true;
        for (size_t i = 0; i < m->count; i++) {
            if (shape != ALIGNED && draw(m, (shape == IN_RUNS ? 40 : 2) * (present ? 3 : 1)) == 0)
                present = !present;
            if (present)
                set(m, &m->records[i * stride % m->count], type);
        }
    }
    if (shape != GROUPED)
        return;
    CHECK_OK(keel_group_create(m->world, KEEL_GROUP(Apple, Berry)));
    CHECK_OK(keel_group_create(m->world, KEEL_GROUP(Apple, Berry, Frozen)));
    CHECK_OK(keel_group_create(m->world, KEEL_DESC(keel_group_desc, .owned = KEEL_TYPES(Cherry),
                                                   .excluded = KEEL_TYPES(Date))));
}

/* Draws terms until they make a view that is accepted. */
static void choose_view(model *m)
{
    while (!m->view) {
        size_t count = 1 + draw(m, MOST_TERMS);
        for (size_t i = 0; i < count; i++) {
            m->term_types[i] = (unsigned)(draw(m, 2) ? i : draw(m, TYPES));
            m->terms[i] = (keel_term){.kind = (keel_term_kind)draw(m, draw(m, 3) ? 5 : 8),
                                      .presence = (keel_presence)(draw(m, 2) ? 0 : draw(m, 4)),
                                      .type = types[m->term_types[i]]};
            if (i && m->terms[i - 1].presence == KEEL_PRESENCE_EITHER)
                m->terms[i].presence = KEEL_PRESENCE_OR;
        }
        m->view = keel_view_register(
            &(keel_view){.name = "Random", .terms = m->terms, .term_count = count});
    }
}

static bool holds(const model *m, const record *r, size_t term)
{
    const unsigned masks[] = {r->has,  r->has,      r->has,      r->has,
                              ~r->has, r->inserted, r->modified, r->inserted | r->modified};
    return masks[m->terms[term].kind] >> m->term_types[term] & 1;
}

static bool matches(const model *m, const record *r)
{
    for (size_t i = 0; i < m->view->term_count; i++) {
        bool any = m->terms[i].presence == KEEL_PRESENCE_OPTIONAL || holds(m, r, i);
        while (i + 1 < m->view->term_count && m->terms[i + 1].presence == KEEL_PRESENCE_OR)
            any |= holds(m, r, ++i);
        if (!any)
            return false;
    }
    return true;
}

/* Checks one row's columns, and flags every other entity where it has the choice. */
static void visit_row(model *m, void *const *words, keel_entity entity, size_t row)
{
    record *r = record_of(m, entity);
    r->visits++;
    m->faults += r->entity.bits != entity.bits;
    for (size_t i = 0; i < m->view->term_count; i++) {
        keel_term_kind kind = m->terms[i].kind;
        unsigned type = m->term_types[i];
        if (kind > KEEL_TERM_WRITE_SOME)
            continue;
        const int32_t *column = *words++;
        keel_flagger *flagger = kind == KEEL_TERM_WRITE_SOME ? *words++ : NULL;
        if ((column != NULL) != (r->has >> type & 1) ||
            (column && type != TAG && column[row] != value_for(entity, type)))
            m->faults++;
        if (column && flagger && entity.bits % 2)
            keel_flagger_flag(flagger, column, row);
        if (column && (kind == KEEL_TERM_WRITE || (flagger && entity.bits % 2)))
            r->flagged |= 1U << type;
    }
}

static void visit_loop(model *m, keel_loop *loop)
{
    size_t size = keel_view_chunk_size(m->view);
    for (keel_chunk_list batch; (batch = keel_loop_next(loop)).count;) {
        for (size_t i = 0; i < batch.count; i++) {
            const keel_chunk *chunk = (const void *)((const char *)batch.chunks + i * size);
            m->faults += !chunk->count;
            for (size_t row = 0; row < chunk->count; row++)
                visit_row(m, (void *const *)chunk + HEADER_WORDS, chunk->entities[row], row);
        }
    }
}

static void by_loop(keel_ctx *ctx)
{
    model *m = keel_ctx_user(ctx);
    visit_loop(m, keel_loop_begin(ctx, m->view));
}

static void by_list(keel_ctx *ctx)
{
    model *m = keel_ctx_user(ctx);
    keel_entity *list = keel_ctx_scratch(ctx, 2 * m->count * sizeof *list);
    for (size_t e = 0; e < m->count; e++) {
        list[e] = m->records[e].entity;
        list[m->count + e] = (keel_entity){list[e].bits + ((uint64_t)1 << 32)};
    }
    visit_loop(m, keel_loop_begin_list(ctx, m->view, list, 2 * m->count));
}

static void by_lookup(keel_ctx *ctx)
{
    model *m = keel_ctx_user(ctx);
    void *words[HEADER_WORDS + 2 * MOST_TERMS];
    size_t count = keel_view_count(ctx, m->view);
    m->faults += keel_view_is_empty(ctx, m->view) != !count;
    for (size_t e = 0; e < m->count; e++) {
        if (keel_view_lookup(ctx, m->view, m->records[e].entity, words)) {
            visit_row(m, words + HEADER_WORDS, m->records[e].entity, 0);
            count--;
        }
    }
    m->faults += count != 0;
}

/* Compares the visits with brute force, and the flags with what an observer sees. */
static void check_frame(model *m, keel_cursor *observer)
{
    keel_ctx *ctx = keel_cursor_open(observer);
    KEEL_EACH_ROW(ctx, NewApples, apples, i)
        record_of(m, apples.entities[i])->flagged ^= 1;
    KEEL_EACH_ROW(ctx, NewBerries, berries, i)
        record_of(m, berries.entities[i])->flagged ^= 2;
    CHECK_OK(keel_cursor_close(observer));
    for (record *r = m->records; r < m->records + m->count; r++) {
        m->faults += r->visits != matches(m, r) || (r->flagged & 3);
        *r = (record){.entity = r->entity, .has = r->has};
    }
}

static void compare_with_brute_force(keel_system_fn run, bool split, unsigned threads)
{
    static model m;
    for (unsigned seed = 0; seed < 160; seed++) {
        m = (model){.world = fixture_open(threads), .seed = seed + 1000 * threads};
        m.count = 1 + draw(&m, seed % 5 ? 300 : MOST_ENTITIES);
        populate(&m, (layout)(seed % LAYOUTS));
        choose_view(&m);
        keel_cursor *observer = keel_cursor_create(
            m.world, "observer", KEEL_USES(KEEL_BORROWS(NewApples), KEEL_BORROWS(NewBerries)));
        keel_workload *frame = keel_workload_create(m.world, "frame");
        keel_system_add(
            frame, "visit", run,
            KEEL_DESC(keel_system_desc, .user = &m, .view = m.view, .split = split ? m.view : NULL,
                      .by_depth = split && seed % 7 == 0, .grain = split ? draw(&m, 200) : 0));
        for (int i = 0; i < FRAMES; i++) {
            CHECK_OK(keel_workload_run(frame));
            check_frame(&m, observer);
            for (size_t changes = i % 2 ? draw(&m, i == 1 ? 4 : m.count) : 0; changes; changes--)
                disturb(&m);
        }
        if (!CHECK_EQUAL(m.faults, 0))
            printf("with seed %u\n", seed);
        fixture_close(m.world);
    }
}

TEST(loops_agree_with_brute_force)
{
    compare_with_brute_force(by_loop, false, 1);
}

TEST(split_loops_agree_with_brute_force)
{
    compare_with_brute_force(by_loop, true, 3);
}

TEST(loops_over_lists_agree_with_brute_force)
{
    compare_with_brute_force(by_list, false, 1);
}

TEST(lookups_and_counts_agree_with_brute_force)
{
    compare_with_brute_force(by_lookup, false, 1);
}
