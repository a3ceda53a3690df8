// What the page has asked for, what is known, and so what the worker does next.
#include "editors/lsp/document.h"
#include "runtime/cli/preview.h"
#include "runtime/cli/preview_values.h"
#include "runtime/system/path.h"
#include "runtime/system/usage.h"
#include "runtime/trace/world.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

// Files are looked at by name, which follows any way of saving and works on any file system.
#define SECONDS_BETWEEN_LOOKS 0.03
#define SECONDS_TO_SETTLE 0.01 // an editor may empty or remove a file just before it writes it
#define SECONDS_FOR_CURVES 0.5
#define SECONDS_TO_CANCEL 0.7
#define MOST_CACHE_BYTES 256e6
#define CACHE_SHARE_OF_MEMORY 0.125

enum { MOST_GHOSTS = 64, MOST_WARNING_BYTES = 1 << 14, MOST_FAILED_FRAMES = 256 };

// Takes the new value.
static void replace(json_t **place, json_t *value) {
    json_decref(*place);
    *place = value;
}

static int film_number(const Preview *preview, const char *name) {
    return (int)json_integer_value(json_object_get(json_object_get(preview->script, "film"), name));
}

// Runs

static void watch(Preview *preview, const char *path, uint64_t stamp) {
    for (size_t i = 0; i < preview->watched.count; i++)
        if (strcmp(preview->watched.items[i].path, path) == 0) return;
    array_push(&preview->watched, (Watched){mem_string(path), stamp});
}

static void end_run(Preview *preview) {
    preview_worker_stop(&preview->worker);
    preview->is_ready = preview->awaits_curves = false;
    preview->job.kind = JOB_NONE;
    preview->version++;
}

static void forget_run(Preview *preview) {
    end_run(preview);
    while (preview->watched.count) free(array_pop(&preview->watched).path);
    preview->failed_frames.count = 0;
}

static void start_worker(Preview *preview) {
    end_run(preview);
    preview->awaits_curves = preview_worker_start(&preview->worker, preview->options, preview->settings);
    if (!preview->awaits_curves)
        replace(&preview->error, json_sprintf("error: cannot run the script: %s\n", strerror(errno)));
}

static void start_run(Preview *preview) {
    forget_run(preview);
    preview->run++;
    preview->scene++;
    preview->has_seen_save = preview->has_slow_curves = false;
    const char *path = preview->options->operands.items[0];
    watch(preview, path, preview_file_stamp(path));
    replace(&preview->error, NULL);
    replace(&preview->warnings, json_string(""));
    start_worker(preview);
}

static void look_for_saves(Preview *preview) {
    if (clock_seconds() < preview->next_look) return;
    bool has_changed = false;
    for (size_t i = 0; i < preview->watched.count; i++) {
        Watched *file = &preview->watched.items[i];
        uint64_t stamp = preview_file_stamp(file->path);
        has_changed |= stamp != file->stamp;
        file->stamp = stamp;
    }
    if (has_changed)
        preview->has_seen_save = true;
    else if (preview->has_seen_save)
        start_run(preview);
    preview->next_look = clock_seconds() + (has_changed ? SECONDS_TO_SETTLE : SECONDS_BETWEEN_LOOKS);
}

void preview_open(Preview *preview, const Options *options) {
    double most_bytes = fmin(MOST_CACHE_BYTES, CACHE_SHARE_OF_MEMORY * options->limits.most[LIMIT_MEMORY]);
    *preview = (Preview){.options = options,
                         .settings = json_object(),
                         .curves = json_pack("{sis[]s[]}", "run", 0, "times", "curves"),
                         .cache.most_bytes = (size_t)most_bytes};
    start_run(preview);
}

void preview_close(Preview *preview) {
    forget_run(preview);
    json_t *held[] = {preview->script, preview->settings, preview->curves, preview->warnings, preview->error};
    for (size_t i = 0; i < COUNT_OF(held); i++) json_decref(held[i]);
    array_free(&preview->watched);
    array_free(&preview->ghosts);
    array_free(&preview->failed_frames);
    picture_cache_free(&preview->cache);
}

// Choosing work

static Playhead playhead_of(const Preview *preview) {
    return (Playhead){preview->frame, film_number(preview, "frames"), preview->ghosts.items, preview->ghosts.count};
}

// A frame that cannot be drawn needs no more work.
static int level_of(const Preview *preview, int frame) {
    if (frame >= film_number(preview, "frames")) return LEVEL_FINAL;
    for (size_t i = 0; i < preview->failed_frames.count; i++)
        if (preview->failed_frames.items[i] == frame) return LEVEL_FINAL;
    const CachedPicture *picture = picture_cache_find(&preview->cache, frame);
    return picture && preview->cache.scene == preview->scene ? picture->level : 0;
}

