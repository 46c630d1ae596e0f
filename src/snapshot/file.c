/* Saving to a file atomically, and loading from one. */
#include "snapshot/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TEMPORARY_NAME_TRIES = 10000,
    PERMISSION_BITS = 0777,
    NEW_FILE_MODE = 0666
};

/* Reports `errno`. */
static keel_status io_failure(const char *action)
{
    return KEEL_FAIL(KEEL_ERROR_IO, "cannot %s: %s", action, keel_cause_of(errno).text);
}

static keel_status name_file(const char *path, keel_status status)
{
    return status == KEEL_OK ? KEEL_OK
                             : KEEL_FAIL(status, "%.400s: %s", path, keel_error_message());
}

static int open_file(const char *path, int flags, mode_t mode)
{
    int file;
    do
        file = open(path, flags | O_CLOEXEC, mode);
    while (file < 0 && errno == EINTR);
    return file;
}

static bool sync_file(int file)
{
    while (fsync(file) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static keel_status write_file(void *user, const void *bytes, size_t size)
{
    for (const unsigned char *at = bytes; size;) {
        ssize_t count = write(*(const int *)user, at, size);
        if (count < 0 && errno == EINTR)
            continue;
        if (count == 0)
            errno = ENOSPC;
        if (count <= 0)
            return io_failure("write");
        at += count;
        size -= (size_t)count;
    }
    return KEEL_OK;
}

static keel_status read_file(void *user, void *bytes, size_t size, size_t *count)
{
    ssize_t received;
    do
        received = read(*(const int *)user, bytes, size);
    while (received < 0 && errno == EINTR);
    if (received < 0)
        return io_failure("read");
    *count = (size_t)received;
    return KEEL_OK;
}

/* The length of a path's folder, with its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* It is beside the target, because a rename is atomic only within one file system. */
static keel_status create_temporary(const char *target, mode_t mode, char *path, int *file)
{
    errno = EEXIST;
    for (int i = 0; i < TEMPORARY_NAME_TRIES && errno == EEXIST; i++) {
        if (snprintf(path, PATH_MAX, "%.*s.keel-%ld-%d.tmp", folder_length(target), target,
                     (long)getpid(), i) >= PATH_MAX)
            return KEEL_FAIL(KEEL_ERROR_LIMIT, "the path is too long");
        *file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (*file >= 0)
            return KEEL_OK;
    }
    return io_failure("create a file in its folder");
}

/* Makes the rename itself last. The file is in place by now, and some file systems cannot sync a
 * folder, so a failure here is not the save's. */
static void sync_folder(const char *target)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s.", folder_length(target), target) >= PATH_MAX)
        return;
    int folder = open_file(path, O_RDONLY | O_DIRECTORY, 0);
    if (folder >= 0) {
        (void)sync_file(folder);
        close(folder);
    }
}

static keel_status save(keel_world *world, const char *path)
{
    /* A symbolic link stays, and the file that it names is replaced. */
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return KEEL_FAIL(KEEL_ERROR_IO, "it is not a regular file: use keel_world_write()");
    mode_t mode = exists ? old.st_mode & PERMISSION_BITS : NEW_FILE_MODE;

    char temporary[PATH_MAX];
    int file;
    KEEL_TRY(create_temporary(target, mode, temporary, &file));
    if (exists)
        (void)fchmod(file, mode);
    keel_status status = keel_world_write(world, write_file, &file);
    if (status == KEEL_OK && !sync_file(file))
        status = io_failure("sync");
    if (close(file) != 0 && errno != EINTR && status == KEEL_OK)
        status = io_failure("close");
    if (status == KEEL_OK && rename(temporary, target) != 0)
        status = io_failure("move the new file into place");
    if (status == KEEL_OK)
        sync_folder(target);
    else
        unlink(temporary);
    return status;
}

static keel_status check_path(const char *path)
{
    if (!path || !path[0])
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "the path is null or empty");
    return strnlen(path, PATH_MAX) < PATH_MAX ? KEEL_OK
                                              : KEEL_FAIL(KEEL_ERROR_LIMIT, "the path is too long");
}

keel_status keel_world_save(keel_world *world, const char *path)
{
    KEEL_TRY(keel_workspace_enter(world, "save a world"));
    KEEL_TRY(check_path(path));
    return name_file(path, save(world, path));
}

keel_status keel_world_load(keel_world *world, const char *path, const keel_load_desc *desc)
{
    KEEL_TRY(keel_workspace_enter(world, "load a world"));
    KEEL_TRY(check_path(path));
    int file = open_file(path, O_RDONLY, 0);
    if (file < 0)
        return name_file(path, io_failure("open"));
    keel_status status = keel_world_read(world, read_file, &file, desc);
    close(file);
    return name_file(path, status);
}
