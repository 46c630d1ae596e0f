/** @file
 * What every part of Keel shares: errors, the allocator and the rule for descriptors.
 *
 * **Errors.** A call that fails returns a keel_status other than KEEL_OK, or null where it returns
 * a pointer or a handle, and changes nothing. keel_error_message() then says why. Keel never
 * aborts, exits or prints.
 *
 * **Descriptors.** A struct named `keel_..._desc` is filled with zeros for the defaults. Its first
 * field, `struct_size`, lets later releases add fields: set it to the struct's `sizeof`, or leave
 * it 0 to mean the fields that the struct had when it was first released. Any later field is then
 * ignored. KEEL_DESC() sets it. */
#ifndef KEEL_BASE_H
#define KEEL_BASE_H

#include <keel/detail/export.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

KEEL_BEGIN_C_

/** The longest name of a type, field, system, label or workload, in bytes. */
#define KEEL_MAX_NAME 255

/** The most threads in a pool, and so for a world. */
#define KEEL_MAX_THREADS 1024

/** How a call ended. */
typedef enum keel_status {
    KEEL_OK = 0,             /**< It worked. */
    KEEL_ERROR_ARGUMENT = 1, /**< An argument is null, out of range or contradicts another. */
    KEEL_ERROR_MEMORY = 2,   /**< The allocator refused. */
    KEEL_ERROR_LIMIT = 3,    /**< A stated limit would be passed. */
    KEEL_ERROR_ENTITY = 4,   /**< The entity is null or dead. */
    KEEL_ERROR_MISSING = 5,  /**< The component, unique, label or name is not there. */
    KEEL_ERROR_ACCESS = 6,   /**< The system did not declare this access. */
    KEEL_ERROR_BUSY = 7,     /**< Not now: a run, a loop or a hook is using it. */
    KEEL_ERROR_TYPE = 8,     /**< A type's layout disagrees, or does not say enough for this job. */
    KEEL_ERROR_CONFLICT = 9, /**< It contradicts what exists: a name, a group or a cycle. */
    KEEL_ERROR_SYSTEM = 10,  /**< A system or callback reported failure. */
    KEEL_ERROR_IO = 11,      /**< Reading or writing failed. */
    KEEL_ERROR_FORMAT = 12,  /**< A file or buffer is malformed, corrupt or too new. */
    KEEL_ERROR_THREAD = 13   /**< A thread could not start, or was lost in a fork. */
} keel_status;

/** Why the calling thread's latest failed call failed; empty if none has. Never null. The text
 * lives until that thread's next failure. */
KEEL_API const char *keel_error_message(void);

/** The status of the calling thread's latest failed call, for calls that return null. */
KEEL_API keel_status keel_error_status(void);

/** Records a failure as Keel's own calls do, and returns `status`. It is for callbacks and for
 * libraries built on Keel. The arguments may include keel_error_message(). Any thread. */
KEEL_API keel_status keel_error_set(keel_status status, const char *format, ...) KEEL_PRINTF_(2, 3);

/** Where a world, a pool or another owner gets its memory. Its functions are called from any
 * thread, also at the same time. The owner copies this struct. */
typedef struct keel_allocator {
    /** Returns `size` bytes (never 0) aligned to `align` (a power of two), or null. */
    void *(*allocate)(void *user, size_t size, size_t align);
    /** Frees a block, given the size and alignment that it was allocated with. */
    void (*release)(void *user, void *block, size_t size, size_t align);
    /** Optional. Moves a block to one of `new_size`, or returns null and leaves it as it was. */
    void *(*resize)(void *user, void *block, size_t size, size_t new_size, size_t align);
    void *user; /**< Passed to the three functions. */
} keel_allocator;

/** Receives output piece by piece. Returns KEEL_OK, or a failure that ends the output. */
typedef keel_status (*keel_write_fn)(void *user, const void *bytes, size_t size);

/** A keel_write_fn whose `file` is a `FILE *`. A failed write also sets `errno`. The stream may
 * hold bytes back, so also check the result of flushing or closing it. On Windows, open it in
 * binary mode. Any thread may call it. */
KEEL_API keel_status keel_file_write(void *file, const void *bytes, size_t size);

KEEL_END_C_

#endif
