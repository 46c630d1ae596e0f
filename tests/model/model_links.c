/* The model's links: a list at each end, searched from the start. */
#include "tests/model/model.h"

enum {
    HUB_LINKS = 256 /* Keel searches a longer list through a table. */
};

static link_list *targets_of(model *world, handle live, int type)
{
    return &model_find(world, live)->targets[type - FIRST_LINK];
}

static link_list *sources_of(model *world, handle live, int type)
{
    if (world->source->types[type].symmetric)
        return targets_of(world, live, type);
    return &model_find(world, live)->sources[type - FIRST_LINK];
}

static const link_list no_links;

const link_list *model_targets(model *world, handle source, int type)
{
    return model_find(world, source) ? targets_of(world, source, type) : &no_links;
}

static const link_list *sources_of_any(model *world, handle target, int type)
{
    return model_find(world, target) ? sources_of(world, target, type) : &no_links;
}

static link_end *find_end(const link_list *links, handle other)
{
    for (size_t i = 0; i < links->count; i++)
        if (links->items[i].other == other)
            return &links->items[i];
    return NULL;
}

/* ---- Changing ---- */

/* A link type is also a component of its sources, with the value of their first link. */
static void update_cell(model *world, handle source, int type)
{
    const link_list *links = targets_of(world, source, type);
    if (links->count)
        model_set(world, source, type, links->items[0].value);
    else if (model_cell(world, source, type))
        model_remove(world, source, type, true);
}

static void update_cells(model *world, handle source, handle target, int type)
{
    update_cell(world, source, type);
    if (world->source->types[type].symmetric && target != source)
        update_cell(world, target, type);
}

static void drop_end(model *world, link_list *links, handle other)
{
    link_end *end = find_end(links, other);
    if (!end)
        return; /* A symmetric link from an entity to itself has only one. */
    *end = links->items[--links->count];
    model_reach(world, FEATURE_LINKS_REORDERED, end + 1 < links->items + links->count);
}

static void drop_ends(model *world, handle source, handle target, int type)
{
    drop_end(world, targets_of(world, source, type), target);
    drop_end(world, sources_of(world, target, type), source);
}

static void put_end(model *world, link_list *links, handle other, value item)
{
    link_end *end = find_end(links, other);
    if (end)
        end->value = item;
    else
        PUSH(links, (link_end){other, item});
    model_reach(world, FEATURE_HUB, links->count > HUB_LINKS);
}

void model_link(model *world, handle source, handle target, int type, value item)
{
    const type_spec *spec = &world->source->types[type];
    link_list *targets = targets_of(world, source, type);
    link_list *sources = sources_of(world, target, type);
    bool is_new = !find_end(targets, target);
    handle old_target = is_new && spec->one_target && targets->count ? targets->items[0].other : 0;
    if (old_target)
        drop_ends(world, source, old_target, type);
    handle old_source = is_new && spec->one_source && sources->count ? sources->items[0].other : 0;
    if (old_source)
        drop_ends(world, old_source, target, type);
    put_end(world, targets, target, item);
    put_end(world, sources, source, item);
    if (old_target && spec->symmetric)
        update_cell(world, old_target, type);
    if (old_source)
        update_cell(world, old_source, type);
    update_cells(world, source, target, type);
    model_reach(world, FEATURE_SYMMETRIC_LINK, spec->symmetric);
    model_reach(world, FEATURE_SELF_LINK, source == target);
    model_reach(world, FEATURE_TARGET_REPLACED, old_target && !spec->symmetric);
    model_reach(world, FEATURE_SOURCE_REPLACED, old_source && !spec->symmetric);
}

static void unlink_pair(model *world, handle source, handle target, int type)
{
    drop_ends(world, source, target, type);
    update_cells(world, source, target, type);
}

static handle last_of(const link_list *links)
{
    return links->items[links->count - 1].other;
}

static status delete_links(model *world, handle source, handle target, int type)
{
    if (!(source | target) || (source && !model_find(world, source)) ||
        (target && !model_find(world, target)))
        return DEAD;
    if (source && target) {
        if (!find_end(targets_of(world, source, type), target))
            return MISSING;
        unlink_pair(world, source, target, type);
        return OK;
    }
    const link_list *links =
        source ? targets_of(world, source, type) : sources_of(world, target, type);
    while (links->count)
        unlink_pair(world, source ? source : last_of(links), target ? target : last_of(links),
                    type);
    return OK;
}

