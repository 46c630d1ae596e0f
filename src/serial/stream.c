/* Cutting bytes into checksummed blocks, and joining them again. Each checksum seeds the next, so
 * blocks cannot be lost, repeated or swapped either. */
#include "serial/stream.h"

#include "base/error.h"
#include "base/map.h"

#include <inttypes.h>
#include <string.h>

enum {
    VERSION_AT = 8
};

static void make_header(unsigned char *header, keel_stream_kind kind, uint32_t version)
{
    const unsigned char magic[VERSION_AT] = {0x89, 'K', 'E', 'E', 'L', kind, '\r', '\n'};
    memcpy(header, magic, sizeof magic);
    keel_copy_little(header + VERSION_AT, &version, 1, sizeof version);
}

static void send(keel_stream_output *output, const void *bytes, size_t size)
{
    if (output->out.status != KEEL_OK || !size)
        return;
    keel_error_mark before = keel_error_tell();
    output->out.status = keel_callback_result(before, output->write(output->user, bytes, size),
                                              "the write callback");
}

static void send_block(keel_stream_output *output, const unsigned char *bytes, uint32_t size)
{
    unsigned char number[sizeof(uint64_t)];
    keel_copy_little(number, &size, 1, sizeof size);
    send(output, number, sizeof size);
    send(output, bytes, size);
    output->checksum = keel_hash_bytes(bytes, size, output->checksum);
    keel_copy_little(number, &output->checksum, 1, sizeof output->checksum);
    send(output, number, sizeof output->checksum);
}

static void send_gathered(keel_stream_output *output)
{
    keel_bytes *bytes = &output->out.bytes;
    for (size_t at = 0; at < bytes->count; at += KEEL_MAX_BLOCK_SIZE) {
        size_t left = bytes->count - at;
        send_block(output, bytes->items + at,
                   left < KEEL_MAX_BLOCK_SIZE ? (uint32_t)left : KEEL_MAX_BLOCK_SIZE);
    }
    bytes->count = 0;
}

void keel_stream_output_open(keel_stream_output *output, keel_stream_kind kind, keel_write_fn write,
                             void *user, const keel_allocator *allocator, const keel_bytes *buffer)
{
    unsigned char header[KEEL_STREAM_HEADER_SIZE];
    make_header(header, kind, KEEL_FORMAT_VERSION);
    *output = (keel_stream_output){
        {*buffer, allocator, KEEL_OK}, write, user, keel_hash_bytes(header, sizeof header, 0)};
    output->out.bytes.count = 0;
    send(output, header, sizeof header);
}

void keel_stream_output_spill(keel_stream_output *output)
{
    if (output->out.bytes.count >= KEEL_BLOCK_SIZE)
        send_gathered(output);
}

keel_status keel_stream_output_close(keel_stream_output *output, keel_bytes *buffer)
{
    if (output->out.status == KEEL_OK) {
        send_gathered(output);
        send_block(output, (const unsigned char *)"", 0);
    }
    *buffer = output->out.bytes;
    return output->out.status;
}

static keel_status receive(keel_stream_input *input, unsigned char *bytes, size_t size)
{
    while (size) {
        size_t count = 0;
        keel_error_mark before = keel_error_tell();
        KEEL_TRY(keel_callback_result(before, input->read(input->user, bytes, size, &count),
                                      "the read callback"));
        if (count > size)
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the read callback gave %zu bytes for %zu", count,
                             size);
        if (!count)
            return KEEL_FAIL(KEEL_ERROR_FORMAT,
                             "the data is truncated: it ends after %" PRIu64 " bytes",
                             input->offset);
        input->offset += count;
        bytes += count;
        size -= count;
    }
    return KEEL_OK;
}

