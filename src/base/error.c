/* Each thread's latest failure. */
#include "base/error.h"

#include <stdio.h>
#include <string.h>

static _Thread_local keel_error latest;

const char *keel_error_message(void)
{
    return latest.message;
}

keel_status keel_error_status(void)
{
    return latest.status;
}

keel_status keel_error_set_list(keel_status status, const char *format, va_list arguments)
{
    /* Formatted aside, because an argument may be the present message. */
    char message[KEEL_MESSAGE_SIZE] = "";
    if (format && vsnprintf(message, sizeof message, format, arguments) < 0)
        message[0] = '\0';
    memcpy(latest.message, message, strlen(message) + 1);
    latest.status = status;
    return status;
}

keel_status keel_error_set(keel_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keel_error_set_list(status, format, arguments);
    va_end(arguments);
    return status;
}

void keel_error_save(keel_error *error)
{
    *error = latest;
}

keel_status keel_error_raise(const keel_error *error)
{
    latest = *error;
    return error->status;
}
