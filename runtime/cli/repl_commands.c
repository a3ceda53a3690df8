// The commands that start with a colon, and the printing of an entry's value.
#include "editors/catalogue.h"
#include "runtime/cli/describe.h"
#include "runtime/cli/doc.h"
#include "runtime/cli/render.h"
#include "runtime/cli/repl.h"
#include "runtime/cli/save.h"
#include "runtime/cli/show.h"
#include "runtime/cli/terminal.h"
#include "runtime/system/usage.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#define BLANKS " \t\r\n"
enum { HELP_COLUMN = 21 };

static void print_value(Repl *repl, Value value) {
    if (repl_is_nothing(value)) return;
    Text text = {0};
    describe_value(repl->session->vm, value, terminal_width(), repl_duration(repl), &text);
    fputs(text_chars(&text), stdout);
    text_free(&text);
}

static bool enter(Repl *repl, const char *text) {
    Value value;
    if (!repl_enter(repl, text, &value)) return false;
    print_value(repl, value);
    return true;
}

// Without an expression, pictures the scene so far.
static bool picture(Repl *repl, const char *expression, bool (*draw)(Session *, Value)) {
    Value value;
    if (!(*expression ? repl_evaluate(repl, expression, &value) : repl_scene(repl, &value))) return false;
    session_report(repl->session);
    bool done = draw(repl->session, value);
    value_release(repl->session->vm, value);
    return done;
}

static bool command_show(Repl *repl, const char *operand) { return picture(repl, operand, show_value); }
static bool command_play(Repl *repl, const char *operand) { return picture(repl, operand, play_value); }

static void catalogue_scope(Catalogue *catalogue, const Repl *repl) {
    const Limits *limits = &repl->options->limits;
    const Program *scope = &repl->entries->scope;
    doc_add_standard_names(catalogue);
    for (size_t i = 0; i < scope->imports.count; i++)
        if (scope->imports.items[i].is_open)
            catalogue_add_source(catalogue, scope->imports.items[i].program->source, "imported", false, limits);
    for (size_t i = 0; i < scope->definitions.entries.count; i++) {
        const Definition *alias = scope->definitions.entries.items[i].value;
        if (alias->module) catalogue_add_source(catalogue, alias->module->source, alias->name, true, limits);
    }
    for (size_t i = 0; i < repl->log.count; i++)
        catalogue_add_source(catalogue, repl->log.items[i].program->source, "entered", false, limits);
}

static bool command_doc(Repl *repl, const char *name) {
    Catalogue catalogue = {0};
    catalogue_scope(&catalogue, repl);
    Text text = {0};
    bool is_known = catalogue_explain(&catalogue, name, terminal_width(), &text);
    if (is_known)
        fputs(text_chars(&text), stdout);
    else
        diag_error(&repl->session->diags, (Span){0}, "%s", text_chars(&text));
    text_free(&text);
    catalogue_free(&catalogue);
    return is_known;
}

static bool command_lua(Repl *repl, const char *code) {
    Session *session = repl->session;
    const Source *source = loader_add_text(&session->loader, "<lua>", code);
    Value value;
    if (!source || !entries_prelude(repl->entries) || !bridge_eval(session->bridge, source, &value)) return false;
    print_value(repl, value);
    value_release(session->vm, value);
    return true;
}

static bool command_help(Repl *repl, const char *operand) {
    (void)repl, (void)operand;
    for (const ReplCommand *command = repl_commands; command < repl_commands + repl_command_count; command++)
        printf("  :%s %-*s %s\n", command->name, HELP_COLUMN - (int)strlen(command->name), command->operand,
               command->help);
    puts("\n`_` is the last value, and `let` may bind a name again.\nTab completes, and Ctrl-C stops what is running.");
    return true;
}

static bool command_quit(Repl *repl, const char *operand) {
    (void)operand;
    return repl->is_done = true;
}

