/* What the writer and the reader of a world agree on, and the checks on what was read. */
#ifndef KEEL_SRC_SNAPSHOT_FORMAT_H
#define KEEL_SRC_SNAPSHOT_FORMAT_H

#include "snapshot/image.h"

/* A bit of a saved storage's flags, next to the keel_tracking bits. */
enum {
    KEEL_SAVED_KEEP_ORDER = 4
};

/* Above every saved tick and sequence number, so that none can wrap in use. */
#define KEEL_SAVED_COUNT_LIMIT ((uint64_t)1 << 62)

/* Refuses an image whose rows, hierarchy or groups no world could have had. */
keel_status keel_check_image(const keel_snapshot *image, keel_parser *in);

/* Refuses rows of keel_node that are not a forest. `rows` is scratch space of `index_count` zeros,
 * which it leaves as zeros. `index_count` is above each key's index. */
keel_status keel_check_forest(keel_list_view nodes, uint32_t *rows, size_t index_count,
                              keel_parser *in);

/* Refuses a group that is malformed, or that repeats or clashes with one of the image's. */
keel_status keel_check_group_types(const keel_snapshot *image, const keel_group_image *group,
                                   keel_parser *in);

/* Whether it is the hierarchy's type. */
bool keel_type_is_node(const keel_type *type);

#endif
