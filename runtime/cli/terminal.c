#include "runtime/cli/terminal.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80 };

bool terminal_is_live(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

void terminal_show(const Diags *diags, const Sources *sources) {
    if (!diags->list.count) return;
    const char *no_color = getenv("NO_COLOR");
    Text text = {0};
    diags_format(diags, sources, terminal_is_live() && !(no_color && *no_color), &text);
    fflush(stdout); // so that what was printed first comes first, when both go to one file
    fputs(text_chars(&text), stderr);
    text_free(&text);
}
