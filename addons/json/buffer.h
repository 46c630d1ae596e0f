/* A growable array of bytes, and functions that append JSON text to it. After a failure, appending
 * does nothing. An addon uses only the public API, so it cannot use the array of src/base. */
#ifndef KEEL_ADDONS_JSON_BUFFER_H
#define KEEL_ADDONS_JSON_BUFFER_H

#include "addons/json/failure.h"

/* A zeroed buffer is empty. Free `bytes` with free(). */
typedef struct keel_json_buffer {
    char *bytes;
    size_t size, capacity;
    keel_status status;
    bool is_dry_run; /* What is appended is dropped. */
} keel_json_buffer;

/* Makes `size` more bytes fit, and returns where they go; or null. */
char *keel_json_room(keel_json_buffer *out, size_t size);

/* Stores `status`, unless the buffer has failed already. */
void keel_json_keep_failure(keel_json_buffer *out, keel_status status);

void keel_json_put_bytes(keel_json_buffer *out, const void *bytes, size_t size);
void keel_json_put(keel_json_buffer *out, const char *text);

/* Appends formatted text of at most 63 bytes. */
void keel_json_print(keel_json_buffer *out, const char *format, ...) KEEL_PRINTF_(2, 3);

/* Appends a JSON string, with each `<` escaped. Returns false, and appends nothing, if the text is
 * not UTF-8. */
bool keel_json_put_string(keel_json_buffer *out, const char *text, size_t length);

/* A keel_write_fn that appends two hexadecimal digits for each byte. */
keel_status keel_json_put_hex(void *out, const void *bytes, size_t size);

/* Appends the fewest digits that read back as this finite number: as a float, if `narrow`. */
void keel_json_put_real(keel_json_buffer *out, double real, bool narrow);

#endif
