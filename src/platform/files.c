/* Platform: files through POSIX, with extended attributes on Linux and macOS. */
#include "platform/files.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__) && !defined(KEEL_PORTABLE)
#include <sys/xattr.h>
#define HAS_ATTRIBUTES
#elif defined(__APPLE__)
#include <copyfile.h>
#endif

/* Emscripten has one user, and its faccessat() takes no flags. */
#ifdef __EMSCRIPTEN__
#undef AT_EACCESS
#define AT_EACCESS 0
#endif

enum {
    TEMPORARY_NAME_TRIES = 10000,
    MOST_LINKS = 40,
    LONGEST_TRANSFER = 1 << 30, /* macOS refuses a read or a write of over INT_MAX bytes. */
    ATTRIBUTE_ROOM = 8192,
    PERMISSION_BITS = 0777,
    NEW_FILE_MODE = 0666,
    PRIVATE_MODE = 0600
};

/* Opening a named pipe waits for its other end, so a signal can interrupt it. */
FILE *keel_stream_create(const char *path)
{
    FILE *file;
    do
        file = fopen(path, "wbe");
    while (!file && errno == EINTR);
    return file;
}

static size_t transfer_size(size_t size)
{
    return size < LONGEST_TRANSFER ? size : LONGEST_TRANSFER;
}

static int open_file(const char *path, int flags, mode_t mode, keel_file *file)
{
    do
        file->descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    while (file->descriptor < 0 && errno == EINTR);
    return file->descriptor < 0 ? errno : 0;
}

int keel_file_open(const char *path, keel_file *file)
{
    return open_file(path, O_RDONLY, 0, file);
}

int keel_file_receive(keel_file file, void *bytes, size_t size, size_t *count)
{
    ssize_t received;
    do
        received = read(file.descriptor, bytes, transfer_size(size));
    while (received < 0 && errno == EINTR);
    if (received < 0)
        return errno;
    *count = (size_t)received;
    return 0;
}

int keel_file_send(keel_file file, const void *bytes, size_t size)
{
    for (const unsigned char *at = bytes; size;) {
        ssize_t count = write(file.descriptor, at, transfer_size(size));
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return count ? errno : ENOSPC;
        at += count;
        size -= (size_t)count;
    }
    return 0;
}

void keel_file_close(keel_file file)
{
    close(file.descriptor);
}

