/* Output to the C library's streams. */
#include "base/error.h"

#include <errno.h>
#include <stdio.h>

keel_status keel_file_write(void *file, const void *bytes, size_t size)
{
    if (!file || (size && !bytes))
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "writing to a stream needs a FILE and the bytes");
    for (const unsigned char *next = bytes; size;) {
        errno = 0;
        size_t written = fwrite(next, 1, size, file);
        int number = errno;
        if (written < size && number != EINTR) {
            keel_error_set(KEEL_ERROR_IO, "cannot write: %s", keel_cause_of(number).text);
            errno = number;
            return KEEL_ERROR_IO;
        }
        next += written;
        size -= written;
    }
    return KEEL_OK;
}
