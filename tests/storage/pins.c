/* The hooks of the types in pins.h. */
#include "tests/storage/pins.h"

#include <stdlib.h>
#include <string.h>

/* Relaxed, so as to hide no race from ThreadSanitizer. */
#define ADD(word, amount) atomic_fetch_add_explicit(&(word), amount, memory_order_relaxed)

atomic_long pins_alive, pin_faults, pin_copies_left = -1;

static void begin(Pin *pin, int32_t *number)
{
    pin->self = pin;
    pin->number = number;
    ADD(pins_alive, 1);
}

Pin *pin_make(Pin *pin, int32_t number)
{
    int32_t *own = malloc(sizeof *own);
    if (!own)
        abort();
    *own = number;
    begin(pin, own);
    return pin;
}

Wide *wide_make(Wide *wide, int32_t number, keel_entity other)
{
    pin_make(&wide->pin, number);
    wide->key = number;
    wide->other = other;
    return wide;
}

static bool is_in_place(const Pin *pin)
{
    bool holds = pin && pin->self == pin;
    ADD(pin_faults, !holds);
    return holds;
}

int32_t pin_number(const void *value)
{
    const Pin *pin = value;
    return is_in_place(pin) && pin->number ? *pin->number : PIN_EMPTY;
}

void pin_destroy(void *value)
{
    Pin *pin = value;
    if (!is_in_place(pin))
        return;
    free(pin->number);
    *pin = (Pin){NULL, NULL};
    ADD(pins_alive, -1);
}

void pin_settle(void *value, bool worked)
{
    ADD(pin_faults, (pin_number(value) == PIN_EMPTY) != worked);
    pin_destroy(value);
}

static void destroy(void *user, void *value)
{
    (void)user;
    pin_destroy(value);
}

static void construct(void *user, void *value)
{
    (void)user;
    pin_make(value, PIN_DEFAULT);
}

static void move(void *user, void *to, void *from)
{
    (void)user;
    Pin *source = from;
    begin(to, is_in_place(source) ? source->number : NULL);
    source->number = NULL;
}

static void move_wide(void *user, void *to, void *from)
{
    ADD(pin_faults, (uintptr_t)to % _Alignof(Wide) != 0);
    memcpy(to, from, sizeof(Wide));
    move(user, to, from);
}

static keel_status copy(void *user, void *made, const void *value)
{
    (void)user;
    if (ADD(pin_copies_left, -1) == 0)
        return keel_error_set(KEEL_ERROR_MEMORY, "no room for a pin");
    pin_make(made, pin_number(value));
    return KEEL_OK;
}

static keel_status save(void *user, const void *value, keel_write_fn write, void *sink)
{
    (void)user;
    return write(sink, &(int32_t){pin_number(value)}, sizeof(int32_t));
}

static keel_status load(void *user, void *value, const void *bytes, size_t size)
{
    (void)user;
    int32_t number;
    if (size != sizeof number)
        return keel_error_set(KEEL_ERROR_FORMAT, "a pin has %zu bytes", size);
    memcpy(&number, bytes, size);
    pin_make(value, number);
    return KEEL_OK;
}

const keel_hooks_desc pin_hooks = {.struct_size = sizeof(keel_hooks_desc),
                                   .destroy = destroy,
                                   .copy = copy,
                                   .save = save,
                                   .load = load,
                                   .construct = construct,
                                   .move = move};
const keel_hooks_desc wide_hooks = {.struct_size = sizeof(keel_hooks_desc),
                                    .destroy = destroy,
                                    .copy = copy,
                                    .construct = construct,
                                    .move = move_wide};
const keel_hooks_desc lone_hooks = {
    .struct_size = sizeof(keel_hooks_desc), .destroy = destroy, .move = move};
