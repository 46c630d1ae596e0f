/* Destroying a storage's values in a restore, and giving it the logs of an image.
 *
 * Images do not hold local readers, so a restore cannot move one back. Such a reader loses its
 * unread events, which may now never happen. It keeps its unread removals and deletions, and gets
 * one for each row that the restore removes. */
#ifndef KEEL_SRC_SNAPSHOT_LOGS_H
#define KEEL_SRC_SNAPSHOT_LOGS_H

#include "snapshot/workspace.h"

/* Makes room for the functions below. `part` is what the storage will become. */
keel_status keel_logs_prepare(keel_state *state, keel_storage *storage,
                              const keel_image_storage *part);

/* Destroys the values of the rows and the logs, or leaves them in a log for its local readers. */
void keel_logs_end_values(keel_state *state, keel_storage *storage, const keel_image_storage *part);

/* Appends the image's entries to one log, which then owns them. */
void keel_logs_restore(const keel_state *state, keel_storage *storage,
                       const keel_image_storage *part, keel_list_kind kind, keel_list_view span);

/* Tells the local readers of despawns which entities the restore ends. Call it before any values
 * are destroyed. */
void keel_logs_end_entities(keel_state *state, const keel_entities *staying);

#endif
