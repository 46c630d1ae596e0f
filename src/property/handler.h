/* The driver's interface to change handlers.
 *
 * A handler is one more reader of its property's change events, and has a read position there as a
 * cursor does. So snapshots, files and reloads hold the changes that it has not handled yet. */
#ifndef KEEL_SRC_PROPERTY_HANDLER_H
#define KEEL_SRC_PROPERTY_HANDLER_H

#include "property/watch.h"
#include "system/system.h"

/* A handler's read position is saved with this as the workload's name, and its property's name as
 * the system's. */
#define KEEL_CHANGE_HANDLER_SCOPE "(change handler)"

enum {
    /* A drive may never flush, so a handler trims its log after this many changes. */
    KEEL_CHANGES_PER_TRIM = 64
};

/* The record lasts as long as the world, because a handler may remove itself while it runs. */
typedef struct keel_change_handler {
    keel_reader *reader; /* The reader of `place`. Both are null while no function is set. */
    keel_watch *watch;
    keel_change_fn function;
    keel_guard_fn guard;
    void *user;
    /* A copy of the change being handled, since further changes may move the log. */
    unsigned char *pair;
    keel_system_state *place;
} keel_change_handler;

/* A world's handlers, in the order of their properties' names. */
typedef KEEL_ARRAY(keel_change_handler *) keel_change_handlers;

/* Null until the world has had a handler. */
static inline keel_change_handlers *keel_change_handlers_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_CHANGE_HANDLERS].data;
}

/* The first handler that has an unhandled or a lost change, or null. */
KEEL_INLINE_ keel_change_handler *keel_change_handlers_next(const keel_state *state)
{
    const keel_change_handlers *all = keel_change_handlers_of(state);
    for (size_t i = 0; all && i < all->count; i++) {
        keel_change_handler *handler = all->items[i];
        const keel_reader *reader = handler->reader;
        if (reader &&
            (reader->position < keel_channel_next(reader->channel) || handler->watch->lost))
            return handler;
    }
    return NULL;
}

/* The slow path of keel_change_handler_call(). */
keel_status keel_change_handler_call_fully(keel_world *world, keel_change_handler *handler);

/* Copies the reader's next change, which must be in the log, to `pair`. Advances the reader, and
 * returns the change's entity. */
KEEL_INLINE_ keel_entity keel_change_handler_take(keel_change_handler *handler)
{
    const keel_channel *log = handler->reader->channel;
    size_t at = log->head + (size_t)(handler->reader->position++ - log->first);
    keel_value_copy(handler->pair, log->values + at * log->size, log->size);
    return log->keys[at];
}

/* Calls the handler for its oldest unhandled change, unless the entity is dead. If the handler
 * misuses the API, that error is recorded on the world. */
KEEL_INLINE_ keel_status keel_change_handler_call(keel_world *world, keel_change_handler *handler)
{
    const keel_watch *watch = handler->watch;
    uint64_t position = handler->reader->position;
    if (position % KEEL_CHANGES_PER_TRIM == 0 || position < handler->reader->channel->first ||
        handler->guard || watch->lost || KEEL_HAS_HOOK(&watch->property->hooks, destroy))
        return keel_change_handler_call_fully(world, handler);
    keel_entity entity = keel_change_handler_take(handler);
    if (keel_entities_has(&world->state->entities, entity))
        handler->function(world, entity, handler->pair, handler->pair + watch->property->size,
                          handler->user);
    return KEEL_OK;
}

#endif
