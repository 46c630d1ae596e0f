/* Reading names: following a path, and writing one. */
#include "relation/hierarchy.h"
#include "relation/names.h"
#include "world/mention.h"

static bool may_read(const keel_ctx *reader, const keel_storage *storage)
{
    return !reader || !storage || reader->mode == KEEL_MODE_ALL ||
           keel_bitset_has_inline(&reader->declared->reads, storage->resource);
}

/* Reading names needs no declaration, unless keel_named is in a group: an edit of another of the
 * group's types can then move its rows. */
static bool may_read_names(const keel_ctx *reader, const keel_names *names)
{
    return !names || !names->storage->groups.count || may_read(reader, names->storage);
}

keel_status keel_names_check_reader(keel_ctx *ctx)
{
    keel_storage *storage;
    return may_read_names(ctx, keel_names_of(ctx->state))
               ? KEEL_OK
               : keel_ctx_borrow(ctx, KEEL_TYPE(keel_named), KEEL_USE_READ, &storage);
}

static keel_status check_reader(keel_ctx *ctx, keel_entity entity)
{
    KEEL_TRY(keel_ctx_check(ctx));
    return entity.bits & KEEL_PENDING_BIT ? keel_ctx_refuse_pending(ctx)
                                          : keel_names_check_reader(ctx);
}

static keel_status check_path_reader(keel_ctx *ctx, keel_entity from)
{
    keel_storage *nodes;
    KEEL_TRY(check_reader(ctx, from));
    return ctx->mode == KEEL_MODE_ALL
               ? KEEL_OK
               : keel_ctx_borrow(ctx, KEEL_TYPE(keel_node), KEEL_USE_READ, &nodes);
}

const char *keel_entity_name(keel_ctx *ctx, keel_entity entity)
{
    return check_reader(ctx, entity) == KEEL_OK ? keel_names_text(keel_names_of(ctx->state), entity)
                                                : NULL;
}

/* ---- Following ---- */

static bool needs_escape(char letter)
{
    return letter == '/' || letter == '\\';
}

/* Copies the name at `*at` without its escapes, and moves `*at` to the name's end. A name that is
 * too long is cut to one byte over the limit, so it matches nothing. Returns whether it is well
 * formed. */
static bool read_name(const char **at, char name[KEEL_MAX_ENTITY_NAME + 2])
{
    size_t length = 0;
    for (; **at && **at != '/'; ++*at) {
        if (**at == '\\' && !needs_escape(*++*at))
            return false;
        if (length <= KEEL_MAX_ENTITY_NAME)
            name[length++] = **at;
    }
    name[length] = 0;
    return length > 0;
}

keel_status keel_path_follow(const keel_ctx *ctx, keel_entity from, const char *path,
                             keel_entity *found)
{
    char name[KEEL_MAX_ENTITY_NAME + 2];
    keel_status status = KEEL_OK;
    *found = from;
    /* The whole path is read, so that whether it is malformed does not depend on the world. */
    for (const char *at = path; *path; at++) {
        if (!read_name(&at, name))
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "the path '%.200s' has an empty name or a stray '\\': write a name's "
                             "own '/' and '\\' as '\\/' and '\\\\'",
                             path);
        keel_entity parent = *found;
        *found = status == KEEL_OK ? keel_names_find(ctx->state, parent, name) : KEEL_NO_ENTITY;
        if (status == KEEL_OK && !found->bits)
            status = parent.bits ? KEEL_FAIL(KEEL_ERROR_MISSING, "%s has no child named '%s'",
                                             KEEL_MENTION(ctx, parent), name)
                                 : KEEL_FAIL(KEEL_ERROR_MISSING, "no root is named '%s'", name);
        if (!*at)
            return status;
    }
    return from.bits ? KEEL_OK : KEEL_FAIL(KEEL_ERROR_MISSING, "the path is empty");
}

