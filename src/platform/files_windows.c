/* Platform: files through Win32, with UTF-8 paths that may be longer than MAX_PATH. */
#include "platform/files.h"

#ifdef _WIN32

#include "platform/errors.h"
#include "platform/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <wchar.h>

enum {
    TEMPORARY_NAME_TRIES = 10000,
    TEMPORARY_NAME_ROOM = 32,
    LONGEST_TRANSFER = 16 << 20, /* Network drives refuse much more. */
    SECURITY_ROOM = 8192,
    LONGEST_RETRY_MILLISECONDS = 256,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    KEPT_ATTRIBUTES =
        FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
};

/* Gives the absolute path. A path that is not UTF-8 is read in the process's code page, as main()'s
 * arguments are. A long path gets the prefix that lifts the limit of MAX_PATH. */
static int widen(const char *path, wchar_t full[KEEL_PATH_SIZE])
{
    static const wchar_t drive_prefix[] = L"\\\\?\\";
    static const wchar_t share_prefix[] = L"\\\\?\\UNC";
    wchar_t given[KEEL_PATH_SIZE];
    if (!path[0])
        return ENOENT;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, KEEL_PATH_SIZE) &&
        (GetLastError() != ERROR_NO_UNICODE_TRANSLATION ||
         !MultiByteToWideChar(CP_ACP, 0, path, -1, given, KEEL_PATH_SIZE)))
        return ENAMETOOLONG;
    size_t length = GetFullPathNameW(given, KEEL_PATH_SIZE, full, NULL);
    if (!length)
        return keel_last_error_number();
    if (length + wcslen(share_prefix) >= KEEL_PATH_SIZE)
        return ENAMETOOLONG;
    bool is_share = full[0] == L'\\';
    if (length + TEMPORARY_NAME_ROOM < MAX_PATH || (is_share && wcschr(L"?.", full[2])))
        return 0;
    const wchar_t *prefix = is_share ? share_prefix : drive_prefix;
    wmemmove(full + wcslen(prefix), full + is_share, length + 1 - is_share);
    wmemcpy(full, prefix, wcslen(prefix));
    return 0;
}

static bool has_attribute(const wchar_t *path, DWORD attribute)
{
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & attribute;
}

static int open_file(const wchar_t *path, DWORD access, DWORD disposition, keel_file *file)
{
    file->handle = CreateFileW(path, access, SHARE_ALL, NULL, disposition, 0, NULL);
    int error = file->handle == INVALID_HANDLE_VALUE ? keel_last_error_number() : 0;
    return error && has_attribute(path, FILE_ATTRIBUTE_DIRECTORY) ? EISDIR : error;
}

static int open_path(const char *path, DWORD access, DWORD disposition, keel_file *file)
{
    wchar_t wide[KEEL_PATH_SIZE];
    int error = widen(path, wide);
    return error ? error : open_file(wide, access, disposition, file);
}

int keel_file_open(const char *path, keel_file *file)
{
    return open_path(path, GENERIC_READ, OPEN_EXISTING, file);
}

/* CREATE_ALWAYS would refuse a hidden file. */
static int open_emptied(const char *path, keel_file *file)
{
    int error = open_path(path, GENERIC_WRITE, OPEN_ALWAYS, file);
    if (!error && GetFileType(file->handle) == FILE_TYPE_DISK && !SetEndOfFile(file->handle)) {
        error = keel_last_error_number();
        keel_file_close(*file);
    }
    return error;
}

FILE *keel_stream_create(const char *path)
{
    keel_file file;
    int error = open_emptied(path, &file);
    if (error) {
        errno = error;
        return NULL;
    }
    int descriptor = _open_osfhandle((intptr_t)file.handle, _O_BINARY | _O_NOINHERIT | _O_WRONLY);
    FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, "wb");
    if (stream)
        return stream;
    if (descriptor < 0)
        keel_file_close(file);
    else
        _close(descriptor);
    errno = EMFILE;
    return NULL;
}

static DWORD transfer_size(size_t size)
{
    return size < LONGEST_TRANSFER ? (DWORD)size : LONGEST_TRANSFER;
}

int keel_file_receive(keel_file file, void *bytes, size_t size, size_t *count)
{
    DWORD received = 0;
    /* ERROR_BROKEN_PIPE is how a pipe reports its end. */
    if (!ReadFile(file.handle, bytes, transfer_size(size), &received, NULL) &&
        GetLastError() != ERROR_BROKEN_PIPE)
        return keel_last_error_number();
    *count = received;
    return 0;
}

int keel_file_send(keel_file file, const void *bytes, size_t size)
{
    for (const unsigned char *at = bytes; size;) {
        DWORD count = 0;
        if (!WriteFile(file.handle, at, transfer_size(size), &count, NULL))
            return keel_last_error_number();
        if (!count)
            return ENOSPC;
        at += count;
        size -= count;
    }
    return 0;
}

