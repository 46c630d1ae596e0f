/** @file
 * libkeel-inspect: shows a running world in a browser on the same machine.
 *
 *     keel_inspector *inspector = keel_inspector_start(world, NULL);
 *     puts(keel_inspector_address(inspector));
 *     while (playing)
 *         if (keel_inspector_update(inspector))
 *             keel_workload_run(frame);
 *     keel_inspector_stop(inspector);
 *
 * The server's threads never touch the world: keel_inspector_update() does all the looking and
 * editing. Every function here is for the thread that has the world, between runs. */
#ifndef KEEL_INSPECT_H
#define KEEL_INSPECT_H

#include <keel/world.h>

KEEL_BEGIN_C_

#define KEEL_MAX_INSPECTOR_REQUEST 65536 /**< Bytes in the body of one request. */
#define KEEL_MAX_INSPECTOR_CONNECTIONS 8 /**< Connections that are served at once. */

/** A server for one world. */
typedef struct keel_inspector keel_inspector;

/** Options of an inspector. */
typedef struct keel_inspector_desc {
    size_t struct_size; /**< As in every descriptor. */
    /** Null for the default. Requests and replies come from malloc(), as CivetWeb's memory does. */
    const keel_allocator *allocator;
    const char *title;    /**< What the page calls the world; null for "Keel". It is copied. */
    size_t history_bytes; /**< The most memory for earlier frames; 0 keeps none. */
    /** Runs one frame, as the host does when keel_inspector_update() returns true. Giving it lets
     * the page replay a frame of the history, which calls the systems again. */
    keel_status (*replay)(void *user, keel_world *world);
    void *user;     /**< Passed to `replay`. */
    unsigned port;  /**< On 127.0.0.1; 0 for any that is free. */
    bool read_only; /**< Refuses every request that would change the world. */
    bool paused;    /**< Starts paused, before the first frame. */
} keel_inspector_desc;

/** Starts to serve a world on the loopback interface, or returns null. `desc` may be null. */
KEEL_API keel_inspector *keel_inspector_start(keel_world *world, const keel_inspector_desc *desc);

/** The page's address, or null for null. Its random token is all that a request needs, so keep it
 * private. The text lasts until the inspector stops. */
KEEL_API const char *keel_inspector_address(const keel_inspector *inspector);

/** Answers the requests that wait, for about 2 ms or 8 while paused, and says whether to run a
 * frame now: false while the page has paused the world. Call it once before each frame, and go on
 * calling it while it returns false. It never waits for a client. For null it returns true. */
KEEL_API bool keel_inspector_update(keel_inspector *inspector);

/** Closes the port and frees the inspector, which a silent client delays by up to two seconds. It
 * does not use the world, which may be gone. Null is allowed. It is refused inside
 * keel_inspector_desc::replay. */
KEEL_API keel_status keel_inspector_stop(keel_inspector *inspector);

KEEL_END_C_

#endif
