#include "editors/lsp/server.h"

#include "editors/lsp/diagnostics.h"
#include "editors/lsp/framing.h"
#include "editors/lsp/methods.h"

#include <math.h>
#include <string.h>

#define USUAL_SECONDS 4.0
#define MOST_SECONDS 3600.0

enum { SYNC_INCREMENTAL = 2, MESSAGE_ERROR = 1 };

typedef struct {
    json_t *(*function)(Request *request);
    const char *name;
    Needs needs;
    const char *capability, *options;
} Method;

static const Method methods[] = {
#define METHOD(function, name, needs, capability, options) {function, name, needs, capability, options},
#include "editors/lsp/methods.def"
#undef METHOD
};

json_t *request_fail(Request *request, LspError error, const char *format, ...) {
    request->error = error;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&request->message, format, arguments);
    va_end(arguments);
    return NULL;
}

// Takes the parameters.
static void notify(Server *server, const char *method, json_t *params) {
    framing_add(&server->output, json_pack("{ssssso}", "jsonrpc", "2.0", "method", method, "params", params));
}

// Diagnostics

// Takes the list.
static void publish(Server *server, const Document *document, json_t *list) {
    notify(server, "textDocument/publishDiagnostics",
           json_pack("{sssIso}", "uri", document->uri, "version", document->version, "diagnostics", list));
}

static void unmark(Server *server, const char *uri) {
    size_t kept = 0;
    for (size_t i = 0; i < server->stale.count; i++) {
        if (strcmp(server->stale.items[i], uri) == 0)
            free(server->stale.items[i]);
        else
            server->stale.items[kept++] = server->stale.items[i];
    }
    server->stale.count = kept;
}

static void mark_stale(Server *server, const Document *document) {
    server->edits++;
    unmark(server, document->uri);
    if (!document->syntax.error_count && !document->source->is_library)
        array_push(&server->stale, mem_string(document->uri));
}

// Any file may be among what a document imports.
static void mark_importers(Server *server) {
    for (size_t i = 0; i < server->workspace.open.count; i++) {
        const Document *document = server->workspace.open.items[i];
        const Ast *item = document->tree->items.first;
        while (item && item->kind != AST_IMPORT) item = item->next;
        if (item) mark_stale(server, document);
    }
}

const Document *server_next_stale(const Server *server) {
    if (server->state != SERVER_RUNNING || !server->stale.count) return NULL;
    return workspace_find(&server->workspace, array_last(&server->stale));
}

void server_report(Server *server, const json_t *report) {
    const Document *document = server_next_stale(server);
    if (!document) return;
    json_t *values = json_object_get(report, "values");
    if (json_object_update(json_object_get(server->workspace.values, document->uri), values) != 0 && values)
        json_object_set(server->workspace.values, document->uri, values);
    publish(server, document, json_incref(json_object_get(report, "diagnostics")));
}

void server_evaluated(Server *server) { free(array_pop(&server->stale)); }

// Documents

static json_t *document_field(const Request *request, const char *name) {
    return json_object_get(json_object_get(request->params, "textDocument"), name);
}

// One that is not open is read from disk if `may_read`.
static bool find_document(Request *request, bool may_read) {
    const char *uri = json_string_value(document_field(request, "uri"));
    request->document = uri ? workspace_find(request->workspace, uri) : NULL;
    char *path = uri && !request->document && may_read ? uri_to_path(uri) : NULL;
    if (path) request->document = workspace_file(request->workspace, path);
    free(path);
    if (!request->document) request_fail(request, LSP_INVALID_PARAMS, "`textDocument.uri` names no open document");
    return request->document != NULL;
}

static void put(Server *server, const Request *request, const char *text, size_t length) {
    Workspace *workspace = &server->workspace;
    const Document *document = workspace_put(workspace, json_string_value(document_field(request, "uri")), text, length,
                                             json_integer_value(document_field(request, "version")));
    publish(server, document,
            diagnostics_json(workspace, document, &document->syntax, &document->sources, document->source));
    mark_importers(server);
    mark_stale(server, document);
}

