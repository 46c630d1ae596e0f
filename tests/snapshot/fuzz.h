/* What the fuzzers share: turning an input into a stream that gets past the checksums. */
#ifndef KEEL_TESTS_SNAPSHOT_FUZZ_H
#define KEEL_TESTS_SNAPSHOT_FUZZ_H

#include "tests/snapshot/scene.h"
#include "tests/snapshot/tape.h"

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    FUZZ_STREAM = 0,   /* The input is the whole stream, after a right header. */
    FUZZ_CONTENTS = 1, /* It is the contents. Any other mode makes it edits of sound contents. */
    FUZZ_MODES = 8,
    FUZZ_LENIENT = 8,     /* A bit of the first byte: unknown types and fields are let through. */
    FUZZ_NO_PROGRAM = 16, /* Another, for a world: its types are made from the file. */
    EDIT_SIZE = 4
};

static inline void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}

static inline keel_status fuzz_allow(void *user, const char *type, const char *field)
{
    (void)user;
    fuzz_require(strlen(type) <= KEEL_MAX_NAME && (!field || strlen(field) <= KEEL_MAX_NAME));
    return KEEL_OK;
}

/* An edit is a place, an operation and a byte. */
static inline void fuzz_edit(keel_bytes *bytes, const uint8_t *edit)
{
    size_t at = (edit[0] | (size_t)edit[1] << 8) % bytes->count;
    size_t other = (at + edit[3]) % bytes->count;
    switch (edit[2] % 4) {
    case 0:
        bytes->items[at] = edit[3];
        break;
    case 1:
        bytes->items[at] += edit[3];
        break;
    case 2:
        for (size_t i = 0; i < sizeof(keel_entity); i++) {
            unsigned char *a = &bytes->items[(at + i) % bytes->count];
            unsigned char *b = &bytes->items[(other + i) % bytes->count];
            unsigned char byte = *a;
            *a = *b;
            *b = byte;
        }
        break;
    default:
        if (other > at) {
            memmove(bytes->items + at, bytes->items + other, bytes->count - other);
            bytes->count -= other - at;
        }
    }
}

/* `size` is at least 1. */
static inline tape fuzz_stream(keel_stream_kind kind, const tape *sound, const uint8_t *data,
                               size_t size)
{
    tape stream = {0};
    if (data[0] % FUZZ_MODES == FUZZ_STREAM) {
        tape_write(&stream, sound->bytes.items, KEEL_STREAM_HEADER_SIZE);
        tape_write(&stream, data + 1, size - 1);
        return stream;
    }
    if (data[0] % FUZZ_MODES == FUZZ_CONTENTS)
        return tape_seal(kind, data + 1, size - 1);
    tape contents = tape_open(sound);
    for (size_t at = 1; at + EDIT_SIZE <= size && contents.bytes.count; at += EDIT_SIZE)
        fuzz_edit(&contents.bytes, data + at);
    stream = tape_seal(kind, contents.bytes.items, contents.bytes.count);
    tape_release(&contents);
    return stream;
}

/* A world that accepted an input must save, load again, and come apart cleanly. */
static inline void fuzz_check_world(keel_world *world)
{
    tape saved = tape_of(world);
    fuzz_require(tape_load(&saved, world, NULL) == KEEL_OK && tape_matches(&saved, world));
    tape_release(&saved);
    for (keel_column all; (all = keel_storage_column(world, KEEL_TYPE(Place))).count;)
        fuzz_require(keel_entity_despawn_tree(world, all.entities[0]) == KEEL_OK);
}

#endif
