/* Output kept in memory, to be read back. */
#ifndef KEEL_TESTS_FAULTS_TAPE_H
#define KEEL_TESTS_FAULTS_TAPE_H

#include <keel/base.h>
#include <string.h>

typedef struct tape {
    size_t size, position;
    unsigned char bytes[1 << 16];
} tape;

static inline tape *tape_erase(tape *self)
{
    self->size = self->position = 0;
    return self;
}

static inline tape *tape_rewind(tape *self)
{
    self->position = 0;
    return self;
}

/* With no tape, it discards the bytes. */
static inline keel_status tape_write(void *user, const void *bytes, size_t size)
{
    tape *self = user;
    if (!self)
        return KEEL_OK;
    if (size > sizeof self->bytes - self->size)
        return keel_error_set(KEEL_ERROR_IO, "the tape is full");
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
    return KEEL_OK;
}

static inline keel_status tape_read(void *user, void *bytes, size_t size, size_t *count)
{
    tape *self = user;
    *count = size < self->size - self->position ? size : self->size - self->position;
    memcpy(bytes, self->bytes + self->position, *count);
    self->position += *count;
    return KEEL_OK;
}

#endif
