/* A recipe lists the rows that one copy of a tree needs, for one pattern of given values.
 *
 * Recipes are cached, and edits of a prefab do not invalidate them. Instead, each use checks the
 * recipe against the tree while it finds the rows to copy, so a cached recipe gives the same result
 * as a new one. */
#ifndef KEEL_SRC_PREFAB_RECIPE_H
#define KEEL_SRC_PREFAB_RECIPE_H

#include "relation/link_table.h"
#include "storage/rows.h"
#include "world/state.h"

#include <keel/disable.h>
#include <keel/prefab.h>

enum {
    KEEL_MOST_GIVEN = KEEL_MAX_SPAWN_VALUES + 1 /* The root's name counts as a value. */
};

/* A checked keel_prefab_desc. */
typedef struct keel_copy_request {
    keel_entity prefab; /* Null for one empty entity. */
    keel_entity parent;
    size_t count;      /* Copies. */
    bool makes_prefab; /* The copies get keel_prefab. */
    bool is_disabled;  /* The parent is in a disabled tree. */
    size_t given_count;
    keel_new_component given[KEEL_MOST_GIVEN];
    keel_entity receivers[KEEL_MOST_GIVEN]; /* The member of the tree that each is for. */
    keel_named name;
} keel_copy_request;

/* An entity of the tree. Parents come before their children, and the root is the first. */
typedef struct keel_recipe_member {
    keel_entity entity;
    keel_entity first_child, next_sibling;
    uint32_t marks, copy_marks;
    /* The members that its copy's keel_node names, each as its place plus one, or 0. */
    uint32_t parent, first, last, previous, next;
    uint32_t earlier_siblings; /* How many siblings come before it. */
    keel_disabled disabled;    /* The value that its copy gets. */
} keel_recipe_member;

typedef enum keel_cell_source {
    KEEL_CELL_COPIED, /* From the member's own row. */
    KEEL_CELL_GIVEN,
    KEEL_CELL_NODE,
    KEEL_CELL_DISABLED,
    KEEL_CELL_TAG
} keel_cell_source;

/* One row of a copy. */
typedef struct keel_recipe_cell {
    keel_storage *storage;
    keel_entity entity; /* The member's. */
    uint32_t member;
    keel_cell_source source;
    uint32_t from; /* The row to copy, as of the latest check; or which given value. */
} keel_recipe_cell;

/* The cells of one storage, which follow those of the column before. */
typedef struct keel_recipe_column {
    keel_storage *storage;
    keel_recipe_cell *cells;
    size_t count;
} keel_recipe_column;

/* A recipe is valid only while this entity still has, or still lacks, a row that is not copied. */
typedef struct keel_recipe_assumption {
    const keel_storage *storage;
    keel_entity entity;
    bool has_row;
} keel_recipe_assumption;

typedef struct keel_recipe_given {
    const keel_storage *storage;
    keel_entity receiver;
} keel_recipe_given;

typedef struct keel_recipe {
    /* What it was made for. `storage_count` is the world's, or 0 if the recipe is invalid. */
    size_t storage_count;
    bool has_parent, makes_prefab, is_disabled;
    KEEL_ARRAY(keel_recipe_given) given;

    KEEL_ARRAY(keel_recipe_member) members;
    keel_map places; /* From keel_hash_number() of a member's index. */
    KEEL_ARRAY(keel_recipe_cell) cells;
    /* Types that hide come first, so that no observer sees a hidden entity. Then by name. */
    KEEL_ARRAY(keel_recipe_column) columns;
    KEEL_ARRAY(keel_recipe_assumption) assumptions;
    keel_storages links;             /* The link types that members may have, by name. */
    keel_storage *nodes;             /* Null if the world has no hierarchy. */
    keel_storage *disabled;          /* Null if the world has never disabled anything. */
    const keel_recipe_column *names; /* Or null. */
} keel_recipe;

enum {
    KEEL_KEPT_RECIPES = 64
};

/* What a world keeps for copying. */
typedef struct keel_prefabs {
    keel_recipe *recipes[KEEL_KEPT_RECIPES]; /* By a hash of the request, with nulls. */
    KEEL_ARRAY(keel_entity) copies;          /* The members of each copy under way, in turn. */
    KEEL_ARRAY(keel_link_batch) batches;     /* Their links, by type. */
    KEEL_ARRAY(keel_entity) link_words;      /* The memory of the batches' arrays. */
    keel_demand copies_demand, link_words_demand;
} keel_prefabs;

static inline keel_prefabs *keel_prefabs_of(const keel_state *state)
{
    return state->extensions[KEEL_EXTENSION_PREFABS].data;
}

/* Finds or makes a valid recipe, which lasts until the next call. Records any failure. */
keel_status keel_recipe_for(keel_ctx *ctx, const keel_copy_request *request, keel_recipe **recipe);

/* The place of an entity among the members, or KEEL_NO_ROW. The entity need not be alive. */
static inline uint32_t keel_recipe_place(const keel_recipe *recipe, keel_entity entity)
{
    keel_map_probe probe =
        keel_map_find(&recipe->places, keel_hash_number(keel_entity_index(entity)));
    uint32_t place;
    return keel_map_next(&probe, &place) && recipe->members.items[place].entity.bits == entity.bits
               ? place
               : KEEL_NO_ROW;
}

#endif
