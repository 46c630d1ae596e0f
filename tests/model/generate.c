/* Making a program from a seed. Each program leaves out a random part of the ops and features, so
 * that those that remain meet often. */
#include "tests/model/maker.h"
#include "tests/model/schedule.h"

#include <string.h>

static void shape_link(maker *make, type_spec *spec)
{
    spec->symmetric = one_in(make, 3);
    spec->one_target = one_in(make, 3);
    spec->target_dies = one_in(make, 5);
    spec->one_source = spec->symmetric ? spec->one_target : one_in(make, 3);
    spec->source_dies = spec->symmetric ? spec->target_dies : one_in(make, 4);
}

static void make_built_in_type(maker *make, int type)
{
    type_spec *spec = &make->made->types[type];
    bool tracked = !make->made->bare && HAS(make->usable, type);
    spec->shape = type == PREFAB ? SHAPE_TAG : SHAPE_DATA;
    spec->tracks_inserted = tracked && one_in(make, 2);
    spec->tracks_modified = tracked && type != NODE && type != PREFAB && one_in(make, 2);
    if (tracked && one_in(make, 6))
        spec->cap = 1 + below(make, 20);
}

static void make_types(maker *make)
{
    for (int type = 0; type < TYPES; type++) {
        type_spec *spec = &make->made->types[type];
        if (type == DERIVED) {
            spec->shape = SHAPE_KEY;
            continue;
        }
        if (is_built_in(type)) {
            make_built_in_type(make, type);
            continue;
        }
        bool is_link = HAS(LINK_TYPES, type);
        if (is_link && !make->made->linked)
            continue;
        /* Only a large world has an entity with hundreds of links. */
        if (is_link && make->large && type == FIRST_LINK)
            spec->symmetric = one_in(make, 2);
        else if (is_link)
            shape_link(make, spec);
        bool may_be_tag = type && type < DERIVED;
        spec->shape = (shape)pick(make, BITS(may_be_tag ? SHAPE_TAG : SHAPE_KEY, SHAPES));
        if (type < COMPONENTS && one_in(make, 5))
            spec->shape = make->made->postal ? SHAPE_KEY : SHAPE_DATA;
        if (spec->shape == SHAPE_KEY && type < FLOAT_SUM)
            spec->echoes = below(make, one_in(make, 4) ? MOST_ECHOES + 1 : 17);
        if (make->made->postal && type < COMPONENTS && one_in(make, 2))
            spec->echoes = 0;
        spec->real = spec->shape == SHAPE_DATA && type < COMPONENTS && one_in(make, 2);
        bool plain = make->made->bare;
        unsigned tracking = type < FIRST_EVENT && !plain ? below(make, 6) : 0;
        if (make->made->calm && type < COMPONENTS)
            tracking = 4;
        spec->tracks_inserted = tracking == 2 || tracking > 3;
        spec->tracks_modified = tracking > 2;
        if (type < FLOAT_SUM && one_in(make, 3))
            spec->initial = (value){below(make, KEYS), below(make, 1000), 0};
        if (!plain && type < FLOAT_SUM && one_in(make, 6))
            spec->cap = 1 + below(make, 20);
        spec->owns =
            !plain && !is_link && type < FLOAT_SUM && spec->shape != SHAPE_TAG && one_in(make, 6);
        spec->moves = spec->owns && spec->shape == SHAPE_WIDE && type % 2;
        spec->tells = !plain && type < COMPONENTS && one_in(make, 8);
        /* A strict world stops at a timer that nothing receives. */
        spec->handled = make->made->strict || one_in(make, 2);
        if (type >= FLOAT_SUM)
            spec->shape = SHAPE_DATA;
    }
}

static void try_group(maker *make)
{
    program *made = make->made;
    group_spec group = {0};
    if (made->group_count && one_in(make, 2))
        group = made->groups[made->group_count - 1];
    group.owned |= some_of(make, components(make) & ~group.excluded, 3);
    if (one_in(make, 3))
        group.excluded |= some_of(make, components(make) & ~group.owned, 2);
    bool legal = group.owned && __builtin_popcount(group.owned | group.excluded) >= 2;
    for (int i = 0; i < made->group_count; i++)
        if (group.owned & made->groups[i].owned)
            legal &= is_within(group, made->groups[i]) != is_within(made->groups[i], group);
    if (legal)
        made->groups[made->group_count++] = group;
}

