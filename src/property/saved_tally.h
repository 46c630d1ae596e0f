/* A tally as snapshots and files hold it. The bytes are in docs/snapshot-format.md. */
#ifndef KEEL_SRC_PROPERTY_SAVED_TALLY_H
#define KEEL_SRC_PROPERTY_SAVED_TALLY_H

#include "property/key_parts.h"
#include "property/watch.h"
#include "serial/wire.h"

enum {
    KEEL_KEY_COUNTED = 1, /* It belongs to the counted property, and not to the strata. */
    /* Its list has every field of its type. A key has up to three lists: the counted fields, the
     * strata and the old strata. */
    KEEL_KEY_WHOLE = 2,
    KEEL_KEY_OLD = 4, /* It is taken from the value before the change. */
    KEEL_KEY_LIST = KEEL_KEY_COUNTED | KEEL_KEY_OLD /* These say which list it is in. */
};

typedef struct keel_key_field {
    const char *type;
    keel_field field; /* A plain type has one, with an empty name and no scalar. */
    unsigned flags;
    uint32_t place; /* The position of its first word, in the key that it was taken from. */
} keel_key_field;

/* The fields of a key. They are identified by name and scalar, not by offset, so a program may move
 * them. */
typedef struct keel_key_list {
    keel_counted counted;
    const char *kind;
    size_t count;
    keel_key_field items[KEEL_MAX_KEY_SCALARS];
} keel_key_list;

/* Lists a tally's key fields, in the saved order. */
void keel_key_list_of(const keel_tally *tally, keel_key_list *list);

/* Puts a list in the saved order: the counted fields first, old ones after new, and then by the
 * type's name and the field's. */
void keel_key_list_sort(keel_key_list *list);

uint64_t keel_key_list_hash(const keel_key_list *list);

/* Words in a key, or some number above KEEL_MAX_KEY_SCALARS. */
size_t keel_key_list_width(const keel_key_list *list);

/* Whether two items are fields of one type in one list. */
bool keel_key_fields_belong_together(const keel_key_field *a, const keel_key_field *b);

/* Writes what comes before a tally's rows. */
void keel_saved_tally_begin(keel_writer *out, const char *name, bool lost,
                            const keel_key_list *keys, size_t row_count);

typedef struct keel_saved_tally {
    keel_name name;
    bool lost;
    keel_counted counted;
    uint64_t hash;
    keel_parser keys; /* Empty if release 0.1 saved the tally. */
    size_t width, row_count;
    keel_parser rows;
} keel_saved_tally;

/* `version` is the section's. */
keel_status keel_saved_tally_parse(keel_parser *in, uint32_t version, keel_saved_tally *saved);

/* Writes a parsed tally again, in the latest version. */
void keel_saved_tally_write(keel_writer *out, const keel_saved_tally *saved);

#endif