static PreviewJob drawing(const Preview *preview, int frame, int level) {
    return (PreviewJob){JOB_DRAW, preview->scene, frame, level, preview->is_orbiting, preview->orbit};
}

// Passes over a level that would be much like its neighbour.
static int level_after(const Preview *preview, int level) {
    int samples = film_number(preview, "samples");
    if (level + 1 == LEVEL_FULL_SIZE && samples <= FULL_SIZE_SAMPLES) return LEVEL_FINAL;
    if (level + 1 == LEVEL_CLEANER && samples / CLEANER_SHARE <= FULL_SIZE_SAMPLES) return LEVEL_FINAL;
    return level + 1;
}

// The next frame that playback lacks, or -1.
static int missing_frame(const Preview *preview) {
    if (preview->cache.scene != preview->scene || preview->failed_frames.count >= MOST_FAILED_FRAMES) return -1;
    Playhead playhead = playhead_of(preview);
    for (int ahead = 1; ahead < playhead.frame_count; ahead++) {
        int frame = (int)(((int64_t)preview->frame + ahead) % playhead.frame_count);
        if (level_of(preview, frame) < LEVEL_PLAYBACK)
            return picture_cache_has_room(&preview->cache, frame, &playhead) ? frame : -1;
    }
    return -1;
}

static PreviewJob choose_job(const Preview *preview) {
    int frame = preview->frame, level = level_of(preview, frame);
    if (level < LEVEL_PLAYBACK) return drawing(preview, frame, preview->is_playing ? LEVEL_PLAYBACK : level + 1);
    for (size_t i = 0; i < preview->ghosts.count; i++)
        if (level_of(preview, preview->ghosts.items[i]) < LEVEL_PLAYBACK)
            return drawing(preview, preview->ghosts.items[i], LEVEL_PLAYBACK);
    PreviewJob curves = {.kind = preview->awaits_curves ? JOB_CURVES : JOB_NONE, .scene = preview->scene};
    if (preview->awaits_curves && !preview->has_slow_curves) return curves;
    if (!preview->is_playing && level < LEVEL_FINAL) return drawing(preview, frame, level_after(preview, level));
    int missing = missing_frame(preview);
    return missing < 0 ? curves : drawing(preview, missing, LEVEL_PLAYBACK);
}

static bool is_worth_finishing(const Preview *preview, const PreviewJob *wanted) {
    const PreviewJob *job = &preview->job;
    if (job->scene != preview->scene) return false;
    // Playback moves on all the time, and would otherwise never let a frame be finished.
    if (preview->is_playing && job->kind == JOB_DRAW && job->level <= LEVEL_PLAYBACK) return true;
    return job->kind == wanted->kind && job->frame == wanted->frame;
}

static void hand_out_work(Preview *preview) {
    if (!preview->is_ready) return;
    const PreviewJob *job = &preview->job;
    double waited = clock_seconds() - preview->job_since;
    if (job->kind == JOB_CURVES && waited > SECONDS_FOR_CURVES) preview->has_slow_curves = true;
    PreviewJob wanted = choose_job(preview);
    if (job->kind != JOB_NONE && preview->is_cancelled) {
        // The script's own code does not listen for a cancellation. It may go on if its frame is still wanted.
        bool is_in_vain = job->kind != wanted.kind || job->frame != wanted.frame;
        if (is_in_vain && waited > SECONDS_TO_CANCEL) start_worker(preview);
    } else if (job->kind != JOB_NONE) {
        if (is_worth_finishing(preview, &wanted)) return;
        preview->is_cancelled = true;
        preview->job_since = clock_seconds();
        preview_worker_send(&preview->worker, &(PreviewJob){0});
    } else if (wanted.kind != JOB_NONE) {
        preview->job = wanted;
        preview->job_since = clock_seconds();
        preview->is_cancelled = false;
        preview_worker_send(&preview->worker, &wanted);
    }
}

// Hearing the worker

static void add_warnings(Preview *preview, const char *news) {
    const char *old = json_string_value(preview->warnings);
    if (news && !strstr(old, news) && strlen(old) < MOST_WARNING_BYTES)
        replace(&preview->warnings, json_sprintf("%s%s", old, news));
}

// True if the page had set a param that a save has since taken away.
static bool drop_stale_settings(Preview *preview, const json_t *names) {
    size_t before = json_object_size(preview->settings);
    const char *name;
    json_t *setting;
    void *next;
    json_object_foreach_safe(preview->settings, next, name, setting) {
        if (names && !json_object_get(names, name)) json_object_del(preview->settings, name);
    }
    return json_object_size(preview->settings) < before;
}

