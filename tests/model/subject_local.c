/* A client's local cursor and local workload, which read all that they can and keep a type of their
 * own. The rest of the program must not notice them. */
#include "tests/model/playback.h"

typedef uint32_t Sprite;
KEEL_DECLARE(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, Sprite);

static bool reacts_to(const names *known, int view)
{
    const view_spec *spec = &known->source->views[view];
    return known->source->reacting && !spec->filters && !spec->inboxes;
}

static const keel_use *describe_reads(const subject *self, keel_use *uses)
{
    const names *known = &self->known;
    keel_use *next = uses;
    for (int view = 0; view < VIEWS; view++)
        *next++ = (keel_use){.kind = reacts_to(known, view) ? KEEL_USE_REACT : KEEL_USE_VIEW,
                             .view = known->read_only[view]};
    if (known->source->reacting)
        *next++ = KEEL_READS_DESPAWNED;
    for (int type = 0; type < TYPES; type++) {
        *next++ = (keel_use){.kind = KEEL_USE_READ, .type = known->types[type]};
        if (type < COMPONENTS) {
            *next++ = (keel_use){.kind = KEEL_USE_REMOVED, .type = known->types[type]};
            *next++ = (keel_use){.kind = KEEL_USE_DELETED, .type = known->types[type]};
        }
    }
    if (known->source->watched != NONE)
        *next++ = (keel_use){.kind = KEEL_USE_READ,
                             .type = keel_change_type(known->types[known->source->watched])};
    *next++ = KEEL_EDITS(Sprite);
    *next++ = KEEL_ACCUMULATES(Sprite, SUM);
    *next = (keel_use){.kind = KEEL_USE_END};
    return uses;
}

static void walk(keel_ctx *ctx, const keel_view *view)
{
    for (keel_loop *loop = keel_loop_begin(ctx, view); keel_loop_next(loop).count;)
        continue;
}

static void draw(const subject *self, keel_ctx *ctx)
{
    const names *known = &self->known;
    uint64_t choice = self->look_draws;
    walk(ctx, known->read_only[choice % VIEWS]);
    if (reacts_to(known, (int)(choice % VIEWS)))
        keel_view_read_left(ctx, known->read_only[choice % VIEWS]);
    if (known->source->reacting)
        keel_entity_read_despawned(ctx);
    for (int type = 0; type < COMPONENTS; type++) {
        keel_storage_read_removed(ctx, known->types[type]);
        keel_storage_read_deleted(ctx, known->types[type]);
    }
    for (int type = FIRST_EVENT; type < FLOAT_SUM; type++)
        keel_event_read(ctx, known->types[type]);
    if (known->source->watched != NONE)
        keel_change_read(ctx, known->types[known->source->watched]);
    for (size_t i = 0; i < ROSTER / 4; i++) {
        choice = mix(choice, i);
        keel_entity entity = {self->stage.roster[(choice >> 8) % ROSTER]};
        if (!keel_entity_is_alive(ctx, entity))
            continue;
        if (choice % 4 == 0)
            keel_component_delete(ctx, entity, KEEL_TYPE(Sprite));
        else if (choice % 4 == 1)
            keel_command_set(ctx, entity, KEEL_VALUE(Sprite, 1));
        else
            KEEL_SET(ctx, entity, Sprite, 2);
        KEEL_ACCUMULATE(ctx, entity, Sprite, 1);
    }
}

keel_status subject_use_local_cursor(subject *self, uint64_t choice)
{
    keel_use uses[MOST_USES];
    if (!self->screen)
        self->screen = keel_cursor_create_local(self->world, "screen", describe_reads(self, uses));
    keel_ctx *ctx = self->screen ? keel_cursor_open(self->screen) : NULL;
    if (!ctx)
        return keel_error_status();
    draw(self, ctx);
    keel_status result = keel_cursor_close(self->screen);
    if (result != KEEL_OK || choice % 4)
        return result;
    result = keel_cursor_destroy(self->screen);
    self->screen = NULL;
    return result;
}

static void run_draw(keel_ctx *ctx)
{
    draw(keel_ctx_user(ctx), ctx);
}

static void run_cull(keel_ctx *ctx)
{
    const subject *self = keel_ctx_user(ctx);
    walk(ctx, self->known.read_only[0]);
}

keel_status subject_run_local_workload(subject *self, uint64_t choice)
{
    if (!self->render) {
        keel_use uses[MOST_USES];
        self->render = keel_workload_create_local(self->world, "render");
        if (!self->render)
            return keel_error_status();
        KEEL_SYSTEM(self->render, run_cull, .user = self, .split = self->known.read_only[0],
                    .grain = 1 + self->stage.source->population / 4);
        KEEL_SYSTEM(self->render, run_draw, .user = self, .commands = true,
                    .uses = describe_reads(self, uses));
    }
    keel_status result = keel_workload_run(self->render);
    if (result != KEEL_OK || choice % 4)
        return result;
    result = keel_workload_destroy(self->render);
    self->render = NULL;
    return result;
}