static void try_index(maker *make)
{
    program *made = make->made;
    index_spec index = make_keys(make);
    /* Keel takes two indexes over the same types for one. */
    const index_spec *first = &made->indexes[0];
    if (!made->index_count || with_sources(made, BIT(first->kind) | first->keys) !=
                                  with_sources(made, BIT(index.kind) | index.keys))
        made->indexes[made->index_count++] = index;
}

/* ---- The workload ---- */

static void try_constraint(maker *make, mask labels)
{
    system_spec *spec = &make->made->systems[pick(make, labels)];
    mask *list = one_in(make, 2) ? &spec->before : &spec->after;
    mask old = *list;
    *list |= BIT(pick(make, labels));
    schedule plan;
    if (!schedule_order(&plan, make->made, 0))
        *list = old;
}

static void make_workload(maker *make)
{
    program *made = make->made;
    made->system_count = 2 + (int)below(make, make->large ? 3 : SYSTEMS - 1);
    mask labels = BITS(0, made->system_count);
    for (int system = 0; system < made->system_count; system++) {
        make_script(make, system);
        if (one_in(make, made->piped ? 16 : 5))
            make_condition(make, FIRST_CONDITION + system);
        if (one_in(make, made->piped ? 12 : 4)) {
            made->systems[system].set = FIRST_SET + (int)below(make, SETS);
            labels |= BIT(made->systems[system].set);
        }
        made->systems[system].main_thread = one_in(make, 10);
        made->items[made->item_count++] = system;
        if (one_in(make, 7))
            made->items[made->item_count++] = one_in(make, 4) ? BARRIER : FLUSH;
    }
    for (int set = FIRST_SET; set < FIRST_CONDITION; set++)
        if (HAS(labels, set) && !one_in(make, 4))
            make_condition(make, set);
    for (unsigned tries = below(make, 6); tries; tries--)
        try_constraint(make, labels);
    if (one_in(make, 4)) {
        made->included_end = 1 + (int)below(make, (unsigned)made->item_count);
        made->included_from = (int)below(make, (unsigned)made->included_end);
    }
}

/* It comes last and no constraint names it, so the others keep their order without it. */
static void add_visitor(maker *make)
{
    program *made = make->made;
    made->visitor = made->system_count++;
    make_script(make, made->visitor);
    if (one_in(make, 3))
        make_condition(make, FIRST_CONDITION + made->visitor);
    made->items[made->item_count++] = made->visitor;
}

static void choose_watch(maker *make)
{
    program *made = make->made;
    made->watched = pick(make, keyed_components(make) | (make->usable & BIT(DERIVED)));
    if ((local_types(made) & keyed_components(make)) && one_in(make, 2))
        made->watched = pick(make, local_types(made));
    if (made->bare || made->types[made->watched].owns || one_in(make, 2) ||
        (made->piped && !one_in(make, 4)))
        made->watched = NONE;
    made->tally_kind = made->stratum = NONE;
    if (made->watched == NONE || one_in(make, 4)) {
        make->weights[OP_TALLY] = 0;
        return;
    }
    make->weights[OP_OVERWRITE] = 12; /* Only its changes are tallied from inside slices. */
    made->tally_kind = pick(make, components(make));
    mask strata = keyed_components(make) & ~BIT(made->watched);
    if (strata && !one_in(make, 3))
        made->stratum = pick(make, strata);
    made->books = !(tallied_types(made) & local_types(made)) && one_in(make, 2);
}

static void choose_array_type(maker *make)
{
    make->made->array_type = NONE;
    for (int type = 0; type < make->made->components; type++)
        if (HAS(numeric_components(make), type) && make->made->types[type].shape == SHAPE_DATA)
            make->made->array_type = type;
    if (make->made->array_type == NONE)
        make->weights[OP_ACCUMULATE_IN] = 0;
    if (!numeric_components(make))
        make->weights[OP_ACCUMULATE] = 0;
}

static void steer_order(maker *make, frame_spec *frame, int number)
{
    mask types = make->usable & BITS(0, DERIVED);
    bool all = number ? one_in(make, 6) : !one_in(make, 3);
    frame->released = one_in(make, 4) ? some_of(make, types, 2) : 0;
    frame->admitted = all ? types : some_of(make, types, 2);
    frame->compacted = one_in(make, 2) ? some_of(make, types, 4) : 0;
}

