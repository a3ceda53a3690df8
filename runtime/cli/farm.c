#include "runtime/cli/command.h"
#include "runtime/cli/farm_scripts.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/output.h"
#include "runtime/cli/render.h"
#include "runtime/cli/save.h"
#include "runtime/cli/slurm.h"
#include "runtime/cli/stamps.h"
#include "runtime/cli/video.h"
#include "runtime/system/child.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECONDS_FOR_CHECKS 1.0
enum { DEFAULT_SHARDS = 32, MOST_RANGES_SHOWN = 20 };

typedef struct {
    const Options *options;
    Session *session;
    Diags *diags;
    Stamps *stamps;
    Frames frames;
    Pattern pattern;
    const char *video; // or NULL
    char program[PATH_MAX], folder[PATH_MAX];
    FarmLayout layout;
    unsigned long ids[FARM_STEPS]; // of the jobs that are queued
    int queued;
} Farm;

static bool check_usage(const Options *options, Diags *diags) {
    const char *unfit = options->has_time ? "--time" : options->stats ? "--stats" : NULL;
    if (unfit) return diag_error(diags, (Span){0}, "`%s` is for `anim render`, and has no meaning on a farm", unfit);
    if (options->shard_count)
        return diag_error(diags, (Span){0}, "the farm gives each task its `--shard`; `--shards N` says how many");
    if (options->finish && (options->dry_run || options->wait))
        return diag_error(diags, (Span){0}, "`--finish` and `%s` cannot be used together",
                          options->wait ? "--wait" : "--dry-run");
    if (save_is_standard_output(options->output))
        return diag_error(diags, (Span){0}, "a farm cannot write frames to standard output");
    const char *script = options->operands.items[0];
    struct stat file;
    if (strcmp(script, "-") == 0 || (stat(script, &file) == 0 && !S_ISREG(file.st_mode)))
        return diag_error(diags, (Span){0}, "`%s` is not an ordinary file, so the jobs could not read it", script);
    return slurm_check_options(options->passed.items, options->passed.count, diags);
}

static Pattern choose_pattern(const Farm *farm, const Film *film) {
    const Options *options = farm->options;
    if (!options->output) return pattern_default(options->operands.items[0], film->duration > 0);
    return farm->video ? video_frames_pattern(farm->video) : pattern_parse(options->output);
}

static bool lay_out(Farm *farm) {
    if (!child_own_path(farm->program) || !getcwd(farm->folder, sizeof farm->folder))
        return diag_error(farm->diags, (Span){0}, "cannot find this program's path and folder: %s", strerror(errno));
    size_t total = frames_total(&farm->frames);
    int shards = farm->options->shards ? farm->options->shards : DEFAULT_SHARDS;
    farm->layout = (FarmLayout){.options = farm->options,
                                .program = farm->program,
                                .folder = farm->folder,
                                .frames = farm->pattern.text,
                                .shards = (size_t)shards < total ? shards : (int)total};
    return true;
}

static bool plan(Farm *farm) {
    const Options *options = farm->options;
    Session *session = farm->session;
    if (!check_usage(options, farm->diags) || !session_stage(session, options->operands.items[0])) return false;
    farm->stamps = stamps_create(session, options);
    if (!render_adjust_film(session, options) || !render_choose_frames(session, options, &farm->frames)) return false;
    farm->video = video_is_named(options->output) ? options->output : NULL;
    farm->pattern = choose_pattern(farm, stage_film(session->stage));
    return lay_out(farm);
}

// A mistake is better found here than after hours in a queue.
static bool check_ahead(Farm *farm) {
    const Film *film = stage_film(farm->session->stage);
    if (farm->video && !farm->options->dry_run && !video_check(farm->video, film, farm->diags)) return false;
    Output *output = output_create(&farm->pattern, &farm->frames, film, false, farm->diags);
    if (!output) return false;
    output_destroy(output);
    return session_check_frames(farm->session, &farm->frames, SECONDS_FOR_CHECKS);
}

static bool print_scripts(const Farm *farm) {
    for (FarmStep step = 0; step < FARM_STEPS; step++) {
        Text script = {0};
        farm_script(&script, &farm->layout, step);
        printf("%s%s", step ? "\n" : "", script.chars);
        text_free(&script);
    }
    return true;
}

// The command is not a hint, because diagnostics alter the control characters that a name may hold. Gives false.
static bool advise(Farm *farm, bool only_finish) {
    session_report(farm->session);
    Text command = {0};
    farm_command_line(&command, &farm->layout, only_finish);
    fprintf(stderr, "The jobs' logs are in " FARM_LOGS "/. In the same folder, this finishes the work: %s\n",
            command.chars);
    text_free(&command);
    return false;
}

static Frames find_missing(const Farm *farm) {
    Frames missing = {0};
    for (size_t i = 0, total = frames_total(&farm->frames); i < total && !interrupt_signal; i++) {
        int frame = frames_at(&farm->frames, i);
        char *path = pattern_path(&farm->pattern, frame);
        bool is_current = stamps_is_current(farm->stamps, path, frame);
        free(path);
        if (is_current) continue;
        if (missing.count && array_last(&missing).last == frame - 1)
            array_last(&missing).last = frame;
        else
            array_push(&missing, (FrameRange){frame, frame});
    }
    return missing;
}

