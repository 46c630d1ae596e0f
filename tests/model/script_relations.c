/* The interpreter's choices for links, names, disabling and prefabs, and a world's first ones. */
#include "tests/model/script.h"

enum {
    COMMON_NAMES = 3, /* These are the ones that paths ask for, and that clash. */
    MOST_NAMED = 100,
    MOST_RELATED = 1200 /* Of a large population, about this many get links. */
};

static bool one_time_in(call *self, uint64_t count)
{
    return script_draw(self, count) == 0;
}

static uint32_t common_name(call *self)
{
    return 1 + (uint32_t)script_draw(self, COMMON_NAMES);
}

static uint32_t any_name(call *self)
{
    if (one_time_in(self, self->runner == OUTSIDE || self->stage->source->faulty ? 2 : 16))
        return common_name(self);
    return one_time_in(self, 6) ? 0 : 1 + (uint32_t)script_draw(self, 1U << 20);
}

static handle any_template(call *self)
{
    return self->stage->templates[script_draw(self, TEMPLATES)];
}

static uint32_t any_reasons(call *self)
{
    static const uint32_t reasons[] = {0, 0, ITSELF, ITSELF | DESCENDANTS};
    return reasons[script_draw(self, sizeof reasons / sizeof *reasons)];
}

static void choose_path(call *self, request *asked)
{
    asked->path[0] = common_name(self);
    asked->path[1] = one_time_in(self, 3) ? common_name(self) : 0;
}

/* One of the source's targets, or 0. */
static handle any_target(call *self, const request *asked)
{
    request reading = *asked;
    reading.kind = OP_TARGETS;
    return script_ask(self, &reading).value.link;
}

static void choose_link_to_delete(call *self, request *asked)
{
    const mask *needs = script_of(self)->needs;
    bool may_read =
        asked->kind == OP_DELETE_LINK ||
        (HAS(needs[NEED_READ] & ~needs[NEED_WRITE], asked->type) && !(asked->entity & PENDING));
    asked->other = may_read && !one_time_in(self, 4) ? any_target(self, asked) : asked->value.link;
    if (one_time_in(self, 4))
        *(one_time_in(self, 2) ? &asked->entity : &asked->other) = 0;
}

/* The op's target becomes the copy's parent, or the tree that a prefab is made from. */
static void choose_copy(call *self, request *asked)
{
    handle chosen = asked->entity;
    asked->entity = one_time_in(self, 2) ? self->stage->templates[0] : any_template(self);
    asked->other = one_time_in(self, 3) ? chosen : 0;
    asked->count = one_time_in(self, 2) ? 1 + script_draw(self, MOST_COPIES) : 1;
    if (asked->kind == OP_CREATE_PREFAB) {
        asked->entity = one_time_in(self, 2) ? chosen : asked->entity;
        asked->other = one_time_in(self, 3) ? any_template(self) : 0;
        asked->count = 1;
    }
    asked->name = asked->count == 1 && one_time_in(self, 3) ? any_name(self) : 0;
    if (!asked->entity || one_time_in(self, 3))
        return;
    request finding = {.kind = OP_FIND, .type = NODE, .entity = asked->entity};
    choose_path(self, &finding);
    if (script_ask(self, &finding).status == OK ||
        (self->stage->source->faulty && one_time_in(self, 16)))
        for (size_t i = 0; i < PATH_NAMES; i++)
            asked->path[i] = finding.path[i];
}

bool script_choose_relation(call *self, request *asked)
{
    switch (asked->kind) {
    case OP_OVERWRITE_LINK:
        asked->other = any_target(self, asked);
        return asked->other != 0;
    case OP_GET_LINK:
        asked->other = asked->between ? any_target(self, asked) : asked->value.link;
        break;
    case OP_SET_LINK:
    case OP_SET_LINKS:
    case OP_QUEUE_SET_LINK:
        asked->other = one_time_in(self, 4) ? self->link
                                            : script_make_value(self, asked->kind >= OP_SEND).link;
        break;
    case OP_DELETE_LINK:
    case OP_QUEUE_DELETE_LINK:
        choose_link_to_delete(self, asked);
        break;
    case OP_FIND:
        asked->entity = asked->between ? asked->entity : 0;
        choose_path(self, asked);
        break;
    case OP_PATH:
        asked->other = asked->between ? self->link : 0;
        break;
    case OP_SET_NAME:
    case OP_QUEUE_SET_NAME:
        asked->name = any_name(self);
        break;
    case OP_DISABLE:
    case OP_QUEUE_DISABLE:
        asked->value.key = any_reasons(self);
        break;
    default:
        if (op_copies_tree(asked->kind))
            choose_copy(self, asked);
    }
    return true;
}

