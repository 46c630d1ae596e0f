/* Handlers of changes, as the driver sees them.
 *
 * A handler is one more reader of its property's change events, and keeps its place there as a
 * cursor does. So snapshots, files and reloads hold the changes that wait for it. */
#ifndef KEEL_SRC_PROPERTY_HANDLER_H
#define KEEL_SRC_PROPERTY_HANDLER_H

#include "property/watch.h"
#include "system/system.h"

/* Stands for a workload's name where a handler's place is saved, under that of its property. */
#define KEEL_CHANGE_HANDLER_SCOPE "(change handler)"

enum {
    KEEL_CHANGES_PER_TRIM = 64 /* A drive need never flush, so handlers trim their own logs. */
};

/* It lasts as long as the world, as a handler may remove itself. */
typedef struct keel_change_handler {
    keel_reader *reader; /* That of `place`. Both are null while there is no function. */
    keel_watch *watch;
    keel_change_fn function;
    keel_guard_fn guard;
    void *user;
    unsigned char *pair; /* The change being handled, which further changes must not move. */
    keel_system_state *place;
} keel_change_handler;

/* A world's extension, in the order of the properties' names. */
typedef KEEL_ARRAY(keel_change_handler *) keel_change_handlers;

/* Null until the world has had a handler. */
static inline keel_change_handlers *keel_change_handlers_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_CHANGE_HANDLERS].data;
}

/* The first handler with a change that waits, or that was lost; or null. */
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

/* The long path of keel_change_handler_call(). */
keel_status keel_change_handler_call_fully(keel_world *world, keel_change_handler *handler);

/* Takes the change that the reader is at, which is in the log, and returns its entity. */
KEEL_INLINE_ keel_entity keel_change_handler_take(keel_change_handler *handler)
{
    const keel_channel *log = handler->reader->channel;
    size_t at = log->head + (size_t)(handler->reader->position++ - log->first);
    keel_value_copy(handler->pair, log->values + at * log->size, log->size);
    return log->keys[at];
}

/* Hands the oldest change that waits to the function, unless its entity is dead. The function's
 * misuse is left on the world. */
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
