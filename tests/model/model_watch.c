/* The model's watch and tallies. A change is a difference from the value that was last noticed. */
#include "tests/model/model.h"

static bool is_same(value a, value b)
{
    return a.key == b.key && a.data == b.data && a.link == b.link;
}

/* The count that an entity's unnoticed change would add to, or null. */
static uint64_t *count_for(model *world, const record *owner)
{
    const program *source = world->source;
    const cell *now = model_cell(world, owner->entity, source->watched);
    if (!now || !owner->known.present || now->value.key == owner->known.value.key ||
        source->tally_kind == NONE || !model_cell(world, owner->entity, source->tally_kind) ||
        owner->cells[PREFAB].present)
        return NULL;
    if (source->stratum == NONE)
        return &world->tally[now->value.key][0];
    const cell *stratum = model_cell(world, owner->entity, source->stratum);
    return stratum ? &world->tally[now->value.key][stratum->value.key] : NULL;
}

static void notice(model *world, record *owner)
{
    const cell *now = model_cell(world, owner->entity, world->source->watched);
    uint64_t *count = count_for(world, owner);
    if (count) {
        ++*count;
        world->books[BOOK_EXITS][owner->known.value.key]++;
    }
    if (now && owner->known.present && !is_same(now->value, owner->known.value)) {
        uint64_t hash = hash_change(owner->entity, owner->known.value, now->value);
        world->change_sum += hash;
        PUSH(&world->waiting, (waiting_change){owner->entity, hash});
    }
    owner->known = now ? *now : (cell){0};
}

void model_handle_changes(model *world)
{
    for (size_t i = 0; i < world->waiting.count; i++)
        if (model_find(world, world->waiting.items[i].entity))
            world->handled_sum += world->waiting.items[i].hash;
    world->waiting.count = 0;
}

void model_notice_all(model *world)
{
    for (size_t i = 1; world->source->watched != NONE && i < world->records.count; i++)
        notice(world, &world->records.items[i]);
}

void model_notice(model *world, handle entity, int type)
{
    const program *source = world->source;
    if (source->watched == NONE || !HAS(with_sources(source, BIT(source->watched)), type))
        return;
    if (is_single(type))
        model_notice_all(world);
    else
        notice(world, model_find(world, entity));
}

int model_stratum(model *world, handle entity)
{
    const program *source = world->source;
    const record *owner = source->books ? model_find(world, entity) : NULL;
    if (!owner || owner->whole || !owner->cells[source->tally_kind].present ||
        model_is_hidden(world, entity, 0))
        return NONE;
    if (source->stratum == NONE)
        return 0;
    return owner->cells[source->stratum].present ? (int)owner->cells[source->stratum].value.key
                                                 : NONE;
}

void model_book(model *world, int before, int after)
{
    if (before == NONE && after != NONE)
        world->books[BOOK_SPAWNS][after]++;
    if (before != NONE && after == NONE)
        world->books[BOOK_DESPAWNS][before]++;
}

void model_end_spawn(model *world, handle entity)
{
    model_find(world, entity)->whole = false;
    model_book(world, NONE, model_stratum(world, entity));
}

static uint64_t count_book(model *world, const request *asked)
{
    uint32_t key =
        asked->book != BOOK_EXITS && world->source->stratum == NONE ? 0 : asked->value.key;
    uint64_t sum = world->books[asked->book][key];
    for (size_t i = 1; i < world->records.count; i++) {
        const record *owner = &world->records.items[i];
        sum += asked->book == BOOK_CENSUS && model_stratum(world, owner->entity) == (int)key;
        sum +=
            asked->book == BOOK_EXITS && count_for(world, owner) && owner->known.value.key == key;
    }
    return sum;
}

uint64_t model_count_tally(model *world, const request *asked, bool with_pending)
{
    if (asked->book)
        return count_book(world, asked);
    uint64_t sum = 0;
    for (uint32_t stratum = 0; stratum < KEYS; stratum++) {
        const uint64_t *count = &world->tally[asked->value.key][stratum];
        if (asked->between && world->source->stratum != NONE && stratum != stratum_of(asked))
            continue;
        sum += *count;
        for (size_t i = 1; with_pending && i < world->records.count; i++)
            sum += count_for(world, &world->records.items[i]) == count;
    }
    return sum;
}
