/* How the values of one type cross a reload. The old values stay whole until nothing can fail. */
#ifndef KEEL_SRC_RELOAD_PASSAGE_H
#define KEEL_SRC_RELOAD_PASSAGE_H

#include "serial/convert.h"
#include "world/state.h"

typedef struct keel_passage {
    const keel_type_record *from;
    keel_hooks from_hooks; /* With the old version's code. */
    const keel_type *type; /* What it becomes, or null if it is dropped. */
    keel_hooks hooks;      /* Those that it will have. */
    /* The same values live on. What the passage makes are only stand-ins with their bytes, which
     * own nothing until keel_passage_hand_over(). */
    bool kept;
    /* It is the changes of a property. The conversion is for each half of a value. */
    bool is_pair;
    keel_conversion conversion;
    keel_writer saved; /* One value, from the old version's save hook. */
} keel_passage;

/* Plans the passage into the successor `state`. `sample` is one of the values, or null if there are
 * none, and then any change is allowed. Whatever it returns, keel_passage_close() must follow. */
keel_status keel_passage_open(keel_passage *passage, keel_state *state, const keel_upgrade *upgrade,
                              const keel_type_record *from, keel_hooks hooks, const void *sample);
void keel_passage_close(keel_passage *passage);

/* Makes one value in aligned memory. If that fails, there is nothing to destroy. */
keel_status keel_passage_make(keel_passage *passage, unsigned char *value,
                              const unsigned char *old);

/* Makes a stand-in the value itself, and leaves nothing at `old` to destroy. */
void keel_passage_hand_over(const keel_passage *passage, void *stand_in, void *old);

#endif
