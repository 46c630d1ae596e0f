/* Which entities have entered and left a view since a system last ran.
 *
 * A reaction remembers the members that its system has been told of, and reports how the view
 * differs from those. The storages' turnover logs, which list the entities that gained or lost a
 * row, only say which entities to check. */
#ifndef KEEL_SRC_SYSTEM_REACTION_H
#define KEEL_SRC_SYSTEM_REACTION_H

#include "base/entries.h"
#include "serial/section.h"
#include "view/match.h"

typedef struct keel_reaction_source {
    keel_storage *storage;
    keel_reader reader;
    uint64_t until; /* The end of the log when this run of the system began. */
} keel_reaction_source;

typedef KEEL_ARRAY(keel_entity) keel_reaction_list;

typedef struct keel_reaction {
    struct keel_reaction *next; /* Of the same system. */
    const keel_view_record *view;
    /* By entity index: the upper half of the member's handle. */
    keel_entries members;
    KEEL_ARRAY(keel_reaction_source) sources; /* One for each type of the view's terms. */
    /* The logs may be incomplete, so the whole view must be compared. */
    bool stale;
    uint64_t targets_seen, targets_now;       /* Versions of what required target columns read. */
    keel_reaction_list entered, left;         /* Of the run under way. */
    keel_numbers arrivals, departures, spare; /* Working space for entity indices. */
    keel_demand demand;
} keel_reaction;

struct keel_system_state;

/* Adds a reaction to a view that the system has been granted, unless it has one. */
keel_status keel_reaction_add(struct keel_system_state *system, const keel_view_record *view);

/* Call these at the start and the end of a run; the second only if the run succeeded. */
keel_status keel_reaction_open(keel_reaction *reaction, const keel_state *state);
void keel_reaction_advance(keel_reaction *reaction);

/* Takes the members of the reaction to a view of the same name, if the list has one. */
void keel_reaction_inherit(keel_reaction *reaction, keel_reaction *list);

/* `members` must have room, and no entry for this entity's index. */
void keel_reaction_add_member(keel_reaction *reaction, keel_entity entity);

/* The member with an entity index, or the null entity. After keel_reaction_invalidate_members(),
 * its handle has the pending bit. */
keel_entity keel_reaction_member(const keel_reaction *reaction, uint32_t index);

/* Makes each member differ from every live entity, even one with the same handle. The next run then
 * reports that all members have left. */
void keel_reaction_invalidate_members(keel_reaction *reaction);

/* Puts entity indices in order and drops those that repeat. `spare` gets room for as many. */
keel_status keel_indices_sort(keel_numbers *indices, keel_numbers *spare,
                              const keel_allocator *allocator);

void keel_reaction_survey(keel_reaction *reaction, keel_survey *survey);
void keel_reaction_destroy(keel_reaction *reaction, const keel_allocator *allocator);

/* ---- Snapshots ---- */

/* Saved member sets from a restore, kept in their saved form for systems that are added later. */
typedef struct keel_parked_reactions {
    keel_bytes bytes;
    KEEL_ARRAY(struct keel_parked_reaction) entries;
    keel_map by_name;
} keel_parked_reactions;

typedef struct keel_parked_reaction {
    size_t start, size; /* In `bytes`. The size is 0 once a reaction has taken it. */
} keel_parked_reaction;

extern const keel_section keel_reactions_section;

/* Gives a new system's reactions the members that were restored for them, all or nothing. */
keel_status keel_reactions_adopt(struct keel_system_state *system);

/* Frees the saved bytes, unless some entry has not been taken by a reaction yet. */
void keel_reactions_trim(keel_state *state);

void keel_parked_reactions_release(keel_parked_reactions *parked, const keel_allocator *allocator);

#endif
