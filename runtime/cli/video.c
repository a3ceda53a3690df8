#include "runtime/cli/video.h"

#include "runtime/cli/ffmpeg.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/save.h"
#include "runtime/io/png.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>

enum { RGBA = 4, MOST_SIDE = 16384, MOST_ARGUMENTS = 64, MOST_LINES_QUOTED = 4 };
enum { GIF_TICKS = 100, GIF_MOST_FPS = 50, GIF_MOST_DELAY = 65535 }; // browsers slow a one-tick frame to ten ticks
#define GIF_MOST_HELD_PIXELS 256e6 // a shared palette makes ffmpeg hold every frame, at four bytes a pixel

// The pictures stay sRGB, and say so: only the matrix and the range are those of HD video.
#define TO_YUV "-vf scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_inp,format=%s,"
#define TAGGED                                                                                                         \
    "setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=iec61966-2-1 "                                \
    "-colorspace bt709 -color_range tv -color_primaries bt709 -color_trc iec61966-2-1"

static void add_mp4_options(Text *words, const Film *film, size_t total) {
    (void)film;
    (void)total;
    text_format(words, TO_YUV TAGGED " -crf 16 -movflags +faststart", "yuv420p");
}

static void add_webm_options(Text *words, const Film *film, size_t total) {
    (void)total;
    text_format(words, TO_YUV TAGGED " -crf 20 -b:v 0 -cpu-used 3 -row-mt 1",
                film->transparent ? "yuva420p" : "yuv420p");
}

// Each frame starts at the nearest tick, so rounding does not add up. Ordered dither does not crawl between frames.
static void add_gif_options(Text *words, const Film *film, size_t total) {
    bool is_thinned = film->fps > GIF_MOST_FPS;
    bool is_shared = (double)total * film->width * film->height <= GIF_MOST_HELD_PIXELS;
    double ticks = GIF_TICKS / fmin(film->fps, GIF_MOST_FPS);
    double last_delay = round((double)total * ticks) - round((double)(total - 1) * ticks);
    text_add(words, "-vf ");
    if (is_thinned) text_format(words, "fps=%d:eof_action=pass,", GIF_MOST_FPS);
    text_format(words,
                "split[a][b];[a]palettegen=stats_mode=%s[p];[b][p]paletteuse=dither=bayer:bayer_scale=4:new=%d "
                "-loop 0 -final_delay %d",
                is_shared ? "full" : "single", !is_shared, (int)fmin(last_delay, GIF_MOST_DELAY));
}

typedef struct {
    const char *extension, *encoder;
    void (*add_options)(Text *words, const Film *film, size_t total);
    bool has_alpha, needs_even_sides;
} Format;

static const Format formats[] = {
    {".mp4", "libx264", add_mp4_options, .needs_even_sides = true},
    {".webm", "libvpx-vp9", add_webm_options, .has_alpha = true},
    {".gif", "gif", add_gif_options, .has_alpha = true},
};

struct Video {
    const char *path;
    const Format *format;
    AtomicFile file;
    Ffmpeg ffmpeg;
    Bitmap frame; // as ffmpeg gets it
    size_t missing_frames;
};

static const Format *find_format(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(path_extension(path), formats[i].extension) == 0) return &formats[i];
    return NULL;
}

bool video_is_named(const char *path) { return path && find_format(path); }

static bool report_no_start(const char *path, int error, Diags *diags) {
    if (error != ENOENT)
        return diag_error(diags, (Span){0}, "cannot write `%s`: ffmpeg does not start: %s", path, strerror(error));
    diag_error(diags, (Span){0}, "cannot write `%s`: a video needs ffmpeg, which is not on PATH", path);
    return diag_hint(diags, "install it (`sudo apt install ffmpeg`), or render frames with `-o 'frames/####.png'`");
}

static bool report_failure(const char *path, const Ffmpeg *ffmpeg, Diags *diags) {
    if (interrupt_signal) return false;
    Text why = {0};
    if (WIFSIGNALED(ffmpeg->status)) text_format(&why, ": %s", strsignal(WTERMSIG(ffmpeg->status)));
    const char *line = text_chars(&ffmpeg->said);
    for (int i = 0; *line && i < MOST_LINES_QUOTED; i++) {
        size_t length = strcspn(line, "\r\n");
        text_format(&why, "%s%.*s", why.length ? "; " : ": ", (int)length, line);
        line += length + strspn(line + length, "\r\n");
    }
    diag_error(diags, (Span){0}, "cannot write `%s`: ffmpeg failed%s", path, text_chars(&why));
    text_free(&why);
    return false;
}

static bool check_encoder(const char *path, const char *encoder, Diags *diags) {
    Ffmpeg ffmpeg = {0};
    int error = ffmpeg_start(&ffmpeg, (const char *const[]){"ffmpeg", "-hide_banner", "-encoders", NULL}, -1);
    if (error) return report_no_start(path, error, diags);
    Text word = {0};
    text_format(&word, " %s ", encoder);
    bool found = ffmpeg_wait(&ffmpeg) || report_failure(path, &ffmpeg, diags);
    if (found && !strstr(text_chars(&ffmpeg.said), text_chars(&word))) {
        diag_error(diags, (Span){0}, "cannot write `%s`: this ffmpeg has no `%s` encoder", path, encoder);
        found = diag_hint(diags, "install a fuller build of ffmpeg, or choose another format");
    }
    text_free(&word);
    ffmpeg_free(&ffmpeg);
    return found;
}

