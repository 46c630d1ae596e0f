/* Each thread's latest failure. */
#include "base/error.h"

#include "platform/errors.h"

#include <stdio.h>
#include <string.h>

static _Thread_local keel_error latest;
static _Thread_local uint64_t failures;
_Thread_local const char *keel_first_mistake;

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
    /* Formatted in a separate buffer, because an argument may be the current message. */
    char message[KEEL_MESSAGE_SIZE] = "";
    if (format && vsnprintf(message, sizeof message, format, arguments) < 0)
        message[0] = '\0';
    memcpy(latest.message, message, strlen(message) + 1);
    latest.status = status;
    failures++;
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

keel_error_mark keel_error_tell(void)
{
    return (keel_error_mark){failures};
}

static bool is_explained(keel_error_mark before, keel_status status)
{
    return failures != before.failures && latest.status == status;
}

keel_status keel_callback_result(keel_error_mark before, keel_status status, const char *what)
{
    if (status == KEEL_OK || is_explained(before, status))
        return status;
    return keel_error_set(status, "%s failed", what);
}

keel_status keel_hook_failure(keel_error_mark before, keel_status status, const char *hook,
                              const char *type)
{
    bool explained = is_explained(before, status);
    return keel_error_set(status, "the %s hook of '%s' failed%s%s", hook, type,
                          explained ? ": " : "", explained ? latest.message : "");
}

keel_cause keel_cause_of(int number)
{
    keel_cause cause;
    keel_describe_error_number(number, cause.text, sizeof cause.text);
    return cause;
}

void keel_error_save(keel_error *error)
{
    *error = latest;
}

keel_status keel_error_raise(const keel_error *error)
{
    latest = *error;
    failures++;
    return error->status;
}