static int sync_file(keel_file file)
{
#ifdef __APPLE__
    /* There fsync() leaves the bytes in the drive's cache. Some file systems offer no more. */
    if (fcntl(file.descriptor, F_FULLFSYNC) == 0)
        return 0;
#endif
    while (fsync(file.descriptor) != 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

/* The length of a path's folder, with its last slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Unlike realpath(), it also follows a link to a file that does not exist yet. */
static int follow_links(char path[PATH_MAX])
{
    for (int i = 0; i <= MOST_LINKS; i++) {
        char text[PATH_MAX];
        ssize_t length = readlink(path, text, sizeof text);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        size_t kept = length && text[0] == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, text, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

/* The temporary file is in the target's folder, because a rename is atomic only within one file
 * system. */
static int create_temporary(keel_replacement *next, mode_t mode)
{
    next->action = "create a file in its folder";
    int error = EEXIST;
    for (int i = 0; i < TEMPORARY_NAME_TRIES && error == EEXIST; i++) {
        if (snprintf(next->temporary, PATH_MAX, "%.*s.keel-%ld-%d.tmp",
                     (int)folder_length(next->target), next->target, (long)getpid(), i) >= PATH_MAX)
            return ENAMETOOLONG;
        error = open_file(next->temporary, O_WRONLY | O_CREAT | O_EXCL, mode, &next->file);
    }
    return error;
}

/* Copies the extended attributes that writing in place would keep: the access list, the SELinux
 * label and the user's attributes. */
static void copy_attributes(const keel_replacement *next)
{
#ifdef HAS_ATTRIBUTES
    static const char access_list[] = "system.posix_acl_access";
    char names[ATTRIBUTE_ROOM];
    char value[ATTRIBUTE_ROOM];
    /* The new file may have inherited a list from its folder that the old one lacks. */
    (void)fremovexattr(next->file.descriptor, access_list);
    ssize_t end = listxattr(next->target, names, sizeof names);
    for (const char *name = names; name - names < end; name += strlen(name) + 1) {
        if (strncmp(name, "user.", strlen("user.")) != 0 && strcmp(name, access_list) != 0 &&
            strcmp(name, "security.selinux") != 0)
            continue;
        ssize_t size = getxattr(next->target, name, value, sizeof value);
        if (size >= 0)
            (void)fsetxattr(next->file.descriptor, name, value, (size_t)size, 0);
    }
#elif defined(__APPLE__)
    keel_file old;
    if (keel_file_open(next->target, &old) == 0) {
        (void)fcopyfile(old.descriptor, next->file.descriptor, NULL, COPYFILE_ACL | COPYFILE_XATTR);
        keel_file_close(old);
    }
#else
    (void)next;
#endif
}

/* Some file systems have no owners, modes or attributes to set, so a failure here does not fail the
 * save.
 */
static void copy_protection(keel_replacement *next, const struct stat *old)
{
    int file = next->file.descriptor;
    mode_t mode = old->st_mode & PERMISSION_BITS;
    struct stat made;
    bool alike =
        fstat(file, &made) == 0 && made.st_uid == old->st_uid && made.st_gid == old->st_gid;
    next->changes_owner = !alike && fchown(file, old->st_uid, old->st_gid) != 0;
    /* If the group cannot be kept, the new group gets no more access than others had. */
    if (next->changes_owner && fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    copy_attributes(next);
    (void)fchmod(file, mode);
}

/* A pipe that nobody reads is refused, where a blocking open would wait for ever. */
static int open_directly(keel_replacement *next, const char *path)
{
    next->action = "open what is not a regular file";
    int error = open_file(path, O_WRONLY | O_TRUNC | O_NONBLOCK, 0, &next->file);
    if (!error && fcntl(next->file.descriptor, F_SETFL, 0) != 0) {
        error = errno;
        keel_file_close(next->file);
    }
    return error;
}

int keel_replacement_begin(keel_replacement *next, const char *path)
{
    next->changes_owner = false;
    next->action = "write to it";
    next->temporary[0] = '\0';
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    if (exists && !S_ISREG(old.st_mode))
        return open_directly(next, path);
    /* rename() checks only the folder's permissions, so check the file's here. */
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return errno;
    memcpy(next->target, path, strlen(path) + 1);
    int error = follow_links(next->target);
    /* A deleted file, which /dev/fd can still reach, has no name to rename another file to. */
    if (!error && exists && !old.st_nlink && access(next->target, F_OK) != 0)
        return open_directly(next, path);
    if (!error)
        error = create_temporary(next, exists ? PRIVATE_MODE : NEW_FILE_MODE);
    if (!error && exists)
        copy_protection(next, &old);
    return error;
}

/* Makes the rename survive a crash. The file is in place by now, and some file systems cannot sync
 * a folder, so a failure here does not fail the save. */
static void sync_folder(const char *target)
{
    char path[PATH_MAX];
    keel_file folder;
    if (snprintf(path, sizeof path, "%.*s.", (int)folder_length(target), target) < PATH_MAX &&
        open_file(path, O_RDONLY | O_DIRECTORY, 0, &folder) == 0) {
        (void)sync_file(folder);
        keel_file_close(folder);
    }
}

int keel_replacement_commit(keel_replacement *next)
{
    bool direct = !next->temporary[0];
    next->action = "sync";
    int error = direct ? 0 : sync_file(next->file);
    if (close(next->file.descriptor) != 0 && errno != EINTR && !error) {
        next->action = "close";
        error = errno;
    }
    if (direct)
        return error;
    if (!error && rename(next->temporary, next->target) != 0) {
        next->action = "move the new file into place";
        error = errno;
    }
    if (error)
        unlink(next->temporary);
    else
        sync_folder(next->target);
    return error;
}

void keel_replacement_abandon(keel_replacement *next)
{
    keel_file_close(next->file);
    if (next->temporary[0])
        unlink(next->temporary);
}

#endif
