/* Failures, and the places in a document where they are found. */
#ifndef KEEL_ADDONS_JSON_FAILURE_H
#define KEEL_ADDONS_JSON_FAILURE_H

#include <jansson.h>
#include <keel/json.h>

/* Returns from the calling function if `call` fails. */
#define KEEL_JSON_TRY(call)               \
    do {                                  \
        keel_status try_status_ = (call); \
        if (try_status_ != KEEL_OK)       \
            return try_status_;           \
    } while (0)

/* These three are macros, so that the static analyser can see which status they give. */
#define KEEL_JSON_FAIL(status, ...) (keel_error_set((status), __VA_ARGS__), (status))
#define KEEL_JSON_FAIL_AT(place, status, ...) \
    (keel_error_set((status), __VA_ARGS__), keel_json_locate((place), (status)), (status))
#define KEEL_JSON_NO_MEMORY KEEL_JSON_FAIL(KEEL_ERROR_MEMORY, "out of memory for JSON")

#define KEEL_JSON_REFUSE(place, ...) KEEL_JSON_FAIL_AT(place, KEEL_ERROR_FORMAT, __VA_ARGS__)

/* The last step of a path such as `entities[3].components`. Null is the whole document. */
typedef struct keel_json_place {
    const struct keel_json_place *outer;
    const char *key; /* Null for an element of a list. */
    size_t index;
} keel_json_place;

/* Puts the place before the message of a call that failed, and returns its status. */
keel_status keel_json_locate(const keel_json_place *place, keel_status status);

/* The same with a file's path, which may be null. */
keel_status keel_json_name_file(const char *path, keel_status status);

/* As keel_json_locate(), for a call that failed because of what the document says. Any failure but
 * a lack of memory becomes KEEL_ERROR_FORMAT. */
keel_status keel_json_as_format_error(const keel_json_place *place, keel_status status);

/* Refuses a value of another kind than `wanted`, which completes "expected ...". */
keel_status keel_json_refuse_kind(const keel_json_place *place, const json_t *json,
                                  const char *wanted);

/* Fails unless `json` is an object whose keys are all among `keys`. */
keel_status keel_json_check_keys(const keel_json_place *place, json_t *json,
                                 const char *const *keys, size_t count);

/* Returns whichever of `best` and `other` is spelled more like `text`. `best` may be null. */
const char *keel_json_nearer(const char *text, const char *best, const char *other);

/* Refuses a context that is neither an idle world nor an exclusive system's. */
keel_status keel_json_require_exclusive(keel_ctx *ctx);

/* Copies a user's descriptor, which may be shorter or longer than ours. */
keel_status keel_json_copy_desc(void *ours, size_t size, const void *theirs);

#endif
