/* Types that cannot be moved by their bytes. Each value starts with a Pin, which points to itself
 * and owns a number. The hooks count the values that exist, and every use checks the address. */
#ifndef KEEL_TESTS_STORAGE_PINS_H
#define KEEL_TESTS_STORAGE_PINS_H

#include <keel/keel.h>
#include <stdatomic.h>

enum {
    PIN_DEFAULT = 77,
    PIN_EMPTY = -1 /* The number of a value that has been moved from. */
};

typedef struct Pin {
    struct Pin *self;
    int32_t *number;
} Pin, Hub, Lone, Secret;

typedef struct {
    _Alignas(128) Pin pin;
    int32_t key;
    keel_entity other;
} Wide, Letter;

/* Those of Pin save and load, those of Wide leave that to its fields, and those of Lone have no
 * default and no copy. */
extern const keel_hooks_desc pin_hooks, wide_hooks, lone_hooks;

KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_COMPONENT, 0, &pin_hooks, Pin);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_UNIQUE, 0, &pin_hooks, Hub);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_COMPONENT, KEEL_TYPE_PARTIAL, &wide_hooks, Wide, key, other);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_EVENT, KEEL_TYPE_PARTIAL, &wide_hooks, Letter, key, other);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_COMPONENT, KEEL_TYPE_LOCAL, &lone_hooks, Lone);
KEEL_DECLARE_WITH_HOOKS(KEEL_ROLE_EVENT, KEEL_TYPE_LOCAL, &lone_hooks, Secret);

extern atomic_long pins_alive;
extern atomic_long pin_faults;      /* Values that were found misplaced or misaligned. */
extern atomic_long pin_copies_left; /* The copy that finds it 0 fails. Negative for none. */

/* These two return their argument. */
Pin *pin_make(Pin *pin, int32_t number);
Wide *wide_make(Wide *wide, int32_t number, keel_entity other);

/* `value` starts with a Pin. A null one is a fault. */
int32_t pin_number(const void *value);
void pin_destroy(void *value);

/* Destroys a value that was handed to a call, which must have moved from it only if it `worked`. */
void pin_settle(void *value, bool worked);

#endif
