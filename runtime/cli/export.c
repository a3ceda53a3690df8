#include "runtime/stage/export.h"

#include "runtime/cli/command.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/pattern.h"
#include "runtime/cli/save.h"
#include "runtime/cli/session.h"
#include "runtime/io/model_flat.h"
#include "runtime/io/model_writers.h"
#include "runtime/stage/take.h"
#include "runtime/system/ledger.h"
#include "runtime/system/path.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const Options *options;
    Session *session;
    const char *path;
    char *stem; // of the names of the files that go beside it
    Model model;
    Take take;
    char *mtl_name;
} Job;

typedef struct {
    const char *extension;
    bool (*gather)(Job *job);
    bool (*save_companions)(Job *job); // or NULL
    Encoder *encode;                   // of the Job
} Format;

static ExportRange range_of(const Job *job, bool can_move) {
    const Options *options = job->options;
    Stage *stage = job->session->stage;
    return (ExportRange){stage_film(stage), options->time,
                         can_move && !options->has_time ? stage_frame_count(stage) : 1, .paints_vertices = false};
}

static bool gather_model(Job *job, ExportRange range) {
    Session *session = job->session;
    Text warnings = {0};
    bool ok = export_scene(session->vm, session->scene.node, range, &job->model, &warnings);
    for (const char *line = text_chars(&warnings); ok && *line;) {
        size_t length = strcspn(line, "\n");
        diag_warning(&session->diags, (Span){0}, "%.*s", (int)length, line);
        line += length + (line[length] == '\n');
    }
    text_free(&warnings);
    return ok;
}

static bool gather_scene(Job *job) { return gather_model(job, range_of(job, true)); }

static bool gather_flat(Job *job, bool paints_vertices) {
    Diags *diags = &job->session->diags;
    ExportRange range = range_of(job, false);
    range.paints_vertices = paints_vertices;
    if (!gather_model(job, range)) return false;
    size_t triangles = model_flat_size(&job->model).triangles;
    if (!triangles) return diag_error(diags, (Span){0}, "the scene has no surfaces at %g s", job->options->time);
    if ((double)triangles <= job->options->limits.most[LIMIT_TRIANGLES]) return true;
    diag_error(diags, (Span){0}, "this format has no instances, so it would need %zu triangles", triangles);
    return diag_hint(diags, "a .glb keeps instances; `--limit %s=N` allows more", limit_name(LIMIT_TRIANGLES));
}

static bool gather_surfaces(Job *job) { return gather_flat(job, false); }
static bool gather_painted(Job *job) { return gather_flat(job, true); }

static bool gather_take(Job *job) {
    ExportRange range = range_of(job, true);
    return take_record(job->session->vm, job->session->scene.node, range.time, range.film->fps, range.frame_count,
                       &job->take);
}

static bool encode_glb(const void *job, FILE *stream) { return write_glb(&((const Job *)job)->model, stream); }
static bool encode_ply(const void *job, FILE *stream) { return write_ply(&((const Job *)job)->model, stream); }
static bool encode_stl(const void *job, FILE *stream) { return write_stl(&((const Job *)job)->model, stream); }
static bool encode_bvh(const void *job, FILE *stream) { return write_bvh(&((const Job *)job)->take, stream); }

static bool encode_obj(const void *content, FILE *stream) {
    const Job *job = content;
    return write_obj(&job->model, job->mtl_name, stream);
}

static bool encode_mtl(const void *content, FILE *stream) {
    const Job *job = content;
    return write_mtl(&job->model, job->stem, stream);
}

static bool encode_image(const void *content, FILE *stream) {
    const ModelImage *image = content;
    return fwrite(image->bytes, 1, image->length, stream) == image->length;
}

static bool check_path(const Job *job, const char *path) {
    return session_may_overwrite(job->session, path) && save_check(path, &job->session->diags);
}

static bool save(const Job *job, const char *path, Encoder *encode, const void *content) {
    if (interrupt_signal || !check_path(job, path)) return false;
    int error = save_file(path, encode, content);
    return !error || save_error(path, error, &job->session->diags);
}

static bool save_beside(const Job *job, const char *name, Encoder *encode, const void *content) {
    char *path = path_beside(job->path, name);
    bool ok = save(job, path, encode, content);
    free(path);
    return ok;
}

// The name without its extension, and without what would mean something else in an OBJ or an MTL. For free().
static char *companion_stem(const char *path) {
    char *stem = mem_string(path_name(path));
    stem[strlen(stem) - strlen(path_extension(path))] = '\0';
    for (char *c = stem; *c; c++)
        if ((unsigned char)*c < ' ' || strchr(c == stem ? "#\\\"- " : "#\\\"", *c)) *c = '_';
    return stem;
}

static bool save_materials(Job *job) {
    Text name = {0};
    job->stem = companion_stem(job->path);
    text_format(&name, "%s.mtl", job->stem);
    job->mtl_name = text_take(&name);
    bool ok = true;
    for (size_t i = 0; ok && i < job->model.images.count; i++) {
        char *image = mtl_image_name(&job->model, job->stem, i);
        ok = save_beside(job, image, encode_image, &job->model.images.items[i]);
        free(image);
    }
    return ok && save_beside(job, job->mtl_name, encode_mtl, job);
}

static const Format formats[] = {
    {".glb", gather_scene, NULL, encode_glb},   {".obj", gather_surfaces, save_materials, encode_obj},
    {".ply", gather_painted, NULL, encode_ply}, {".stl", gather_surfaces, NULL, encode_stl},
    {".bvh", gather_take, NULL, encode_bvh},
};

static const Format *find_format(const char *path, Diags *diags) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(path_extension(path), formats[i].extension) == 0) return &formats[i];
    diag_error(diags, (Span){0}, "cannot export to `%s`: the name must end in .glb, .obj, .ply, .stl or .bvh", path);
    return NULL;
}

// NAME.glb in the current folder, for free().
static char *default_path(const char *script) {
    Pattern picture = pattern_default(script, false);
    Text path = {0};
    text_format(&path, "%.*s.glb", (int)(path_extension(picture.text) - picture.text), picture.text);
    pattern_free(&picture);
    return text_take(&path);
}

static bool export(const Options *options) {
    const char *script = options->operands.items[0];
    char *path = options->output ? mem_string(options->output) : default_path(script);
    Job job = {.options = options, .session = session_create(options), .path = path};
    const Format *format = find_format(path, &job.session->diags);
    bool done = format && session_stage(job.session, script) && check_path(&job, path) && format->gather(&job) &&
                (!format->save_companions || format->save_companions(&job)) && save(&job, path, format->encode, &job);
    model_free(&job.model);
    take_free(&job.take);
    session_destroy(job.session);
    if (done) puts(path);
    free(job.stem);
    free(job.mtl_name);
    free(path);
    return done;
}

const Command export_command = {
    .name = "export",
    .summary = "write a scene as a model, or its skeleton's motion",
    .details =
        "Writes a scene for other programs, and prints where it is. A .glb has its nodes, materials, cameras and\n"
        "animation; .obj, .ply and .stl have its surfaces at one time; .bvh has a skeleton and its motion.\n"
        "Unless -o says otherwise, NAME.anim gives NAME.glb in the current folder.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_EXPORT},
    .run = export,
};
