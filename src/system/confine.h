/* Confined systems: which types they touch only in their own rows, and when two of them cannot
 * touch the same row. */
#ifndef KEEL_SRC_SYSTEM_CONFINE_H
#define KEEL_SRC_SYSTEM_CONFINE_H

#include "system/system.h"

/* How a system touches one resource: not at all, in its view's rows, or anywhere. */
typedef enum keel_reach {
    KEEL_REACH_NONE,
    KEEL_REACH_OWN,
    KEEL_REACH_ANY
} keel_reach;

/* Whatever is written counts as read too. */
typedef struct keel_touch {
    keel_reach read, write;
} keel_touch;

/* The last stage of declaring a system: checks and applies `confined` and `never_fails`. */
keel_status keel_system_state_confine(keel_system_state *system, const keel_system_desc *desc);

/* Sets the access's `own_reads` and `own_writes` from the declaration alone. */
void keel_system_state_find_own_terms(keel_system_state *system);

/* The terms of the system's own view that are on a resource. */
uint64_t keel_system_state_terms_on(const keel_system_state *system, size_t resource);

/* How the system would touch a resource if it were confined, whether or not it is. */
keel_touch keel_system_state_touch_if_confined(const keel_system_state *system, size_t resource);

keel_touch keel_system_state_touch(const keel_system_state *system, size_t resource);

/* Whether two systems conflict over one resource. `disjoint` means that no entity can be in both
 * their views. */
static inline bool keel_touches_conflict(keel_touch a, keel_touch b, bool disjoint)
{
    unsigned harmless = disjoint ? KEEL_REACH_OWN * KEEL_REACH_OWN : 0;
    return (unsigned)(a.write * b.read) > harmless || (unsigned)(a.read * b.write) > harmless;
}

/* A type that keeps any entity from being in both views, or null if one could be. */
const keel_type *keel_views_divider(const keel_view_record *a, const keel_view_record *b);

/* Whether an entity has the types that the view needs, and none that it excludes. This reads no
 * value and no stamp. */
bool keel_view_admits(const keel_view_record *view, const keel_state *state, keel_entity entity);

/* Whether a system that is confined and not split would be given this entity by its loop. */
bool keel_system_state_yields(const keel_system_state *system, keel_entity entity);

/* Why a split system would need fixed slices even if it were confined; or null. The text completes
 * a message that ends in "as ...". */
const char *keel_system_state_why_cut_is_fixed(const keel_system_state *system);

/* Why the system could not run piece by piece, even if it were confined and never failed; or null.
 * The text has the same form. */
const char *keel_system_state_why_not_in_pieces(const keel_system_state *system);

/* Whether two systems that can run piece by piece can share a pipeline: each changes only rows in
 * the piece, and the other reads no other rows of those types. */
bool keel_systems_can_share_pieces(const keel_system_state *a, const keel_system_state *b);

#endif
