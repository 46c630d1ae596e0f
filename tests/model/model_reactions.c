/* What has entered and left a view, by comparing all its members; and what has died. */
#include "tests/model/model.h"

static handle member_at(model *world, int runner, int view, size_t index)
{
    handle entity = world->records.items[index].entity;
    return model_matches(world, &world->source->views[view], entity, runner) ? entity : 0;
}

static void add_entity(answer *list, handle entity)
{
    list->number = mix(list->number, entity);
    list->value.link = entity;
}

void model_compare_views(model *world, int runner)
{
    for (int view = 0; view < VIEWS; view++) {
        if (!HAS(world->source->scripts[runner].needs[NEED_REACT], view))
            continue;
        reaction *known = &world->reactions[runner][view];
        known->entered = known->left = (answer){0};
        known->present.count = 0;
        for (size_t i = 0; i < world->records.count; i++) {
            handle before = i < known->members.count ? known->members.items[i] : 0;
            handle now = member_at(world, runner, view, i);
            PUSH(&known->present, now);
            if (now && now != before) {
                add_entity(&known->entered, now);
                model_reach(world, FEATURE_ENTERED, known->members.count);
            }
            if (before && before != now) {
                add_entity(&known->left, before);
                model_reach(world,
                            model_find(world, before) ? FEATURE_LEFT_ALIVE : FEATURE_LEFT_DEAD,
                            true);
            }
        }
    }
}

void model_remember_views(model *world, int runner)
{
    for (int view = 0; view < VIEWS; view++) {
        reaction *known = &world->reactions[runner][view];
        handles spare = known->members;
        known->members = known->present;
        known->present = spare;
    }
}

answer model_read_deaths(model *world, int runner)
{
    answer given = {0};
    for (size_t i = world->windows[runner].deaths; i < world->deaths.count; i++)
        add_entity(&given, world->deaths.items[i]);
    model_reach(world, FEATURE_DEATHS_READ, given.value.link);
    return given;
}