static void did_open(Server *server, Request *request) {
    const json_t *text = document_field(request, "text");
    if (json_is_string(document_field(request, "uri")) && json_is_string(text))
        put(server, request, json_string_value(text), json_string_length(text));
    else
        request_fail(request, LSP_INVALID_PARAMS, "`textDocument` needs a `uri` and a `text`");
}

static bool apply_change(Text *text, const json_t *change) {
    const json_t *inserted = json_object_get(change, "text"), *range = json_object_get(change, "range");
    Sources sources = {0};
    const Source *source = sources_add(&sources, "", text_chars(text), text->length, false);
    bool is_sound = source && json_is_string(inserted);
    Span span = is_sound ? (Span){source->base, source->base + source->length} : (Span){0};
    if (is_sound && range && !json_is_null(range))
        is_sound = source_offset(source, json_object_get(range, "start"), &span.start) &&
                   source_offset(source, json_object_get(range, "end"), &span.end) && span.start <= span.end;
    if (is_sound) {
        text->length = 0;
        text_add_bytes(text, source->text, span.start - source->base);
        text_add_bytes(text, json_string_value(inserted), json_string_length(inserted));
        text_add_bytes(text, source->text + (span.end - source->base), source->base + source->length - span.end);
    }
    sources_free(&sources);
    return is_sound;
}

static void did_change(Server *server, Request *request) {
    if (!find_document(request, false)) return;
    const json_t *changes = json_object_get(request->params, "contentChanges");
    Text text = {0};
    text_add_bytes(&text, request->document->source->text, request->document->source->length);
    bool is_sound = json_is_array(changes);
    for (size_t i = 0; is_sound && i < json_array_size(changes); i++)
        is_sound = apply_change(&text, json_array_get(changes, i));
    if (is_sound)
        put(server, request, text_chars(&text), text.length);
    else
        request_fail(request, LSP_INVALID_PARAMS, "`contentChanges` must be a list of texts, each with a sound range");
    text_free(&text);
}

static void did_close(Server *server, Request *request) {
    if (!find_document(request, false)) return;
    publish(server, request->document, json_array());
    unmark(server, request->document->uri);
    workspace_close(&server->workspace, request->document->uri);
    server->edits++;
    mark_importers(server);
}

static void did_change_disk(Server *server, Request *request) {
    (void)request;
    for (size_t i = 0; i < server->workspace.open.count; i++) mark_stale(server, server->workspace.open.items[i]);
}

static const struct {
    const char *name;
    void (*function)(Server *server, Request *request);
} notifications[] = {
    {"textDocument/didOpen", did_open},
    {"textDocument/didChange", did_change},
    {"textDocument/didClose", did_close},
    {"textDocument/didSave", did_change_disk},
    {"workspace/didChangeWatchedFiles", did_change_disk},
};

// Requests

static void add_folder(Workspace *workspace, const json_t *uri) {
    char *path = json_is_string(uri) ? uri_to_path(json_string_value(uri)) : NULL;
    if (path) array_push(&workspace->folders, path);
}

static json_t *initialize(Server *server, Request *request) {
    if (server->state != SERVER_NEW) return request_fail(request, LSP_INVALID_REQUEST, "already initialized");
    server->state = SERVER_RUNNING;
    Workspace *workspace = &server->workspace;
    workspace->client = json_incref(json_object_get(request->params, "capabilities"));
    workspace->values = json_object();
    const json_t *folders = json_object_get(request->params, "workspaceFolders");
    for (size_t i = 0; i < json_array_size(folders); i++)
        add_folder(workspace, json_object_get(json_array_get(folders, i), "uri"));
    if (!workspace->folders.count) add_folder(workspace, json_object_get(request->params, "rootUri"));
    const json_t *options = json_object_get(request->params, "initializationOptions");
    double seconds = json_number_value(json_object_get(options, "evaluationSeconds"));
    server->evaluation_seconds = seconds > 0 ? fmin(seconds, MOST_SECONDS) : USUAL_SECONDS;

    json_t *capabilities = json_pack("{sss{sbsisb}}", "positionEncoding", "utf-16", "textDocumentSync", "openClose",
                                     true, "change", SYNC_INCREMENTAL, "save", true);
    for (const Method *method = methods; method < methods + COUNT_OF(methods); method++)
        if (method->capability)
            json_object_set_new(capabilities, method->capability, json_loads(method->options, JSON_DECODE_ANY, NULL));
    return json_pack("{sos{ss}}", "capabilities", capabilities, "serverInfo", "name", "anim");
}

