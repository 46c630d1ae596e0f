/* The world that version-1.keel holds. */
#ifndef KEEL_TESTS_SNAPSHOT_VERSION_1_H
#define KEEL_TESTS_SNAPSHOT_VERSION_1_H

#include "tests/snapshot/scene.h"

static inline scene version_1_create(void)
{
    return scene_create(NULL, NULL, 12);
}

#endif
