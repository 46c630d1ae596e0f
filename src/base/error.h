/* Setting, saving and passing on errors. */
#ifndef KEEL_SRC_BASE_ERROR_H
#define KEEL_SRC_BASE_ERROR_H

#include <keel/base.h>
#include <stdarg.h>

enum {
    KEEL_MESSAGE_SIZE = 1024
};

typedef struct keel_error {
    keel_status status;
    char message[KEEL_MESSAGE_SIZE];
} keel_error;

/* keel_error_set() for a constant status, in a form that shows the optimiser and the static
 * analyser what it returns. */
#define KEEL_FAIL(status, ...) (keel_error_set((status), __VA_ARGS__), (status))

/* Keeps a long path, and its stack frame, out of the short path that falls back on it. */
#define KEEL_OUT_OF_LINE __attribute__((noinline))

/* Unrolls the next loop, of at most eight iterations, also in builds below -O3. */
#define KEEL_UNROLLED _Pragma("GCC unroll 8")

/* Returns from the calling function if `call` fails. */
#define KEEL_TRY(call)                    \
    do {                                  \
        keel_status try_status_ = (call); \
        if (try_status_ != KEEL_OK)       \
            return try_status_;           \
    } while (0)

keel_status keel_error_set_list(keel_status status, const char *format, va_list arguments)
    KEEL_PRINTF_(2, 0);

/* The thread's count of failures. Take it just before a callback, to tell afterwards whether the
 * callback set a message. */
typedef struct keel_error_mark {
    uint64_t failures;
} keel_error_mark;

keel_error_mark keel_error_tell(void);

/* Returns what a callback returned. A failure keeps the message that the callback gave it, or else
 * gets one that says that `what` failed. */
keel_status keel_callback_result(keel_error_mark before, keel_status status, const char *what);

/* Returns the failure of a type's hook, with the names of the hook and the type before any message
 * that the hook set. */
keel_status keel_hook_failure(keel_error_mark before, keel_status status, const char *hook,
                              const char *type);

/* The first misuse that this thread has made of a call that takes no context, such as a random
 * draw, as static text; or null. Code that calls a user's function can check it afterwards. Valid
 * calls never touch it. */
extern _Thread_local const char *keel_first_mistake;

static inline void keel_mistake_note(const char *text)
{
    if (!keel_first_mistake)
        keel_first_mistake = text;
}

/* Starts to collect mistakes, and returns the argument for keel_mistakes_end(). The pairs of calls
 * may nest, and an outer pair does not see the mistakes of an inner one. */
static inline const char *keel_mistakes_begin(void)
{
    const char *outer = keel_first_mistake;
    keel_first_mistake = NULL;
    return outer;
}

/* Returns the first mistake since the matching keel_mistakes_begin(), or null. */
static inline const char *keel_mistakes_end(const char *outer)
{
    const char *mistake = keel_first_mistake;
    keel_first_mistake = outer;
    return mistake;
}

typedef struct keel_cause {
    char text[128];
} keel_cause;

/* The text of an error number (see platform/errors.h). Any thread. */
keel_cause keel_cause_of(int number);

/* Copies the calling thread's latest failure. */
void keel_error_save(keel_error *error);

/* Makes `error` the calling thread's latest failure, and returns its status. */
keel_status keel_error_raise(const keel_error *error);

#endif
