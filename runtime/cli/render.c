#include "runtime/cli/render.h"

#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/output.h"
#include "runtime/cli/save.h"
#include "runtime/cli/session.h"
#include "runtime/cli/video.h"
#include "runtime/render/beacons.h"
#include "runtime/render/composite.h"
#include "runtime/signal/reentry.h"
#include "runtime/system/file.h"
#include "runtime/system/path.h"
#include "runtime/system/usage.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A mistake in a late frame is better found before the early ones replace an older render.
#define SECONDS_FOR_CHECKS 0.25
enum { DRAFT_SAMPLES = 4, DRAFT_BOUNCES = 1 };

typedef struct {
    size_t frames;
    double script_seconds, build_seconds, embree_seconds, render_seconds;
    uint64_t rays;
} Stats;

typedef struct {
    const Options *options;
    Session *session;
    Film *film;
    Frames frames;
    Pattern pattern;
    Output *output;
    Stamps *stamps;
    char *swept; // the last path whose folder was cleared of temporary files
    size_t kept; // frames that `--resume` skipped
    Renderer *renderer;
    bool warned_of_nan;
    Stats stats;
} Job;

bool render_adjust_film(Session *session, const Options *options) {
    Film *film = stage_film(session->stage);
    if (options->draft) {
        film->width -= film->width / 2;
        film->height -= film->height / 2;
        if (film->samples > DRAFT_SAMPLES) film->samples = DRAFT_SAMPLES;
        if (film->bounces > DRAFT_BOUNCES) film->bounces = DRAFT_BOUNCES;
    }
    if (options->width) {
        film->width = options->width;
        film->height = options->height;
    }
    if (options->samples) film->samples = options->samples;
    if (options->has_seed) film->seed = options->seed;
    if (options->denoise) film->denoise = true;
    double pixels = (double)film->width * film->height;
    return limit_check(&options->limits, LIMIT_PIXELS, pixels, &session->diags, (Span){0});
}

bool render_choose_frames(Session *session, const Options *options, Frames *frames) {
    const Film *film = stage_film(session->stage);
    int last = stage_frame_count(session->stage) - 1;
    if (options->has_time) {
        // The nearest frame lends its number to the file's name.
        int nearest = (int)fmin(fmax(round(options->time * film->fps), 0), INT32_MAX - 1);
        array_push(frames, (FrameRange){nearest, nearest});
        return true;
    }
    if (!options->frames.count) array_push(frames, (FrameRange){0, last});
    for (size_t i = 0; i < options->frames.count; i++) array_push(frames, options->frames.items[i]);

    int highest = array_last(frames).last;
    if (highest <= last) return true;
    Diags *diags = &session->diags;
    diag_error(diags, (Span){0}, "there is no frame %d: frames count from 0, and the last is %d", highest, last);
    return film->duration == 0 && diag_hint(diags, "this is a still; `Film { duration: 2s }` makes it move");
}

// A shard takes every N-th frame, so that a slow stretch of the film is shared evenly.
static size_t shard_stride(const Job *job) { return job->options->shard_count ? (size_t)job->options->shard_count : 1; }

static size_t shard_size(const Job *job) {
    return (frames_total(&job->frames) + shard_stride(job) - 1 - (size_t)job->options->shard) / shard_stride(job);
}

static int shard_frame(const Job *job, size_t place) {
    return frames_at(&job->frames, (size_t)job->options->shard + place * shard_stride(job));
}

static bool check_stats_path(Job *job) {
    const char *path = job->options->stats;
    Diags *diags = &job->session->diags;
    if (!path) return true;
    if (strcmp(path, job->pattern.text) == 0 || (job->options->output && strcmp(path, job->options->output) == 0))
        return diag_error(diags, (Span){0}, "`--stats` would overwrite `%s`", path);
    return session_may_overwrite(job->session, path) && save_check(path, diags);
}

