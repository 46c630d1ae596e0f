/* Platform: waking CivetWeb's threads, which look for a stop only every two seconds while they wait
 * on a socket. CivetWeb hands out no descriptors, so they are found by their address. Where there
 * is no /dev/fd, a stop takes those two seconds. */
#include "addons/inspect/server.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static bool is_on_port(int descriptor, unsigned port)
{
    struct sockaddr_in address = {0};
    int kind = 0;
    return getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
               0 &&
           address.sin_family == AF_INET && ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK &&
           ntohs(address.sin_port) == port &&
           getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &kind, &(socklen_t){sizeof kind}) == 0 &&
           kind == SOCK_STREAM;
}

void keel_inspect_shut_down_sockets(unsigned port)
{
    DIR *folder = opendir("/dev/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *end;
        int descriptor = (int)strtol(entry->d_name, &end, 10);
        if (*end || !is_on_port(descriptor, port))
            continue;
        /* CivetWeb may close it now, and the host reuse its number. A copy stays what it is. */
        int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        if (copy < 0)
            continue;
        if (is_on_port(copy, port))
            shutdown(copy, SHUT_RDWR);
        close(copy);
    }
    closedir(folder);
}
