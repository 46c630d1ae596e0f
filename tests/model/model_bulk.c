/* The model's accumulations, and its calls that take a list of entities. */
#include "tests/model/model.h"

#include <string.h>

static uint64_t fold_integers(fold how, uint64_t old, uint64_t amount)
{
    if (how == FOLD_SUM)
        return old + amount;
    return (how == FOLD_MIN ? amount < old : amount > old) ? amount : old;
}

static uint64_t fold_reals(fold how, uint64_t old_bits, uint64_t amount_bits)
{
    double old, amount;
    memcpy(&old, &old_bits, sizeof old);
    memcpy(&amount, &amount_bits, sizeof amount);
    if (how == FOLD_SUM)
        old += amount;
    else if (how == FOLD_MIN ? amount < old : amount > old)
        old = amount;
    memcpy(&old_bits, &old, sizeof old);
    return old_bits;
}

static value fold_value(model *world, int runner, const request *asked, int type, value old)
{
    fold how = world->source->scripts[runner].folds[type];
    bool real = world->source->types[type].real;
    value amount = model_value_of(world, asked, type);
    model_reach(world, (feature)(FEATURE_SUM + how), true);
    model_reach(world, FEATURE_REAL_SUM, real && how == FOLD_SUM);
    return (value){(uint8_t)fold_integers(how, old.key, amount.key),
                   (real ? fold_reals : fold_integers)(how, old.data, amount.data), 0};
}

static void count_accumulator(model *world, int runner, bool failed)
{
    const script *body = &world->source->scripts[runner];
    model_reach(world, FEATURE_ACCUMULATION_CONFINED, body->confined);
    model_reach(world, FEATURE_ACCUMULATION_BY_DEPTH, body->by_depth);
    model_reach(world, FEATURE_ACCUMULATION_FAILED, failed);
    model_reach(world, FEATURE_ACCUMULATION_EXCLUSIVE, body->needs[NEED_EXCLUSIVE]);
    model_reach(world,
                world->source->local_cursor ? FEATURE_ACCUMULATION_LOCAL
                                            : FEATURE_ACCUMULATION_CURSOR,
                runner == CURSOR);
}

void model_accumulate(model *world, stage *scene, int runner, bool failed)
{
    if (world->amounts.count)
        count_accumulator(world, runner, failed);
    for (size_t i = 0; i < world->amounts.count; i++) {
        const request *asked = &world->amounts.items[i];
        if (asked->kind == OP_ACCUMULATE_IN) {
            element *item = &scene->arrays[asked->type - FIRST_RESOURCE][asked->place % CELLS];
            value now = fold_value(world, runner, asked, world->source->array_type,
                                   (value){item->key, item->data, 0});
            *item = (element){.data = now.data, .key = (uint8_t)now.key};
            continue;
        }
        const cell *place = model_cell(world, asked->entity, asked->type);
        if (place)
            model_write(world, asked->entity, asked->type,
                        fold_value(world, runner, asked, asked->type, place->value));
        world->skipped[runner] += !place;
        model_reach(world, FEATURE_ACCUMULATION_DROPPED, !place);
    }
    world->amounts.count = 0;
}

/* Row order is Keel's to choose, so a list from a column is read from its trace. */
static size_t list_entities(call *self, const request *asked, handle *list)
{
    model *world = world_of(self);
    size_t count = 0;
    for (; !asked->between && count < asked->count; count++)
        list[count] = listed_entity(self, asked, count);
    while (count < asked->count &&
           model_peek(world, self->runner, self->stage->frame, NOTE_LISTED, &list[count]))
        self->ecs->note(self, NOTE_LISTED, list[count++]);
    model_reach(world, FEATURE_LIST_IN_COLUMN, asked->between && count > 1);
    return count;
}

answer model_change_many(call *self, const request *asked)
{
    model *world = world_of(self);
    handle list[MOST_AT_ONCE];
    size_t count = list_entities(self, asked, list);
    for (size_t i = 0; asked->kind == OP_SET_MANY && i < count; i++)
        if (!model_find(world, list[i]))
            return (answer){.status = DEAD};
    for (size_t i = 0; i < count; i++) {
        request one = request_for(asked, i);
        if (asked->kind == OP_SET_MANY)
            model_set(world, list[i], asked->type, model_value_of(world, &one, asked->type));
        else if (asked->kind == OP_DESPAWN_MANY && model_find(world, list[i]))
            model_despawn(world, list[i]);
        else if (model_cell(world, list[i], asked->type))
            model_remove(world, list[i], asked->type, true);
    }
    return (answer){0};
}
