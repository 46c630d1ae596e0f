/* What loops do for properties: computing derived columns, and telling indexes and watches which
 * rows were handed out for writing. */
#ifndef KEEL_SRC_VIEW_PROPERTIES_H
#define KEEL_SRC_VIEW_PROPERTIES_H

#include "view/loop.h"

/* Computes the derived columns of the join's ready chunks. They last until the next batch. */
keel_status keel_loop_derive(keel_loop *loop);

/* The same for a chunk of one row, in the context's scratch memory. */
keel_status keel_loop_derive_row(keel_loop *loop, unsigned char *chunk);

/* Notes that a loop begins, or ceases, to hand out whole columns to write. */
void keel_loop_mark_columns_dirty(keel_loop *loop, bool begins);

/* Notes that the first `rows` rows of a chunk were handed out. The pass has counted them. */
void keel_loop_mark_chunk_dirty(keel_loop *loop, const unsigned char *chunk, size_t rows);

/* Visits the entities whose rows in `storage` the context's open loops have handed out for writing,
 * but not yet marked as dirty. Returns false if there are too many to visit one by one. */
bool keel_ctx_visit_open_rows(const keel_ctx *ctx, const keel_storage *storage,
                              void (*visit)(void *user, keel_entity entity), void *user);

/* Notes that a lookup has handed out one entity's rows of the written columns. */
void keel_loop_mark_row_dirty(keel_loop *loop, keel_entity entity);

#endif
