/* A gate counts the entities that become members of a tally, or cease to be.
 *
 * It hears of each row that comes or goes in the tally's stored types, while the row is there. If
 * the entity is then a member, that row completes it or is the first to leave. So a gate keeps
 * nothing of any entity, and does not follow values. */
#ifndef KEEL_SRC_PROPERTY_GATE_H
#define KEEL_SRC_PROPERTY_GATE_H

#include "property/tally.h"

typedef struct keel_gate_source {
    keel_storage_observer observer;
    keel_tally *tally;
    keel_storage *storage;
} keel_gate_source;

typedef struct keel_gate {
    keel_tally *tally;
    KEEL_ARRAY(keel_gate_source) sources; /* The first is the kind's. */
    keel_observer_access access;
    bool lost; /* An entity was missed for lack of memory, and no run has said so yet. */
} keel_gate;

/* Gives a tally its gate, which is to be ended also after a failure. */
keel_status keel_gate_start(keel_tally *tally);
void keel_gate_end(keel_gate *gate);

#endif
