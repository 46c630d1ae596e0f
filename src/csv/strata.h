/* Going through every key that a tally can have, where each of its parts is a boolean or has
 * labels. */
#ifndef KEEL_SRC_CSV_STRATA_H
#define KEEL_SRC_CSV_STRATA_H

#include "csv/write.h"
#include "property/tally.h"

/* The values that one part of a key can have, as 64-bit key words in ascending order. */
typedef struct keel_part_words {
    const uint64_t *items;
    uint32_t count, place; /* `place` is the index of the current key's word. */
} keel_part_words;

typedef struct keel_strata {
    const keel_tally *tally;
    bool left; /* Whether `key` is valid: false after the last key. */
    uint64_t key[KEEL_MAX_KEY_SCALARS];
    keel_part_words parts[KEEL_MAX_KEY_SCALARS];
} keel_strata;

/* The first column of the field that a part is in. Its field is null if the type lists none. */
keel_csv_column keel_csv_column_of_part(const keel_csv_writer *writer, const keel_tally *tally,
                                        keel_key_part part);

/* Refuses a tally whose keys cannot be listed, or are too many. The caller has checked that its
 * types list fields. */
keel_status keel_strata_check(const keel_csv_writer *writer, const keel_tally *tally);

/* Goes to the least key of a checked tally. It uses the context's scratch memory. */
keel_status keel_strata_start(keel_strata *strata, const keel_csv_writer *writer, keel_ctx *ctx,
                              const keel_tally *tally);
void keel_strata_advance(keel_strata *strata);

#endif
