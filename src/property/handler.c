/* Setting the handler of a property's changes, and the slow paths of calling it. */
#include "property/handler.h"

static void stop(keel_change_handler *handler)
{
    keel_system_state_destroy(handler->place);
    handler->place = NULL;
    handler->reader = NULL;
}

static void release(keel_change_handler *handler, const keel_allocator *allocator)
{
    const keel_type *type = handler->watch->property->type;
    stop(handler);
    keel_release(allocator, handler->pair, 2, type->size, type->align);
    KEEL_FREE(allocator, keel_change_handler, handler, 1);
}

static void destroy(keel_state *state)
{
    keel_change_handlers *all = keel_change_handlers_of(state);
    for (size_t i = 0; i < all->count; i++)
        release(all->items[i], &state->allocator);
    KEEL_ARRAY_RELEASE(&state->allocator, all);
    KEEL_FREE(&state->allocator, keel_change_handlers, all, 1);
    state->extensions[KEEL_EXTENSION_CHANGE_HANDLERS] = (keel_extension){0};
}

/* The position of the property's handler in the list, or where it would be inserted. */
static size_t place_of(const keel_change_handlers *all, const keel_type *property)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(all->items[middle]->watch->property->type->name, property->name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static keel_change_handler *find(const keel_state *state, const keel_type *property)
{
    const keel_change_handlers *all = keel_change_handlers_of(state);
    size_t place = all ? place_of(all, property) : 0;
    return all && place < all->count && all->items[place]->watch->property->type == property
               ? all->items[place]
               : NULL;
}

/* Adds a handler with no function. Null if memory runs out. */
static keel_change_handler *add(keel_state *state, const keel_type *property)
{
    const keel_allocator *allocator = &state->allocator;
    keel_change_handlers *all = keel_change_handlers_of(state);
    if (!all && !(all = KEEL_NEW(allocator, keel_change_handlers, 1)))
        return NULL;
    state->extensions[KEEL_EXTENSION_CHANGE_HANDLERS] =
        (keel_extension){.data = all, .destroy = destroy};
    keel_change_handler *handler = KEEL_ARRAY_RESERVE(allocator, all, all->count + 1)
                                       ? KEEL_NEW(allocator, keel_change_handler, 1)
                                       : NULL;
    if (!handler)
        return NULL;
    handler->watch = keel_watch_find(state, property);
    handler->pair = keel_allocate(allocator, 2, property->size, property->align);
    if (!handler->pair) {
        release(handler, allocator);
        return NULL;
    }
    size_t place = place_of(all, property);
    for (size_t i = all->count++; i > place; i--)
        all->items[i] = all->items[i - 1];
    return all->items[place] = handler;
}

static keel_status start(keel_state *state, keel_change_handler *handler)
{
    const keel_watch *watch = handler->watch;
    const keel_use uses[] = {{.kind = KEEL_USE_READ, .type = watch->observer.access.events->type},
                             {.kind = KEEL_USE_END}};
    keel_system_state_desc desc = {.scope = KEEL_CHANGE_HANDLER_SCOPE,
                                   .name = watch->property->type->name,
                                   .system = &(keel_system_desc){.uses = uses}};
    KEEL_TRY(keel_system_state_create(state, &desc, &handler->place));
    handler->reader = &handler->place->declared.subscriptions.items[0]->reader;
    return KEEL_OK;
}

keel_status keel_change_set_guarded_handler(keel_world *world, const keel_type *property,
                                            keel_change_fn handler, void *user, keel_guard_fn guard)
{
    KEEL_TRY(keel_world_check_idle(world, "set the handler of a property's changes"));
    const keel_type_record *record = keel_type_record_of(property);
    if (!record || keel_watch_check_property(&record->type) != KEEL_OK)
        return keel_ctx_record(world);
    keel_change_handler *own = find(world->state, &record->type);
    if (!handler) {
        if (own)
            stop(own);
        return KEEL_OK;
    }
    KEEL_TRY(keel_change_watch(world, property));
    if (!own && !(own = add(world->state, &record->type)))
        return keel_ctx_record(world);
    if (!own->place)
        KEEL_TRY_IN(world, start(world->state, own));
    own->function = handler;
    own->user = user;
    own->guard = guard;
    return KEEL_OK;
}

keel_status keel_change_set_handler(keel_world *world, const keel_type *property,
                                    keel_change_fn handler, void *user)
{
    return keel_change_set_guarded_handler(world, property, handler, user, NULL);
}

/* Adapts a change handler to the signature of a timer's handler, which is what guards call. */
static void call_function(keel_world *world, keel_entity entity, const void *pair, void *user)
{
    const keel_change_handler *handler = user;
    handler->function(world, entity, pair,
                      (const unsigned char *)pair + handler->watch->property->size, handler->user);
}

static void take_and_call(keel_world *world, keel_change_handler *handler)
{
    keel_entity entity = keel_change_handler_take(handler);
    if (!keel_entities_has(&world->state->entities, entity))
        return;
    if (handler->guard)
        keel_guarded_handle(handler->guard, call_function, world, entity, handler->pair, handler);
    else
        call_function(world, entity, handler->pair, handler);
}

/* A replaced value is destroyed once no reader has its change event left to read. So a temporary
 * local reader stays at this event during the call, in case the handler flushes the world. */
static keel_status call_with_owned_values(keel_world *world, keel_change_handler *handler)
{
    const keel_allocator *allocator = &world->state->allocator;
    keel_channel *log = handler->reader->channel;
    keel_subscription pin = {.kind = KEEL_USE_READ};
    KEEL_TRY(keel_reader_join(&pin.reader, log, true, allocator));
    pin.reader.position = handler->reader->position;
    take_and_call(world, handler);
    keel_reader_leave(&pin.reader);
    keel_channel_trim(log, allocator);
    /* This requests a sync, which destroys the replaced values. */
    world->has_dirty_rows = true;
    return KEEL_OK;
}

keel_status keel_change_handler_call_fully(keel_world *world, keel_change_handler *handler)
{
    const keel_watch *watch = handler->watch;
    if (watch->lost || watch->retired.destroyed_early)
        return keel_world_sync_observers(world);
    keel_reader *reader = handler->reader;
    keel_log unseen = keel_reader_unseen(reader);
    reader->position += unseen.missed;
    if (!unseen.count)
        return KEEL_OK;
    if (KEEL_HAS_HOOK(&watch->property->hooks, destroy))
        return call_with_owned_values(world, handler);
    if (reader->position % KEEL_CHANGES_PER_TRIM == 0)
        keel_channel_trim(reader->channel, &world->state->allocator);
    take_and_call(world, handler);
    return KEEL_OK;
}
