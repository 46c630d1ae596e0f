/* Platform: cgroup quotas on Linux. On the web, the threads that can start are the quota. */
#include "scheduler/jobs/cores.h"

#include "scheduler/jobs/processors.h"
#include "scheduler/jobs/web.h"

unsigned keel_cores_usable(void)
{
    keel_processors usable;
    keel_processors_usable(&usable);
    return keel_cores_within_quota(usable.count, "");
}

#if defined(__linux__) && !defined(KEEL_PORTABLE)

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOUNT_ROOT_FIELD = 3
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length > 0 && (size_t)length < sizeof path ? fopen(path, "re") : NULL;
}

/* Reads a line without its newline. One that is too long comes back empty. */
static bool read_line(FILE *file, char *line, int size)
{
    if (!fgets(line, size, file))
        return false;
    size_t length = strcspn(line, "\n");
    if (!line[length] && length + 1 == (size_t)size) {
        for (int skipped = 0; skipped != '\n' && skipped != EOF;)
            skipped = fgetc(file);
        length = 0;
    }
    line[length] = '\0';
    return true;
}

/* Whether the file's first line is exactly `count` positive numbers. */
static bool read_numbers(const char *folder, const char *name, long long *numbers, int count)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return false;
    char line[64];
    char *rest = line;
    bool valid = read_line(file, line, sizeof line);
    for (int i = 0; valid && i < count; i++) {
        errno = 0;
        numbers[i] = strtoll(rest, &rest, 10);
        valid = errno == 0 && numbers[i] > 0;
    }
    fclose(file);
    return valid && !*rest;
}

static unsigned within_group(unsigned cores, const char *folder, bool unified)
{
    long long limit[2]; /* The quota and its period. */
    bool limited = unified ? read_numbers(folder, "cpu.max", limit, 2)
                           : read_numbers(folder, "cpu.cfs_quota_us", &limit[0], 1) &&
                                 read_numbers(folder, "cpu.cfs_period_us", &limit[1], 1);
    long long allowed = limited ? (limit[0] - 1) / limit[1] + 1 : cores;
    return allowed < cores ? (unsigned)allowed : cores;
}

static bool lists_cpu(char *names)
{
    while (names)
        if (strcmp(strsep(&names, ","), "cpu") == 0)
            return true;
    return false;
}

/* The process's group, from lines of the form "id:controllers:path". It points into `line`. */
static const char *find_group(const char *root, bool unified, char *line, int size)
{
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return NULL;
    const char *group = NULL;
    while (!group && read_line(file, line, size)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (unified ? !*controllers : lists_cpu(controllers)))
            group = rest;
    }
    fclose(file);
    return group;
}

/* The cgroup's path relative to the mounted part of the cgroup tree. In a container the cgroup may
 * lie outside that part. The result is then "", and only the quota at the mount point applies. */
static const char *path_below(const char *group, const char *mounted)
{
    size_t length = strcmp(mounted, "/") == 0 ? 0 : strlen(mounted);
    bool inside = group && strncmp(group, mounted, length) == 0 && group[length] == '/' &&
                  strncmp(group + length, "/..", 3) != 0;
    return inside ? group + length : "";
}

/* `mount` is "id parent device root point options... - type source controllers". */
static unsigned within_mount(unsigned cores, const char *root, char *mount)
{
    char *tail = strstr(mount, " - ");
    if (!tail)
        return cores;
    *tail = '\0';
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    bool unified = strcmp(type, "cgroup2") == 0;
    if (!unified && (strcmp(type, "cgroup") != 0 || !lists_cpu(tail)))
        return cores;

    for (int i = 0; i < MOUNT_ROOT_FIELD; i++)
        strsep(&mount, " ");
    const char *mounted = strsep(&mount, " ");
    const char *point = strsep(&mount, " ");
    if (!point)
        return cores;
    char line[PATH_MAX];
    char folder[PATH_MAX];
    const char *below = path_below(find_group(root, unified, line, sizeof line), mounted);
    if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", root, point, below) >= sizeof folder)
        return cores;
    for (char *top = folder + strlen(root) + strlen(point);;) {
        cores = within_group(cores, folder, unified);
        char *slash = strrchr(top, '/');
        if (!slash)
            return cores;
        *slash = '\0';
    }
}

unsigned keel_cores_within_quota(unsigned cores, const char *root)
{
    FILE *file = open_in(root, "proc/self/mountinfo");
    if (!file)
        return cores;
    char line[PATH_MAX];
    while (read_line(file, line, sizeof line))
        cores = within_mount(cores, root, line);
    fclose(file);
    return cores;
}

#else

unsigned keel_cores_within_quota(unsigned cores, const char *root)
{
    (void)root;
    return 1 + keel_threads_startable(cores - 1);
}

#endif
