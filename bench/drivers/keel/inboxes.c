/* Entities that affect each other, through an accumulation and through inboxes. */
#include "bench/scenes/inboxes.h"
#include "bench/drivers/keel/shared.h"

typedef struct Payee {
    keel_entity entity;
} Payee;
typedef uint32_t Address, Cell, Draft;
KEEL_COMPONENT(Payee, entity);
KEEL_COMPONENT(Amount);
KEEL_COMPONENT(Balance);
KEEL_COMPONENT(Address);
KEEL_COMPONENT(Draft);
KEEL_COMPONENT(Cell);
KEEL_COMPONENT(Digest);
KEEL_EVENT(Letter);

KEEL_VIEW(Payers, KEEL_READ(Payee, payee), KEEL_READ(Amount, amount));

BENCH_HOT static void pay(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Payers, p)
        for (size_t i = 0; i < p.count; i++)
            KEEL_ACCUMULATE(ctx, p.payee[i].entity, Balance, p.amount[i]);
}

static void set_up_accounts(void)
{
    set_up_empty();
    for (size_t i = 0; i < bench.size; i++)
        entities[i] = KEEL_SPAWN(world, KEEL_VALUE(Balance), KEEL_VALUE(Amount, bench_amount(i)));
    for (size_t i = 0; i < bench.size; i++)
        must(KEEL_SET(world, entities[i], Payee, entities[bench_addressee(i, bench.size)]));
    must(KEEL_SYSTEM(frame, pay, .split = KEEL_VIEW_OF(Payers),
                     .uses = KEEL_USES(KEEL_ACCUMULATES(Balance, SUM))));
}

static uint64_t hash_balances(void)
{
    return hash_all(KEEL_TYPE(Balance));
}

KEEL_VIEW(Writers, KEEL_READ(Address, address), KEEL_READ(Draft, draft));
KEEL_VIEW(Readers, KEEL_INBOX_KEY(Letter, inbox, Cell, cell), KEEL_WRITE(Digest, digest));

BENCH_HOT static void write_letters(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Writers, w)
        for (size_t i = 0; i < w.count; i++)
            KEEL_SEND_KEY(ctx, w.address[i], Letter, w.draft[i]);
}

BENCH_HOT static void read_letters(keel_ctx *ctx)
{
    KEEL_EACH(ctx, Readers, r)
        for (size_t i = 0; i < r.count; i++)
            r.digest[i] = bench_read_letters(r.digest[i], r.inbox[i].events, r.inbox[i].count);
}

static void set_up_cells(void)
{
    size_t cells = bench.size / BENCH_SENDERS_PER_CELL;
    create_world();
    for (size_t i = 0; i < cells; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Cell, (Cell)i), KEEL_VALUE(Digest));
    for (size_t i = 0; i < bench.size; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Address, bench_addressee(i, cells)),
                   KEEL_VALUE(Draft, (Draft)i));
    must(KEEL_SYSTEM(frame, write_letters, .split = KEEL_VIEW_OF(Writers),
                     .uses = KEEL_USES(KEEL_EMITS(Letter))));
    must(KEEL_SYSTEM(frame, read_letters, .split = KEEL_VIEW_OF(Readers)));
}

static uint64_t hash_digests(void)
{
    return hash_all(KEEL_TYPE(Digest));
}

static const bench_case cases[] = {
    {"inbox-add", set_up_accounts, hash_balances, {{BENCH_TIMED, run_frame}}},
    {"inbox-list", set_up_cells, hash_digests, {{BENCH_TIMED, run_frame}}},
};

const bench_driver inbox_rows = {cases, BENCH_COUNT(cases), NULL};
