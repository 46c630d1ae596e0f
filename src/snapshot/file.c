/* Saving to a file atomically, and loading from one. */
#include "platform/files.h"
#include "snapshot/workspace.h"

enum {
    PIECE_SIZE = 16 << 10
};

/* `error` is 0 or an errno value. */
static keel_status io_result(int error, const char *action)
{
    return error ? KEEL_FAIL(KEEL_ERROR_IO, "cannot %s: %s", action, keel_cause_of(error).text)
                 : KEEL_OK;
}

static keel_status name_file(const char *path, keel_status status)
{
    return status == KEEL_OK ? KEEL_OK
                             : KEEL_FAIL(status, "%.400s: %s", path, keel_error_message());
}

static keel_status write_file(void *file, const void *bytes, size_t size)
{
    return io_result(keel_file_send(*(const keel_file *)file, bytes, size), "write");
}

static keel_status read_file(void *file, void *bytes, size_t size, size_t *count)
{
    return io_result(keel_file_receive(*(const keel_file *)file, bytes, size, count), "read");
}

/* Puts the new file in the old one's place if `written` is a success, and else removes it. */
static keel_status finish(keel_replacement *next, keel_status written)
{
    if (written != KEEL_OK) {
        keel_replacement_abandon(next);
        return written;
    }
    int error = keel_replacement_commit(next);
    return io_result(error, next->action);
}

static keel_status save(keel_world *world, const char *path)
{
    keel_replacement next;
    int error = keel_replacement_begin(&next, path);
    if (error)
        return io_result(error, next.action);
    keel_status status =
        next.changes_owner && world->state->options.strict
            ? KEEL_FAIL(KEEL_ERROR_IO,
                        "this user cannot give a new file the owner and group of the old one: "
                        "remove it first, or write into it with keel_world_write()")
            : keel_world_write(world, write_file, &next.file);
    return finish(&next, status);
}

static keel_status check_path(const char *path)
{
    if (!path || !path[0])
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the path is null or empty");
    return strnlen(path, KEEL_PATH_SIZE) < KEEL_PATH_SIZE
               ? KEEL_OK
               : KEEL_FAIL(KEEL_ERROR_LIMIT, "the path is too long");
}

keel_status keel_world_save(keel_world *world, const char *path)
{
    KEEL_TRY(keel_workspace_enter(world, "save a world"));
    KEEL_TRY(keel_world_keep(world, check_path(path)));
    return keel_world_keep(world, name_file(path, save(world, path)));
}

static keel_status replace(const char *path, const void *bytes, size_t size)
{
    keel_replacement next;
    int error = keel_replacement_begin(&next, path);
    if (error)
        return io_result(error, next.action);
    return finish(&next, write_file(&next.file, bytes, size));
}

keel_status keel_file_replace(const char *path, const void *bytes, size_t size)
{
    KEEL_TRY(check_path(path));
    if (!bytes && size)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the bytes to write are null");
    return name_file(path, replace(path, bytes, size));
}

static keel_status pass_on(keel_file *file, keel_write_fn write, void *user)
{
    for (;;) {
        unsigned char piece[PIECE_SIZE];
        size_t count = 0;
        KEEL_TRY(read_file(file, piece, sizeof piece, &count));
        if (!count)
            return KEEL_OK;
        keel_error_mark before = keel_error_tell();
        KEEL_TRY(keel_callback_result(before, write(user, piece, count), "the write function"));
    }
}

keel_status keel_file_read(const char *path, keel_write_fn write, void *user)
{
    KEEL_TRY(check_path(path));
    if (!write)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the write function is null");
    keel_file file;
    KEEL_TRY(name_file(path, io_result(keel_file_open(path, &file), "open")));
    keel_status status = pass_on(&file, write, user);
    keel_file_close(file);
    return name_file(path, status);
}

keel_status keel_world_load(keel_world *world, const char *path, const keel_load_desc *desc)
{
    KEEL_TRY(keel_workspace_enter(world, "load a world"));
    KEEL_TRY(keel_world_keep(world, check_path(path)));
    keel_file file;
    KEEL_TRY(
        keel_world_keep(world, name_file(path, io_result(keel_file_open(path, &file), "open"))));
    keel_status status = keel_world_read(world, read_file, &file, desc);
    keel_file_close(file);
    return name_file(path, status);
}
