/* The version that the library was built as. */
#include <keel/version.h>

#define QUOTE(number) #number
#define TEXT(number) QUOTE(number)

int keel_version(void)
{
    return KEEL_VERSION;
}

const char *keel_version_text(void)
{
    return TEXT(KEEL_VERSION_MAJOR) "." TEXT(KEEL_VERSION_MINOR) "." TEXT(KEEL_VERSION_PATCH);
}
