/* The registry's part in a reload: replacing the types of a library with those of its next version.
 *
 * A type whose layout stays keeps its record, and gets the new code in place. Any other gets a new
 * record, and the old one serves the old worlds until the end. */
#ifndef KEEL_SRC_TYPES_TYPE_RELOAD_H
#define KEEL_SRC_TYPES_TYPE_RELOAD_H

#include "types/registry.h"

/* Starts a reload of `library`. The calling thread's declarations then count as those of the new
 * version, unless they lie in `host`. */
keel_status keel_type_reload_begin(keel_addresses library, keel_addresses host);

/* Whether the calling thread has started a reload. */
bool keel_type_reload_is_mine(void);

/* Counts a holder of a type as one that the reload replaces. */
void keel_type_reload_list_holder(const keel_type_record *record);

/* Refuses a type that has holders which were not counted in that way. */
keel_status keel_type_reload_check_holders(const keel_type_record *record);

/* The same for each type that only the old library declared. */
keel_status keel_type_reload_check_private(void);

/* A library's constructors cannot return an error, so the first declaration that is refused is
 * saved here. Outside a reload, noting one does nothing. */
void keel_type_reload_note_refusal(void);
keel_status keel_type_reload_refusal(void);

/* Removes the types that the new version lacks, and refuses any type that would still use the old
 * code. */
keel_status keel_type_reload_remove_old(void);

/* The record that had this name when the reload began, or null. */
const keel_type_record *keel_type_reload_former(const char *name);

/* Ends the reload, and keeps either the new types or the old ones. The others have no holders
 * left. */
void keel_type_reload_end(bool keep_new);

/* Whether any of the hooks is a function of the library. */
bool keel_hooks_are_in(const keel_hooks_desc *hooks, keel_addresses library);

/* The registry calls this under its lock for each new record, on any thread. */
void keel_type_reload_admit(const keel_type_record *record);

/* The registry calls the rest under its lock too, on the thread of a reload. */

/* Whether a declaration that agrees with the record needs a new one all the same. */
bool keel_type_reload_needs_record(const keel_type_record *known, const keel_type *type);

/* Unlists the record so that a new one can replace it, or refuses. The thread's latest failure must
 * say how the new declaration differs from the record. */
keel_status keel_type_reload_replace(const keel_type_record *known);

/* Gives the record the code of a declaration that agrees with it. */
keel_status keel_type_reload_rebind(const keel_type_record *known, const keel_type *type);

#endif
