/* How messages mention an entity: by its index, and by its path if it has a name. */
#ifndef KEEL_SRC_WORLD_MENTION_H
#define KEEL_SRC_WORLD_MENTION_H

#include "world/state.h"

#include <stdio.h>

/* "entity 7", or "entity 7 'boss/hand'". */
typedef struct keel_mention {
    char text[24 + sizeof(keel_entity_label)];
} keel_mention;

/* Shows only as much as `reader` may read while other systems run. A null `reader` is for code that
 * runs alone. The handle may be dead. */
static inline keel_mention keel_state_mention(const keel_state *state, const keel_ctx *reader,
                                              keel_entity entity)
{
    keel_entity_label label =
        state->label ? state->label(state, reader, entity) : (keel_entity_label){""};
    keel_mention mention;
    snprintf(mention.text, sizeof mention.text, label.text[0] ? "entity %u '%s'" : "entity %u%s",
             keel_entity_index(entity), label.text);
    return mention;
}

/* The text lasts to the end of the expression. */
#define KEEL_MENTION(ctx, entity) (keel_state_mention((ctx)->state, (ctx), (entity)).text)

#endif
