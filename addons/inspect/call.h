/* A call of the page: POST /TOKEN/api/NAME with a JSON object, answered with another.
 *
 * To add one, write a keel_inspect_answer_fn and give it a line in the table in calls.c. It runs
 * on the host's thread, inside keel_inspector_update(). If it fails, the reply is dropped and the
 * page gets {"error": keel_error_message()}. */
#ifndef KEEL_ADDONS_INSPECT_CALL_H
#define KEEL_ADDONS_INSPECT_CALL_H

#include "addons/inspect/inspector.h"

#include <jansson.h>
#include <keel/reflect.h>

typedef struct keel_inspect_call {
    keel_inspector *inspector;
    keel_world *world;
    const json_t *request; /* An object. */
    json_t *reply;         /* An object, empty at first. */
    /* A long answer does its work in bounded pieces, and sets this if more remains. It is then
     * called again, now or after a frame, with the same request and reply. Other calls of the same
     * name wait meanwhile. */
    bool unfinished;
    size_t piece; /* How many times it has been called already for this request. */
    /* Optional. Writes the rest of the reply from `work`, on the web thread, so no frame waits. */
    void (*finish)(struct keel_inspect_call *call);
    /* Optional state, from malloc(). It lasts across the pieces, and the server frees it. */
    void *work;
    size_t children_counted; /* Children counted for rows in this piece. */
    bool out_of_memory;      /* Set by the reply builders, so callers need not check. */
} keel_inspect_call;

typedef keel_status keel_inspect_answer_fn(keel_inspect_call *call);

/* Finds the call of this name and runs a piece of it. */
keel_status keel_inspect_dispatch(keel_inspect_call *call, const char *name);

/* Building a reply. These two take ownership of `value` and return it. They return null if it or
 * the container is null, or if memory runs out. */
json_t *keel_inspect_put(keel_inspect_call *call, json_t *object, const char *key, json_t *value);
json_t *keel_inspect_append(keel_inspect_call *call, json_t *array, json_t *value);

/* A string, in which each byte that is not UTF-8 becomes U+FFFD; JSON's null for null. */
json_t *keel_inspect_text(const char *text);
json_t *keel_inspect_bytes(const char *text, size_t length);

json_t *keel_inspect_count(uint64_t count);

/* A number; JSON's null if it is not finite. */
json_t *keel_inspect_number(double number);

/* An entity's bits as a decimal string; JSON's null for no entity. */
json_t *keel_inspect_id(keel_entity entity);

/* A datum as exact text, with an enum's label in place of its number. */
json_t *keel_inspect_field_value(const keel_path *field, keel_datum datum);

/* Reading the member `key` of an object of the request. */
keel_status keel_inspect_get_text(const json_t *object, const char *key, const char **text);

/* A whole number from 0 up. If it is missing or null, `count` stays as it is. */
keel_status keel_inspect_get_count(const json_t *object, const char *key, uint64_t *count);

/* KEEL_NO_ENTITY if it is missing or null. The entity may be dead. */
keel_status keel_inspect_get_id(const json_t *object, const char *key, keel_entity *entity);

keel_status keel_inspect_get_type(keel_inspect_call *call, const json_t *object, const char *key,
                                  const keel_type **type);

/* The datum that the members `type` and `path` name. */
keel_status keel_inspect_get_field(keel_inspect_call *call, const json_t *object, keel_path *field);

/* Reads a field of an entity, or of a unique for KEEL_NO_ENTITY. False if it is not there. It
 * leaves no failure in the world, and creates no storage. */
bool keel_inspect_read(keel_world *world, keel_entity entity, const keel_path *field,
                       keel_datum *datum);

/* A bool, an integer or a real as a double; NaN for any other. */
double keel_inspect_to_double(keel_datum datum);

keel_inspect_answer_fn keel_inspect_answer_children, keel_inspect_answer_edit,
    keel_inspect_answer_entity, keel_inspect_answer_map, keel_inspect_answer_report,
    keel_inspect_answer_search, keel_inspect_answer_state, keel_inspect_answer_storage,
    keel_inspect_answer_types;

#endif
