/* Platform: the process's global locks. fork() waits for all of them, so in the child each lock is
 * free and the data that it guards is consistent. A thread holds one lock at a time, and calls no
 * user code meanwhile. */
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
