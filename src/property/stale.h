/* Upkeep after a split system, on several threads. Such a system flags every row that it yields,
 * and most keep their key or value. Threads find the others, and one thread visits just those. */
#ifndef KEEL_SRC_PROPERTY_STALE_H
#define KEEL_SRC_PROPERTY_STALE_H

#include "property/observer.h"

/* Does what visiting the rows stamped since the last sync would, in row order, with the observer's
 * `parallel`. False, and it has done nothing, if there are too few rows, threads or bytes. */
bool keel_value_observer_visit_stale(keel_value_observer *observer, const keel_storage *storage);

#endif
