// Renames a symbol. The edits are first made to copies of the files, which are resolved again: if any name in them
// then means something else, the request is refused.
#include "editors/lsp/methods.h"
#include "editors/lsp/navigator.h"
#include "lang/lexer.h"
#include "runtime/system/path.h"

#include <string.h>

// Why it cannot be renamed, or NULL.
static const char *obstacle(const Mention *mention) {
    const Symbol *symbol = mention->symbol;
    if (!symbol) return "it is built in, or no definition of it is known";
    if (symbol->sort == SYMBOL_CHILDREN) return "it is built in";
    if (symbol->script->source->is_library) return "it belongs to the library";
    if (!symbol->script->tree) return "it belongs to a Lua file";
    if (symbol->sort == SYMBOL_FILE) return "it is a file";
    if (symbol->sort == SYMBOL_MODULE && !symbol->name[1]) return "its character tells the turtle what to do";
    return NULL;
}

// NULL if the request has failed.
static const Mention *mention_to_rename(Navigator *navigator, Request *request) {
    const Mention *mention = script_mention_at(navigator_read(navigator, request->document), request->offset);
    const char *reason = mention ? obstacle(mention) : NULL;
    if (!mention) request_fail(request, LSP_REQUEST_FAILED, "there is no name to rename here");
    if (reason) request_fail(request, LSP_REQUEST_FAILED, "cannot rename `%s`: %s", mention->name, reason);
    return reason ? NULL : mention;
}

json_t *lsp_prepare_rename(Request *request) {
    Navigator navigator;
    navigator_open(&navigator, request->workspace);
    const Mention *mention = mention_to_rename(&navigator, request);
    json_t *result = mention ? json_pack("{s:o, s:s}", "range", document_range(request->document, mention->span),
                                         "placeholder", mention->name)
                             : NULL;
    navigator_close(&navigator);
    return result;
}

// TOKEN_INVALID unless the text is just one token.
static TokenKind lex_word(const char *text, size_t length) {
    Sources sources = {0};
    const Source *source = sources_add(&sources, "", text, length, false);
    if (!source) return TOKEN_INVALID;
    Tokens tokens = lex(source);
    Token first = tokens.items[0];
    array_free(&tokens);
    sources_free(&sources);
    return token_length(&first) == length && !first.mistake ? first.kind : TOKEN_INVALID;
}

static bool check_spelling(Request *request, const Symbol *symbol, const char *name, size_t length) {
    TokenKind kind = lex_word(name, length);
    const char *problem = NULL;
    if (token_has(kind, KEYWORD))
        problem = "is a keyword";
    else if (kind != TOKEN_NAME && kind != TOKEN_KIND)
        problem = "is not a name: use letters, digits and `_`, and do not start with a digit";
    else if (symbol->sort == SYMBOL_MODULE)
        problem = length == 1 ? "is too short: one character may tell the turtle what to do" : NULL;
    else if (symbol->sort == SYMBOL_KIND && kind != TOKEN_KIND)
        problem = "cannot name a kind, which starts with a capital and a lower-case letter";
    else if (symbol->sort != SYMBOL_KIND && kind == TOKEN_KIND)
        problem = "starts with a capital and a lower-case letter, as only a kind does";
    if (problem) request_fail(request, LSP_REQUEST_FAILED, "`%s` %s", name, problem);
    return !problem;
}

typedef struct {
    Request *request;
    const Symbol *symbol;
    const char *name; // the new one
    Navigator before, after;
    Sources edited;
} Renaming;

// Gives a document's edits, and has `after` read the text that they make.
static json_t *edit_document(Renaming *renaming, const Document *document) {
    const Script *script = navigator_read(&renaming->before, document);
    const Source *source = document->source;
    json_t *edits = json_array();
    Text text = {0};
    uint32_t copied = source->base;
    for (size_t i = 0; i < script->mentions.count; i++) {
        Span span = script->mentions.items[i].span;
        if (script->mentions.items[i].symbol != renaming->symbol) continue;
        text_add_bytes(&text, document_text(document, copied), span.start - copied);
        text_add(&text, renaming->name);
        copied = span.end;
        json_array_append_new(
            edits, json_pack("{s:o, s:s}", "range", document_range(document, span), "newText", renaming->name));
    }
    text_add(&text, document_text(document, copied));
    const Source *edited = sources_add(&renaming->edited, source->path, text_chars(&text), text.length, false);
    if (edited) navigator_stand_in(&renaming->after, document, edited);
    text_free(&text);
    return edits;
}

