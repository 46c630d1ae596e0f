/* Replaces the C library's poll() for the whole test program. The listener's timeout is fixed when
 * CivetWeb is compiled, and --wrap does not reach into a shared library. */

/* Hides the header's poll(), which _FORTIFY_SOURCE defines inline. */
#define poll hidden_poll /* NOLINT(readability-identifier-naming) */
#include <poll.h>
#undef poll

#include "tests/inspect/listener.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <time.h>

atomic_bool listener_never_times_out, listener_is_waiting;

__attribute__((visibility("default"))) int poll(struct pollfd *sockets, nfds_t count,
                                                int milliseconds);

int poll(struct pollfd *sockets, nfds_t count, int milliseconds)
{
    int is_listener = 0;
    if (count && atomic_load(&listener_never_times_out))
        (void)getsockopt(sockets[0].fd, SOL_SOCKET, SO_ACCEPTCONN, &is_listener,
                         &(socklen_t){sizeof is_listener});
    if (is_listener)
        atomic_store(&listener_is_waiting, true);
    const struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    return ppoll(sockets, count, is_listener || milliseconds < 0 ? NULL : &timeout, NULL);
}
