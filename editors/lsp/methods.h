// The requests that the server answers about documents. Each is a row of methods.def and a function.
#pragma once

#include "editors/lsp/workspace.h"

typedef enum {
    LSP_PARSE_ERROR = -32700,
    LSP_INVALID_REQUEST = -32600,
    LSP_METHOD_NOT_FOUND = -32601,
    LSP_INVALID_PARAMS = -32602,
    LSP_NOT_INITIALIZED = -32002,
    LSP_REQUEST_FAILED = -32803,
} LspError;

// What the server finds in the parameters before it calls a method.
typedef enum { NEEDS_NOTHING, NEEDS_DOCUMENT, NEEDS_POSITION } Needs;

typedef struct {
    Workspace *workspace;
    const json_t *params;
    const Document *document; // unless NEEDS_NOTHING
    uint32_t offset;          // with NEEDS_POSITION
    int error;                // an LspError, or 0
    Text message;
} Request;

// Makes the reply an error. Always returns NULL.
json_t *request_fail(Request *request, LspError error, const char *format, ...) PRINTF_LIKE(3);

// Each gives a new reference to its result. NULL stands for null.
#define METHOD(function, name, needs, capability, options) json_t *function(Request *request);
#include "editors/lsp/methods.def"
#undef METHOD
