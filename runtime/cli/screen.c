#include "runtime/cli/screen.h"

#include "lang/base/memory.h"
#include "runtime/cli/interrupt.h"
#include "runtime/system/usage.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REPLY_SECONDS 0.15
enum { SIXEL_ATTRIBUTE = 4, LARGEST_CELL = 256 };

bool keys_capture(struct termios *before) {
    if (tcgetattr(STDIN_FILENO, before) != 0) return false;
    struct termios mode = *before;
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    mode.c_cc[VSUSP] = mode.c_cc[VQUIT] = _POSIX_VDISABLE; // either would hand the shell a changed terminal
    if (tcsetattr(STDIN_FILENO, TCSANOW, &mode) != 0) return false;
    interrupt_guard_terminal(before);
    return true;
}

void keys_release(const struct termios *before) {
    tcsetattr(STDIN_FILENO, TCSANOW, before);
    interrupt_guard_terminal(NULL);
}

bool keys_wait(double seconds) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, (int)ceil(fmax(seconds, 0) * 1000)) > 0;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static bool mentions(const char *name, const char *word) { return strstr(variable(name), word) != NULL; }

static void set_cell(Screen *screen, long width, long height) {
    if (width < 1 || height < 1 || width > LARGEST_CELL || height > LARGEST_CELL) return;
    screen->cell_width = (int)width;
    screen->cell_height = (int)height;
}

// Asks for the size of a cell, which not all terminals tell, and then for the device attributes, which all do.
static void ask(char *reply, size_t capacity) {
    struct termios before;
    if (!keys_capture(&before)) return;
    if (!keys_wait(0)) { // reading the reply would swallow what has been typed ahead
        fputs("\033[16t\033[c", stdout);
        fflush(stdout);
        double end = clock_seconds() + REPLY_SECONDS;
        for (size_t length = 0; length + 1 < capacity && !interrupt_signal && keys_wait(end - clock_seconds());) {
            if (read(STDIN_FILENO, reply + length, 1) != 1) break;
            if (reply[length++] == 'c' && strstr(reply, "\033[?")) break;
        }
    }
    keys_release(&before);
}

static bool answers_sixel(Screen *screen) {
    char reply[256] = "", *rest;
    ask(reply, sizeof reply);
    if ((rest = strstr(reply, "\033[6;"))) {
        long height = strtol(rest + 4, &rest, 10);
        if (*rest == ';') set_cell(screen, strtol(rest + 1, NULL, 10), height);
    }
    if (!(rest = strstr(reply, "\033[?"))) return false;
    rest += 3 + strspn(rest + 3, "0123456789"); // the first number is the terminal's class
    while (*rest == ';')
        if (strtol(rest + 1, &rest, 10) == SIXEL_ATTRIBUTE) return true;
    return false;
}

static Graphics guess(Screen *screen, bool is_terminal) {
    if (!is_terminal || *variable("NO_COLOR")) return GRAPHICS_TEXT;
    // A multiplexer inherits the outer terminal's variables, but does not pass its pictures on.
    if (!*variable("TMUX") && !*variable("STY")) {
        if (mentions("TERM", "kitty") || mentions("TERM", "ghostty") || *variable("KITTY_WINDOW_ID"))
            return GRAPHICS_KITTY;
        if (mentions("TERM_PROGRAM", "iTerm") || mentions("TERM_PROGRAM", "WezTerm") ||
            mentions("LC_TERMINAL", "iTerm"))
            return GRAPHICS_ITERM;
    }
    if (screen->is_live && answers_sixel(screen)) return GRAPHICS_SIXEL;
    bool is_true = mentions("COLORTERM", "truecolor") || mentions("COLORTERM", "24bit") || mentions("TERM", "direct");
    return is_true ? GRAPHICS_BLOCKS : GRAPHICS_256;
}

bool screen_detect(Screen *screen) {
    static const char *const names[] = {"kitty", "iterm", "sixel", "blocks", "256", "text"};
    bool is_terminal = isatty(STDOUT_FILENO) && strcmp(variable("TERM"), "dumb") != 0;
    *screen = (Screen){.columns = 80, .rows = 24, .cell_width = 10, .cell_height = 20};
    screen->is_live = is_terminal && isatty(STDIN_FILENO);
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
        screen->columns = size.ws_col;
        screen->rows = size.ws_row;
        set_cell(screen, size.ws_xpixel / size.ws_col, size.ws_ypixel / size.ws_row);
    }
    const char *choice = variable("ANIM_GRAPHICS");
    if (!*choice) screen->graphics = guess(screen, is_terminal);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(choice, names[i]) != 0) continue;
        screen->graphics = (Graphics)i;
        return true;
    }
    return !*choice;
}