/* ---- The first world ---- */

static void add_link(call *self, int type, handle source, handle target, handle held)
{
    request asked = {.kind = OP_SET_LINK, .type = type, .entity = source, .other = target};
    asked.value = script_make_value(self, false);
    asked.value.link = held;
    script_ask(self, &asked);
}

void script_relate_one(call *self, handle made)
{
    const program *source = self->stage->source;
    if (script_draw(self, source->population) >= MOST_RELATED)
        return;
    for (int type = FIRST_LINK; source->linked && type < NAMED; type++) {
        const type_spec *spec = &source->types[type];
        /* Were deadly links as dense as others, one despawn would empty the world. */
        bool deadly = spec->target_dies || spec->source_dies;
        for (uint64_t left = deadly ? one_time_in(self, 2) : script_draw(self, 4); left; left--) {
            bool to_hub = !deadly && type == FIRST_LINK && one_time_in(self, 2);
            handle other = to_hub ? self->stage->roster[0] : script_anyone(self);
            bool outwards = one_time_in(self, 2);
            add_link(self, type, outwards ? made : other, outwards ? other : made, other);
        }
    }
    if (source->named && script_draw(self, source->population) < MOST_NAMED &&
        !one_time_in(self, 4))
        script_ask(self, &(request){.kind = OP_SET_NAME, .entity = made, .name = any_name(self)});
    if (source->disabling && one_time_in(self, 4 + source->population / MOST_NAMED)) {
        uint32_t reasons = any_reasons(self);
        script_ask(self, &(request){.kind = OP_DISABLE, .entity = made, .value.key = reasons});
    }
}

/* The first is a root, and most of the others are its parts. Each is made once with an outsider's
 * handle, and may then get that of a member. */
static void make_templates(call *self)
{
    const program *source = self->stage->source;
    handle *templates = self->stage->templates;
    for (size_t i = 0; i < TEMPLATES; i++) {
        request asked = {.kind = OP_CREATE_PREFAB, .count = 1};
        asked.value = script_make_value(self, false);
        asked.others = (mask)script_draw(self, BIT(source->components));
        asked.other = i && !one_time_in(self, 5) ? templates[script_draw(self, i)] : 0;
        asked.name = common_name(self);
        templates[i] = script_ask(self, &asked).value.link;
        asked.name = 0;
        if (!templates[i])
            templates[i] = script_ask(self, &asked).value.link;
    }
    for (size_t i = 0; i < TEMPLATES; i++) {
        request asked = {.kind = OP_DELETE, .entity = templates[i]};
        asked.type = (int)script_draw(self, (uint64_t)source->components);
        asked.value = script_make_value(self, false);
        asked.value.link = any_template(self);
        /* An overwrite would be a change, which a watch that starts late does not see. */
        script_ask(self, &asked);
        asked.kind = OP_SET;
        script_ask(self, &asked);
    }
}

void script_relate(call *self)
{
    const program *source = self->stage->source;
    if (!source->templated)
        return;
    make_templates(self);
    for (size_t i = 0; source->linked && i < TEMPLATES; i++) {
        int type = FIRST_LINK + (int)script_draw(self, NAMED - FIRST_LINK);
        const type_spec *spec = &source->types[type];
        handle from = any_template(self);
        handle to = one_time_in(self, 3) ? script_anyone(self) : any_template(self);
        /* Such a link stops any copy of a tree that lacks its target. */
        if (!spec->one_source || one_time_in(self, 4))
            add_link(self, type, from, to, any_template(self));
    }
    if (source->disabling && one_time_in(self, 2)) {
        request asked = {.kind = OP_DISABLE, .entity = any_template(self)};
        asked.value.key = any_reasons(self);
        script_ask(self, &asked);
    }
}
