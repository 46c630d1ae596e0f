/* What a local system or cursor may change. */
#ifndef KEEL_SRC_COMMAND_LOCAL_H
#define KEEL_SRC_COMMAND_LOCAL_H

#include "world/state.h"

/* Refuses a type that is not local. */
keel_status keel_local_check_type(const keel_type *type);

/* Refuses a local storage whose insertions and removals move the rows of one that is not. */
keel_status keel_local_check_rows(const keel_storage *storage);

/* Refuses a context's commands unless each sets or deletes what passes both checks. */
keel_status keel_local_check_commands(const keel_ctx *ctx);

#endif
