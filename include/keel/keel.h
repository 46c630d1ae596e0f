/** @file
 * All of Keel. Each topic also has a header of its own. */
#ifndef KEEL_KEEL_H
#define KEEL_KEEL_H

#include <keel/base.h>
#include <keel/bitset.h>
#include <keel/grid.h>
#include <keel/jobs.h>
#include <keel/random.h>
#include <keel/version.h>

#endif