static void hear_of_script(Preview *preview, json_t *json) {
    if (json_object_get(json, "film")) {
        replace(&preview->script, json_incref(json));
        preview->is_ready = true;
        preview->frame = (int)fmin(preview->frame, film_number(preview, "frames") - 1);
    } else if (drop_stale_settings(preview, json_object_get(json, "names"))) {
        start_run(preview);
    } else {
        replace(&preview->error, json_incref(json_object_get(json, "error")));
        end_run(preview);
    }
}

static void hear_of_job(Preview *preview, WorkerMessage *message) {
    PreviewJob job = preview->job;
    preview->job.kind = JOB_NONE;
    json_t *error = json_object_get(message->json, "error");
    if (json_object_get(message->json, "curves")) {
        json_object_set_new(message->json, "run", json_integer(preview->run));
        replace(&preview->curves, json_incref(message->json));
        preview->awaits_curves = false;
    } else if (error || (!message->length && !preview->is_cancelled)) {
        if (!preview->error) preview->error = json_incref(error);
        array_push(&preview->failed_frames, job.frame);
    } else if (message->length && job.scene == preview->scene) {
        Playhead playhead = playhead_of(preview);
        CachedPicture picture = {.frame = job.frame,
                                 .level = job.level,
                                 .camera = json_incref(json_object_get(message->json, "camera")),
                                 .bytes = message->bytes,
                                 .length = message->length};
        picture_cache_add(&preview->cache, job.scene, picture, &playhead);
        message->bytes = NULL;
    }
}

static void hear(Preview *preview, WorkerMessage *message) {
    json_t *stamp = json_object_get(message->json, "watch");
    if (stamp) {
        watch(preview, message->bytes, (uint64_t)json_integer_value(stamp));
        return;
    }
    preview->version++;
    add_warnings(preview, json_string_value(json_object_get(message->json, "warnings")));
    if (preview->is_ready)
        hear_of_job(preview, message);
    else
        hear_of_script(preview, message->json);
}

double preview_advance(Preview *preview) {
    for (WorkerMessage message; preview_worker_receive(&preview->worker, &message);) {
        hear(preview, &message);
        json_decref(message.json);
        free(message.bytes);
    }
    if (preview->worker.has_ended) {
        replace(&preview->error, json_string("error: the script's process ended, perhaps for lack of memory\n"));
        end_run(preview);
    }
    look_for_saves(preview);
    hand_out_work(preview);
    return fmax(preview->next_look - clock_seconds(), 0);
}

// The page

static json_t *params_json(const Preview *preview) {
    json_t *params = json_array(), *own;
    size_t i;
    json_array_foreach(json_object_get(preview->script, "params"), i, own) {
        json_t *param = json_copy(own);
        json_t *setting = json_object_get(preview->settings, json_string_value(json_object_get(own, "name")));
        json_object_set(param, "default", json_object_get(own, "value"));
        json_object_set_new(param, "set", json_boolean(setting));
        if (setting) json_object_update(param, setting);
        json_array_append_new(params, param);
    }
    return params;
}

static json_t *camera_json(const Preview *preview) {
    const CachedPicture *picture = picture_cache_find(&preview->cache, preview->frame);
    json_t *camera = picture ? json_copy(picture->camera) : NULL;
    if (!preview->is_orbiting || !camera) return camera;
    Vec3 from = preview->orbit.position, to = preview->orbit.target;
    json_object_set_new(camera, "position", json_pack("[fff]", from.x, from.y, from.z));
    json_object_set_new(camera, "target", json_pack("[fff]", to.x, to.y, to.z));
    return camera;
}

json_t *preview_state(const Preview *preview) {
    json_t *pictures = json_array(), *curves = json_array(), *curve;
    bool is_current = preview->cache.scene == preview->scene || preview->error;
    for (size_t i = 0; is_current && i < preview->cache.pictures.count; i++) {
        const CachedPicture *picture = &preview->cache.pictures.items[i];
        json_array_append_new(pictures, json_pack("[iii]", picture->frame, picture->level, picture->stamp));
    }
    size_t index;
    json_array_foreach(json_object_get(preview->curves, "curves"), index, curve) {
        json_array_append(curves, json_object_get(curve, "name"));
    }
    const char *file = path_name(preview->options->operands.items[0]);
    bool is_busy = preview->is_ready ? choose_job(preview).kind != JOB_NONE : preview->worker.process != 0;
    return json_pack("{si si si so sb sO? sO sO? so so si so? sb si so}", "version", preview->version, "run",
                     preview->run, "scene", preview->scene, "file", lsp_string(file, strlen(file)), "busy", is_busy,
                     "error", preview->error, "warnings", preview->warnings, "film",
                     json_object_get(preview->script, "film"), "params", params_json(preview), "curves", curves,
                     "frame", preview->frame, "camera", camera_json(preview), "orbit", preview->is_orbiting, "levels",
                     LEVEL_FINAL, "pictures", pictures);
}

