// The language server without its input and output: bytes go in, and replies gather in `output`. It runs no script.
// Whoever owns it evaluates the documents that it asks for, and reports back.
#pragma once

#include "editors/lsp/workspace.h"

typedef enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } ServerState;

// Set up the workspace, and zero the rest.
typedef struct {
    Workspace workspace;
    Text input, output;
    ServerState state;
    bool has_exited;
    double evaluation_seconds; // how long one may take; set by `initialize`
    uint64_t edits;            // changes whenever an evaluation that is under way becomes worthless
    ARRAY(char *) stale;       // the uris of the documents to evaluate, the most urgent last
} Server;

void server_free(Server *server);
// Handles every message that these bytes complete.
void server_receive(Server *server, const char *bytes, size_t length);

// The document to evaluate next, or NULL. It stays the same until `edits` changes or server_evaluated is called.
const Document *server_next_stale(const Server *server);
// Publishes what is known so far of that document. Borrows {diagnostics, values}; the values, by name, are each
// {type, value, varies}.
void server_report(Server *server, const json_t *report);
void server_evaluated(Server *server);