static bool command_time(Repl *repl, const char *operand) {
    if (!entries_prelude(repl->entries)) return false;
    double start = clock_seconds();
    if (!repl_perform(repl, operand)) return false;
    double seconds = clock_seconds() - start;
    printf(seconds < 1 ? "took %.3f ms\n" : "took %.3f s\n", seconds < 1 ? seconds * 1000 : seconds);
    return true;
}

static bool command_reload(Repl *repl, const char *operand) {
    (void)operand;
    return repl_reload(repl);
}

static bool encode_text(const void *content, FILE *stream) { return fputs(content, stream) >= 0; }

static bool has_loaded(const Repl *repl, const char *path) {
    struct stat target, file;
    const Sources *sources = &repl->session->sources;
    if (stat(path, &target) != 0) return false;
    for (size_t i = 0; i < sources->files.count; i++)
        if (stat(sources->files.items[i]->path, &file) == 0 && file.st_dev == target.st_dev &&
            file.st_ino == target.st_ino)
            return true;
    return false;
}

static bool command_save(Repl *repl, const char *path) {
    Diags *diags = &repl->session->diags;
    if (!repl->log.count) return diag_error(diags, (Span){0}, "there is nothing to save yet");
    if (has_loaded(repl, path)) {
        diag_error(diags, (Span){0}, "`:save` would overwrite `%s`, which was loaded", path);
        return diag_hint(diags, "choose another name");
    }
    if (!session_may_overwrite(repl->session, path)) return false;
    Text script = {0};
    repl_script(repl, path, &script);
    int error = save_file(path, encode_text, text_chars(&script));
    text_free(&script);
    if (error) return save_error(path, error, diags);
    printf("%s (%zu %s)\n", path, repl->log.count, repl->log.count == 1 ? "entry" : "entries");
    return true;
}

// Where the flags start that follow an expression: at `-o `, `-q` or `--word`, outside brackets and strings.
static char *find_flags(char *text) {
    int depth = 0;
    bool in_string = false;
    char *at = text;
    for (; *at; at++) {
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (in_string || depth || *at != '-' || (at > text && !isspace((unsigned char)at[-1]))) continue;
        if (at[1] == '-' ? isalpha((unsigned char)at[2]) : (at[1] == 'o' || at[1] == 'q') && at[2] <= ' ') break;
    }
    return at;
}

// Cuts the next word out of the text, in place. Quotes keep a word with spaces whole. NULL at the end.
static char *cut_word(char **text) {
    char *word = *text + strspn(*text, BLANKS);
    if (!*word) return NULL;
    const char *ends = *word == '"' ? "\"" : *word == '\'' ? "'" : BLANKS;
    word += *word == *ends;
    *text = word + strcspn(word, ends);
    if (**text) *(*text)++ = '\0';
    return word;
}

static bool render_nodes(Repl *repl, const char *expression, const Options *options) {
    Session *session = repl->session;
    Value nodes = value_nil(), scene = value_nil();
    bool done = *expression ? repl_evaluate(repl, expression, &nodes) && repl_group(repl, nodes, &scene)
                            : repl_scene(repl, &scene);
    if (done) session->stage = stage_create(session->vm, scene.node);
    done = session->stage && render_session(session, options);
    if (session->stage) stage_destroy(session->stage);
    session->stage = NULL;
    session->printed = stdout;
    value_release(session->vm, scene);
    value_release(session->vm, nodes);
    return done;
}

static bool command_render(Repl *repl, const char *operand) {
    char *text = mem_string(operand), *flags = find_flags(text), name[] = "repl";
    Text expression = {0};
    text_add_bytes(&expression, text, (size_t)(flags - text));
    ARRAY(char *) words = {0};
    for (char *word; (word = cut_word(&flags));) array_push(&words, word);
    array_reserve(&words, 1);
    Syntax syntax = {.operand = "EXPR", .is_optional = true, .repeats = true, .flags = FLAGS_RENDER | FLAGS_PROGRESS};
    Diags *diags = &repl->session->diags;
    Options options;
    bool done = options_parse(&options, &syntax, (int)words.count, words.items, diags);
    if (done && (options.operands.count || options.help || options.version))
        done = diag_error(diags, (Span){0}, "`:render` takes an expression, and then the flags of `anim render`");
    options.limits = repl->options->limits;
    array_push(&options.operands, name);
    done = done && render_nodes(repl, text_chars(&expression), &options);
    options_free(&options);
    array_free(&words);
    text_free(&expression);
    free(text);
    return done;
}