void keel_file_close(keel_file file)
{
    CloseHandle(file.handle);
}

/* The temporary file is in the target's folder, because a move is atomic only within one volume. It
 * has the old file's access list from the start. Some file systems have no access lists, so failing
 * to read one does not fail the save. */
static int create_temporary(keel_replacement *next, bool exists)
{
    _Alignas(SECURITY_DESCRIPTOR) unsigned char security[SECURITY_ROOM];
    SECURITY_ATTRIBUTES protection = {.nLength = sizeof protection};
    DWORD size;
    if (exists &&
        GetFileSecurityW(next->target, DACL_SECURITY_INFORMATION, security, sizeof security, &size))
        protection.lpSecurityDescriptor = security;
    DWORD attributes = GetFileAttributesW(next->target);
    attributes = attributes == INVALID_FILE_ATTRIBUTES ? 0 : attributes & KEPT_ATTRIBUTES;

    next->action = "create a file in its folder";
    const wchar_t *slash = wcsrchr(next->target, L'\\');
    size_t folder = slash ? (size_t)(slash - next->target) + 1 : 0;
    if (folder + TEMPORARY_NAME_ROOM > KEEL_PATH_SIZE)
        return ENAMETOOLONG;
    wmemcpy(next->temporary, next->target, folder);
    int error = EEXIST;
    for (int i = 0; i < TEMPORARY_NAME_TRIES && error == EEXIST; i++) {
        /* The name has the thread's id, so that threads never try each other's names: creating a
         * file that is being deleted fails with another error than EEXIST. */
        (void)swprintf(next->temporary + folder, TEMPORARY_NAME_ROOM, L".keel-%lu-%d.tmp",
                       GetCurrentThreadId(), i);
        next->file.handle = CreateFileW(next->temporary, GENERIC_WRITE, 0, &protection, CREATE_NEW,
                                        attributes, NULL);
        error = next->file.handle == INVALID_HANDLE_VALUE ? keel_last_error_number() : 0;
    }
    return error;
}

/* Where the volume's driver cannot say, the target stays the path that was given. */
static void follow_links(keel_replacement *next)
{
    wchar_t real[KEEL_PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleW(next->file.handle, real, KEEL_PATH_SIZE, 0);
    if (length && length < KEEL_PATH_SIZE)
        wmemcpy(next->target, real, length + 1);
}

int keel_replacement_begin(keel_replacement *next, const char *path)
{
    next->changes_owner = false;
    next->action = "write to it";
    next->temporary[0] = L'\0';
    int error = widen(path, next->target);
    if (error)
        return error;
    /* Open the path first, as even asking for its attributes would use up a named pipe's
     * connection. */
    error = open_file(next->target, GENERIC_WRITE, OPEN_EXISTING, &next->file);
    /* A link that leads nowhere yet has no old contents to lose. */
    if (error == ENOENT && has_attribute(next->target, FILE_ATTRIBUTE_REPARSE_POINT))
        return open_file(next->target, GENERIC_WRITE, OPEN_ALWAYS, &next->file);
    if (error == ENOENT)
        return create_temporary(next, false);
    if (error == EISDIR)
        next->action = "open what is not a regular file";
    if (error || GetFileType(next->file.handle) != FILE_TYPE_DISK)
        return error;
    follow_links(next);
    keel_file_close(next->file);
    /* Wine lets root open such a file. */
    if (has_attribute(next->target, FILE_ATTRIBUTE_READONLY))
        return EACCES;
    return create_temporary(next, true);
}

/* A file that anyone has open cannot be moved or replaced, and virus scanners and indexers open
 * each new one for a moment. */
static int move_into_place(const keel_replacement *next)
{
    for (DWORD wait = 1;; wait *= 2) {
        if (MoveFileExW(next->temporary, next->target,
                        MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
            return 0;
        int error = keel_last_error_number();
        if ((error != EACCES && error != -ERROR_SHARING_VIOLATION) ||
            wait > LONGEST_RETRY_MILLISECONDS)
            return error;
        Sleep(wait);
    }
}

int keel_replacement_commit(keel_replacement *next)
{
    bool direct = !next->temporary[0];
    next->action = "sync";
    int error = direct || FlushFileBuffers(next->file.handle) ? 0 : keel_last_error_number();
    keel_file_close(next->file);
    if (direct)
        return 0;
    if (!error) {
        error = move_into_place(next);
        next->action = error == EACCES ? "replace it, as it may be open in some program"
                                       : "move the new file into place";
    }
    if (error)
        DeleteFileW(next->temporary);
    return error;
}

void keel_replacement_abandon(keel_replacement *next)
{
    keel_file_close(next->file);
    if (next->temporary[0])
        DeleteFileW(next->temporary);
}

#endif