keel_entity keel_entity_find(keel_ctx *ctx, keel_entity from, const char *path)
{
    keel_entity found = KEEL_NO_ENTITY;
    if (check_path_reader(ctx, from) != KEEL_OK)
        return KEEL_NO_ENTITY;
    keel_status status = path ? keel_path_follow(ctx, from, path, &found)
                              : KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the path is null");
    if (status == KEEL_ERROR_ARGUMENT)
        keel_ctx_record(ctx);
    return status == KEEL_OK ? found : KEEL_NO_ENTITY;
}

/* ---- Writing ---- */

static size_t escaped_length(const char *name)
{
    size_t length = 0;
    for (; *name; name++)
        length += 1U + needs_escape(*name);
    return length;
}

/* Writes an escaped name at offset `at`, but no byte at or after offset `end`. */
static void write_name(char *path, size_t at, size_t end, const char *name)
{
    for (; *name && at < end; name++) {
        if (needs_escape(*name))
            path[at++] = '\\';
        if (at < end)
            path[at++] = *name;
    }
}

static keel_status measure_path(keel_ctx *ctx, keel_entity from, keel_entity entity, size_t *length)
{
    const keel_names *names = keel_names_of(ctx->state);
    keel_entity at = entity;
    do {
        const char *name = keel_names_text(names, at);
        if (!name && !at.bits && entity.bits)
            return KEEL_FAIL(KEEL_ERROR_MISSING, "%s is not below %s", KEEL_MENTION(ctx, entity),
                             KEEL_MENTION(ctx, from));
        if (!name)
            return KEEL_FAIL(KEEL_ERROR_MISSING, "%s is dead or has no name, so it has no path",
                             KEEL_MENTION(ctx, at));
        *length += escaped_length(name) + (*length != 0);
        at = keel_hierarchy_parent(ctx->state, at);
    } while (at.bits != from.bits);
    return KEEL_OK;
}

static keel_status write_path(keel_ctx *ctx, keel_entity from, keel_entity entity, char *path,
                              size_t size, size_t *length)
{
    KEEL_TRY(check_path_reader(ctx, from));
    KEEL_TRY(check_reader(ctx, entity));
    if (size && !path)
        return KEEL_REFUSE(ctx, KEEL_ERROR_ARGUMENT, "the place for the path is null");
    KEEL_TRY(measure_path(ctx, from, entity, length));
    if (!size)
        return KEEL_OK;
    size_t end = *length < size ? *length : size - 1;
    path[end] = 0;
    for (size_t at = *length; at; entity = keel_hierarchy_parent(ctx->state, entity)) {
        const char *name = keel_names_text(keel_names_of(ctx->state), entity);
        at -= escaped_length(name);
        write_name(path, at, end, name);
        if (at && --at < end)
            path[at] = '/';
    }
    return KEEL_OK;
}

size_t keel_entity_path(keel_ctx *ctx, keel_entity from, keel_entity entity, char *path,
                        size_t size)
{
    size_t length = 0;
    if (size && path)
        path[0] = 0;
    return write_path(ctx, from, entity, path, size, &length) == KEEL_OK ? length : 0;
}

keel_entity_label keel_path_label(const keel_state *state, const keel_ctx *reader,
                                  keel_entity entity)
{
    static const char above[] = "...";
    _Static_assert(sizeof(keel_entity_label) > sizeof above + 2 * sizeof(keel_named),
                   "a name fits");
    const keel_names *names = keel_names_of(state);
    keel_entity_label label = {""};
    const char *name = may_read_names(reader, names) ? keel_names_text(names, entity) : NULL;
    if (!name)
        return label;
    bool climbs = may_read(reader, keel_hierarchy_storage(state));
    size_t at = sizeof label.text - 1;
    for (;;) {
        at -= escaped_length(name);
        write_name(label.text, at, sizeof label.text, name);
        entity = climbs ? keel_hierarchy_parent(state, entity) : KEEL_NO_ENTITY;
        if (!entity.bits)
            break;
        label.text[--at] = '/';
        name = keel_names_text(names, entity);
        if (!name || escaped_length(name) + sizeof above > at) {
            at -= sizeof above - 1;
            memcpy(label.text + at, above, sizeof above - 1);
            break;
        }
    }
    memmove(label.text, label.text + at, sizeof label.text - at);
    return label;
}
