/* The model's prefabs: copying a tree, one member and one link at a time. */
#include "tests/model/model.h"

#include <stdlib.h>

typedef struct copying {
    model *world;
    request asked;
    bool is_prefab;  /* The copy is. */
    handle part;     /* The member that is overridden, or 0. */
    handles members; /* Root first, then depth by depth. An empty prefab copies the null entity. */
    handles copies;
} copying;

/* The number of members for an outsider. */
static size_t place_of(const copying *job, handle entity)
{
    size_t place = entity ? 0 : job->members.count;
    while (place < job->members.count && job->members.items[place] != entity)
        place++;
    return place;
}

static bool is_member(const copying *job, handle entity)
{
    return place_of(job, entity) < job->members.count;
}

static handle translate(const copying *job, handle entity)
{
    return is_member(job, entity) ? job->copies.items[place_of(job, entity)] : entity;
}

static value translate_value(const copying *job, value item)
{
    model_reach(job->world, FEATURE_INNER_HANDLE, is_member(job, item.link));
    item.link = translate(job, item.link);
    return item;
}

static bool would_take_link(const copying *job, handle member)
{
    for (int type = FIRST_LINK; type < NAMED; type++) {
        const link_list *links = model_targets(job->world, member, type);
        for (size_t i = 0; job->world->source->types[type].one_source && i < links->count; i++)
            if (!is_member(job, links->items[i].other))
                return true;
    }
    return false;
}

static status check(copying *job)
{
    model *world = job->world;
    const request *asked = &job->asked;
    if (((asked->entity || !job->is_prefab) && !model_find(world, asked->entity)) ||
        (asked->other && !model_find(world, asked->other)))
        return DEAD;
    if (asked->other && (model_cell(world, asked->other, PREFAB) != NULL) != job->is_prefab)
        return WRONG_TYPE;
    if (asked->path[0]) {
        job->part = model_follow_path(world, asked->entity, asked->path).value.link;
        if (!job->part)
            return MISSING;
    }
    if (model_name_is_taken(world, asked->other, asked->name, 0))
        return CONFLICT;
    PUSH(&job->members, asked->entity);
    for (size_t i = 0; asked->entity && i < job->members.count; i++)
        model_list_children(world, job->members.items[i], &job->members);
    for (size_t i = 0; !job->is_prefab && i < job->members.count; i++)
        if (!model_cell(world, job->members.items[i], PREFAB))
            return WRONG_TYPE;
    for (size_t i = 0; i < job->members.count; i++)
        if (would_take_link(job, job->members.items[i]))
            return CONFLICT;
    return OK;
}

static void copy_member(const copying *job, size_t place, const request *values)
{
    model *world = job->world;
    handle member = job->members.items[place], copy = job->copies.items[place];
    mask given = !place ? values->others : member == job->part ? BIT(values->type) : 0;
    if (job->is_prefab)
        model_set(world, copy, PREFAB, (value){0});
    for (int type = 0; type < COMPONENTS; type++) {
        if (HAS(given, type))
            model_set(world, copy, type, model_value_of(world, values, type));
        else if (model_cell(world, member, type))
            model_set(world, copy, type, translate_value(job, model_read(world, member, type)));
    }
    if (place && model_cell(world, member, NAMED))
        model_set(world, copy, NAMED, model_read(world, member, NAMED));
    if (!place && values->name)
        model_set(world, copy, NAMED, (value){.data = values->name});
    handle parent = place ? translate(job, model_find(world, member)->parent) : values->other;
    if (parent)
        model_adopt(world, copy, parent, 0);
    model_disable(world, copy, model_own_reasons(world, member));
    model_end_spawn(world, copy);
    model_reach(world, FEATURE_OVERRIDE, place && given);
    model_reach(world, FEATURE_DISABLED_COPY, model_cell(world, copy, DISABLED));
}

/* A symmetric link between members is copied once, from the earlier. */
static void copy_links(const copying *job, size_t place, int type)
{
    model *world = job->world;
    const link_list *links = model_targets(world, job->members.items[place], type);
    for (size_t i = 0; i < links->count; i++) {
        link_end end = links->items[i];
        if (world->source->types[type].symmetric && place_of(job, end.other) < place)
            continue;
        model_link(world, job->copies.items[place], translate(job, end.other), type,
                   translate_value(job, end.value));
        model_reach(world, is_member(job, end.other) ? FEATURE_INNER_LINK : FEATURE_OUTER_LINK,
                    true);
    }
}

static handle copy_once(copying *job, size_t number)
{
    request values = request_for(&job->asked, number);
    size_t count = job->members.count;
    job->copies.count = 0;
    for (size_t place = 0; place < count; place++)
        PUSH(&job->copies, model_spawn(job->world));
    for (size_t place = 0; place < count; place++)
        copy_member(job, place, &values);
    for (int type = FIRST_LINK; type < NAMED; type++)
        for (size_t place = 0; place < count; place++)
            copy_links(job, place, type);
    return count ? job->copies.items[0] : 0;
}

answer model_copy_tree(model *world, const request *asked)
{
    copying job = {.world = world, .asked = *asked, .is_prefab = asked->kind == OP_CREATE_PREFAB};
    answer given = {.status = check(&job)};
    for (size_t i = 0; given.status == OK && i < asked->count; i++) {
        given.value.link = copy_once(&job, i);
        given.number = mix(given.number, given.value.link);
        model_reach(world, FEATURE_MANY_COPIES, i);
        model_reach(world, FEATURE_VARIANT, job.is_prefab && job.members.count > 1);
    }
    model_reach(world, FEATURE_COPY_REFUSED, given.status > DEAD && !job.is_prefab);
    free(job.members.items);
    free(job.copies.items);
    return given;
}
