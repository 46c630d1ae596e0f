/* Checks on descriptors and names. */
#include "base/check.h"

#include "base/error.h"

#include <string.h>

enum {
    LARGEST_DESCRIPTOR = 4096
};

keel_status keel_desc_read(void *ours, size_t size, size_t first_size, const void *theirs,
                           const char *what)
{
    memset(ours, 0, size);
    if (!theirs)
        return KEEL_OK;
    size_t given;
    memcpy(&given, theirs, sizeof given);
    if (given == 0)
        given = first_size;
    if (given < first_size || given > LARGEST_DESCRIPTOR)
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "%s has struct_size %zu: set it to sizeof(%s), or 0",
                         what, given, what);
    for (size_t i = size; i < given; i++)
        if (((const unsigned char *)theirs)[i])
            return KEEL_FAIL(KEEL_ERROR_ARGUMENT,
                             "%s sets a field of a later release of Keel: upgrade the library",
                             what);
    memcpy(ours, theirs, given < size ? given : size);
    return KEEL_OK;
}

keel_status keel_name_check(const char *name, const char *what)
{
    if (!name || !name[0])
        return KEEL_FAIL(KEEL_ERROR_ARGUMENT, "a %s needs a name", what);
    if (strnlen(name, KEEL_MAX_NAME + 1) > KEEL_MAX_NAME)
        return KEEL_FAIL(KEEL_ERROR_LIMIT, "the %s name '%.40s...' is longer than %d bytes", what,
                         name, KEEL_MAX_NAME);
    return KEEL_OK;
}
