#include "tests/inspect/client.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PIECE = 1 << 16
};

void client_open(client *self, const keel_inspector_desc *desc)
{
    *self = (client){0};
    zoo_open(&self->zoo);
    test_allocator_init(&self->memory);
    keel_inspector_desc options = desc ? *desc : (keel_inspector_desc){0};
    options.allocator = &self->memory.allocator;
    self->inspector = keel_inspector_start(self->zoo.world, &options);
    REQUIRE(self->inspector);
    const char *address = keel_inspector_address(self->inspector), *start = "http://127.0.0.1:";
    REQUIRE(strncmp(address, start, strlen(start)) == 0);
    char *rest;
    self->port = (unsigned)strtoul(address + strlen(start), &rest, 10);
    REQUIRE(sscanf(rest, "/%63[0-9a-f]/", self->token) == 1);
}

void client_close(client *self)
{
    CHECK_OK(keel_ctx_status(self->zoo.world));
    CHECK_OK(keel_world_destroy(self->zoo.world));
    CHECK_OK(keel_inspector_stop(self->inspector));
    CHECK_EQUAL(self->memory.bytes, 0);
    json_decref(self->reply);
    free(self->response);
    free(self->text);
}

int client_connect(const client *self)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)self->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int opened = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(opened >= 0 && connect(opened, (struct sockaddr *)&address, sizeof address) == 0);
    return opened;
}

void client_send(int socket, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    REQUIRE(size >= 0);
    /* The server may refuse a request before it has read it all. */
    (void)send(socket, text, (size_t)size, MSG_NOSIGNAL);
    free(text);
}

void client_post(const client *self, int socket, const char *call, const char *body)
{
    client_send(socket,
                "POST /%s/api/%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\nContent-Length: %zu\r\n\r\n%s",
                self->token, call, self->port, strlen(body), body);
}

int client_receive(client *self, int socket)
{
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += got > 0 ? (size_t)got : 0) {
        do {
            if (keel_inspector_update(self->inspector) && self->run_frame)
                self->run_frame(self);
        } while (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1) == 0);
        char *grown = realloc(self->response, size + PIECE + 1);
        REQUIRE(grown);
        self->response = grown;
        got = recv(socket, self->response + size, PIECE, 0);
    }
    close(socket);
    self->response[size] = '\0';
    const char *body = strstr(self->response, "\r\n\r\n");
    json_decref(self->reply);
    self->reply = body ? json_loads(body, 0, NULL) : NULL;
    return body ? (int)strtol(self->response + strlen("HTTP/1.1 "), NULL, 10) : 0;
}

static void swap_quotes(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

int client_ask(client *self, const char *call, const char *format, ...)
{
    char body[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(body, sizeof body, format, arguments);
    va_end(arguments);
    swap_quotes(body, '\'', '"');
    int socket = client_connect(self);
    client_post(self, socket, call, body);
    return client_receive(self, socket);
}

json_t *client_at(const client *self, const char *path)
{
    json_t *at = self->reply;
    while (*path) {
        char key[64];
        size_t length = strcspn(path, "/");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        at = json_is_array(at) ? json_array_get(at, strtoul(key, NULL, 10))
                               : json_object_get(at, key);
        path += length + (path[length] == '/');
    }
    return at;
}

const char *client_text(client *self, const char *path)
{
    free(self->text);
    self->text = json_dumps(client_at(self, path), JSON_COMPACT | JSON_ENCODE_ANY);
    if (self->text)
        swap_quotes(self->text, '"', '\'');
    return self->text ? self->text : "missing";
}

const char *client_column(client *self, const char *key)
{
    static char column[1024];
    size_t used = 0;
    column[0] = '\0';
    for (size_t i = 0; i < json_array_size(client_at(self, "rows")) && used < sizeof column; i++) {
        char path[64];
        snprintf(path, sizeof path, "rows/%zu/%s", i, key);
        const char *name = json_string_value(client_at(self, path));
        used += (size_t)snprintf(column + used, sizeof column - used, "%s%s", i ? " " : "",
                                 name ? name : client_text(self, path));
    }
    return column;
}