// An operand in square brackets may be left out.
const ReplCommand repl_commands[] = {
    {"show", "[EXPR]", "picture a value, or the scene so far", .takes_code = true, .run = command_show},
    {"play", "[EXPR]", "loop an animation until a key is pressed", .takes_code = true, .run = command_play},
    {"doc", "[NAME]", "explain a function, a kind or a property", .run = command_doc},
    {"time", "ENTRY", "run an entry or a command, and time it", .takes_code = true, .run = command_time},
    {"load", "FILE", "run a script, and keep its names and its scene", .takes_path = true, .run = repl_load},
    {"reload", "", "read the files again, and rerun the entries", .run = command_reload},
    {"save", "FILE", "write the entries that worked as a script", .takes_path = true, .run = command_save},
    {"render", "[EXPR] [FLAGS]", "render nodes, or the scene so far, to a file", .takes_code = true,
     .run = command_render},
    {"lua", "CODE", "run a line of Lua", .run = command_lua},
    {"help", "", "list the commands", .run = command_help},
    {"quit", "", "leave", .run = command_quit},
};
const size_t repl_command_count = COUNT_OF(repl_commands);

const ReplCommand *repl_find_command(const char *line) {
    size_t length = *line == ':' ? strcspn(line + 1, BLANKS) : 0;
    for (size_t i = 0; length && i < repl_command_count; i++)
        if (strncmp(repl_commands[i].name, line + 1, length) == 0) return &repl_commands[i];
    return NULL;
}

static bool unknown_command(const char *line, Diags *diags) {
    Text word = {0};
    text_add_bytes(&word, line + 1, strcspn(line + 1, BLANKS));
    Suggestion suggestion = {.word = text_chars(&word)};
    for (size_t i = 0; i < repl_command_count; i++) suggest_offer(&suggestion, repl_commands[i].name);
    diag_error(diags, (Span){0}, "unknown command `:%.80s`", suggestion.word);
    text_free(&word);
    return suggestion.best ? diag_hint(diags, "did you mean `:%s`?", suggestion.best)
                           : diag_hint(diags, "`:help` lists the commands");
}

bool repl_perform(Repl *repl, const char *text) {
    const char *line = text + strspn(text, BLANKS);
    if (*line != ':') return enter(repl, text);
    Diags *diags = &repl->session->diags;
    const ReplCommand *command = repl_find_command(line);
    if (!command) return unknown_command(line, diags);
    line += strcspn(line, BLANKS);
    line += strspn(line, BLANKS);
    size_t length = strlen(line);
    while (length && strchr(BLANKS, line[length - 1])) length--;
    if (!length && isupper((unsigned char)*command->operand))
        return diag_error(diags, (Span){0}, "`:%s` is written `:%s %s`", command->name, command->name,
                          command->operand);
    if (length && !*command->operand) return diag_error(diags, (Span){0}, "nothing may follow `:%s`", command->name);
    if (command->run == command_time && repl_find_command(line) == command)
        return diag_error(diags, (Span){0}, "`:time` cannot time itself");

    Text operand = {0};
    size_t quotes = command->takes_path && length > 2 && *line == '"' && line[length - 1] == '"';
    if (command->takes_path && strncmp(line + quotes, "~/", 2) == 0 && getenv("HOME")) {
        text_add(&operand, getenv("HOME"));
        line++, length--;
    }
    text_add_bytes(&operand, line + quotes, length - 2 * quotes);
    bool done = command->run(repl, text_chars(&operand));
    text_free(&operand);
    return done;
}
