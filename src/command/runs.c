/* Opening, closing and reading runs. The `entity` of a run's header holds its count of items in the
 * index, and the size of their values in the generation. */
#include "command/runs.h"

enum {
    MOST_BYTES = 1 << 20
};

void keel_queue_open_run(keel_queue *queue, keel_command_op op, const keel_type *type, uint64_t key,
                         size_t size)
{
    KEEL_ASSERT(!queue->run.key && size <= KEEL_LARGEST_RUN_VALUE);
    keel_bytes *bytes = &queue->bytes;
    size_t stride = sizeof(keel_entity) + size;
    size_t room = (bytes->capacity - bytes->count) / sizeof(uint64_t) * sizeof(uint64_t);
    if (room < sizeof(keel_command) + stride)
        return;
    room = (room < MOST_BYTES ? room : MOST_BYTES) - sizeof(keel_command);
    keel_command *run = (keel_command *)(bytes->items + bytes->count);
    *run = (keel_command){(uint16_t)op, (uint16_t)type->id, 0, keel_entity_make(0, (uint32_t)size)};
    bytes->count += sizeof *run;
    unsigned char *items = (unsigned char *)(run + 1);
    queue->run = (keel_open_run_){key, items, items + room / stride * stride};
}

void keel_queue_close_open_run(keel_queue *queue)
{
    unsigned char *items = queue->bytes.items + queue->bytes.count;
    keel_command *run = (keel_command *)items - 1;
    size_t size = keel_entity_generation(run->entity);
    size_t used = (size_t)(queue->run.next - items);
    size_t count = used / (sizeof(keel_entity) + size);
    run->entity.bits |= count;
    run->size = (uint32_t)keel_align_up(used, sizeof(uint64_t));
    queue->bytes.count += run->size;
    queue->slice_start += sizeof *run + run->size;
    queue->slice_start -= count * (sizeof *run + keel_align_up(size, sizeof(uint64_t)));
    queue->run = (keel_open_run_){0};
}

keel_row_list keel_run_items(const keel_command *run)
{
    const unsigned char *items = (const unsigned char *)(run + 1);
    size_t size = keel_entity_generation(run->entity);
    return (keel_row_list){.entities = items,
                           .values = size ? items + sizeof(keel_entity) : NULL,
                           .entity_stride = sizeof(keel_entity) + size,
                           .value_stride = sizeof(keel_entity) + size,
                           .count = keel_entity_index(run->entity)};
}

keel_command keel_run_header(const keel_command *run, keel_entity entity)
{
    size_t size = keel_align_up(keel_entity_generation(run->entity), sizeof(uint64_t));
    keel_command_op op =
        run->op == KEEL_COMMAND_OP_SET_RUN ? KEEL_COMMAND_OP_SET : KEEL_COMMAND_OP_DELETE;
    return (keel_command){(uint16_t)op, run->type, (uint32_t)size, entity};
}
