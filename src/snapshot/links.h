/* Links in snapshots, files and packs.
 *
 * A link type's part has a fifth list, of **ends**: every entry of its lists of targets, and then
 * of its lists of sources, by owner. So each link is there twice, and both orders are kept. As a
 * list of keyed values, it is written, read and converted as rows are. */
#ifndef KEEL_SRC_SNAPSHOT_LINKS_H
#define KEEL_SRC_SNAPSHOT_LINKS_H

#include "snapshot/values.h"

/* A file has a link type's flags in one byte. */
enum {
    KEEL_SAVED_LINK_SHIFT = 8,
    KEEL_SAVED_LINK_FLAGS = 0x1f
};

/* Each of these does nothing for a storage of another role. */

/* Taking a snapshot: making room in an image's part, and filling it. */
keel_status keel_links_prepare_take(const keel_storage *storage, keel_image_storage *part,
                                    const keel_allocator *allocator);
void keel_links_take(const keel_storage *storage, keel_image_storage *part);

/* Restoring. The prepare step checks the links of an image that was read from a file. The second
 * step comes after the rows and the entity table are restored. A local type, which the image leaves
 * out, keeps its links between entities that stay, unless `drop_local` is set. */
keel_status keel_links_prepare_restore(const keel_snapshot *image, keel_storage *storage,
                                       bool drop_local);
void keel_links_restore(const keel_snapshot *image, keel_state *state, keel_storage *storage);

/* Writes the count of ends, and the ends. With `pack`, only the links among its packed entities are
 * written, and an entity's index is its position in the pack plus one. */
void keel_links_write(keel_stream_output *output, const keel_storage *storage,
                      const keel_workspace *pack);

/* The value of an entity's first link to a packed one, or null. */
const unsigned char *keel_links_first_packed(const keel_storage *storage,
                                             const keel_workspace *pack, keel_entity source);

/* Validates the ends of a pack's part. The part's rows use the same indices. */
keel_status keel_links_check_packed(keel_storage *storage, const keel_image_storage *part,
                                    size_t entity_count);

/* Reserves slots for the ends in the staging image, in all the workspace's `storages` or in none.
 * It must be the last step of an unpack that can fail. */
keel_status keel_links_prepare_unpack(const keel_workspace *space);

/* Fills those slots. Call it once the entities are alive, and before the storage gains its rows. */
void keel_links_unpack(keel_state *state, keel_storage *storage);

#endif
