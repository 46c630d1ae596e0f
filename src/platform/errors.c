/* Platform: the text of an error number, from Windows or from either kind of strerror_r(). */
#include "platform/errors.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    TEXT_ROOM = 256
};

#ifdef _WIN32

#include "platform/win32.h"

int keel_last_error_number(void)
{
    DWORD code = GetLastError();
    switch (code) {
    case ERROR_SUCCESS:
        return EIO;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    default:
        return -(int)(code & 0xFFFF);
    }
}

void keel_describe_error_number(int number, char *text, size_t size)
{
    if (number >= 0) {
        (void)strerror_s(text, size, number);
        return;
    }
    wchar_t wide[TEXT_ROOM];
    char narrow[3 * TEXT_ROOM];
    int length = (int)FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                                     NULL, (DWORD)-number, 0, wide, TEXT_ROOM, NULL);
    while (length && wcschr(L". \r\n", wide[length - 1]))
        length--;
    length = WideCharToMultiByte(CP_UTF8, 0, wide, length, narrow, sizeof narrow, NULL, NULL);
    (void)snprintf(text, size, "%.*s%sWindows error %d", length, narrow, length ? ", " : "",
                   -number);
}

#else

void keel_describe_error_number(int number, char *text, size_t size)
{
    char buffer[TEXT_ROOM] = "";
#if defined(__GLIBC__) && defined(_GNU_SOURCE)
    const char *found = strerror_r(number, buffer, sizeof buffer);
#else
    const char *found = strerror_r(number, buffer, sizeof buffer) ? "unknown error" : buffer;
#endif
    (void)snprintf(text, size, "%s", found);
}

#endif