// A video that may take several runs is made from frame files.
static bool keeps_video_frames(const Options *options) { return options->resume && video_is_named(options->output); }

static bool open_output(Job *job) {
    const Options *options = job->options;
    bool animated = job->film->duration > 0 && !options->has_time;
    job->pattern =
        options->output ? pattern_parse(options->output) : pattern_default(options->operands.items[0], animated);
    if (options->shard_count > 1 && video_is_named(job->pattern.text)) {
        diag_error(&job->session->diags, (Span){0}, "`--shard` cannot write a part of the video `%s`",
                   job->pattern.text);
        return diag_hint(&job->session->diags, "render numbered frames, or let `anim farm` make the video");
    }
    if (keeps_video_frames(options)) {
        if (!video_check(options->output, job->film, &job->session->diags)) return false;
        pattern_free(&job->pattern);
        job->pattern = video_frames_pattern(options->output);
    }
    bool overlap = pool_size(job->session->pool) > 1;
    job->output = output_create(&job->pattern, &job->frames, job->film, overlap, &job->session->diags);
    return job->output && check_stats_path(job);
}

// Does all that can fail before the first pixel.
static bool prepare(Job *job) {
    double start = clock_seconds();
    if (!job->session->stage && !session_stage(job->session, job->options->operands.items[0])) return false;
    job->stats.script_seconds = clock_seconds() - start;
    job->film = stage_film(job->session->stage);
    job->stamps = stamps_create(job->session, job->options);
    if (!render_adjust_film(job->session, job->options) ||
        !render_choose_frames(job->session, job->options, &job->frames) || !open_output(job))
        return false;
    output_stamp_with(job->output, job->stamps);

    start = clock_seconds();
    bool sound =
        frames_total(&job->frames) == 1 || session_check_frames(job->session, &job->frames, SECONDS_FOR_CHECKS);
    job->stats.build_seconds = clock_seconds() - start;
    return sound;
}

static bool on_progress(void *context, double share) {
    Job *job = context;
    progress_update(&job->session->progress, job->stats.frames, share);
    return !interrupt_signal && !graph_is_failing(job->session->vm->graph);
}

void render_warn(Session *session, const RenderReport *report) {
    if (report->saw_nan)
        diag_warning(&session->diags, report->nan_span, "a texture gives NaN or infinity, which is drawn black");
    if (!report->lacks_lights) return;
    diag_warning(&session->diags, (Span){0}, "Whitted's renderer takes only the %d brightest lights", MOST_BEACONS);
    diag_hint(&session->diags, "`renderer: \"path\"` takes any number");
}

static bool draw(Job *job, const Snapshot *snapshot) {
    RenderReport report = {0};
    double start = clock_seconds();
    bool for_display = output_is_for_display(job->output);
    if (!composite_draw(job->renderer, snapshot, for_display, output_image(job->output), &report, on_progress, job))
        return false;
    job->stats.render_seconds += clock_seconds() - start;
    job->stats.rays += report.rays;
    report.saw_nan &= !job->warned_of_nan;
    job->warned_of_nan |= report.saw_nan;
    render_warn(job->session, &report);
    return true;
}

static bool render_frame(Job *job, int frame, const char *path) {
    if (!on_progress(job, 0)) return false;
    double time = job->options->has_time ? job->options->time : frame / job->film->fps;
    double start = clock_seconds();
    const Snapshot *snapshot = stage_snapshot(job->session->stage, time);
    job->stats.build_seconds += clock_seconds() - start;
    session_report(job->session);
    fflush(job->session->printed);
    return snapshot && session_may_overwrite(job->session, path) && draw(job, snapshot) &&
           !graph_failed(job->session->vm->graph) && output_submit(job->output, frame, composite_has_tones(snapshot));
}

static void sweep_folder_of(Job *job, const char *path) {
    size_t length = (size_t)(path_name(path) - path);
    if (job->swept && path_name(job->swept) == job->swept + length && strncmp(job->swept, path, length) == 0) return;
    atomic_sweep_beside(path);
    free(job->swept);
    job->swept = mem_string(path);
}

