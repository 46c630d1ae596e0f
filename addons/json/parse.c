/* Parsing, with messages that name the usual causes of a failure. */
#include "addons/json/parse.h"

#include "addons/json/buffer.h"
#include "addons/json/c_locale.h"

#include <keel/snapshot.h>
#include <stdlib.h>
#include <string.h>

/* Jansson's message ends with the token at fault. */
static const char *hint_for_syntax(const char *text)
{
    static const char *const hints[][2] = {
        {"near '/'", ": JSON has no comments"},
        {"near '}'", ": is there a comma too many, or a value missing?"},
        {"near ']'", ": is there a comma too many?"},
        {"near '`'", ": remove the Markdown fence around the JSON"},
        {"near 'NaN'", ": write it as the string \"NaN\""},
        {"near 'Infinity'", ": write it as the string \"Infinity\""}};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        if (strstr(text, hints[i][0]))
            return hints[i][1];
    return "";
}

static keel_status refuse_syntax(const json_error_t *error)
{
    keel_status status = KEEL_ERROR_FORMAT;
    const char *hint = hint_for_syntax(error->text);
    switch (json_error_code(error)) {
    case json_error_out_of_memory:
        return KEEL_JSON_NO_MEMORY;
    case json_error_stack_overflow:
        status = KEEL_ERROR_LIMIT;
        break;
    case json_error_invalid_utf8:
        hint = ": save it as UTF-8";
        break;
    case json_error_null_character:
        hint = ": no name or text can hold a zero byte";
        break;
    case json_error_numeric_overflow:
        hint = ": an integer from 2^63 on, or an infinity, is written as a string";
        break;
    default:
        /* Most of Jansson's failures to allocate leave no message. */
        if (!error->text[0])
            return KEEL_JSON_NO_MEMORY;
    }
    return KEEL_JSON_FAIL(status, "line %d, column %d: %s%s", error->line, error->column,
                          error->text, hint);
}

static keel_status check_size(size_t size, size_t limit)
{
    return size > limit ? KEEL_JSON_FAIL(KEEL_ERROR_LIMIT, "the JSON has over %zu bytes", limit)
                        : KEEL_OK;
}

static keel_status parse_bytes(const char *bytes, size_t size, size_t limit, json_t **document)
{
    KEEL_JSON_TRY(check_size(size, limit));
    if (size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) {
        bytes += 3;
        size -= 3;
    }
    if (!size)
        return KEEL_JSON_FAIL(KEEL_ERROR_FORMAT, "the JSON is empty");
    /* JSON starts with an ASCII character. In UTF-16 and UTF-32 that puts a zero among the first
     * four bytes, with or without a byte order mark. */
    if (memchr(bytes, 0, size < 4 ? size : 4))
        return KEEL_JSON_FAIL(KEEL_ERROR_FORMAT,
                              "this is UTF-16, UTF-32 or not text: save JSON as UTF-8");
    keel_json_locale outer;
    KEEL_JSON_TRY(keel_json_enter_c_locale(&outer));
    json_error_t error = {0};
    *document = json_loadb(bytes, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    keel_json_leave_c_locale(outer);
    return *document ? KEEL_OK : refuse_syntax(&error);
}

typedef struct file_text {
    keel_json_buffer text;
    size_t limit;
} file_text;

static keel_status collect(void *user, const void *bytes, size_t size)
{
    file_text *file = user;
    KEEL_JSON_TRY(check_size(file->text.size + size, file->limit));
    keel_json_put_bytes(&file->text, bytes, size);
    return file->text.status;
}

static keel_status parse_file(const char *path, size_t limit, json_t **document)
{
    file_text file = {.limit = limit};
    keel_status status = keel_file_read(path, collect, &file);
    if (status == KEEL_OK)
        status = keel_json_name_file(path,
                                     parse_bytes(file.text.bytes, file.text.size, limit, document));
    free(file.text.bytes);
    return status;
}

keel_status keel_json_parse(const keel_json_read_desc *desc, json_t **document)
{
    if ((desc->path != NULL) + (desc->text != NULL) + (desc->bytes != NULL) != 1)
        return KEEL_JSON_FAIL(KEEL_ERROR_ARGUMENT, "set one of `path`, `text` and `bytes`");
    size_t limit =
        desc->max_size && desc->max_size < KEEL_MAX_JSON_SIZE ? desc->max_size : KEEL_MAX_JSON_SIZE;
    if (desc->text)
        return parse_bytes(desc->text, strnlen(desc->text, limit + 1), limit, document);
    if (desc->bytes)
        return parse_bytes(desc->bytes, desc->size, limit, document);
    return parse_file(desc->path, limit, document);
}
