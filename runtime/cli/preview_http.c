// libmicrohttpd is loaded on demand, because it brings GnuTLS, which would slow the start of every command.
#include "runtime/cli/library.h"
#include "runtime/cli/preview.h"
#include "runtime/system/library.h"
#include "runtime/system/path.h"
#include "runtime/system/usage.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __APPLE__
#define HTTP_LIBRARY "libmicrohttpd.12.dylib"
#else
#define HTTP_LIBRARY "libmicrohttpd.so.12"
#endif

#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "              \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

enum { MOST_BODY_BYTES = 1 << 16, MOST_CONNECTIONS = 256, LONG_POLL_SECONDS = 20, IDLE_SECONDS = 60 };

#define HTTP_FUNCTIONS(X)                                                                                              \
    X(start_daemon)                                                                                                    \
    X(stop_daemon)                                                                                                     \
    X(get_fdset2)                                                                                                      \
    X(get_timeout)                                                                                                     \
    X(run)                                                                                                             \
    X(lookup_connection_value)                                                                                         \
    X(suspend_connection)                                                                                              \
    X(resume_connection)                                                                                               \
    X(create_response_from_buffer)                                                                                     \
    X(add_response_header)                                                                                             \
    X(queue_response)                                                                                                  \
    X(destroy_response)

// Named by their addresses. Ends with a row whose name is NULL.
extern const LibraryFile preview_files[];

typedef struct MHD_Connection Connection;
typedef struct MHD_Response Response;
typedef enum MHD_Result Result;

typedef struct {
    Connection *connection;
    Text body;
    double deadline; // for a long poll, by clock_seconds
    int version;     // when it began to wait
} Request;

struct PreviewServer {
    Preview *preview;
    int port;
    struct MHD_Daemon *daemon;
    ARRAY(Request *) waiting;
#define X(name) __typeof__(MHD_##name) *(name);
    HTTP_FUNCTIONS(X)
#undef X
};

// Replies

static Response *response_of(PreviewServer *server, const char *type, const char *bytes, size_t length) {
    Response *response = server->create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Content-Security-Policy", POLICY},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Cache-Control", "no-store"}};
    for (size_t i = 0; response && i < COUNT_OF(headers); i++)
        server->add_response_header(response, headers[i][0], headers[i][1]);
    return response;
}

static Result reply(PreviewServer *server, Request *request, unsigned status, Response *response) {
    if (!response) return MHD_NO;
    Result result = server->queue_response(request->connection, status, response);
    server->destroy_response(response);
    return result;
}

// Takes the JSON.
static Result reply_json(PreviewServer *server, Request *request, unsigned status, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT);
    Response *response = text ? response_of(server, "application/json", text, strlen(text)) : NULL;
    free(text);
    json_decref(json);
    return reply(server, request, status, response);
}

static Result refuse(PreviewServer *server, Request *request, unsigned status, const char *reason) {
    return reply_json(server, request, status, json_pack("{ss}", "error", reason));
}

// Requests

// -1 if it is missing, or is no whole number.
static int whole_argument(PreviewServer *server, Request *request, const char *name) {
    const char *text = server->lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    int number;
    return text && scan_count(&text, &number) && !*text ? number : -1;
}

// The request is handled again when the state has changed or its time is up.
static Result wait_for_change(PreviewServer *server, Request *request) {
    request->version = server->preview->version;
    array_push(&server->waiting, request);
    server->suspend_connection(request->connection);
    return MHD_YES;
}

