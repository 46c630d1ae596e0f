/* The registry's part in a reload: the types of a library give way to those of its next version.
 *
 * A type whose layout stays keeps its record, and gets the new code in place. Any other gets a new
 * record, and the old one serves the old worlds until the end. */
#ifndef KEEL_SRC_TYPES_SUCCESSION_H
#define KEEL_SRC_TYPES_SUCCESSION_H

#include "types/registry.h"

/* Makes the calling thread's declarations those of the successor of `library`, but for those that
 * lie in `host`. */
keel_status keel_succession_begin(keel_addresses library, keel_addresses host);

/* Whether the calling thread has begun one. */
bool keel_succession_is_mine(void);

/* Counts a holder of a type as one that the reload replaces. */
void keel_succession_list_holder(const keel_type_record *record);

/* Refuses a type with other holders than those. */
keel_status keel_succession_check_holders(const keel_type_record *record);

/* The same for each type that only the old library declared. */
keel_status keel_succession_check_private(void);

/* A library's constructors have nobody to return a refused declaration to, so the first is kept
 * here. Noting it does nothing outside a reload. */
void keel_succession_note_refusal(void);
keel_status keel_succession_refusal(void);

/* Takes out the types that the new version lacks, and refuses any that would keep the old code. */
keel_status keel_succession_settle(void);

/* The record that had this name when the reload began, or null. */
const keel_type_record *keel_succession_former(const char *name);

/* Keeps the new types or the old ones. Those that go have no holders left. */
void keel_succession_end(bool keep_new);

/* Whether any of the hooks is a function of the library. */
bool keel_hooks_are_in(const keel_hooks_desc *hooks, keel_addresses library);

/* The registry calls this under its lock for each new record, on any thread. */
void keel_succession_admit(const keel_type_record *record);

/* It calls these under its lock too, on the thread of a reload. */

/* Whether a declaration that agrees with the record needs a new one all the same. */
bool keel_succession_needs_record(const keel_type_record *known, const keel_type *type);

/* Takes the record out, or refuses. The calling thread's failure says how the two differ. */
keel_status keel_succession_replace(const keel_type_record *known);

/* Gives the record the code of a declaration that agrees with it. */
keel_status keel_succession_rebind(const keel_type_record *known, const keel_type *type);

#endif
