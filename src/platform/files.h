/* Platform: reading a file, and replacing one atomically. Each int returned is 0 or an error number
 * (see errors.h). Paths are UTF-8 on Windows. */
#ifndef KEEL_SRC_PLATFORM_FILES_H
#define KEEL_SRC_PLATFORM_FILES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef _WIN32
/* PATH_MAX is only the limit of the calls that Keel avoids. */
#define KEEL_PATH_SIZE 4096
typedef wchar_t keel_path_unit;
typedef struct keel_file {
    void *handle;
} keel_file;
#else
#define KEEL_PATH_SIZE PATH_MAX
typedef char keel_path_unit;
typedef struct keel_file {
    int descriptor;
} keel_file;
#endif

/* Creates or empties a file, and opens a binary stream to it that no child process inherits. On
 * failure it returns null, and `errno` has the error number. */
FILE *keel_stream_create(const char *path);

int keel_file_open(const char *path, keel_file *file);
int keel_file_receive(keel_file file, void *bytes, size_t size, size_t *count);
int keel_file_send(keel_file file, const void *bytes, size_t size);
void keel_file_close(keel_file file);

/* New contents for a path. They go to a temporary file, which takes the place of the path's file
 * when it is whole. A device or a pipe cannot be replaced, so it is written to directly. */
typedef struct keel_replacement {
    keel_file file;
    bool changes_owner; /* This user may not give the new file the old one's owner or group. */
    const char *action; /* After a failure, it completes "cannot ...". */
    keel_path_unit target[KEEL_PATH_SIZE];    /* Where the path's symbolic links lead. */
    keel_path_unit temporary[KEEL_PATH_SIZE]; /* Empty if there is none. */
} keel_replacement;

/* Refuses a path that could not be opened for writing. `path` is shorter than KEEL_PATH_SIZE. After
 * a success, either commit or abandon the replacement. */
int keel_replacement_begin(keel_replacement *next, const char *path);
int keel_replacement_commit(keel_replacement *next);
void keel_replacement_abandon(keel_replacement *next);

#endif
