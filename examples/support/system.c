/* Platform: the helpers of system.h, for Windows and for POSIX. */
#include "examples/support/system.h"

#include <string.h>

#ifdef _WIN32

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

void example_use_plain_lines(void)
{
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
}

const char *example_program_name(char *path)
{
    for (char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    char *ending = strrchr(path, '.');
    if (ending && _stricmp(ending, ".exe") == 0)
        *ending = '\0';
    return path;
}

/* On Windows, stat() gives every file the same inode number. */
static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    HANDLE file = CreateFileA(path, 0, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(file, facts);
    CloseHandle(file);
    return known;
}

bool example_is_same_file(const char *a, const char *b)
{
    BY_HANDLE_FILE_INFORMATION first, second;
    if (!identify(a, &first) || !identify(b, &second))
        return _stricmp(a, b) == 0 && _stricmp(a, "NUL") != 0;
    return first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh &&
           first.nFileIndexLow == second.nFileIndexLow;
}

#else

#include <sys/stat.h>

void example_use_plain_lines(void)
{
}

const char *example_program_name(char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool example_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return strcmp(a, b) == 0;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

#endif