static void make_frames(maker *make)
{
    program *made = make->made;
    frame_spec frame = {.groups = BITS(0, made->group_count), .index_levels = {2, 2}};
    made->frame_count = 3 + (int)below(make, make->large ? 3 : one_in(make, 16) ? FRAMES - 2 : 4);
    /* Rows are sorted by depth at a review, once enough runs have met short chunks. */
    if (made->wooded && made->auto_group && !make->large && made->frame_count < 9)
        made->frame_count += 3;
    for (int i = 0; i < made->frame_count; i++) {
        if (one_in(make, 4))
            frame.groups ^= some_of(make, BITS(0, made->group_count), 1);
        if (one_in(make, 3)) {
            int *level = &frame.index_levels[below(make, INDEXES)];
            *level = (int)below(make, 3);
        }
        frame.disabled = one_in(make, 4) ? some_of(make, BITS(0, made->system_count), 2) : 0;
        if (made->auto_group)
            steer_order(make, &frame, i);
        if (made->visitor != NONE && (!i || one_in(make, 2)))
            frame.absent ^= BIT(made->visitor);
        frame.outside = !one_in(make, 3);
        frame.cursor = one_in(make, 2);
        made->frames[i] = frame;
    }
}

static void drop_ops(maker *make, const op_kind *kinds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        make->weights[kinds[i]] = 0;
}
#define DROP_OPS(make, ...) \
    drop_ops(make, (const op_kind[]){__VA_ARGS__}, sizeof(op_kind[]){__VA_ARGS__} / sizeof(op_kind))

static void choose_relations(maker *make)
{
    program *made = make->made;
    made->linked = one_in(make, made->piped ? 6 : 2);
    made->templated = !made->flat && one_in(make, made->piped ? 8 : 3);
    made->named = made->templated || (!made->flat && one_in(make, 8));
    made->disabling = one_in(make, made->templated ? 2 : 5);
    made->reacting = !made->bare && one_in(make, 4);
    made->ordering = one_in(make, 6);
    make->usable &= ~((made->linked ? 0 : LINK_TYPES) | (made->templated ? 0 : BIT(PREFAB)) |
                      (made->named ? 0 : BIT(NAMED)) | (made->disabling ? 0 : BIT(DISABLED)));
    for (int kind = 0; kind < OP_KINDS; kind++)
        if (op_rules[kind].types == LINK_TYPES && !made->linked)
            make->weights[kind] = 0;
    if (!made->templated)
        DROP_OPS(make, OP_CREATE_PREFAB, OP_INSTANTIATE, OP_QUEUE_INSTANTIATE);
    if (!made->named)
        DROP_OPS(make, OP_GET_NAME, OP_FIND, OP_PATH, OP_SET_NAME, OP_QUEUE_SET_NAME);
    if (!made->disabling)
        DROP_OPS(make, OP_DISABLE, OP_QUEUE_DISABLE);
    if (!made->reacting)
        DROP_OPS(make, OP_READ_DESPAWNED, OP_READ_ENTERED, OP_READ_LEFT);
    if (made->linked || made->named || made->reacting)
        make->weights[OP_QUEUE_DESPAWN] += 6;
    if (made->linked)
        make->weights[OP_QUEUE_SET_LINK] += 8;
    if (made->templated) {
        make->weights[OP_QUEUE_INSTANTIATE] += 40;
        make->weights[OP_INSTANTIATE] += 16;
    }
    if (made->ordering)
        make->weights[OP_SORT] += 10;
}

