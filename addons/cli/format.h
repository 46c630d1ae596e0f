/* Types, entities and values as text. */
#ifndef KEEL_ADDONS_CLI_FORMAT_H
#define KEEL_ADDONS_CLI_FORMAT_H

#include <keel/storage.h>

typedef struct cli_text {
    char text[KEEL_MAX_NAME + 64];
} cli_text;

/* "component", "unique" and so on. */
const char *cli_role_name(const keel_type *type);

/* As in "f32" or "char[16]". */
cli_text cli_format_field(const keel_field *field);

/* As in `#12` or `#12 (generation 3) "boss"`. */
cli_text cli_format_entity(keel_world *world, keel_entity entity);

/* One scalar of a field that is not text: exact, and with its label if it has one. */
cli_text cli_format_element(keel_world *world, keel_value value, const keel_field *field,
                            size_t element);

/* The same with no label or name, to compare scalars of different kinds. */
cli_text cli_format_number(keel_scalar scalar, const unsigned char *at);

/* A value that has no fields is only bytes: its own, or those that a save hook wrote. */
static inline bool cli_is_opaque(const keel_type *type)
{
    return type->size && !type->field_count;
}

typedef struct cli_bytes {
    const unsigned char *items; /* Valid for as long as the value is. */
    size_t count;
} cli_bytes;

cli_bytes cli_bytes_of(keel_value value);

#endif
