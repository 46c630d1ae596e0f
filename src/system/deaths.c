/* Reading which entities were despawned. */
#include "world/deaths.h"
#include "event/subscription.h"

static bool reads_deaths(const keel_ctx *ctx)
{
    for (size_t i = 0; i < ctx->declared->subscriptions.count; i++)
        if (ctx->declared->subscriptions.items[i]->storage == ctx->state->deaths)
            return true;
    return false;
}

/* Filters out entities that are alive again. A local reader keeps its unread deaths across a
 * restore, which may have undone some of them. */
static keel_log without_living(keel_ctx *ctx, keel_log log)
{
    const keel_entities *table = &ctx->state->entities;
    size_t count = 0;
    for (size_t i = 0; i < log.count; i++)
        count += !keel_entities_has(table, log.entities[i]);
    if (count == log.count)
        return log;
    keel_entity *dead = count ? keel_ctx_scratch(ctx, count * sizeof *dead) : NULL;
    if (!dead)
        return (keel_log){0};
    for (size_t i = 0, kept = 0; i < log.count; i++)
        if (!keel_entities_has(table, log.entities[i]))
            dead[kept++] = log.entities[i];
    return (keel_log){.count = count, .entities = dead, .missed = log.missed};
}

keel_log keel_entity_read_despawned(keel_ctx *ctx)
{
    if (keel_ctx_check(ctx) != KEEL_OK)
        return (keel_log){0};
    if (!reads_deaths(ctx)) {
        (void)KEEL_REFUSE(ctx, KEEL_ERROR_ACCESS,
                          "cannot read which entities died: add KEEL_READS_DESPAWNED to %s",
                          ctx->declared->name ? "its uses" : "the uses of a system or a cursor");
        return (keel_log){0};
    }
    keel_log log = keel_storage_read_removed(ctx, keel_deaths_type());
    return ctx->declared->local ? without_living(ctx, log) : log;
}