static void choose_features(maker *make)
{
    const program *made = make->made;
    unsigned *weights = make->weights;
    make->usable = components(make) | BITS(made->flat ? FIRST_LINK : NODE, ENTITY_TABLE);
    if (!one_in(make, 3))
        make->usable &= ~BIT(DERIVED);
    if (one_in(make, 2))
        make->usable &= ~BIT(FIRST_EVENT);
    for (int kind = 0; kind < OP_KINDS; kind++)
        weights[kind] = kind != OP_GET && one_in(make, 3) ? 0 : op_rules[kind].weight;
    if (made->calm)
        weights[OP_MUTATE] = weights[OP_DELETE] = weights[OP_QUEUE_DESPAWN] = 10;
    if (made->busy) {
        weights[OP_QUEUE_SPAWN] = weights[OP_QUEUE_SET] = weights[OP_QUEUE_DESPAWN] = 40;
        weights[OP_QUEUE_DELETE] = 20;
    } else if (make->large && !made->calm) {
        /* Only thousands of events are delivered and sorted in parallel. */
        weights[OP_SEND] = weights[OP_READ_INBOX] = weights[OP_ACCUMULATE] = 60;
        make->usable &= ~BIT(FIRST_EVENT);
    }
    if (made->postal) {
        weights[OP_SEND] += 30;
        weights[OP_SEND_KEY] += 15;
        weights[OP_COUNT] = weights[OP_LOOKUP] = 12;
    }
    if (made->step_time == 0)
        weights[OP_POST] = weights[OP_CANCEL] = 0;
    if (!made->faulty)
        weights[OP_FAIL] = weights[OP_TRESPASS] = weights[OP_STRAY] = 0;
    if (made->flat)
        weights[OP_ATTACH] = weights[OP_ATTACH_BEFORE] = weights[OP_QUEUE_ATTACH] = 0;
    for (int kind = OP_READ_EVENTS; made->bare && kind <= OP_READ_DELETED; kind++)
        weights[kind] = 0;
}

/* A block of an archetype has 32 rows, and a run places 4,096. */
static size_t choose_population(maker *make)
{
    if (make->made->busy)
        return 600 + below(make, 600);
    if (make->large)
        return make->made->auto_group ? 5000 + below(make, 5000) : 1000 + below(make, 9000);
    if (make->made->calm || (make->made->auto_group && one_in(make, 3)))
        return 100 + below(make, 100);
    if (make->made->piped || (make->made->wooded && make->made->auto_group))
        return 44 + below(make, 30);
    return 4 + below(make, one_in(make, 10) ? 300 : 40);
}

void program_generate(program *made, uint64_t seed)
{
    memset(made, 0, sizeof *made);
    made->seed = seed;
    maker make = {.made = made};
    /* The dear kinds come at fixed intervals, so that a short batch has its share and no more. */
    made->busy = seed % 64 == 0;
    make.large = made->busy || seed % 100 == 0;
    made->faulty = one_in(&make, 3);
    made->auto_group = one_in(&make, 2);
    made->bare = one_in(&make, made->busy ? 2 : 5);
    made->calm = !made->bare && !made->busy && one_in(&make, make.large ? 2 : 8);
    made->flat = made->bare != one_in(&make, 4);
    made->confining = one_in(&make, 3);
    made->piped = made->confining && one_in(&make, 2);
    made->faulty |= made->piped && one_in(&make, 3);
    made->postal = !made->bare && one_in(&make, 4);
    made->wooded = !made->flat && one_in(&make, 5);
    made->strict = one_in(&make, 3);
    static const double step_times[] = {1, 0.25, 0.1, 1.0 / 60};
    made->step_time = one_in(&make, 3) ? step_times[below(&make, 4)] : 0;
    made->late_setup = one_in(&make, 3);
    made->population = choose_population(&make);
    made->components = 2 + (int)below(&make, COMPONENTS - 1);
    choose_features(&make);
    choose_relations(&make);
    for (int runner = 0; runner < RUNNERS; runner++)
        made->scripts[runner].view = made->scripts[runner].awaited = NONE;
    for (int label = 0; label < SYSTEMS + SETS; label++)
        made->systems[label].set = NONE;

    make_types(&make);
    made->addend = pick(&make, (keyed_components(&make) & ~BIT(0)) | BIT(FIRST_UNIQUE));
    if (one_in(&make, 6)) {
        made->types[pick(&make, components(&make) & ~BIT(0))].local = true;
        made->local_cursor = one_in(&make, 2);
    }
    choose_watch(&make);
    choose_array_type(&make);
    /* A flush shares out only the storages that no group has. */
    for (unsigned tries = below(&make, made->busy ? 2 : 6); tries && made->group_count < GROUPS;
         tries--)
        try_group(&make);
    bool unindexed = made->bare || (made->piped && !one_in(&make, 4));
    for (unsigned tries = unindexed ? 0 : below(&make, INDEXES + 1); tries; tries--)
        try_index(&make);
    make_views(&make);
    make_workload(&make);
    made->visitor = NONE;
    if (made->system_count < SYSTEMS && one_in(&make, 3))
        add_visitor(&make);
    make_script(&make, CURSOR);
    make_script(&make, OUTSIDE);
    make_frames(&make);
}
