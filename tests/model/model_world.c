/* The model's entities, components and hierarchy. */
#include "tests/model/model.h"

#include <stdlib.h>
#include <string.h>

void model_open(model *world, const program *source, trace *keel)
{
    *world = (model){.source = source, .keel = keel, .clock = 1};
    PUSH(&world->records, (record){0});
}

static void free_links(record *owner)
{
    for (int i = 0; i < NAMED - FIRST_LINK; i++) {
        free(owner->targets[i].items);
        free(owner->sources[i].items);
    }
}

void model_close(model *world)
{
    for (size_t i = 0; i < world->records.count; i++)
        free_links(&world->records.items[i]);
    for (int runner = 0; runner < RUNNERS; runner++)
        for (int view = 0; view < VIEWS; view++) {
            free(world->reactions[runner][view].members.items);
            free(world->reactions[runner][view].present.items);
        }
    free(world->deaths.items);
    free(world->records.items);
    free(world->dead.items);
    free(world->children.items);
    free(world->timers.items);
    free(world->waiting.items);
    free(world->outbox.items);
    free(world->amounts.items);
    free(world->commands.items);
    for (int kind = 0; kind < LOG_KINDS; kind++)
        for (int type = 0; type < TYPES; type++)
            free(world->logs[kind][type].items);
}

static record *record_of(model *world, handle entity)
{
    return &world->records.items[(uint32_t)entity];
}

record *model_find(model *world, handle entity)
{
    if ((uint32_t)entity >= world->records.count)
        return NULL;
    record *found = record_of(world, entity);
    return found->alive && found->entity == entity ? found : NULL;
}

static void derive(model *world, record *owner)
{
    int addend = world->source->addend;
    const cell *first = &owner->cells[0];
    const cell *second = &(is_single(addend) ? record_of(world, 0) : owner)->cells[addend];
    owner->cells[DERIVED] = (cell){.present = first->present && second->present,
                                   .value.key = (first->value.key + second->value.key) % KEYS};
}

cell *model_cell(model *world, handle entity, int type)
{
    record *owner = is_single(type) ? record_of(world, 0) : model_find(world, entity);
    if (owner && type == DERIVED)
        derive(world, owner);
    return owner && owner->cells[type].present ? &owner->cells[type] : NULL;
}

static value read_node(model *world, handle entity)
{
    handle parent = record_of(world, entity)->parent;
    handle first = 0, last = 0, previous = 0, next = 0;
    bool passed = false;
    for (size_t i = 0; i < world->children.count; i++) {
        handle child = world->children.items[i];
        handle above = record_of(world, child)->parent;
        if (above == entity) {
            first = first ? first : child;
            last = child;
        } else if (child == entity) {
            passed = true;
        } else if (above == parent && !passed) {
            previous = child;
        } else if (above == parent && !next) {
            next = child;
        }
    }
    return (value){0, mix(mix(first, last), mix(previous, next)), parent};
}

value model_read(model *world, handle entity, int type)
{
    return type == NODE ? read_node(world, entity) : model_cell(world, entity, type)->value;
}

value model_fit(const model *world, int type, value item)
{
    shape kept = world->source->types[type].shape;
    return (value){kept >= SHAPE_KEY ? item.key : 0, kept >= SHAPE_DATA ? item.data : 0,
                   kept >= SHAPE_LINK ? item.link : 0};
}

/* A handle is a generation, which starts at 1 and goes up by 2, above an index. */
handle model_spawn(model *world)
{
    handle entity = (handle)1 << 32 | world->records.count;
    if (world->dead.count)
        entity = world->dead.items[--world->dead.count] + ((handle)2 << 32);
    else
        PUSH(&world->records, (record){0});
    free_links(record_of(world, entity));
    *record_of(world, entity) = (record){.entity = entity, .alive = true, .whole = true};
    return entity;
}

void model_write(model *world, handle entity, int type, value item)
{
    cell *place = &record_of(world, is_single(type) ? 0 : entity)->cells[type];
    if (place->present)
        place->modified = world->clock;
    else
        *place = (cell){.present = true, .inserted = world->clock};
    place->value = model_fit(world, type, item);
}

void model_set(model *world, handle entity, int type, value item)
{
    int before = model_stratum(world, entity);
    model_write(world, entity, type, item);
    model_book(world, before, model_stratum(world, entity));
    model_notice(world, entity, type);
}

void model_remove(model *world, handle entity, int type, bool deleted)
{
    cell *place = model_cell(world, entity, type);
    PUSH(&world->logs[LOG_REMOVED][type], (entry){.entity = entity});
    if (deleted)
        PUSH(&world->logs[LOG_DELETED][type], (entry){.entity = entity, .value = place->value});
    int before = model_stratum(world, entity);
    place->present = false;
    model_book(world, before, model_stratum(world, entity));
    if (HAS(HIDERS, type))
        model_announce(world, entity);
    model_notice(world, entity, type);
}