static bool is_frame(const json_t *json) {
    return json_is_integer(json) && json_integer_value(json) >= 0 && json_integer_value(json) < INT_MAX;
}

const char *preview_set_view(Preview *preview, json_t *request) {
    json_t *frame = NULL, *ghosts = NULL, *ghost;
    int is_playing = preview->is_playing;
    if (json_unpack(request, "{s?o s?b s?o !}", "frame", &frame, "playing", &is_playing, "ghosts", &ghosts) != 0)
        return "a view has `frame`, `playing` and `ghosts`";
    if (frame && !is_frame(frame)) return "a frame is a whole number, from 0";
    if (ghosts && (!json_is_array(ghosts) || json_array_size(ghosts) > MOST_GHOSTS))
        return "`ghosts` is a short list of frames";
    size_t i;
    json_array_foreach(ghosts, i, ghost) {
        if (!is_frame(ghost)) return "a frame is a whole number, from 0";
    }
    if (ghosts) preview->ghosts.count = 0;
    json_array_foreach(ghosts, i, ghost) { array_push(&preview->ghosts, (int)json_integer_value(ghost)); }
    if (frame) preview->frame = (int)json_integer_value(frame);
    if (preview->script) preview->frame = (int)fmin(preview->frame, film_number(preview, "frames") - 1);
    preview->is_playing = is_playing;
    preview->version++;
    return NULL;
}

static json_t *find_param(const json_t *params, const char *name) {
    for (size_t i = 0; i < json_array_size(params); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(params, i), "name")), name) == 0)
            return json_array_get(params, i);
    return NULL;
}

static const char *change_setting(json_t *settings, const json_t *params, const char *name, json_t *value) {
    json_t *param = find_param(params, name), *kind = json_object_get(param, "kind");
    if (!param) return "the script has no such `param`";
    if (json_is_null(value)) {
        json_object_del(settings, name);
        return NULL;
    }
    Text code = {0};
    bool is_literal = preview_literal(json_string_value(kind), value, &code);
    if (is_literal)
        json_object_set_new(settings, name,
                            json_pack("{sO sO ss sO}", "kind", kind, "value", value, "code", code.chars, "default",
                                      json_object_get(param, "default")));
    text_free(&code);
    return is_literal ? NULL : "the value is not of the param's kind";
}

const char *preview_set_params(Preview *preview, json_t *request) {
    json_t *settings = json_copy(preview->settings), *params = params_json(preview), *value;
    const char *name, *refusal = NULL;
    json_object_foreach(request, name, value) {
        if (!refusal) refusal = change_setting(settings, params, name, value);
    }
    json_decref(params);
    if (refusal || json_equal(settings, preview->settings)) {
        json_decref(settings);
        return refusal;
    }
    // Until the new run reports, a param that was reset shows the default that its setting remembered.
    json_object_foreach(preview->settings, name, value) {
        json_t *param = find_param(json_object_get(preview->script, "params"), name);
        if (param) json_object_set(param, "value", json_object_get(value, "default"));
    }
    replace(&preview->settings, settings);
    start_run(preview);
    return NULL;
}

const char *preview_set_camera(Preview *preview, json_t *request) {
    Viewpoint orbit = {.fov = -1, .ortho = -1};
    Vec3 *from = &orbit.position, *to = &orbit.target;
    bool is_orbiting = json_object_size(request) > 0;
    if (is_orbiting) {
        if (json_unpack(request, "{s[FFF!] s[FFF!] s?F s?F !}", "position", &from->x, &from->y, &from->z, "target",
                        &to->x, &to->y, &to->z, "fov", &orbit.fov, "ortho", &orbit.ortho) != 0)
            return "a camera has a `position` and a `target`, and may have `fov` and `ortho`";
        if (fmax(vec3_length(*from), vec3_length(*to)) > TRACE_REACH) return "the camera is too far away";
        if (vec3_length(vec3_sub(*from, *to)) < 1e-9) return "the camera is at its target";
        if (json_object_get(request, "fov") && (orbit.fov < 1e-6 || orbit.fov > 179))
            return "`fov` is above 0 and at most 179";
        if (json_object_get(request, "ortho") && (orbit.ortho < 0 || orbit.ortho > TRACE_REACH))
            return "`ortho` is out of range";
    } else if (!preview->is_orbiting) {
        return NULL;
    }
    preview->is_orbiting = is_orbiting;
    preview->orbit = orbit;
    preview->scene++;
    preview->version++;
    return NULL;
}