static bool is_counterpart(const Renaming *renaming, const Symbol *before, const Symbol *after) {
    if (!before || !after) return before == after;
    return before->index == after->index &&
           navigator_document(&renaming->before, before->script) == navigator_document(&renaming->after, after->script);
}

static void check_meanings(Renaming *renaming, const Document *document) {
    Request *request = renaming->request;
    const Script *before = navigator_read(&renaming->before, document);
    const Script *after = navigator_read(&renaming->after, document);
    const char *file = path_name(document->source->path), *old_name = renaming->symbol->name;
    bool is_involved = before == renaming->symbol->script;
    for (size_t i = 0; i < before->mentions.count; i++) {
        const Symbol *symbol = before->mentions.items[i].symbol;
        is_involved |= symbol && symbol->script == renaming->symbol->script;
    }
    if (!is_involved) return;
    if (before->is_damaged) {
        request_fail(request, LSP_REQUEST_FAILED, "mend the syntax errors in %s first: they may hide a use of `%s`",
                     file, old_name);
        return;
    }
    if (after->repeat_count > before->repeat_count) {
        request_fail(request, LSP_REQUEST_FAILED, "`%s` is already defined there", renaming->name);
        return;
    }
    for (size_t i = 0; i < before->mentions.count; i++) {
        const Mention *mention = &before->mentions.items[i];
        bool is_last = i + 1 == before->mentions.count;
        if (i < after->mentions.count && is_counterpart(renaming, mention->symbol, after->mentions.items[i].symbol) &&
            (!is_last || after->mentions.count == before->mentions.count))
            continue;
        request_fail(request, LSP_REQUEST_FAILED, "renaming `%s` to `%s` would change what `%s` means at %s:%u",
                     old_name, renaming->name, mention->name, file,
                     (unsigned)sources_locate(&document->sources, mention->span.start).line);
        return;
    }
}

static json_t *rename_symbol(Renaming *renaming) {
    DocumentList reach = navigator_reach(&renaming->before, renaming->symbol), affected = {0};
    json_t *changes = json_object();
    for (size_t i = 0; i < reach.count; i++) {
        const Document *document = reach.items[i];
        const char *text = document->source->text;
        if (!strstr(text, renaming->symbol->name) && !strstr(text, renaming->name)) continue;
        array_push(&affected, document);
        json_t *edits = edit_document(renaming, document);
        if (json_array_size(edits)) json_object_set(changes, document->uri, edits);
        json_decref(edits);
    }
    for (size_t i = 0; i < affected.count && !renaming->request->error; i++)
        check_meanings(renaming, affected.items[i]);
    array_free(&reach);
    array_free(&affected);
    json_t *edit = renaming->request->error ? NULL : json_pack("{s:O}", "changes", changes);
    json_decref(changes);
    return edit;
}

json_t *lsp_rename(Request *request) {
    const json_t *name = json_object_get(request->params, "newName");
    if (!json_is_string(name)) return request_fail(request, LSP_INVALID_PARAMS, "`newName` must be a string");
    Renaming renaming = {.request = request, .name = json_string_value(name)};
    navigator_open(&renaming.before, request->workspace);
    navigator_open(&renaming.after, request->workspace);
    const Mention *mention = mention_to_rename(&renaming.before, request);
    json_t *edit = NULL;
    if (mention && check_spelling(request, mention->symbol, renaming.name, json_string_length(name))) {
        renaming.symbol = mention->symbol;
        edit = rename_symbol(&renaming);
    }
    navigator_close(&renaming.before);
    navigator_close(&renaming.after);
    sources_free(&renaming.edited);
    return edit;
}
