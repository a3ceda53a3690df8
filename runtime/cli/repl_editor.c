#include "runtime/cli/repl_editor.h"

#include "runtime/cli/interrupt.h"
#include "runtime/cli/terminal.h"
#include "runtime/system/file.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { HISTORY_LENGTH = 1000, POLL_MILLISECONDS = 100, MOST_WORDS_LISTED = 120 };

struct Editor {
    Completer *completer;
    void *context;
    double most;
    EditLine *line; // NULL on a pipe
    History *history;
    Text history_path; // empty if the user has no home
    const Text *entry;
    int width;
};

static Editor *editor_of(EditLine *line) {
    void *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt(EditLine *line) { return editor_of(line)->entry->length ? "  ... " : "anim> "; }

// libedit's own reading would sleep through a signal that another thread takes.
static int read_character(EditLine *line, wchar_t *character) {
    Editor *editor = editor_of(line);
    mbstate_t state = {0};
    while (!interrupt_signal) {
        int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, POLL_MILLISECONDS);
        if (ready < 0 && errno != EINTR) break;
        if (editor->width != terminal_width()) el_resize(line);
        editor->width = terminal_width();
        if (ready <= 0 || interrupt_signal) continue;
        char byte;
        if (read(STDIN_FILENO, &byte, 1) != 1) break;
        size_t status = mbrtowc(character, &byte, 1, &state);
        if (status == (size_t)-1) state = (mbstate_t){0};
        if (status <= 1) return 1;
    }
    *character = 0;
    return -1;
}

static void list_words(const Completions *found) {
    size_t shown = found->words.count < MOST_WORDS_LISTED ? found->words.count : MOST_WORDS_LISTED, width = 2;
    for (size_t i = 0; i < shown; i++)
        if (strlen(found->words.items[i]) + 2 > width) width = strlen(found->words.items[i]) + 2;
    size_t columns = (size_t)terminal_width() > width ? ((size_t)terminal_width() - 1) / width : 1;
    for (size_t i = 0; i < shown; i++) printf("%s%-*s", i % columns ? "" : "\n", (int)width, found->words.items[i]);
    if (shown < found->words.count) printf("\nand %zu more", found->words.count - shown);
    putchar('\n');
}

static unsigned char insert_shared(EditLine *line, const Completions *found) {
    if (!found->words.count) return CC_ERROR;
    char *first = found->words.items[0];
    const char *last = array_last(&found->words);
    size_t shared = found->typed;
    while (first[shared] && first[shared] == last[shared]) shared++;
    while (shared > found->typed && (first[shared] & 0xc0) == 0x80) shared--;
    if (shared == found->typed && found->words.count > 1) {
        list_words(found);
        return CC_REDISPLAY;
    }
    first[shared] = '\0';
    el_insertstr(line, first + found->typed);
    return CC_REFRESH;
}

static unsigned char complete(EditLine *line, int key) {
    (void)key;
    Editor *editor = editor_of(line);
    const LineInfo *typed = el_line(line);
    size_t length = (size_t)(typed->cursor - typed->buffer);
    if (strspn(typed->buffer, " ") >= length) {
        el_insertstr(line, "  ");
        return CC_REFRESH;
    }
    Text text = {0};
    text_format(&text, "%s%.*s", text_chars(editor->entry), (int)length, typed->buffer);
    Completions found = editor->completer(editor->context, text.chars);
    unsigned char outcome = insert_shared(line, &found);
    for (size_t i = 0; i < found.words.count; i++) free(found.words.items[i]);
    array_free(&found.words);
    text_free(&text);
    return outcome;
}

static History *history_load(const Text *path) {
    History *list = history_init();
    HistEvent event;
    history(list, &event, H_SETSIZE, HISTORY_LENGTH);
    history(list, &event, H_SETUNIQUE, 1);
    if (path->length) history(list, &event, H_LOAD, path->chars);
    return list;
}

Editor *editor_create(Completer *completer, void *context, double most) {
    Editor *editor = mem_zeroed(1, sizeof *editor);
    *editor = (Editor){.completer = completer, .context = context, .most = most};
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return editor;
    // Scripts are UTF-8, whatever the locale.
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0) setlocale(LC_CTYPE, "C.UTF-8");
    EditLine *line = editor->line = el_init("anim", stdin, stdout, stderr);
    if (!line) return editor;
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        text_format(&editor->history_path, "%s/anim/history", state);
    else if (home && *home)
        text_format(&editor->history_path, "%s/.local/state/anim/history", home);
    editor->history = history_load(&editor->history_path);
    editor->width = terminal_width();
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_HIST, history, editor->history);
    el_set(line, EL_GETCFN, read_character);
    el_set(line, EL_ADDFN, "anim-complete", "Complete the word before the cursor", complete);
    static const char *const keys[][2] = {{"^I", "anim-complete"},       {"^R", "em-inc-search-prev"},
                                          {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
                                          {"\\e[1~", "ed-move-to-beg"},  {"\\e[4~", "ed-move-to-end"},
                                          {"\\e[1;5D", "ed-prev-word"},  {"\\e[1;5C", "em-next-word"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) el_set(line, EL_BIND, keys[i][0], keys[i][1], NULL);
    el_source(line, NULL);
    return editor;
}

void editor_destroy(Editor *editor) {
    if (editor->line) el_end(editor->line);
    if (editor->history) history_end(editor->history);
    text_free(&editor->history_path);
    free(editor);
}

bool editor_is_live(const Editor *editor) { return editor->line != NULL; }

static bool read_plainly(const Editor *editor, Text *entry) {
    int byte = getchar();
    if (byte == EOF) return false;
    for (; byte != EOF && byte != '\n' && !interrupt_signal; byte = getchar())
        if ((double)entry->length <= editor->most)
            text_add_bytes(entry, &(char){(char)(byte ? byte : 1)}, 1); // a NUL would hide the rest of the line
    return !interrupt_signal;
}

bool editor_read(Editor *editor, Text *entry) {
    if (!editor->line) return read_plainly(editor, entry);
    editor->entry = entry;
    // Before the prompt appears, so that what is typed on seeing it is not taken by the terminal's own line editing.
    el_set(editor->line, EL_PREP_TERM, 1);
    int count = 0;
    const char *line = el_gets(editor->line, &count);
    el_set(editor->line, EL_PREP_TERM, 0);
    if (!line || count <= 0 || interrupt_signal) return false;
    size_t length = strlen(line);
    text_add_bytes(entry, line, length - (length && line[length - 1] == '\n'));
    return true;
}

void editor_remember(Editor *editor, const char *entry) {
    if (!editor->line) return;
    HistEvent event;
    history(editor->history, &event, H_ENTER, entry);
    // Another REPL may have added to the file. One that cannot be written is no reason to stop.
    AtomicFile file;
    if (!editor->history_path.length || !atomic_open(&file, editor->history_path.chars)) return;
    History *saved = history_load(&editor->history_path);
    history(saved, &event, H_ENTER, entry);
    if (history(saved, &event, H_SAVE_FP, file.stream) < 0)
        atomic_abandon(&file);
    else
        atomic_commit(&file);
    history_end(saved);
}
