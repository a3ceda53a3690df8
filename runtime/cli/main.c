// Chooses a command, and turns what came of it into an exit status.
#include "lang/base/suggest.h"
#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/terminal.h"
#include "runtime/cli/usage.h"
#include "runtime/io/assimp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION "0.1.0"

typedef enum { STATUS_DONE, STATUS_ERROR, STATUS_USAGE } Status;

static const Command *const commands[] = {&render_command, &preview_command, &run_command,   &eval_command,
                                          &check_command,  &plot_command,    &sheet_command, &bake_command,
                                          &export_command, &farm_command,    &doc_command,   &fmt_command,
                                          &dis_command,    &repl_command,    &lsp_command};

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0) return commands[i];
    return NULL;
}

static void print_overview(void) {
    puts("anim turns a script into path-traced pictures and animations.\n\n"
         "Usage: anim FILE [FLAGS]     the same as `anim render`\n"
         "       anim                  the same as `anim repl`\n"
         "       anim COMMAND ...\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++) printf("  %-8s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n`anim COMMAND --help` lists a command's flags, and `anim --version` shows the version.");
}

static void print_help(const Command *command) {
    Text text = {0};
    options_describe_operand(&command->syntax, &text);
    text_format(&text, " [FLAGS]\n\n%s\n\n", command->details);
    options_describe(&command->syntax, &text);
    printf("Usage: anim %s%s", command->name, text_chars(&text));
    text_free(&text);
}

// Prints the manual page or a shell's completions. False if `flag` names none of them.
static bool print_usage_file(const char *flag) {
    static const struct {
        const char *flag;
        void (*write)(const Usage *usage, Text *out);
    } files[] = {{"--man", usage_man}, {"--bash", usage_bash}, {"--zsh", usage_zsh}, {"--fish", usage_fish}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i].flag, flag) != 0) continue;
        Text text = {0};
        files[i].write(&(Usage){VERSION, commands, COUNT_OF(commands), &render_command}, &text);
        fputs(text_chars(&text), stdout);
        text_free(&text);
        return true;
    }
    return false;
}

static bool is_file(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && !S_ISDIR(file.st_mode);
}

static Status unknown_command(const char *word, Diags *diags) {
    Text script = {0};
    text_format(&script, "%s.anim", word);
    Suggestion suggestion = {.word = word};
    for (size_t i = 0; i < COUNT_OF(commands); i++) suggest_offer(&suggestion, commands[i]->name);
    if (is_file(script.chars)) suggestion.best = script.chars;
    diag_error(diags, (Span){0}, "`%s` is neither a command nor a script", word);
    if (suggestion.best)
        suggest_hint(&suggestion, diags);
    else
        diag_hint(diags, "`anim --help` lists the commands");
    text_free(&script);
    return STATUS_USAGE;
}

// `command` is NULL if none was named.
static Status perform(const Command *command, int count, char **arguments, Diags *diags) {
    const Command *chosen = command ? command : &render_command;
    Options options;
    Status status = STATUS_DONE;
    if (!options_parse(&options, &chosen->syntax, count, arguments, diags)) {
        if (!array_last(&diags->list).hint) diag_hint(diags, "see `anim %s --help`", chosen->name);
        status = STATUS_USAGE;
    } else if (options.help) {
        if (command || options.operands.count)
            print_help(chosen);
        else
            print_overview();
    } else if (options.version) {
        puts("anim " VERSION);
    } else if (!chosen->run(&options)) {
        status = STATUS_ERROR;
    }
    options_free(&options);
    return status;
}

// `anim help`, `anim help COMMAND` and `anim help --man`. `topic` may be NULL.
static Status help(const char *topic, Diags *diags) {
    if (topic && print_usage_file(topic)) return STATUS_DONE;
    const Command *command = topic ? find_command(topic) : NULL;
    if (topic && !command) return unknown_command(topic, diags);
    if (command)
        print_help(command);
    else
        print_overview();
    return STATUS_DONE;
}

static Status dispatch(int count, char **arguments, Diags *diags) {
    if (count < 1) return perform(&repl_command, 0, arguments, diags);
    const char *first = arguments[0];
    if (strcmp(first, "help") == 0) return help(arguments[1], diags);
    const Command *command = find_command(first);
    if (command) return perform(command, count - 1, arguments + 1, diags);
    if (first[0] != '-' && !strpbrk(first, "./") && !is_file(first)) return unknown_command(first, diags);
    return perform(NULL, count, arguments, diags);
}

static bool flush_output(Diags *diags) {
    if (fflush(stdout) != 0)
        return diag_error(diags, (Span){0}, "cannot write to standard output: %s", strerror(errno));
    return !ferror(stdout) || diag_error(diags, (Span){0}, "cannot write to standard output");
}

// If a standard stream is closed, the next file to be opened takes its number, and `print` would write into a picture.
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv) {
    if (is_assimp_child(argc, argv)) return assimp_child_main(argv, stdout);
    reserve_standard_streams();
    interrupt_install();
    Diags diags = {0};
    Status status = dispatch(argc - 1, argv + 1, &diags);
    if (!flush_output(&diags) && status == STATUS_DONE) status = STATUS_ERROR;
    if (!interrupt_signal) terminal_show(&diags, &(Sources){0});
    diags_free(&diags);
    return interrupt_signal ? interrupt_status() : (int)status;
}
