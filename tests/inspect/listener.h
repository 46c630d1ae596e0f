/* Takes the timeout away from CivetWeb's listening thread, so that only a connection wakes it. */
#ifndef KEEL_TESTS_INSPECT_LISTENER_H
#define KEEL_TESTS_INSPECT_LISTENER_H

#include <stdatomic.h>

/* A test sets the first. The second is set once a listener waits with no timeout. */
extern atomic_bool listener_never_times_out, listener_is_waiting;

#endif
