/* Dividing a world's entities into pieces, and cutting a view's chunks by them. An entity is in the
 * same piece whichever view yields it, so systems can take turns on a piece. */
#ifndef KEEL_SRC_VIEW_PIECES_H
#define KEEL_SRC_VIEW_PIECES_H

#include "view/whole.h"

/* An entity that is in an archetype's block gets its piece from that block's place in the
 * archetypes' chains, since neighbours there are neighbours in every column. The pieces of all
 * other entities come after those, and follow from the entity index. */
typedef struct keel_pieces {
    const keel_archetypes *archetypes; /* Null if no entity is in a block. */
    keel_numbers ordinals;             /* By block number: its place in the chains. */
    unsigned shift;                    /* A piece has at most 1 << shift entities. */
    size_t first_by_index, count;
} keel_pieces;

/* `shift` is at least KEEL_BLOCK_SHIFT, and `index_bound` is above every index that will be met. */
keel_status keel_pieces_lay_out(keel_pieces *pieces, const keel_state *state, unsigned shift,
                                size_t index_bound);

/* Estimates how many of the lead's positions would have to be matched, or assigned a piece, one by
 * one. */
size_t keel_pieces_slow_rows(const keel_view_record *view, keel_storage *const *storages,
                             const keel_lead *lead);

/* Makes `whole` hold a slice for each piece, with a grain of 0. The view has no tracking term and
 * no derived or target column. Returns false, and leaves `whole` invalid, if that takes more than
 * about `most_chunks` chunks or memory runs out. */
bool keel_whole_join_cut_in_pieces(keel_whole_join *whole, const keel_view_record *view,
                                   keel_storage **storages, const keel_lead *lead,
                                   const keel_pieces *pieces, size_t most_chunks);

#endif
