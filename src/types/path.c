/* Looking up paths, and walking a type's tree. */
#include "types/path.h"

#include "base/error.h"
#include "types/nearest.h"
#include "types/registry.h"

#include <stdio.h>

static keel_path path_to(const keel_type *type, const keel_path_node *node)
{
    keel_path path = {.type = type,
                      .kind = node->is_array ? KEEL_PATH_ARRAY : KEEL_PATH_STRUCT,
                      .name = node->name,
                      .count = node->child_count,
                      .offset = node->field_count ? node->fields->offset : 0,
                      .node = node};
    if (!keel_path_node_is_field(node))
        return path;
    const keel_schema *labels = keel_field_labels(type, node->fields);
    path.scalar = node->fields->scalar;
    path.count = node->fields->count;
    path.kind =
        path.count > 1 && path.scalar != KEEL_SCALAR_CHAR ? KEEL_PATH_ARRAY : KEEL_PATH_DATUM;
    path.labels = labels ? labels->labels : NULL;
    path.label_count = labels ? labels->label_count : 0;
    return path;
}

keel_path_text keel_path_describe(const keel_path *path)
{
    const keel_path_node *node = path->node;
    char index[24] = "";
    if (path->kind == KEEL_PATH_DATUM && path->count != node->fields->count)
        (void)snprintf(index, sizeof index, "[%zu]",
                       (path->offset - node->fields->offset) / KEEL_SCALAR_SIZE(path->scalar));
    keel_path_text out;
    (void)snprintf(out.text, sizeof out.text, "%s%s%.*s%s", path->type->name,
                   node->path_length ? "." : "", (int)node->path_length,
                   node->path_length ? node->fields->name : "", index);
    return out;
}

keel_status keel_path_check(const keel_path *path)
{
    if (path && path->type && path->node)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the path is null or empty: use keel_path_find() first");
}

static keel_status check_result(const keel_path *result)
{
    return result ? KEEL_OK : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the place for the path is null");
}

keel_status keel_path_child(const keel_path *path, size_t index, keel_path *child)
{
    KEEL_TRY(keel_path_check(path));
    KEEL_TRY(check_result(child));
    if (path->kind == KEEL_PATH_DATUM)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s has no members or elements",
                         keel_path_describe(path).text);
    if (index >= path->count)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s has %zu %s, so there is none at [%zu]",
                         keel_path_describe(path).text, path->count,
                         path->kind == KEEL_PATH_ARRAY ? "elements" : "members", index);
    if (!path->scalar) {
        *child = path_to(path->type, &path->node->children[index]);
        return KEEL_OK;
    }
    keel_path element = *path;
    element.kind = KEEL_PATH_DATUM;
    element.name = NULL;
    element.count = 1;
    element.offset += index * KEEL_SCALAR_SIZE(path->scalar);
    *child = element;
    return KEEL_OK;
}

static keel_status refuse_member(const keel_path *path, const char *name, size_t length)
{
    int shown = length < KEEL_MAX_NAME ? (int)length : KEEL_MAX_NAME;
    if (path->kind != KEEL_PATH_STRUCT)
        return KEEL_FAIL(KEEL_ERROR_TYPE, "%s is not a struct, so it has no member '%.*s'",
                         keel_path_describe(path).text, shown, name);
    keel_nearest nearest = {.text = name, .length = length};
    for (size_t i = 0; i < path->count; i++)
        keel_nearest_offer(&nearest, path->node->children[i].name);
    if (!nearest.name)
        return KEEL_FAIL(KEEL_ERROR_MISSING,
                         "%s has no member '%.*s': list its fields where it is declared",
                         path->type->name, shown, name);
    return KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no member '%.*s': the nearest is '%s'",
                     keel_path_describe(path).text, shown, name, nearest.name);
}

keel_status keel_path_member(const keel_path *path, const char *name, keel_path *member)
{
    KEEL_TRY(keel_path_check(path));
    KEEL_TRY(check_result(member));
    if (!name)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the member's name is null");
    for (size_t i = 0; path->kind == KEEL_PATH_STRUCT && i < path->count; i++)
        if (strcmp(path->node->children[i].name, name) == 0)
            return keel_path_child(path, i, member);
    return refuse_member(path, name, strlen(name));
}

static bool ends_step(char letter)
{
    return !letter || letter == '.' || letter == '[';
}

/* The longest name wins, since the members of a type whose names form no tree are whole paths. */
static keel_status follow_member(keel_path *path, const char **text)
{
    size_t found = 0, longest = 0;
    for (size_t i = 0; path->kind == KEEL_PATH_STRUCT && i < path->count; i++) {
        const char *name = path->node->children[i].name;
        size_t length = *name == **text ? strlen(name) : 0;
        if (length > longest && strncmp(name, *text, length) == 0 && ends_step((*text)[length])) {
            found = i;
            longest = length;
        }
    }
    if (!longest)
        return refuse_member(path, *text, strcspn(*text, ".["));
    *text += longest;
    return keel_path_child(path, found, path);
}

static keel_status follow_index(keel_path *path, const char **text)
{
    const char *digits = *text + 1;
    size_t length = strspn(digits, "0123456789");
    if (!length || length > 9 || digits[length] != ']' || !ends_step(digits[length + 1]))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "after %s, '%.40s' is not an index such as [2]",
                         keel_path_describe(path).text, *text);
    size_t index = 0;
    for (size_t i = 0; i < length; i++)
        index = 10 * index + (size_t)(digits[i] - '0');
    *text = digits + length + 1;
    if (path->kind == KEEL_PATH_ARRAY)
        return keel_path_child(path, index, path);
    /* A field does not distinguish an array of one scalar from the scalar, so [0] is allowed on
     * both. */
    if (path->kind == KEEL_PATH_DATUM && path->node->fields->count == 1 && !index)
        return KEEL_OK;
    return KEEL_FAIL(KEEL_ERROR_TYPE, "%s is not an array, so it has no element [%zu]",
                     keel_path_describe(path).text, index);
}

keel_status keel_path_find(const keel_type *type, const char *text, keel_path *path)
{
    const keel_type_record *record = keel_type_record_of(type);
    if (!record)
        return keel_error_status();
    KEEL_TRY(check_result(path));
    if (!text)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the path in '%s' is null", record->type.name);
    keel_path found = path_to(&record->type, record->tree);
    if (found.scalar && strncmp(text, "value", 5) == 0 && ends_step(text[5]))
        text += 5;
    else if (*text && found.kind == KEEL_PATH_STRUCT)
        KEEL_TRY(follow_member(&found, &text));
    while (*text) {
        bool is_index = *text == '[';
        text += *text == '.';
        KEEL_TRY(is_index ? follow_index(&found, &text) : follow_member(&found, &text));
    }
    *path = found;
    return KEEL_OK;
}
