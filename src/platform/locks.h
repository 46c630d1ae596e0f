/* Platform: the process's global locks. A fork waits for them all, so its child finds each free and
 * what it guards whole. A thread holds one at a time, and calls no user code meanwhile. */
#ifndef KEEL_SRC_PLATFORM_LOCKS_H
#define KEEL_SRC_PLATFORM_LOCKS_H

typedef enum keel_global_lock {
    KEEL_LOCK_TYPES,
    KEEL_LOCK_VIEWS,
    KEEL_LOCK_KINDS,
    KEEL_LOCK_COUNT
} keel_global_lock;

void keel_lock(keel_global_lock lock);
void keel_unlock(keel_global_lock lock);

#endif