answer model_set_links(call *self, const request *asked)
{
    model *world = world_of(self);
    const link_list *pattern = model_targets(world, asked->entity, asked->type);
    size_t count = asked->between && pattern->count < asked->count ? pattern->count : asked->count;
    handle sources[MOST_AT_ONCE];
    link_end ends[MOST_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        request one = request_for(asked, i);
        sources[i] = asked->between ? asked->other : listed_entity(self, asked, i);
        ends[i] = asked->between ? pattern->items[i]
                                 : (link_end){listed_target(self, asked, i),
                                              model_value_of(world, &one, asked->type)};
        if (!model_find(world, sources[i]) || !model_find(world, ends[i].other))
            return (answer){.status = DEAD};
    }
    for (size_t i = 0; i < count; i++)
        model_link(world, sources[i], ends[i].other, asked->type, ends[i].value);
    return (answer){0};
}

/* ---- Deaths ---- */

static bool add_new(handles *list, handle root, const link_list *links)
{
    size_t before = list->count;
    for (size_t i = 0; i < links->count; i++) {
        bool known = links->items[i].other == root;
        for (size_t k = 0; k < list->count && !known; k++)
            known = list->items[k] == links->items[i].other;
        if (!known)
            PUSH(list, links->items[i].other);
    }
    return list->count > before;
}

/* Breadth first; for each entity by link type, and targets before sources. */
void model_list_dependents(model *world, handle root, handles *list)
{
    for (size_t i = 0; i <= list->count; i++) {
        handle dying = i ? list->items[i - 1] : root;
        for (int type = FIRST_LINK; type < NAMED; type++) {
            const type_spec *spec = &world->source->types[type];
            bool targets = spec->target_dies && add_new(list, root, targets_of(world, dying, type));
            bool sources = spec->source_dies && add_new(list, root, sources_of(world, dying, type));
            model_reach(world, FEATURE_TARGET_DIED, targets);
            model_reach(world, FEATURE_SOURCE_DIED, sources);
            model_reach(world, FEATURE_LONG_CASCADE, i && (targets || sources));
        }
    }
}

void model_cut_links(model *world, handle entity)
{
    for (int type = FIRST_LINK; type < NAMED; type++) {
        for (const link_list *links = sources_of(world, entity, type); links->count;) {
            handle source = last_of(links);
            drop_ends(world, source, entity, type);
            if (source != entity)
                update_cell(world, source, type);
        }
        for (const link_list *links = targets_of(world, entity, type); links->count;)
            drop_ends(world, entity, last_of(links), type);
    }
}

/* ---- Reading ---- */

static answer read_links(const link_list *links, size_t place)
{
    answer given = {0};
    for (size_t i = 0; i < links->count; i++)
        given.number = mix_value(mix(given.number, links->items[i].other), links->items[i].value);
    if (links->count)
        given.value.link = links->items[place % links->count].other;
    return given;
}

static answer read_all_links(model *world, int type)
{
    answer given = {0};
    for (size_t i = 1; i < world->records.count; i++) {
        handle entity = world->records.items[i].entity;
        const link_list *targets = model_targets(world, entity, type);
        const link_list *sources = sources_of_any(world, entity, type);
        if (targets->count)
            given.number += mix_value(mix(entity, read_links(targets, 0).number),
                                      model_read(world, entity, type));
        if (sources->count)
            given.number += mix(entity, read_links(sources, 0).number);
    }
    return given;
}

answer model_use_links(model *world, const request *asked)
{
    handle source = asked->entity, target = asked->other;
    int type = asked->type;
    switch (asked->kind) {
    case OP_TARGETS:
        return read_links(model_targets(world, source, type), asked->place);
    case OP_SOURCES:
        return read_links(sources_of_any(world, asked->entity, type), asked->place);
    case OP_ALL_LINKS:
        return read_all_links(world, type);
    case OP_GET_LINK: {
        const link_end *end = find_end(model_targets(world, source, type), target);
        return end ? (answer){.value = end->value} : (answer){.status = MISSING};
    }
    case OP_DELETE_LINK:
    case OP_QUEUE_DELETE_LINK:
        return (answer){.status = delete_links(world, source, target, type)};
    default:
        if (!model_find(world, source) || !model_find(world, target))
            return (answer){.status = DEAD};
        model_link(world, source, target, type, model_value_of(world, asked, type));
        return (answer){0};
    }
}
