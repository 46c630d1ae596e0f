/* Events and inboxes. A split system may write only its own rows, so each bidder sends an event to
 * the lot that it wants. The next system reads each lot's inbox. The bids are in the order in which
 * one thread would have sent them, so the same bidder wins a tie on any number of threads. */
#include <keel/keel.h>
#include <stdio.h>

typedef struct {
    keel_entity lot;
    int32_t number, budget;
} Bidder;
typedef struct {
    int32_t bidder, amount;
} Bid, BestBid;
KEEL_COMPONENT(Bidder, lot, number, budget);
KEEL_COMPONENT(BestBid, bidder, amount);
KEEL_EVENT(Bid, bidder, amount);
KEEL_VIEW(Bidders, KEEL_READ(Bidder, bidder));
KEEL_VIEW(Lots, KEEL_INBOX(Bid, bids), KEEL_WRITE(BestBid, best)); /* Only lots that have bids. */

static void bid(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Bidders, b, i)
        KEEL_SEND(ctx, b.bidder[i].lot, Bid, b.bidder[i].number, b.bidder[i].budget);
}

static void settle(keel_ctx *ctx)
{
    KEEL_EACH_ROW(ctx, Lots, lots, i)
        for (size_t k = 0; k < lots.bids[i].count; k++)
            if (lots.bids[i].events[k].amount > lots.best[i].amount)
                lots.best[i] = lots.bids[i].events[k];
}

static keel_status show(keel_world *world)
{
    keel_entity lots[3];
    for (int i = 0; i < 3; i++)
        lots[i] = KEEL_SPAWN(world, KEEL_VALUE(BestBid));
    for (int32_t i = 0; i < 10000; i++)
        KEEL_SPAWN(world, KEEL_VALUE(Bidder, lots[i % 3], i, i % 1000));
    if (keel_ctx_status(world) != KEEL_OK)
        return keel_error_status();

    keel_workload *auction = keel_workload_create(world, "auction");
    KEEL_SYSTEM(auction, bid, .split = KEEL_VIEW_OF(Bidders), .uses = KEEL_USES(KEEL_EMITS(Bid)));
    KEEL_SYSTEM(auction, settle, .split = KEEL_VIEW_OF(Lots));
    keel_status status = keel_workload_run(auction);
    for (int i = 0; i < 3 && status == KEEL_OK; i++) {
        const BestBid *best = KEEL_GET(world, lots[i], BestBid);
        printf("lot %d goes to bidder %d for %d\n", i, best->bidder, best->amount);
    }
    return status;
}

int main(void)
{
    keel_world *world = KEEL_WORLD();
    keel_status status = world ? show(world) : keel_error_status();
    if (status != KEEL_OK)
        fprintf(stderr, "%s\n", keel_error_message());
    keel_world_destroy(world);
    return status != KEEL_OK;
}