static json_t *answer(Server *server, const char *name, Request *request) {
    if (strcmp(name, "initialize") == 0) return initialize(server, request);
    if (server->state == SERVER_NEW) return request_fail(request, LSP_NOT_INITIALIZED, "`initialize` must come first");
    if (server->state == SERVER_SHUT_DOWN)
        return request_fail(request, LSP_INVALID_REQUEST, "only `exit` may follow `shutdown`");
    if (strcmp(name, "shutdown") == 0) {
        server->state = SERVER_SHUT_DOWN;
        server->edits++;
        return NULL;
    }
    for (const Method *method = methods; method < methods + COUNT_OF(methods); method++) {
        if (strcmp(method->name, name) != 0) continue;
        if (method->needs != NEEDS_NOTHING && !find_document(request, true)) return NULL;
        if (method->needs == NEEDS_POSITION &&
            !document_offset(request->document, json_object_get(request->params, "position"), &request->offset))
            return request_fail(request, LSP_INVALID_PARAMS, "`position` needs a `line` and a `character`, from 0");
        return method->function(request);
    }
    return request_fail(request, LSP_METHOD_NOT_FOUND, "there is no method `%s`", name);
}

// Takes the result. `id` may be NULL.
static void reply(Server *server, json_t *id, const Request *request, json_t *result) {
    json_t *message = json_pack("{sssO}", "jsonrpc", "2.0", "id", id ? id : json_null());
    if (request->error) {
        json_t *text = lsp_string(text_chars(&request->message), request->message.length);
        json_object_set_new(message, "error", json_pack("{siso}", "code", request->error, "message", text));
    } else {
        json_object_set(message, "result", result ? result : json_null());
    }
    json_decref(result);
    framing_add(&server->output, message);
}

// A notification can have no reply, so what is wrong with it goes to the editor's log.
static void take_notice(Server *server, const char *name, Request *request) {
    if (strcmp(name, "exit") == 0) server->has_exited = true;
    for (size_t i = 0; i < COUNT_OF(notifications) && server->state == SERVER_RUNNING; i++)
        if (strcmp(notifications[i].name, name) == 0) notifications[i].function(server, request);
    if (request->error)
        notify(server, "window/logMessage",
               json_pack("{siss++}", "type", MESSAGE_ERROR, "message", name, ": ", text_chars(&request->message)));
}

static void handle(Server *server, const json_t *message, Request *request) {
    json_t *id = json_object_get(message, "id");
    const char *name = json_string_value(json_object_get(message, "method"));
    bool has_id = json_is_number(id) || json_is_string(id);
    request->params = json_object_get(message, "params");
    if (name && has_id) {
        reply(server, id, request, answer(server, name, request));
    } else if (name && !id) {
        take_notice(server, name, request);
    } else if (!json_object_get(message, "result") && !json_object_get(message, "error")) {
        request_fail(request, LSP_INVALID_REQUEST,
                     "a request is an object with a `method`, and a number or a string as its `id`");
        reply(server, has_id ? id : NULL, request, NULL);
    }
}

void server_receive(Server *server, const char *bytes, size_t length) {
    text_add_bytes(&server->input, bytes, length);
    while (!server->has_exited) {
        Request request = {.workspace = &server->workspace};
        json_t *message;
        if (!framing_take(&server->input, &message, &request.message)) break;
        if (message) {
            handle(server, message, &request);
        } else {
            request.error = LSP_PARSE_ERROR;
            reply(server, NULL, &request, NULL);
        }
        json_decref(message);
        text_free(&request.message);
        workspace_forget_read(&server->workspace);
    }
}

void server_free(Server *server) {
    while (server->stale.count) server_evaluated(server);
    array_free(&server->stale);
    text_free(&server->input);
    text_free(&server->output);
    workspace_free(&server->workspace);
}
