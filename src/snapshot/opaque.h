/* Types that keep what a save hook wrote, as bytes, in a process that lacks the hook. */
#ifndef KEEL_SRC_SNAPSHOT_OPAQUE_H
#define KEEL_SRC_SNAPSHOT_OPAQUE_H

#include <keel/storage.h>

/* Sets the size of a type that has its role, and gives it `hooks`. No value will have more than
 * `largest` bytes. */
void keel_opaque_describe(keel_type *type, keel_hooks_desc *hooks, size_t largest);

/* False if a registered type is opaque, and has no room for so many bytes. */
bool keel_opaque_has_room(const keel_type *type, size_t largest);

#endif