/* Appends a block to the input's bytes. The end mark is one of size 0. */
static keel_status receive_block(keel_stream_input *input, uint32_t *size)
{
    uint64_t start = input->offset;
    unsigned char number[sizeof(uint64_t)];
    KEEL_TRY(receive(input, number, sizeof *size));
    keel_copy_little(size, number, 1, sizeof *size);
    if (*size > KEEL_MAX_BLOCK_SIZE)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "the data is corrupt: the block at byte %" PRIu64 " claims %" PRIu32
                         " bytes",
                         start, *size);
    if (!KEEL_ARRAY_RESERVE(input->allocator, &input->bytes, input->bytes.count + *size + 1))
        return KEEL_ERROR_MEMORY;
    unsigned char *block = input->bytes.items + input->bytes.count;
    KEEL_TRY(receive(input, block, *size));
    uint64_t checksum;
    KEEL_TRY(receive(input, number, sizeof checksum));
    keel_copy_little(&checksum, number, 1, sizeof checksum);
    if (checksum != keel_hash_bytes(block, *size, input->checksum))
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "the data is corrupt: the block at byte %" PRIu64 " fails its checksum",
                         start);
    input->checksum = checksum;
    input->bytes.count += *size;
    return KEEL_OK;
}

/* The buffer grows only as blocks arrive, whatever size was claimed. */
static keel_status refill(keel_parser *in, size_t size)
{
    keel_stream_input *input = (keel_stream_input *)in;
    input->bytes.count = keel_parser_left(in);
    if (input->bytes.count)
        memmove(input->bytes.items, in->at, input->bytes.count);
    in->at = in->end = NULL;
    while (input->bytes.count < size) {
        uint32_t received;
        KEEL_TRY(receive_block(input, &received));
        if (!received)
            return keel_parser_refuse(in, "it ends too soon");
    }
    in->at = input->bytes.items;
    in->end = in->at + input->bytes.count;
    return KEEL_OK;
}

static keel_status receive_header(keel_stream_input *input, keel_stream_kind kind)
{
    unsigned char header[KEEL_STREAM_HEADER_SIZE];
    unsigned char expected[KEEL_STREAM_HEADER_SIZE];
    KEEL_TRY(receive(input, header, sizeof header));
    uint32_t version;
    keel_copy_little(&version, header + VERSION_AT, 1, sizeof version);
    make_header(expected, kind, version);
    if (memcmp(header, expected, sizeof header) != 0 || !version)
        return KEEL_FAIL(KEEL_ERROR_FORMAT, "the data is not %s",
                         kind == KEEL_STREAM_WORLD ? "a saved Keel world" : "a pack of entities");
    if (version > KEEL_FORMAT_VERSION)
        return KEEL_FAIL(KEEL_ERROR_FORMAT,
                         "the data is in format version %" PRIu32
                         ", newer than the %d that this Keel reads: upgrade the library",
                         version, KEEL_FORMAT_VERSION);
    input->checksum = keel_hash_bytes(header, sizeof header, 0);
    return KEEL_OK;
}

void keel_stream_input_open(keel_stream_input *input, keel_stream_kind kind, keel_read_fn read,
                            void *user, const keel_allocator *allocator, const keel_bytes *buffer)
{
    *input = (keel_stream_input){{.refill = refill}, *buffer, allocator, read, user, 0, 0};
    input->in.status = receive_header(input, kind);
}

void keel_stream_input_gather(keel_stream_input *input)
{
    keel_status status = input->in.status;
    input->bytes.count = 0;
    for (uint32_t received = 1; received && status == KEEL_OK;)
        status = receive_block(input, &received);
    input->in = keel_parser_of(input->bytes.items, input->bytes.count);
    input->in.status = status;
}

keel_status keel_stream_input_close(keel_stream_input *input, keel_bytes *buffer)
{
    keel_parser *in = &input->in;
    uint32_t more = keel_parser_left(in) != 0;
    input->bytes.count = 0;
    if (in->status == KEEL_OK && !more && in->refill)
        in->status = receive_block(input, &more);
    if (more)
        keel_parser_refuse(in, "it goes on after its last item");
    *buffer = input->bytes;
    return in->status;
}