static size_t place_of(const model *world, handle child)
{
    size_t at = 0;
    while (at < world->children.count && world->children.items[at] != child)
        at++;
    return at;
}

static void detach(model *world, handle child)
{
    if (!record_of(world, child)->parent)
        return;
    record_of(world, child)->parent = 0;
    handle *items = world->children.items;
    size_t at = place_of(world, child);
    memmove(items + at, items + at + 1, (--world->children.count - at) * sizeof *items);
}

void model_list_children(model *world, handle parent, handles *list)
{
    for (size_t i = 0; i < world->children.count; i++)
        if (record_of(world, world->children.items[i])->parent == parent)
            PUSH(list, world->children.items[i]);
}

static void orphan(model *world, handle child)
{
    detach(world, child);
    bool clashes = model_name_is_taken(world, 0, model_name(world, child), child);
    model_reach(world, FEATURE_NAME_LOST, clashes);
    if (clashes)
        model_set(world, child, NAMED, (value){0});
}

static void take_all(model *world, handle entity)
{
    handles children = {0};
    if (model_cell(world, entity, NODE))
        model_list_children(world, entity, &children);
    model_cut_links(world, entity);
    detach(world, entity);
    model_book(world, model_stratum(world, entity), NONE);
    record_of(world, entity)->whole = true;
    for (int type = 0; type < DERIVED; type++)
        if (model_cell(world, entity, type))
            model_remove(world, entity, type, true);
    record_of(world, entity)->whole = false;
    for (size_t i = 0; i < children.count; i++)
        orphan(world, children.items[i]);
    free(children.items);
}

static void strip(model *world, handle entity, bool stays)
{
    handles doomed = {0};
    model_list_dependents(world, entity, &doomed);
    for (size_t i = 0; i <= doomed.count; i++) {
        handle next = i ? doomed.items[i - 1] : entity;
        take_all(world, next);
        if (!i && stays)
            continue;
        record_of(world, next)->alive = false;
        PUSH(&world->dead, next);
        PUSH(&world->deaths, next);
    }
    free(doomed.items);
}

void model_strip(model *world, handle entity)
{
    strip(world, entity, true);
}

void model_despawn(model *world, handle entity)
{
    strip(world, entity, false);
}

static void list_children_first(model *world, handle root, handles *tree)
{
    handles children = {0};
    model_list_children(world, root, &children);
    for (size_t i = 0; i < children.count; i++)
        list_children_first(world, children.items[i], tree);
    PUSH(tree, root);
    free(children.items);
}

/* A member may die of its links before its turn. */
void model_despawn_tree(model *world, handle root)
{
    handles tree = {0};
    list_children_first(world, root, &tree);
    for (size_t i = 0; i < tree.count; i++)
        if (model_find(world, tree.items[i]))
            model_despawn(world, tree.items[i]);
    free(tree.items);
}

void model_adopt(model *world, handle child, handle parent, handle next)
{
    const handle both[] = {parent, child};
    for (int i = 0; i < 2; i++)
        if (!model_cell(world, both[i], NODE))
            model_set(world, both[i], NODE, (value){0});
    record_of(world, child)->parent = parent;
    size_t at = place_of(world, next);
    PUSH(&world->children, child);
    handle *items = world->children.items;
    memmove(items + at + 1, items + at, (world->children.count - 1 - at) * sizeof *items);
    items[at] = child;
}

status model_attach(model *world, handle child, handle parent, handle next)
{
    if (!model_find(world, child) || (parent && !model_find(world, parent)))
        return DEAD;
    if (!parent && !record_of(world, child)->parent)
        return OK;
    for (handle above = parent; above; above = record_of(world, above)->parent)
        if (above == child)
            return CONFLICT;
    if (model_name_is_taken(world, parent, model_name(world, child), child))
        return CONFLICT;
    detach(world, child);
    if (parent)
        model_adopt(world, child, parent, next);
    model_disable(world, child, model_own_reasons(world, child));
    return OK;
}

size_t model_depth(model *world, handle entity)
{
    handle parent = record_of(world, entity)->parent;
    return parent ? 1 + model_depth(world, parent) : 0;
}

handle model_first_due_child(model *world, handle parent)
{
    for (size_t i = 0; parent && i < world->children.count; i++) {
        const record *child = record_of(world, world->children.items[i]);
        if (child->parent == parent && child->due)
            return child->entity;
    }
    return 0;
}
