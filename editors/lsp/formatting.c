// Formatting, as one edit of the lines that change.
#include "editors/lsp/methods.h"
#include "lang/format.h"

static json_t *edits_between(const Source *before, const Text *after) {
    const char *old = before->text, *new = text_chars(after);
    size_t start = 0, old_end = before->length, new_end = after->length;
    while (start < old_end && start < new_end && old[start] == new[start]) start++;
    if (start == old_end && start == new_end) return json_array();
    while (start && old[start - 1] != '\n') start--;
    while (old_end > start && new_end > start && old[old_end - 1] == new[new_end - 1]) old_end--, new_end--;
    while (old_end < before->length && old[old_end] != '\n') old_end++, new_end++;
    Span span = {before->base + (uint32_t)start, before->base + (uint32_t)old_end};
    return json_pack("[{soso}]", "range", source_range(before, span), "newText",
                     lsp_string(new + start, new_end - start));
}

json_t *lsp_formatting(Request *request) {
    const Source *source = request->document->source;
    Diags diags = {0};
    Text tidy = {0};
    json_t *edits =
        format_source(source, request->workspace->limits, &diags, &tidy) ? edits_between(source, &tidy) : NULL;
    text_free(&tidy);
    diags_free(&diags);
    return edits;
}
