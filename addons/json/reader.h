/* The state of one read. A read makes three passes over the document: it lists the entries, checks
 * everything else, and only then changes the world. */
#ifndef KEEL_ADDONS_JSON_READER_H
#define KEEL_ADDONS_JSON_READER_H

#include "addons/json/failure.h"

#include <keel/name.h>

enum {
    KEEL_JSON_PART_SIZE = 2 * KEEL_MAX_ENTITY_NAME + 1 /* A name with the escapes of a path. */
};

typedef struct keel_json_entry keel_json_entry;

/* An entry of the document, or an entity of the world. If both are null, it means "not found", or
 * the parent of the roots. */
typedef struct keel_json_item {
    keel_json_entry *entry;
    keel_entity entity;
} keel_json_item;

/* Where a reference will lead once the entities exist. The parts that an entry copies from a prefab
 * have no entries of their own, so that checking takes no longer for many copies than for one. */
typedef struct keel_json_target {
    keel_json_item anchor; /* The target, or the entry that copies it. */
    const char *rest;      /* The path from there. */
    keel_json_item origin; /* The target, or the part of a prefab that it is a copy of. */
} keel_json_target;

typedef enum keel_json_progress {
    KEEL_JSON_WAITING,
    KEEL_JSON_BEGUN,
    KEEL_JSON_DONE
} keel_json_progress;

/* An entry with no parent in the document, and its descendants. */
typedef struct keel_json_tree {
    keel_json_entry *first, *last; /* Parents come before their children. */
    struct keel_json_tree *next;
    bool is_prefab;
    bool is_copied;      /* An entry copies this tree, so its size is final. */
    unsigned generation; /* Levels of prefabs that it builds on. */
    uint64_t link_count; /* From its entities, with all those of the trees that they copy. */
    json_t *needs;       /* For a prefab: the numbers of the outside entries that it refers to. */
    keel_json_progress created, filled;
} keel_json_tree;

/* One entity as the document gives it, which stands for `copies` entities. */
struct keel_json_entry {
    json_t *json;
    keel_json_place list, element; /* Where it is, unless it is the whole document. */
    const keel_json_place *place;
    size_t number;
    keel_json_tree *tree;
    keel_json_entry *previous, *next; /* In its tree. */
    keel_json_item parent;
    const char *name;
    keel_json_item base;       /* What it starts as a copy of, if anything. */
    keel_json_tree *base_tree; /* The tree of its own `prefab`, if that is in the document. */
    bool is_part;              /* It is created when its parent copies a prefab. */
    keel_json_entry *first_part, *next_part;
    bool is_repeated;       /* It or an ancestor has a `count`. */
    size_t count, copies;   /* Under each parent, and in all. */
    size_t base_size, size; /* Entities in one copy of its base, and of itself. */
    keel_entity *entities;  /* `copies` of them, once it is created. */
};

/* The place of one of an entry's keys. */
#define KEEL_JSON_KEY(entry, key) (&(keel_json_place){(entry)->place, (key), 0})

/* Entities of a tree are all created in one step, and given their values and links in another. */
typedef struct keel_json_step {
    keel_json_tree *tree;
    bool fills;
} keel_json_step;

typedef struct keel_json_reader {
    keel_ctx *ctx; /* Null for a value that is read without a world. */
    keel_json_read_desc options;
    struct keel_json_block *blocks;
    unsigned char *room; /* For one value. */
    size_t room_size;

    keel_json_entry **entries;
    size_t entry_count, entry_capacity;
    keel_json_tree *first_tree, *last_tree;
    size_t tree_count, entity_count;
    uint64_t link_count;
    json_t *index;  /* The numbers of entries, by id and by parent and name. */
    json_t *claims; /* For each end that may have only one link of a type, its other end. */
    keel_json_step *steps;
    size_t step_count;

    keel_json_entry *current; /* Where relative paths start; null outside an entry. */
    bool is_applying;         /* If so, paths are followed in the world, from `self`. */
    keel_entity self;
} keel_json_reader;

/* ---- reader.c ---- */

/* Opening parses the document. Close the reader even if opening failed. Closing returns `status`,
 * and puts the file's name before its message. */
