#include "lang/format.h"
#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/loader.h"
#include "runtime/cli/terminal.h"
#include "runtime/system/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// A Source does not remember how it was saved, so this asks the file's first line.
static bool uses_crlf(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    int byte = getc(file);
    while (byte != EOF && byte != '\r' && byte != '\n') byte = getc(file);
    fclose(file);
    return byte == '\r';
}

static bool rewrite(const char *path, const Text *text, Diags *diags) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        diag_error(diags, (Span){0}, "cannot rewrite `%s`: it is not a regular file", path);
        return diag_hint(diags, "`anim fmt -` formats standard input");
    }
    bool is_crlf = uses_crlf(path);
    AtomicFile file;
    if (atomic_open(&file, path)) {
        for (size_t i = 0; i < text->length; i++) {
            if (is_crlf && text->chars[i] == '\n') putc('\r', file.stream);
            putc(text->chars[i], file.stream);
        }
        if (atomic_commit(&file)) return true;
    }
    return diag_error(diags, (Span){0}, "cannot write `%s`: %s", path, strerror(errno));
}

static bool deliver(const Options *options, const char *path, const Source *source, const Text *text, Diags *diags) {
    bool is_formatted = strcmp(source->text, text_chars(text)) == 0;
    if (options->check) {
        if (!is_formatted) puts(source->path);
        return is_formatted;
    }
    if (strcmp(path, "-") != 0) return is_formatted || rewrite(path, text, diags);
    fputs(text_chars(text), stdout);
    return true;
}

static bool format_file(const Options *options, const char *path) {
    Sources sources = {0};
    Diags diags = {0};
    Text text = {0};
    Loader loader = {.sources = &sources, .diags = &diags, .limits = &options->limits};
    const Source *source = loader_open(&loader, path);
    bool done = source && format_source(source, &options->limits, &diags, &text) &&
                deliver(options, path, source, &text, &diags);
    terminal_show(&diags, &sources);
    text_free(&text);
    loader_free(&loader);
    diags_free(&diags);
    sources_free(&sources);
    return done;
}

static bool format_files(const Options *options) {
    bool done = true;
    for (size_t i = 0; i < options->operands.count && !interrupt_signal; i++)
        done &= format_file(options, options->operands.items[i]);
    return done;
}

const Command fmt_command = {
    .name = "fmt",
    .summary = "tidy the indentation and spacing of scripts",
    .details = "Rewrites each script in the standard style, keeping its line breaks and comments. A file with a\n"
               "syntax error is left as it is. With `-`, formats standard input to standard output.",
    .syntax = {.operand = "FILE", .repeats = true, .flags = FLAGS_SOURCE | FLAGS_FORMAT},
    .run = format_files,
};