static void report_missing(Farm *farm, const Frames *missing) {
    Text list = {0};
    for (size_t i = 0; i < missing->count && i < MOST_RANGES_SHOWN; i++) {
        FrameRange range = missing->items[i];
        text_format(&list, "%s%d", i ? "," : "", range.first);
        if (range.last > range.first) text_format(&list, "-%d", range.last);
    }
    diag_error(farm->diags, (Span){0}, "%zu of %zu frames are missing, broken or out of date: %s%s",
               frames_total(missing), frames_total(&farm->frames), text_chars(&list),
               missing->count > MOST_RANGES_SHOWN ? " and more" : "");
    text_free(&list);
    advise(farm, false);
}

static bool verify_frames(Farm *farm) {
    Frames missing = find_missing(farm);
    bool whole = !missing.count && !interrupt_signal;
    if (!whole && !interrupt_signal) report_missing(farm, &missing);
    array_free(&missing);
    return whole;
}

static bool print_result(const Farm *farm) {
    size_t total = frames_total(&farm->frames);
    printf("%s (%zu frame%s)\n", farm->video ? farm->video : farm->pattern.text, total, total == 1 ? "" : "s");
    return true;
}

static bool finish(Farm *farm) {
    if (!verify_frames(farm)) return false;
    const Film *film = stage_film(farm->session->stage);
    if (!farm->video || video_encode_files(farm->video, &farm->pattern, &farm->frames, film, farm->diags))
        return print_result(farm);
    return !interrupt_signal && advise(farm, true);
}

static void on_queued(void *context, unsigned long id) {
    Farm *farm = context;
    printf("%s: job %lu\n", farm_step_name((FarmStep)farm->queued), id);
    fflush(stdout);
    farm->ids[farm->queued++] = id;
}

// Each job starts however the one before it ended. Otherwise a failed task would leave the last job, which is the one
// that reports it, waiting for ever. Without a bake, the tasks simulate for themselves.
static bool submit_step(Farm *farm, FarmStep step) {
    Text script = {0};
    farm_script(&script, &farm->layout, step);
    SlurmJob job = {.script = script.chars,
                    .options = farm->options->passed.items,
                    .option_count = farm->options->passed.count,
                    .after = step ? farm->ids[step - 1] : 0,
                    .wait = step == FARM_FINISH && farm->options->wait,
                    .on_queued = on_queued,
                    .context = farm};
    bool queued = slurm_submit(&job, farm->diags);
    text_free(&script);
    return queued;
}

static bool submit(Farm *farm) {
    // Slurm does not make the folder, and fails a job whose log it cannot open without a word.
    bool is_new = mkdir(FARM_LOGS, 0777) == 0;
    if (!is_new && errno != EEXIST) return save_error(FARM_LOGS, errno, farm->diags);
    if (!save_check(FARM_LOGS "/bake.log", farm->diags)) return false;
    session_report(farm->session);
    if (submit_step(farm, FARM_BAKE) && submit_step(farm, FARM_RENDER) && submit_step(farm, FARM_FINISH)) return true;
    if (!farm->queued) {
        if (is_new) rmdir(FARM_LOGS);
        return false;
    }
    session_report(farm->session);
    fputs("The jobs that were queued go on; `scancel", stderr);
    for (int i = 0; i < farm->queued; i++) fprintf(stderr, " %lu", farm->ids[i]);
    fputs("` stops them.\n", stderr);
    return false;
}

// A video takes its name by replacing the file before it, so a new one is another file. Zeroed if there is none.
static struct stat inspect_video(const Farm *farm) {
    struct stat file;
    return farm->video && stat(farm->video, &file) == 0 ? file : (struct stat){0};
}

static bool submit_and_judge(Farm *farm) {
    struct stat before = inspect_video(farm);
    if (!submit(farm) || !verify_frames(farm)) return false;
    struct stat after = inspect_video(farm);
    if (!farm->video || (after.st_size && (after.st_ino != before.st_ino || after.st_mtime != before.st_mtime)))
        return print_result(farm);
    diag_error(farm->diags, (Span){0}, "the frames are all there, but the last job did not write `%s`", farm->video);
    return advise(farm, true);
}

static bool perform(Farm *farm) {
    if (farm->options->finish) return finish(farm);
    if (!check_ahead(farm)) return false;
    if (farm->options->dry_run) return print_scripts(farm);
    return farm->options->wait ? submit_and_judge(farm) : submit(farm);
}

static bool run_farm(const Options *options) {
    Session *session = session_create(options);
    session->printed = stderr; // standard output is for the scripts and the jobs' numbers
    Farm farm = {.options = options, .session = session, .diags = &session->diags};
    bool done = plan(&farm) && perform(&farm);
    stamps_destroy(farm.stamps);
    pattern_free(&farm.pattern);
    array_free(&farm.frames);
    session_destroy(session);
    return done;
}

const Command farm_command = {
    .name = "farm",
    .summary = "render on a Slurm cluster",
    .details = "Submits three jobs to Slurm: one bakes the simulations, an array renders the frames that are not yet\n"
               "there, and the last verifies every frame and encodes the video, if -o names one. What follows `--`\n"
               "goes to sbatch. Of render's flags, --time, --shard and --stats do not apply.",
    .syntax = {.operand = "FILE",
               .passes_rest = true,
               .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_RENDER | FLAGS_PROGRESS | FLAGS_FARM},
    .run = run_farm,
};