static bool keep_or_render(Job *job, int frame) {
    char *path = pattern_path(&job->pattern, frame);
    sweep_folder_of(job, path);
    bool is_kept = job->options->resume && stamps_is_current(job->stamps, path, frame);
    bool is_rendered = !is_kept && render_frame(job, frame, path);
    free(path);
    if (is_kept) {
        job->kept++;
        job->session->progress.frame_count = shard_size(job) - job->kept;
        return !interrupt_signal;
    }
    job->stats.frames += is_rendered;
    return is_rendered;
}

static bool render_frames(Job *job) {
    size_t total = shard_size(job);
    job->renderer = renderer_create(job->session->pool);
    if (!job->options->quiet) job->session->progress = progress_start(total);
    for (size_t place = 0; place < total; place++)
        if (!keep_or_render(job, shard_frame(job, place))) return false;
    progress_hide(&job->session->progress);
    session_report(job->session);
    return output_finish(job->output);
}

// The video then replaces the frames as the job's result.
static bool encode_kept_frames(Job *job) {
    if (!keeps_video_frames(job->options)) return true;
    const char *path = job->options->output;
    atomic_sweep_beside(path);
    bool done = video_encode_files(path, &job->pattern, &job->frames, job->film, &job->session->diags);
    pattern_free(&job->pattern);
    job->pattern = pattern_parse(path);
    return done;
}

static bool encode_stats(const void *content, FILE *stream) {
    const Stats *stats = content;
    return fprintf(stream,
                   "{\n  \"frames\": %zu,\n  \"script_seconds\": %.6f,\n  \"build_seconds\": %.6f,\n"
                   "  \"embree_seconds\": %.6f,\n  \"render_seconds\": %.6f,\n"
                   "  \"rays\": %" PRIu64 ",\n  \"peak_bytes\": %" PRIu64 "\n}\n",
                   stats->frames, stats->script_seconds, stats->build_seconds, stats->embree_seconds,
                   stats->render_seconds, stats->rays, peak_memory_bytes()) > 0;
}

static bool write_stats(Job *job) {
    const char *path = job->options->stats;
    job->stats.embree_seconds = stage_embree_seconds(job->session->stage);
    int error = path ? save_file(path, encode_stats, &job->stats) : 0;
    return !error || save_error(path, error, &job->session->diags);
}

static void print_result(const Job *job) {
    if (shard_size(job) != 1) {
        printf("%s (%zu frames", job->pattern.text, shard_size(job));
        if (job->kept) printf(", %zu kept", job->kept);
        puts(")");
        return;
    }
    char *path = pattern_path(&job->pattern, shard_frame(job, 0));
    puts(path);
    free(path);
}

bool render_session(Session *session, const Options *options) {
    Job job = {.options = options, .session = session};
    // When standard output carries a file, nothing else may get into it.
    bool piping = save_is_standard_output(options->output) || save_is_standard_output(options->stats);
    if (piping) job.session->printed = stderr;
    bool done = prepare(&job) && render_frames(&job) && encode_kept_frames(&job) && write_stats(&job);
    if (done && !piping) print_result(&job);

    if (job.renderer) renderer_destroy(job.renderer);
    output_destroy(job.output);
    stamps_destroy(job.stamps);
    free(job.swept);
    pattern_free(&job.pattern);
    array_free(&job.frames);
    return done;
}

static bool render(const Options *options) {
    Session *session = session_create(options);
    bool done = render_session(session, options);
    session_abandon(session);
    return done;
}

const Command render_command = {
    .name = "render",
    .summary = "render a script to a picture, numbered frames or a video",
    .details = "Renders a script and prints where the result is. Unless -o says otherwise, NAME.anim gives NAME.png,\n"
               "or NAME/####.png if it is an animation, in the current folder.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_RENDER | FLAGS_PROGRESS},
    .run = render,
};