static Result get_picture(PreviewServer *server, Request *request) {
    const PictureCache *cache = &server->preview->cache;
    const CachedPicture *picture = picture_cache_find(cache, whole_argument(server, request, "frame"));
    if (!picture) return refuse(server, request, MHD_HTTP_NOT_FOUND, "there is no picture of that frame");
    const char *type = picture->bytes[1] == 'P' ? "image/png" : "image/jpeg";
    Response *response = response_of(server, type, picture->bytes, picture->length);
    const char *const names[] = {"X-Scene", "X-Level", "X-Stamp"};
    int numbers[] = {cache->scene, picture->level, picture->stamp};
    for (size_t i = 0; response && i < COUNT_OF(names); i++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%d", numbers[i]);
        server->add_response_header(response, names[i], digits);
    }
    return reply(server, request, MHD_HTTP_OK, response);
}

static Result get_page(PreviewServer *server, Request *request, const char *path) {
    const LibraryFile *file = preview_files;
    while (file->name && strcmp(file->name, path) != 0) file++;
    if (!file->name) return refuse(server, request, MHD_HTTP_NOT_FOUND, "there is no such page");
    const char *extension = path_extension(path);
    const char *type = strcmp(extension, ".js") == 0    ? "text/javascript; charset=utf-8"
                       : strcmp(extension, ".css") == 0 ? "text/css; charset=utf-8"
                                                        : "text/html; charset=utf-8";
    return reply(server, request, MHD_HTTP_OK, response_of(server, type, file->text, strlen(file->text)));
}

static Result get(PreviewServer *server, Request *request, const char *path) {
    Preview *preview = server->preview;
    bool may_wait = clock_seconds() < request->deadline;
    if (strcmp(path, "/state") == 0) {
        if (may_wait && whole_argument(server, request, "after") == preview->version)
            return wait_for_change(server, request);
        return reply_json(server, request, MHD_HTTP_OK, preview_state(preview));
    }
    if (strcmp(path, "/curves") == 0) {
        if (may_wait && preview->awaits_curves) return wait_for_change(server, request);
        return reply_json(server, request, MHD_HTTP_OK, json_incref(preview->curves));
    }
    if (strcmp(path, "/picture") == 0) return get_picture(server, request);
    return get_page(server, request, strcmp(path, "/") == 0 ? "/preview.html" : path);
}

static Result post(PreviewServer *server, Request *request, const char *path) {
    const char *(*set)(Preview *, json_t *) = strcmp(path, "/view") == 0     ? preview_set_view
                                              : strcmp(path, "/params") == 0 ? preview_set_params
                                              : strcmp(path, "/camera") == 0 ? preview_set_camera
                                                                             : NULL;
    if (!set) return refuse(server, request, MHD_HTTP_NOT_FOUND, "there is no such setting");
    if (request->body.length > MOST_BODY_BYTES) return refuse(server, request, 413, "the request is too long");
    json_t *json = json_loadb(text_chars(&request->body), request->body.length, 0, NULL);
    const char *refusal = json_is_object(json) ? set(server->preview, json) : "the request is not a JSON object";
    json_decref(json);
    if (refusal) return refuse(server, request, MHD_HTTP_BAD_REQUEST, refusal);
    return reply_json(server, request, MHD_HTTP_OK, preview_state(server->preview));
}

static bool is_own_host(const PreviewServer *server, const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        char own[32];
        snprintf(own, sizeof own, "%s:%d", names[i], server->port);
        if (strcasecmp(host, own) == 0 || (server->port == 80 && strcasecmp(host, names[i]) == 0)) return true;
    }
    return false;
}

// Another site can make a browser send a request here, or point a name of its own at this machine.
static bool is_from_own_page(PreviewServer *server, Connection *connection) {
    const char *host = server->lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = server->lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return is_own_host(server, host) &&
           (!origin || (strncmp(origin, "http://", 7) == 0 && strcasecmp(origin + 7, host) == 0));
}

