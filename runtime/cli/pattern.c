#include "runtime/cli/pattern.h"

#include "lang/base/text.h"
#include "runtime/cli/frames.h"
#include "runtime/cli/video.h"
#include "runtime/system/path.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

// The length of the placeholder that starts the text, or 0.
static int scan_placeholder(const char *text, int *digits) {
    *digits = (int)strspn(text, "#");
    if (*text != '%') return *digits;
    const char *letter = text + 1;
    scan_count(&letter, digits);
    return *letter == 'd' && !isalpha((unsigned char)letter[1]) && *digits <= NAME_MAX ? (int)(letter - text) + 1 : 0;
}

// The length of the longest start of the path that is a folder now.
static int existing_length(char *path) {
    int length = 0;
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat file;
        *slash = '\0';
        if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) length = (int)(slash - path);
        *slash = '/';
    }
    return length;
}

Pattern pattern_parse(const char *text) {
    Pattern pattern = {.text = mem_string(text)};
    if (video_is_named(text)) return pattern;
    int widest = 0; // in the part of the path that `at` is in
    for (int at = existing_length(pattern.text); text[at];) {
        int digits, length = scan_placeholder(text + at, &digits);
        if (text[at] == '/') widest = 0;
        if (length && length >= widest) {
            pattern = (Pattern){pattern.text, at, at + length, digits};
            widest = length;
        }
        at += length ? length : 1;
    }
    return pattern;
}

Pattern pattern_default(const char *script, bool animated) {
    const char *name = path_name(script);
    int length = (int)(path_extension(name) - name);
    Text text = {0};
    if (length == 0 || strcmp(script, "-") == 0)
        text_add(&text, "scene");
    else
        text_format(&text, "%.*s", length, name);
    text_add(&text, animated ? "/####.png" : ".png");
    // A # or % in the script's own name is not a placeholder.
    Pattern pattern = animated ? pattern_parse(text.chars) : (Pattern){.text = mem_string(text.chars)};
    text_free(&text);
    return pattern;
}

bool pattern_is_numbered(const Pattern *pattern) { return pattern->end > pattern->start; }

char *pattern_path(const Pattern *pattern, int frame) {
    if (!pattern_is_numbered(pattern)) return mem_string(pattern->text);
    Text path = {0};
    text_format(&path, "%.*s%0*d%s", pattern->start, pattern->text, pattern->digits, frame,
                pattern->text + pattern->end);
    return text_take(&path);
}

void pattern_free(Pattern *pattern) {
    free(pattern->text);
    *pattern = (Pattern){0};
}
