/* Updating an observer on several threads after a split system. Such a system flags every row that
 * it yields as modified, although most keep their key or value. Threads find the rows that really
 * changed, and one thread visits only those. */
#ifndef KEEL_SRC_PROPERTY_STALE_H
#define KEEL_SRC_PROPERTY_STALE_H

#include "property/observer.h"

/* Has the effect of visiting, in row order, the rows stamped since the last sync. It uses the
 * observer's `parallel`. Returns false and does nothing if there are too few rows or threads, or
 * memory runs out. */
bool keel_value_observer_visit_stale(keel_value_observer *observer, const keel_storage *storage);

#endif