keel_status keel_json_open_reader(keel_json_reader *reader, const keel_json_read_desc *desc,
                                  json_t **document);
keel_status keel_json_close_reader(keel_json_reader *reader, json_t *document, keel_status status);

/* Zeroed memory that lasts until the reader is closed, or null. */
void *keel_json_allocate(keel_json_reader *reader, size_t size, size_t align);
#define KEEL_JSON_NEW(reader, Type, count) \
    ((Type *)keel_json_allocate((reader), (count) * sizeof(Type), _Alignof(Type)))

/* Room for one value of a registered type until the next call, or null. */
void *keel_json_value_room(keel_json_reader *reader, const keel_type *type);

/* ---- entries.c ---- */

/* Lists an entity and its descendants. `list` and `index` say where it is; `list` is null for the
 * whole document. */
keel_status keel_json_add_entries(keel_json_reader *reader, json_t *json, const char *list,
                                  size_t index, bool is_prefab);

/* ---- reference.c ---- */

/* Escapes a name, of at most KEEL_MAX_ENTITY_NAME bytes, for use as one part of a path. */
void keel_json_escape(const char *name, char part[KEEL_JSON_PART_SIZE]);

/* These add an entry to the index, by its name or its id. Both fail if that is taken. */
keel_status keel_json_index_name(keel_json_reader *reader, const keel_json_entry *entry,
                                 const keel_json_place *place);
keel_status keel_json_index_id(keel_json_reader *reader, const keel_json_entry *entry,
                               json_int_t id, const keel_json_place *place);

/* The child with this escaped name, which may be a part of the prefab that `item` is a copy of. */
keel_json_item keel_json_find_child(const keel_json_reader *reader, keel_json_item item,
                                    const char *part);

static inline bool keel_json_is_found(keel_json_item item)
{
    return item.entry || item.entity.bits;
}

/* Follows a reference through the entries so far and the world. Null gives a target of zeros. */
keel_status keel_json_trace(keel_json_reader *reader, json_t *json, const keel_json_place *place,
                            keel_json_target *target);

/* Finds the entity that a reference means. Until the reader is applying, a reference to an entry of
 * the document gives the null entity. */
keel_status keel_json_resolve(keel_json_reader *reader, json_t *json, const keel_json_place *place,
                              keel_entity *entity);

/* ---- read_value.c ---- */

/* The registered type that a key names, which must suit a list for `role`. */
keel_status keel_json_find_type(const char *name, keel_role role, const keel_json_place *place,
                                const keel_type **type);

/* Sets the scalar or the text at a path of `value`. */
keel_status keel_json_read_datum(keel_json_reader *reader, const keel_path *path, json_t *json,
                                 const keel_json_place *place, unsigned char *value);

/* Sets the fields that `json` gives. If it sets `is_new`, a load hook made the whole value, and the
 * caller owns it. */
keel_status keel_json_decode(keel_json_reader *reader, const keel_type *type, json_t *json,
                             const keel_json_place *place, void *value, bool *is_new);

/* Destroys a value for which keel_json_decode() set `is_new`. */
void keel_json_discard(keel_ctx *ctx, const keel_type *type, void *value);

/* ---- links.c ---- */

/* These work on the `links` of the current entry. Clearing deletes the links of those types that
 * `self` copied from a prefab. Setting adds the entry's links to `self`. */
keel_status keel_json_check_links(keel_json_reader *reader);
keel_status keel_json_clear_links(keel_json_reader *reader);
keel_status keel_json_set_links(keel_json_reader *reader);

/* ---- check.c, create.c and apply.c ---- */

/* Checks the listed entries and `uniques`, which may be null, and lists the steps. */
keel_status keel_json_check(keel_json_reader *reader, json_t *uniques);

/* Creates an entry's entities. Those made before a failure are in `entities` too. */
keel_status keel_json_create(keel_json_reader *reader, keel_json_entry *entry);

/* Copies an entity's value of a type, or else the default. */
keel_status keel_json_start_value(keel_ctx *ctx, keel_entity entity, const keel_type *type,
                                  void *value);

/* Runs the steps and sets the uniques. After a failure it undoes what it did. */
keel_status keel_json_apply(keel_json_reader *reader, json_t *uniques);

#endif
