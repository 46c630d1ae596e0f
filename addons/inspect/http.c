/* One request, on a web thread: the checks that it must pass, and its reply. */
#include "addons/inspect/server.h"

#include <civetweb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 16
};

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_NO_LENGTH = 411,
    HTTP_TOO_LARGE = 413,
    HTTP_UNAVAILABLE = 503
};

/* Each function that replies returns the status, which tells CivetWeb to do nothing more. */
static int send_text(struct mg_connection *connection, int status, const char *type,
                     const char *text)
{
    size_t size = strlen(text);
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\n"
              "Content-Type: %s; charset=utf-8\r\n"
              "Content-Length: %zu\r\n"
              "Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; "
              "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
              "form-action 'none'; frame-ancestors 'none'\r\n"
              "Referrer-Policy: no-referrer\r\n"
              "X-Content-Type-Options: nosniff\r\n"
              "Cache-Control: no-store\r\n"
              "Connection: close\r\n\r\n",
              status, mg_get_response_code_text(connection, status), type, size);
    mg_write(connection, text, size);
    return status;
}

static int send_json(struct mg_connection *connection, int status, const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    status = send_text(connection, text ? status : HTTP_UNAVAILABLE, "application/json",
                       text ? text : "{\"error\":\"the inspector is out of memory\"}");
    free(text);
    return status;
}

static int refuse(struct mg_connection *connection, int status, const char *why)
{
    json_t *json = json_pack("{so}", "error", keel_inspect_text(why));
    status = send_json(connection, status, json);
    json_decref(json);
    return status;
}

/* Compares in constant time, so that timing does not reveal the token. */
static bool has_token(const keel_inspect_server *server, const char *path)
{
    if (strlen(path) < 1 + KEEL_INSPECT_TOKEN_LENGTH || path[0] != '/')
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < KEEL_INSPECT_TOKEN_LENGTH; i++)
        difference |= (unsigned char)(path[1 + i] ^ server->token[i]);
    return difference == 0;
}

static bool is_this_server(const char *text, const char *scheme, int port)
{
    static const char *const hosts[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; text && i < sizeof hosts / sizeof *hosts; i++) {
        char own[48];
        snprintf(own, sizeof own, "%s%s:%d", scheme, hosts[i], port);
        if (strcmp(text, own) == 0)
            return true;
    }
    return false;
}

static int answer(keel_inspect_server *server, struct mg_connection *connection, const char *name,
                  const json_t *request)
{
    keel_inspect_job job = {.name = name, .call = {.request = request, .reply = json_object()}};
    if (!job.call.reply)
        return send_json(connection, HTTP_UNAVAILABLE, NULL);
    keel_inspect_server_wait(server, &job);
    if (job.done && job.status == KEEL_OK && job.call.finish)
        job.call.finish(&job.call);
    free(job.call.work);
    int status;
    if (!job.done)
        status =
            refuse(connection, HTTP_UNAVAILABLE, "the host is not calling keel_inspector_update()");
    else if (job.status == KEEL_OK)
        status = send_json(connection, HTTP_OK, job.call.out_of_memory ? NULL : job.call.reply);
    else
        status = refuse(connection, HTTP_BAD_REQUEST, job.message);
    json_decref(job.call.reply);
    return status;
}

/* Jansson recurses 2,048 levels deep, which is more than the stacks of CivetWeb's threads hold. */
static bool is_shallow(const char *text, size_t size)
{
    long depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < size && depth <= MOST_DEPTH; i++)
        if (quoted && text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    return depth <= MOST_DEPTH;
}

static int serve_call(keel_inspect_server *server, struct mg_connection *connection,
                      const char *name)
{
    long long size = mg_get_request_info(connection)->content_length;
    if (size < 0)
        return refuse(connection, HTTP_NO_LENGTH, "a call needs a Content-Length");
    if (size > KEEL_MAX_INSPECTOR_REQUEST)
        return refuse(connection, HTTP_TOO_LARGE, "the request is over KEEL_MAX_INSPECTOR_REQUEST");
    char *body = malloc((size_t)size + 1);
    if (!body)
        return send_json(connection, HTTP_UNAVAILABLE, NULL);
    bool readable =
        mg_read(connection, body, (size_t)size) == size && is_shallow(body, (size_t)size);
    json_t *request =
        readable ? json_loadb(body, (size_t)size, JSON_REJECT_DUPLICATES, NULL) : NULL;
    free(body);
    int status = json_is_object(request)
                     ? answer(server, connection, name, request)
                     : refuse(connection, HTTP_BAD_REQUEST,
                              "the request is not a JSON object, or is nested too deeply");
    json_decref(request);
    return status;
}

int keel_inspect_serve(struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    keel_inspect_server *server = info->user_data;
    const char *origin = mg_get_header(connection, "Origin");
    if (!is_this_server(mg_get_header(connection, "Host"), "", info->server_port) ||
        (origin && !is_this_server(origin, "http://", info->server_port)))
        return refuse(connection, HTTP_FORBIDDEN, "the request is from or for another site");
    if (!info->local_uri || !has_token(server, info->local_uri))
        return refuse(connection, HTTP_FORBIDDEN, "the address lacks this inspector's token");

    const char *path = info->local_uri + 1 + KEEL_INSPECT_TOKEN_LENGTH;
    bool is_call = strncmp(path, "/api/", 5) == 0;
    if (!is_call && strcmp(path, "/") != 0)
        return refuse(connection, HTTP_NOT_FOUND, "the page's address ends with the token and '/'");
    if (strcmp(info->request_method, is_call ? "POST" : "GET") != 0)
        return refuse(connection, HTTP_WRONG_METHOD, "the page takes GET, and calls take POST");
    return is_call ? serve_call(server, connection, path + 5)
                   : send_text(connection, HTTP_OK, "text/html", (const char *)keel_inspect_page);
}
