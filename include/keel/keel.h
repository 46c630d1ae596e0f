/** @file
 * All of Keel. Each topic also has a header of its own. */
#ifndef KEEL_KEEL_H
#define KEEL_KEEL_H

#include <keel/accessor.h>
#include <keel/accumulate.h>
#include <keel/advice.h>
#include <keel/base.h>
#include <keel/bitset.h>
#include <keel/change.h>
#include <keel/command.h>
#include <keel/csv.h>
#include <keel/derived.h>
#include <keel/disable.h>
#include <keel/driver.h>
#include <keel/ensemble.h>
#include <keel/entity.h>
#include <keel/event.h>
#include <keel/grid.h>
#include <keel/group.h>
#include <keel/guard.h>
#include <keel/hierarchy.h>
#include <keel/jobs.h>
#include <keel/kind.h>
#include <keel/link.h>
#include <keel/math.h>
#include <keel/name.h>
#include <keel/plan.h>
#include <keel/prefab.h>
#include <keel/query.h>
#include <keel/random.h>
#include <keel/reflect.h>
#include <keel/reload.h>
#include <keel/report.h>
#include <keel/snapshot.h>
#include <keel/storage.h>
#include <keel/system.h>
#include <keel/timer.h>
#include <keel/type.h>
#include <keel/upgrade.h>
#include <keel/verify.h>
#include <keel/version.h>
#include <keel/view.h>
#include <keel/workload.h>
#include <keel/world.h>

#endif
