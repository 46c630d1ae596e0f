/* Timers in snapshots and files. */
#ifndef KEEL_SRC_TIMER_SAVE_H
#define KEEL_SRC_TIMER_SAVE_H

#include "serial/old_layout.h"
#include "serial/section.h"

enum {
    /* The clock, the latest step, the count of posts, the swept count and the start. */
    KEEL_SAVED_CLOCK_SIZE = 4 * 8 + 24 + 8 + 4 + 8,
    KEEL_SAVED_TIMER_SIZE = 2 * 8 + 8 + 24 /* A handle, an entity and a recurrence. */
};

extern const keel_section keel_timer_section;

/* Saves for snapshots in memory, and keel_timer_section restores what it wrote. It keeps whole
 * events, where a file has only their fields. */
extern const keel_section keel_timer_memory_section;

struct keel_timer_channel;

/* Whether a file has timers of this channel. */
bool keel_timer_channel_is_saved(const struct keel_state *state,
                                 const struct keel_timer_channel *channel);

keel_status keel_timers_upgrade(struct keel_state *state, keel_saved_section *kept,
                                keel_writer *out);

/* Version 1 lacks the clock's start, which was always 0. */
static inline size_t keel_saved_clock_size(uint32_t version)
{
    return KEEL_SAVED_CLOCK_SIZE - (version == 1 ? sizeof(double) : 0);
}

/* Reads the name and the description that follow the first use of an event type's number. */
keel_status keel_saved_timer_parse_layout(keel_parser *in, const keel_allocator *allocator,
                                          keel_saved_layout *saved);

#endif
