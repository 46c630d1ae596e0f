/* The state of one write. The whole text is built in memory before any is output, so a failure
 * writes nothing. */
#ifndef KEEL_ADDONS_JSON_WRITER_H
#define KEEL_ADDONS_JSON_WRITER_H

#include "addons/json/buffer.h"

/* An entity that is written. */
typedef struct keel_json_member {
    keel_entity entity;
    size_t id;     /* Its position in the document, from 1. */
    bool needs_id; /* A reference to it cannot be written as a path. */
} keel_json_member;

typedef struct keel_json_writer {
    keel_ctx *ctx; /* Null for a value that is written without a world. */
    keel_json_write_desc options;
    keel_json_buffer out;
    keel_json_buffer path;    /* Scratch memory for one path. */
    keel_json_buffer members; /* keel_json_member, in the order of their handles. */
    keel_entity root;         /* Of the document, if it is one entity. */
    keel_entity self;         /* Where relative paths start, or null. */
} keel_json_writer;

/* Null if the entity is not written. */
keel_json_member *keel_json_find_member(const keel_json_writer *writer, keel_entity entity);

/* A comma unless `is_first`, which it then clears. */
void keel_json_put_comma(keel_json_writer *writer, bool *is_first);

/* The same, and then a key and its colon. */
void keel_json_put_key(keel_json_writer *writer, bool *is_first, const char *key);

void keel_json_put_reference(keel_json_writer *writer, keel_entity entity);

/* `type` is a registered one. */
void keel_json_put_value(keel_json_writer *writer, const keel_type *type, const void *value);

/* Writes the whole world, or `root` and its descendants. */
void keel_json_put_scene(keel_json_writer *writer);
void keel_json_put_root(keel_json_writer *writer);

#endif
