#include "runtime/cli/output.h"

#include "runtime/cli/save.h"
#include "runtime/cli/video.h"
#include "runtime/io/exr.h"
#include "runtime/io/pfm.h"
#include "runtime/io/png.h"
#include "runtime/render/develop.h"
#include "runtime/system/path.h"
#include "runtime/system/thread.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PATHS_CHECKED = 1000 }; // so that a very long film starts at once

struct Output {
    const Pattern *pattern;
    const Film *film;
    Diags *diags;
    Encoder *encode; // NULL for a video
    size_t total;
    const Stamps *stamps;
    bool overlap;
    Image next;

    // While the writer is busy, these are its own.
    Background writer;
    Image image;
    bool has_tones;
    int frame;
    char *path;
    int error;
    Video *video; // from the first frame on
    bool video_failed;
};

static bool encode_png(const void *content, FILE *stream) {
    const Output *output = content;
    Bitmap bitmap = develop(&output->image, output->film, output->has_tones);
    bool done = png_save(&bitmap, stream);
    bitmap_free(&bitmap);
    return done;
}

static bool encode_exr(const void *content, FILE *stream) {
    const Output *output = content;
    return exr_save(&output->image, stream);
}

static bool encode_pfm(const void *content, FILE *stream) {
    const Output *output = content;
    return pfm_save(&output->image, stream);
}

static const struct {
    const char *extension;
    Encoder *encode;
} formats[] = {{".png", encode_png}, {".exr", encode_exr}, {".pfm", encode_pfm}};

static Encoder *choose_encoder(const char *path, Diags *diags) {
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!*path_name(path) || (exists && S_ISDIR(file.st_mode))) {
        diag_error(diags, (Span){0}, "cannot write `%s`: it is a folder", path);
        diag_hint(diags, "name the files in it: `-o '%s%s####.png'`", path, *path_name(path) ? "/" : "");
        return NULL;
    }
    const char *extension = path_extension(path);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0) return formats[i].encode;
    if (!*extension && exists && (!S_ISREG(file.st_mode) || save_is_standard_output(path))) return encode_png;

    Text known = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        text_format(&known, "%s%s", i == 0 ? "" : i + 1 < COUNT_OF(formats) ? ", " : " or ", formats[i].extension);
    text_add(&known, ", or for a video in .mp4, .webm or .gif");
    diag_error(diags, (Span){0}, "cannot write `%s`: the name must end in %s", path, known.chars);
    text_free(&known);
    return NULL;
}

static bool check_numbering(const Pattern *pattern, size_t total, Diags *diags) {
    if (total == 1 || pattern_is_numbered(pattern)) return true;
    const char *path = pattern->text, *extension = path_extension(path);
    diag_error(diags, (Span){0}, "cannot write %zu frames to the one file `%s`", total, path);
    if (!*extension) return diag_hint(diags, "choose one with `--frames` or `--time`");
    return diag_hint(diags, "number them with `-o '%.*s_####%s'`, or choose one with `--frames` or `--time`",
                     (int)(extension - path), path, extension);
}

// The first path stands for all that are new. One that is taken may be a folder, or read-only.
static bool check_paths(const Pattern *pattern, const Frames *frames, Diags *diags) {
    bool writable = true;
    size_t total = frames_total(frames);
    for (size_t i = 0; writable && i < total && i < MOST_PATHS_CHECKED; i++) {
        char *path = pattern_path(pattern, frames_at(frames, i));
        if (i == 0 || access(path, F_OK) == 0) writable = save_check(path, diags);
        free(path);
    }
    return writable;
}

Output *output_create(const Pattern *pattern, const Frames *frames, const Film *film, bool overlap, Diags *diags) {
    size_t total = frames_total(frames);
    Encoder *encode = NULL;
    if (video_is_named(pattern->text)) {
        if (!video_check(pattern->text, film, diags)) return NULL;
    } else {
        encode = choose_encoder(pattern->text, diags);
        if (!encode || !check_numbering(pattern, total, diags) || !check_paths(pattern, frames, diags)) return NULL;
    }
    Output *output = mem_zeroed(1, sizeof *output);
    *output = (Output){
        .pattern = pattern, .film = film, .diags = diags, .encode = encode, .total = total, .overlap = overlap};
    return output;
}

static bool await_writer(Output *output) {
    background_wait(&output->writer);
    bool written = !output->error || save_error(output->path, output->error, output->diags);
    if (output->video_failed) written = video_finish(output->video, output->diags);
    free(output->path);
    output->path = NULL;
    output->error = 0;
    output->video_failed = false;
    return written;
}

void output_destroy(Output *output) {
    if (!output) return;
    await_writer(output);
    video_destroy(output->video);
    image_free(&output->next);
    image_free(&output->image);
    free(output);
}

void output_stamp_with(Output *output, const Stamps *stamps) { output->stamps = stamps; }

bool output_is_for_display(const Output *output) { return !output->encode || output->encode == encode_png; }

Image *output_image(Output *output) {
    if (!output->next.pixels) output->next = image_create(output->film->width, output->film->height);
    return &output->next;
}

static void write_frame(void *context) {
    Output *output = context;
    if (output->encode) {
        output->error = save_file(output->path, output->encode, output);
        if (!output->error && output->stamps) stamps_write(output->stamps, output->path, output->frame);
        return;
    }
    Bitmap bitmap = develop(&output->image, output->film, output->has_tones);
    output->video_failed = !video_add(output->video, &bitmap);
    bitmap_free(&bitmap);
}

static void swap_images(Output *output) {
    Image drawn = output->next;
    output->next = output->image;
    output->image = drawn;
}

bool output_submit(Output *output, int frame, bool has_tones) {
    if (!await_writer(output)) return false;
    if (!output->encode && !output->video) {
        output->video = video_create(output->pattern->text, output->film, output->total, output->diags);
        if (!output->video) return false;
    }
    output->has_tones = has_tones;
    output->frame = frame;
    swap_images(output);
    output->path = pattern_path(output->pattern, frame);
    if (output->overlap) {
        background_start(&output->writer, write_frame, output);
        return true;
    }
    write_frame(output);
    swap_images(output); // one image is enough
    return await_writer(output);
}

bool output_finish(Output *output) {
    return await_writer(output) && (!output->video || video_finish(output->video, output->diags));
}