bool video_check(const char *path, const Film *film, Diags *diags) {
    if (film->width > MOST_SIDE || film->height > MOST_SIDE)
        return diag_error(diags, (Span){0}, "cannot write `%s`: a video has at most %d pixels a side", path, MOST_SIDE);
    return save_check(path, diags) && check_encoder(path, find_format(path)->encoder, diags);
}

// ffmpeg never sees the file's name, only an open file, so there is no name that it could misread. It opens that as
// /dev/stdout rather than as a pipe so as to seek in it. Gives 0 or an errno.
static int start_encoder(Video *video, const Film *film, size_t total) {
    Text words = {0};
    text_format(&words,
                "ffmpeg -nostdin -loglevel level+error -xerror -f rawvideo -pixel_format rgba -video_size %dx%d "
                "-framerate %.17g -i pipe:0 -c:v %s ",
                video->frame.width, video->frame.height, film->fps, video->format->encoder);
    video->format->add_options(&words, film, total);
    text_format(&words, " -fflags +bitexact -f %s -y file:/dev/stdout", video->format->extension + 1);
    const char *arguments[MOST_ARGUMENTS] = {0};
    char *rest = words.chars;
    for (size_t i = 0; rest && i + 1 < MOST_ARGUMENTS; i++) arguments[i] = strsep(&rest, " ");
    int error = ffmpeg_start(&video->ffmpeg, arguments, fileno(video->file.stream));
    text_free(&words);
    return error;
}

Video *video_create(const char *path, const Film *film, size_t total, Diags *diags) {
    Video *video = mem_zeroed(1, sizeof *video);
    *video = (Video){.path = path, .format = find_format(path), .missing_frames = total};
    int odd = video->format->needs_even_sides ? 1 : 0;
    video->frame = bitmap_create(film->width + (film->width & odd), film->height + (film->height & odd), RGBA, 8);
    if (atomic_open(&video->file, path)) {
        interrupt_guard_file(video->file.temporary);
        int error = start_encoder(video, film, total);
        if (!error) return video;
        report_no_start(path, error, diags);
    } else {
        save_error(path, errno, diags);
    }
    video_destroy(video);
    return NULL;
}

// A format without alpha gets the picture over black.
static void convert_pixel(uint8_t *to, const uint8_t *from, const Bitmap *bitmap, bool has_alpha) {
    size_t step = (size_t)bitmap->depth / 8;
    int alpha = bitmap->channels == RGBA ? from[3 * step] : UINT8_MAX;
    int weight = has_alpha ? UINT8_MAX : alpha;
    for (size_t i = 0; i < 3; i++) to[i] = (uint8_t)((from[i * step] * weight + UINT8_MAX / 2) / UINT8_MAX);
    to[3] = (uint8_t)(has_alpha ? alpha : UINT8_MAX);
}

// Where the video is a pixel larger than the picture, the last row or column is repeated.
bool video_add(Video *video, const Bitmap *bitmap) {
    size_t pixel_size = (size_t)(bitmap->channels * bitmap->depth / 8);
    uint8_t *to = video->frame.bytes;
    for (int y = 0; y < video->frame.height; y++) {
        const uint8_t *row = bitmap->bytes + (size_t)(y - (y == bitmap->height)) * (size_t)bitmap->width * pixel_size;
        for (int x = 0; x < video->frame.width; x++, to += RGBA)
            convert_pixel(to, row + (size_t)(x - (x == bitmap->width)) * pixel_size, bitmap, video->format->has_alpha);
    }
    if (!ffmpeg_send(&video->ffmpeg, video->frame.bytes, (size_t)(to - video->frame.bytes))) return false;
    video->missing_frames--;
    return true;
}

bool video_finish(Video *video, Diags *diags) {
    // Some versions of ffmpeg log that the end of the file could not be written, and then exit with 0.
    if (!ffmpeg_wait(&video->ffmpeg) || video->missing_frames || strstr(text_chars(&video->ffmpeg.said), "[error]"))
        return report_failure(video->path, &video->ffmpeg, diags);
    return atomic_commit(&video->file) || save_error(video->path, errno, diags);
}

void video_destroy(Video *video) {
    if (!video) return;
    ffmpeg_free(&video->ffmpeg);
    atomic_abandon(&video->file);
    interrupt_guard_file(NULL);
    bitmap_free(&video->frame);
    free(video);
}

Pattern video_frames_pattern(const char *path) {
    Text text = {0};
    text_format(&text, "%s.frames/####.png", path);
    Pattern pattern = pattern_parse(text.chars);
    text_free(&text);
    return pattern;
}

static bool add_file(Video *video, const char *path, const Film *film, Diags *diags) {
    FILE *stream = fopen(path, "rb");
    if (!stream) return diag_error(diags, (Span){0}, "cannot read `%s`: %s", path, strerror(errno));
    Bitmap bitmap = png_load_rgba(stream);
    fclose(stream);
    bool added = bitmap.bytes && bitmap.width == film->width && bitmap.height == film->height;
    if (added)
        added = video_add(video, &bitmap) || video_finish(video, diags);
    else
        diag_error(diags, (Span){0}, "`%s` is not a whole picture of %dx%d", path, film->width, film->height);
    bitmap_free(&bitmap);
    return added;
}

bool video_encode_files(const char *path, const Pattern *pattern, const Frames *frames, const Film *film,
                        Diags *diags) {
    size_t total = frames_total(frames);
    Video *video = video_create(path, film, total, diags);
    bool done = video != NULL;
    for (size_t i = 0; done && i < total; i++) {
        char *frame_path = pattern_path(pattern, frames_at(frames, i));
        done = add_file(video, frame_path, film, diags);
        free(frame_path);
    }
    done = done && video_finish(video, diags);
    video_destroy(video);
    return done;
}
