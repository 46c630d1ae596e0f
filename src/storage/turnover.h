/* A storage's log of the entities that gained or lost a row, or were hidden or shown.
 *
 * It only spares its readers a look at every row. So no snapshot holds it, and where it would grow
 * too long, or memory runs out, it drops its entries and the readers find that they have missed
 * some.
 */
#ifndef KEEL_SRC_STORAGE_TURNOVER_H
#define KEEL_SRC_STORAGE_TURNOVER_H

#include "storage/storage.h"

typedef struct keel_turnover {
    keel_channel log;              /* Its readers all count as local. */
    const keel_entities *entities; /* The number of live entities limits the log's length. */
} keel_turnover;

/* A storage has the log while it has readers. Both are for between runs. */
keel_status keel_turnover_join(keel_storage *storage, keel_reader *reader,
                               const keel_entities *entities);
void keel_turnover_leave(keel_storage *storage, keel_reader *reader);

/* The storage has the log. */
void keel_turnover_note(keel_storage *storage, keel_entity entity);

/* The storage may have none. No reader is running. */
void keel_turnover_survey(keel_storage *storage, keel_survey *survey);

#endif
