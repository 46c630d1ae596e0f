/* Command runs: records that each stand for many commands of one kind and type. They have nothing
 * to do with the runs of a workload.
 *
 * A run's bytes are packed items: an entity, which is not pending, and then the value if it has
 * one. Its type is ordinary, so no value holds a handle. While a run is open its items lie past the
 * end of the queue, so it is closed before anything else reads the queue or adds to it. */
#ifndef KEEL_SRC_COMMAND_RUNS_H
#define KEEL_SRC_COMMAND_RUNS_H

#include "command/queue.h"
#include "storage/lists.h"

enum {
    KEEL_REPEATS_BEFORE_RUN = 16,
    KEEL_LARGEST_RUN_VALUE = 256
};

/* Counts a command of an ordinary type, and returns whether it is one of so many alike that it
 * should start a run. */
static inline bool keel_queue_repeats(keel_queue *queue, uint64_t key)
{
    queue->repeats = key == queue->latest_key ? queue->repeats + 1 : 0;
    queue->latest_key = key;
    return queue->repeats >= KEEL_REPEATS_BEFORE_RUN;
}

/* Opens a run whose items have `size` bytes of value, if the queue has room for one with an item.
 * `op` is SET_RUN or DELETE_RUN. No run is open. */
void keel_queue_open_run(keel_queue *queue, keel_command_op op, const keel_type *type, uint64_t key,
                         size_t size);

static inline bool keel_command_is_run(const keel_command *command)
{
    return command->op == KEEL_COMMAND_OP_SET_RUN || command->op == KEEL_COMMAND_OP_DELETE_RUN;
}

/* The items of a run that is closed. */
keel_row_list keel_run_items(const keel_command *run);

/* The header that an item would have as a command of its own. */
keel_command keel_run_header(const keel_command *run, keel_entity entity);

#endif
