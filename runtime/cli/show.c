#include "runtime/cli/show.h"

#include "runtime/cli/exhibit.h"
#include "runtime/cli/interrupt.h"
#include "runtime/system/usage.h"

#include <unistd.h>

#define HIDE_CURSOR "\033[?25l"
#define SHOW_CURSOR "\033[?25h"
#define CLEAR_LINE "\r\033[K"
enum { STRIP_FRAMES = 4, MOST_KEPT_BYTES = 256 << 20 };

static bool until_signal(void *context, double share) {
    (void)context, (void)share;
    return !interrupt_signal;
}

static bool until_key(void *context, double share) { return until_signal(context, share) && !keys_wait(0); }

static bool print_frame(Exhibit *exhibit, int frame) {
    Text bytes = {0};
    bool drawn = exhibit_draw(exhibit, frame, until_signal, NULL, &bytes);
    if (drawn) fputs(text_chars(&bytes), stdout);
    fflush(stdout);
    text_free(&bytes);
    return drawn;
}

bool show_value(Session *session, Value value) {
    Exhibit exhibit;
    bool shown = exhibit_open(&exhibit, session, value, false) && print_frame(&exhibit, 0);
    exhibit_close(&exhibit);
    return shown;
}

static bool print_strip(Exhibit *exhibit) {
    int frames = stage_frame_count(exhibit->stage), count = frames < STRIP_FRAMES ? frames : STRIP_FRAMES;
    exhibit->id = 0;
    for (int i = 0; i < count; i++) {
        int frame = (int)((int64_t)frames * i / count);
        if (!print_frame(exhibit, frame)) return false;
        printf("%.2f s\n", frame / stage_film(exhibit->stage)->fps);
    }
    return true;
}

// The first frames of the film, as many as fit in memory.
typedef struct {
    ARRAY(Text) frames;
    size_t bytes;
    Text latest; // a frame that was not kept
} Reel;

// NULL after an error, a key or a signal.
static const Text *reel_frame(Reel *reel, Exhibit *exhibit, int frame) {
    if ((size_t)frame < reel->frames.count) return &reel->frames.items[frame];
    text_free(&reel->latest);
    if (!exhibit_draw(exhibit, frame, until_key, NULL, &reel->latest)) return NULL;
    if (reel->bytes > MOST_KEPT_BYTES) return &reel->latest;
    reel->bytes += reel->latest.capacity;
    array_push(&reel->frames, reel->latest);
    reel->latest = (Text){0};
    return &array_last(&reel->frames);
}

static bool loop(Exhibit *exhibit) {
    int count = stage_frame_count(exhibit->stage);
    double fps = stage_film(exhibit->stage)->fps, due = 0;
    Reel reel = {0};
    const Text *bytes;
    for (int frame = 0; (bytes = reel_frame(&reel, exhibit, frame)); frame = (frame + 1) % count) {
        if (keys_wait(due - clock_seconds()) || interrupt_signal) break;
        if (due > 0) printf("\r\033[%dA", exhibit->rows);
        due = fmax(due, clock_seconds() - 0.5 / fps) + 1 / fps;
        char status[64];
        snprintf(status, sizeof status, "%.2f s of %g; any key stops", frame / fps, count / fps);
        printf("%s" CLEAR_LINE "%.*s", text_chars(bytes), exhibit->screen.columns - 1, status);
        if (fflush(stdout) != 0) break;
    }
    bool is_sound = bytes || keys_wait(0);
    for (size_t i = 0; i < reel.frames.count; i++) text_free(&reel.frames.items[i]);
    array_free(&reel.frames);
    text_free(&reel.latest);
    return is_sound;
}

static bool play(Exhibit *exhibit) {
    struct termios before;
    if (!exhibit->screen.is_live || !keys_capture(&before)) return print_strip(exhibit);
    fputs(HIDE_CURSOR, stdout);
    bool played = loop(exhibit);
    fputs(CLEAR_LINE SHOW_CURSOR, stdout);
    tcflush(STDIN_FILENO, TCIFLUSH); // the key is not for the prompt
    keys_release(&before);
    fflush(stdout);
    return played;
}

bool play_value(Session *session, Value value) {
    Exhibit exhibit;
    bool played = exhibit_open(&exhibit, session, value, true) && play(&exhibit);
    exhibit_close(&exhibit);
    return played;
}
