/** @file
 * libkeel-json: values, entities, prefabs, scenes and parameters as JSON. The manual gives the
 * format.
 *
 * A read changes all or nothing. Bad contents give KEEL_ERROR_FORMAT and a passed limit gives
 * KEEL_ERROR_LIMIT, each with the place. Nothing depends on the locale. Memory that is only for the
 * text comes from malloc(), as Jansson's does.
 *
 * Access: exclusive, for each function that is given a context; otherwise any thread. */
#ifndef KEEL_JSON_H
#define KEEL_JSON_H

#include <keel/parameters.h>

KEEL_BEGIN_C_

#define KEEL_MAX_JSON_SIZE (1 << 28)     /**< Bytes that one read takes. */
#define KEEL_MAX_JSON_DEPTH 64           /**< Levels of `children`, and of prefabs on prefabs. */
#define KEEL_MAX_JSON_ENTITIES (1 << 24) /**< Entities that one read makes. */
#define KEEL_MAX_JSON_DEGREE 64 /**< Links that one read makes, for each entity that it may. */

/** Where JSON comes from. Set one of `path`, `text` and `bytes`. */
typedef struct keel_json_read_desc {
    size_t struct_size;  /**< As in every descriptor. */
    const char *path;    /**< A file to read. */
    const char *text;    /**< JSON that ends at a zero byte. */
    const void *bytes;   /**< A file's contents. */
    size_t size;         /**< How many `bytes`. */
    size_t max_size;     /**< Lowers KEEL_MAX_JSON_SIZE, unless it is 0. */
    size_t max_entities; /**< Lowers KEEL_MAX_JSON_ENTITIES, unless it is 0. */
    /** Gives the entity for a `{"$handle": N}`, which stands for an entity that was not written and
     * had no path. Without it those are refused. It may be asked more than once, must answer alike,
     * and may not change the world. */
    keel_entity (*remap)(void *user, keel_entity outside);
    void *user; /**< Passed to `remap`. */
} keel_json_read_desc;

/** Where JSON goes, and in what form. Set `path` or `write`. */
typedef struct keel_json_write_desc {
    size_t struct_size;  /**< As in every descriptor. */
    const char *path;    /**< A file, for keel_file_replace(). */
    keel_write_fn write; /**< A function that receives all of the text at once. */
    void *user;          /**< Passed to `write`. */
    /** The components, links and uniques to write: see KEEL_TYPES(). Null means all that are not
     * local. */
    const keel_type *const *types;
    bool compact; /**< Puts everything on one line. */
} keel_json_write_desc;

/** Adds a scene's prefabs and entities to a world, and sets its uniques. */
KEEL_API keel_status keel_json_read_scene(keel_ctx *ctx, const keel_json_read_desc *desc);

/** Writes a world's uniques, prefabs and entities as a scene. */
KEEL_API keel_status keel_json_write_scene(keel_ctx *ctx, const keel_json_write_desc *desc);

/** Adds one entity or prefab, with its descendants. Returns it, or the null entity. */
KEEL_API keel_entity keel_json_read_entity(keel_ctx *ctx, const keel_json_read_desc *desc);

/** Writes one entity or prefab, with its descendants. */
KEEL_API keel_status keel_json_write_entity(keel_ctx *ctx, keel_entity entity,
                                            const keel_json_write_desc *desc);

/** Sets the fields of `value` that the JSON gives, and leaves the others. `ctx` is where paths
 * are looked up, and may be null. If a load hook reads the JSON's `$bytes`, `value` is overwritten
 * with a new value, which the caller owns. */
KEEL_API keel_status keel_json_read_value(keel_ctx *ctx, const keel_type *type, void *value,
                                          const keel_json_read_desc *desc);

/** Writes one value. `ctx` gives the paths of its handles, and may be null. */
KEEL_API keel_status keel_json_write_value(keel_ctx *ctx, keel_value value,
                                           const keel_json_write_desc *desc);

/** keel_parameters_create() with more settings: those of a parameter file, such as
 * `{"Disease": {"rate": [0.1, 0.2], "period": 3}}`. A list in place of a value is swept. */
KEEL_API keel_parameters *keel_json_read_parameters(const keel_parameters_desc *parameters,
                                                    const keel_json_read_desc *desc);

KEEL_END_C_

#endif