// Called after the headers, for each part of the body, and then until there is a reply.
static Result handle(void *context, Connection *connection, const char *path, const char *method, const char *version,
                     const char *part, size_t *part_length, void **state) {
    (void)version;
    PreviewServer *server = context;
    Request *request = *state;
    if (!request) {
        Request fresh = {.connection = connection, .deadline = clock_seconds() + LONG_POLL_SECONDS};
        *state = mem_copy(&fresh, 1, sizeof fresh);
        return MHD_YES;
    }
    if (*part_length) {
        if (request->body.length <= MOST_BODY_BYTES) text_add_bytes(&request->body, part, *part_length);
        *part_length = 0;
        return MHD_YES;
    }
    if (!is_from_own_page(server, connection))
        return refuse(server, request, MHD_HTTP_FORBIDDEN, "only the preview's own page may ask");
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0) return get(server, request, path);
    if (strcmp(method, "POST") == 0) return post(server, request, path);
    return refuse(server, request, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and POST are understood");
}

static void finish(void *context, Connection *connection, void **state, enum MHD_RequestTerminationCode reason) {
    (void)context, (void)connection, (void)reason;
    Request *request = *state;
    if (request) text_free(&request->body);
    free(request);
    *state = NULL;
}

// The server

static bool load_library(PreviewServer *server, Diags *diags) {
    void *library = library_open(HTTP_LIBRARY);
    bool is_whole = library != NULL;
#define X(name) is_whole = is_whole && library_find(library, "MHD_" #name, (void *)&server->name);
    HTTP_FUNCTIONS(X)
#undef X
    if (is_whole) return true;
    diag_error(diags, (Span){0}, "the preview needs `" HTTP_LIBRARY "`, which is not installed");
    return diag_hint(diags, "on Debian or Ubuntu, `make deps` installs it");
}

static bool start_listening(PreviewServer *server, int port, Diags *diags) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0)
        server->daemon = server->start_daemon(MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, server,
                                              MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, finish,
                                              NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                                              MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    server->port = ntohs(address.sin_port);
    if (server->daemon) return true;
    diag_error(diags, (Span){0}, "cannot listen on port %d: %s", port, strerror(errno));
    if (listener >= 0) close(listener);
    return port && diag_hint(diags, "without `--port`, a free one is chosen");
}

PreviewServer *preview_server_create(Preview *preview, int port, Diags *diags) {
    PreviewServer *server = mem_zeroed(1, sizeof *server);
    server->preview = preview;
    if (load_library(server, diags) && start_listening(server, port, diags)) return server;
    free(server);
    return NULL;
}

int preview_server_port(const PreviewServer *server) { return server->port; }

// True if any request has stopped waiting.
static bool wake_requests(PreviewServer *server) {
    size_t before = server->waiting.count;
    for (size_t i = before; i-- > 0;) {
        Request *request = server->waiting.items[i];
        if (request->version == server->preview->version && clock_seconds() < request->deadline) continue;
        server->resume_connection(request->connection);
        server->waiting.items[i] = array_pop(&server->waiting);
    }
    return server->waiting.count < before;
}

void preview_server_serve(PreviewServer *server, double seconds) {
    const PreviewWorker *worker = &server->preview->worker;
    fd_set reads, writes, faults;
    FD_ZERO(&reads);
    FD_ZERO(&writes);
    FD_ZERO(&faults);
    int highest = worker->socket;
    if (worker->process) FD_SET(worker->socket, &reads);
    if (wake_requests(server)) seconds = 0;
    server->get_fdset2(server->daemon, &reads, &writes, &faults, &highest, FD_SETSIZE);
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (server->get_timeout(server->daemon, &milliseconds) == MHD_YES)
        seconds = fmin(seconds, (double)milliseconds / 1000);
    select(highest + 1, &reads, &writes, &faults, &(struct timeval){.tv_usec = (int)(1e6 * fmin(seconds, 0.5))});
    server->run(server->daemon);
}

void preview_server_destroy(PreviewServer *server) {
    if (!server) return;
    for (size_t i = 0; i < server->waiting.count; i++) server->resume_connection(server->waiting.items[i]->connection);
    server->stop_daemon(server->daemon);
    array_free(&server->waiting);
    free(server);
}
