/* What the inspector's parts share. All of it belongs to the host's thread. */
#ifndef KEEL_ADDONS_INSPECT_INSPECTOR_H
#define KEEL_ADDONS_INSPECT_INSPECTOR_H

#include <keel/inspect.h>

/* Returns from the calling function if `call` fails. */
#define KEEL_INSPECT_TRY(call)            \
    do {                                  \
        keel_status try_status_ = (call); \
        if (try_status_ != KEEL_OK)       \
            return try_status_;           \
    } while (0)

/* These are macros, so that the static analyser can see which status they give. */
#define KEEL_INSPECT_FAIL(status, ...) (keel_error_set((status), __VA_ARGS__), (status))
#define KEEL_INSPECT_NO_MEMORY \
    KEEL_INSPECT_FAIL(KEEL_ERROR_MEMORY, "the inspector is out of memory")

struct keel_inspector {
    keel_world *world;
    keel_inspector_desc desc; /* Its allocator and title point to the copies below. */
    keel_allocator allocator;
    char title[KEEL_MAX_NAME + 1];
    uint64_t revision;  /* Grows whenever the world may have changed. */
    bool answering;     /* An update is under way, and may have called the host back. */
    bool needs_cleanup; /* A page may have left listings or recordings behind. */
    struct keel_inspect_listings *listings; /* Or null. */
    struct json_t *recordings; /* Or null. By workload: when a page last asked, or 0 if stopped. */
    struct keel_inspect_server *server;
    struct keel_inspect_control *control;
};

/* Zeroed memory from the inspector's allocator; or null, with the error set. */
void *keel_inspect_allocate(keel_inspector *inspector, size_t size);

/* Null is allowed. */
void keel_inspect_release(keel_inspector *inspector, void *block, size_t size);

/* Seconds on a clock that never goes back. */
double keel_inspect_now(void);

#endif
