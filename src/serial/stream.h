/* The container of files and packs: a header, then checksummed blocks, then an end mark. No byte
 * reaches a parser before the checksum of its block has matched. */
#ifndef KEEL_SRC_SERIAL_STREAM_H
#define KEEL_SRC_SERIAL_STREAM_H

#include "serial/wire.h"

#include <keel/snapshot.h>

enum {
    KEEL_STREAM_HEADER_SIZE = 12,
    KEEL_BLOCK_SIZE = 1 << 16, /* What a writer aims for, and a good size for a batch of rows. */
    KEEL_MAX_BLOCK_SIZE = 1 << 20
};

typedef enum keel_stream_kind {
    KEEL_STREAM_WORLD = 'W',
    KEEL_STREAM_PACK = 'P'
} keel_stream_kind;

typedef struct keel_stream_output {
    keel_writer out; /* What has not gone into a block yet. */
    keel_write_fn write;
    void *user;
    uint64_t checksum;
} keel_stream_output;

/* Opening borrows `buffer`, and closing, which must follow, gives it back. */
void keel_stream_output_open(keel_stream_output *output, keel_stream_kind kind, keel_write_fn write,
                             void *user, const keel_allocator *allocator, const keel_bytes *buffer);

/* Sends blocks if enough has gathered. */
void keel_stream_output_spill(keel_stream_output *output);

/* Sends the rest and the end mark, unless something has failed. Returns the first failure. */
keel_status keel_stream_output_close(keel_stream_output *output, keel_bytes *buffer);

typedef struct keel_stream_input {
    keel_parser in;
    keel_bytes bytes;
    const keel_allocator *allocator;
    keel_read_fn read;
    void *user;
    uint64_t checksum, offset;
} keel_stream_input;

void keel_stream_input_open(keel_stream_input *input, keel_stream_kind kind, keel_read_fn read,
                            void *user, const keel_allocator *allocator, const keel_bytes *buffer);

/* Right after opening, receives every block, so that the parser has all of the content at hand. */
void keel_stream_input_gather(keel_stream_input *input);

/* Requires the end mark next. Returns the first failure. */
keel_status keel_stream_input_close(keel_stream_input *input, keel_bytes *buffer);

/* Keeps the first failure of a writer or a parser. */
static inline void keel_keep_first(keel_status *kept, keel_status status)
{
    if (*kept == KEEL_OK)
        *kept = status;
}

#endif
