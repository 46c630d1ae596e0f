/* The checks that sending and reading share. */
#ifndef KEEL_SRC_EVENT_EVENTS_H
#define KEEL_SRC_EVENT_EVENTS_H

#include "world/state.h"

/* Checks the context and registers the type. */
keel_status keel_ctx_find_type(keel_ctx *ctx, const keel_type *type,
                               const keel_type_record **record);

/* `verb` completes "cannot ... 'Type'", and KEEL_`macro` is the use that is missing. */
keel_status keel_ctx_refuse_undeclared(keel_ctx *ctx, const char *verb, const char *macro,
                                       const keel_type *type);

#endif
