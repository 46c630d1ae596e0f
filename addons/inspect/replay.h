/* Explaining a field, by replaying a frame of the history. */
#ifndef KEEL_ADDONS_INSPECT_REPLAY_H
#define KEEL_ADDONS_INSPECT_REPLAY_H

#include "addons/inspect/call.h"

typedef enum keel_inspect_presence {
    KEEL_INSPECT_NO_ENTITY,
    KEEL_INSPECT_NO_COMPONENT,
    KEEL_INSPECT_PRESENT
} keel_inspect_presence;

/* A field at one time. It owns `value`, which is null unless the field is present. */
typedef struct keel_inspect_reading {
    keel_inspect_presence presence;
    json_t *value;
} keel_inspect_reading;

/* How far back a request has looked for the latest change. */
typedef struct keel_inspect_change_search {
    uint64_t frame; /* With `edited`: the earliest checkpoint known to have the value `latest`. */
    bool edited;
    keel_inspect_reading latest;
} keel_inspect_change_search;

void keel_inspect_change_search_end(keel_inspect_change_search *search);

/* Reads `id`, `type` and `path`: a field of one entity, or of a unique or a reduction. */
keel_status keel_inspect_get_owned_field(keel_inspect_call *call, const json_t *object,
                                         keel_entity *entity, keel_path *field);

/* {id, type, path, frame, latest} gives {frame, changes, more, exact, notice}.
 *
 * It explains how the world came to `frame`, which is the present one unless given. With `latest`
 * it explains the last frame up to that one in which the field changed, or gives a `frame` of null.
 * Without `path`, it explains only the component's coming and going.
 *
 * A change is {system, how, what, before, after}.
 * - `how` is system, commands, reset, reduce, timer, change, host, edit, or outside for what the
 *   replay did not repeat. `system` is the name that keel_trace_cause gives, or null.
 * - `what` is changed, added, removed, spawned or despawned. A value that is not there is null.
 *
 * `more` counts the changes that were left out. `exact` says that the replay gave the recorded
 * hash; `notice` is a sentence on why not, or null. */
keel_inspect_answer_fn keel_inspect_answer_explain;

#endif
