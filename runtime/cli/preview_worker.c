#include "runtime/cli/preview_worker.h"

#include "editors/lsp/document.h"
#include "lang/base/hash.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/preview_values.h"
#include "runtime/cli/render.h"
#include "runtime/cli/session.h"
#include "runtime/io/jpeg_writer.h"
#include "runtime/io/png.h"
#include "runtime/render/composite.h"
#include "runtime/render/develop.h"
#include "runtime/signal/reentry.h"
#include "runtime/system/ledger.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { GLIMPSE_PIXELS = 200 * 112, PLAYBACK_PIXELS = 480 * 270, PLAYBACK_SAMPLES = 2, JPEG_QUALITY = 92 };

// What starts a message.
typedef struct {
    size_t json, bytes;
} Lengths;

uint64_t preview_file_stamp(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return 0;
#ifdef __APPLE__
    struct timespec changed = file.st_ctimespec;
#else
    struct timespec changed = file.st_ctim;
#endif
    uint64_t parts[] = {file.st_ino, (uint64_t)file.st_size, (uint64_t)changed.tv_sec, (uint64_t)changed.tv_nsec};
    return hash_bytes(0, parts, sizeof parts) >> 1;
}

// The child

typedef struct {
    int socket;
    FILE *out;
    Session *session;
    Renderer *renderer;
    const Snapshot *snapshot; // of `frame`, or NULL
    int frame;
    bool is_cancelled;
} Child;

// Takes the JSON. On any thread.
static void send_message(Child *child, json_t *json, const char *bytes, size_t length) {
    char *text = json_dumps(json, JSON_COMPACT);
    if (!text) _exit(1);
    Lengths lengths = {strlen(text), length};
    flockfile(child->out);
    fwrite(&lengths, sizeof lengths, 1, child->out);
    fputs(text, child->out);
    if (length) fwrite(bytes, 1, length, child->out);
    if (fflush(child->out) != 0) _exit(1);
    funlockfile(child->out);
    free(text);
    json_decref(json);
}

// The path goes as bytes, since it need not be UTF-8.
static void watch_file(void *child, const char *path) {
    send_message(child, json_pack("{sI}", "watch", (json_int_t)preview_file_stamp(path)), path, strlen(path) + 1);
}

// The loader asks this about every place where an import might be.
static const Source *watch_import(void *child, const char *path) {
    watch_file(child, path);
    return NULL;
}

// Moves the session's diagnostics into the message, and sends it.
static void answer(Child *child, json_t *json, const char *bytes, size_t length) {
    if (interrupt_signal) _exit(interrupt_status());
    Session *session = child->session;
    Text text = {0};
    if (!child->is_cancelled) diags_format(&session->diags, &session->sources, false, &text);
    if (text.length)
        json_object_set_new(json, session->diags.error_count ? "error" : "warnings",
                            lsp_string(text.chars, text.length));
    text_free(&text);
    diags_free(&session->diags);
    fflush(session->printed);
    send_message(child, json, bytes, length);
}

static bool goes_on(Child *child) {
    if (poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1, 0) > 0) child->is_cancelled = true;
    return !child->is_cancelled && !interrupt_signal;
}

static bool on_step(void *child, size_t done, size_t wanted) {
    (void)done, (void)wanted;
    return goes_on(child);
}

static bool on_progress(void *context, double share) {
    (void)share;
    Child *child = context;
    return goes_on(child) && !graph_is_failing(child->session->vm->graph);
}

static Film film_at_level(Film film, int level) {
    film.depth = 8;
    if (level == LEVEL_FINAL) return film;
    int samples = level == LEVEL_CLEANER     ? film.samples / CLEANER_SHARE
                  : level == LEVEL_FULL_SIZE ? FULL_SIZE_SAMPLES
                  : level == LEVEL_PLAYBACK  ? PLAYBACK_SAMPLES
                                             : 1;
    film.samples = (int)fmax(fmin(film.samples, samples), 1);
    film.denoise = level == LEVEL_PLAYBACK || (film.denoise && level != LEVEL_GLIMPSE);
    if (level >= LEVEL_FULL_SIZE) return film;
    double pixels = level == LEVEL_GLIMPSE ? GLIMPSE_PIXELS : PLAYBACK_PIXELS;
    double scale = fmin(sqrt(pixels / film.width / film.height), 1);
    film.width = (int)fmax(round(film.width * scale), 1);
    film.height = (int)fmax(round(film.height * scale), 1);
    return film;
}

static Camera orbit_camera(const Camera *own, const Viewpoint *orbit) {
    Vec3 back = vec3_sub(orbit->position, orbit->target), z = vec3_normalize(back);
    Vec3 x = z.x == 0 && z.z == 0 ? (Vec3){1, 0, 0} : vec3_normalize(vec3_cross((Vec3){0, 1, 0}, z));
    return (Camera){.transform = {x, vec3_cross(z, x), z, orbit->position},
                    .fov = orbit->fov < 0 ? own->fov : radians(orbit->fov),
                    .ortho = orbit->ortho < 0 ? own->ortho : orbit->ortho,
                    .focus = vec3_length(back)};
}

static json_t *camera_json(const Camera *camera) {
    Vec3 from = camera->transform.origin;
    // A camera that frames the scene by itself may have no focus.
    Vec3 to = vec3_step(from, camera->transform.z, camera->focus > 0 ? -camera->focus : -fmax(vec3_length(from), 1));
    return json_pack("{s[fff]s[fff]sfsf}", "position", from.x, from.y, from.z, "target", to.x, to.y, to.z, "fov",
                     degrees(camera->fov), "ortho", camera->ortho);
}

static void send_picture(Child *child, const Snapshot *snapshot, const Image *image, int level) {
    Bitmap bitmap = develop(image, &snapshot->film, composite_has_tones(snapshot));
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    if (!stream) _exit(1);
    bool is_png = level == LEVEL_FINAL || !jpeg_can_hold(&bitmap);
    bool is_encoded = is_png ? png_save(&bitmap, stream) : jpeg_save(&bitmap, JPEG_QUALITY, stream);
    if (fclose(stream) != 0 || !is_encoded) _exit(1);
    answer(child, json_pack("{so?}", "camera", camera_json(&snapshot->camera)), bytes, length);
    free(bytes);
    bitmap_free(&bitmap);
}

// False if it has sent no answer.
static bool draw(Child *child, const PreviewJob *job) {
    Session *session = child->session;
    if (!child->snapshot || child->frame != job->frame)
        child->snapshot = stage_snapshot(session->stage, job->frame / stage_film(session->stage)->fps);
    child->frame = job->frame;
    if (!child->snapshot || child->is_cancelled) {
        child->snapshot = NULL;
        return false;
    }
    Snapshot snapshot = *child->snapshot;
    snapshot.film = film_at_level(snapshot.film, job->level);
    if (job->is_orbiting) snapshot.camera = orbit_camera(&snapshot.camera, &job->orbit);
    Image image = image_create(snapshot.film.width, snapshot.film.height);
    RenderReport report = {0};
    bool is_drawn = composite_draw(child->renderer, &snapshot, true, &image, &report, on_progress, child) &&
                    !graph_failed(session->vm->graph) && !child->is_cancelled;
    render_warn(session, &report);
    if (is_drawn) send_picture(child, &snapshot, &image, job->level);
    image_free(&image);
    return is_drawn;
}

static bool trace_curves(Child *child) {
    Session *session = child->session;
    child->snapshot = NULL; // a signal may ask about geometry at other times, and displace what the snapshot borrows
    json_t *curves = preview_curves(session->vm, stage_film(session->stage)->duration);
    diags_free(&session->diags); // a signal that fails has no curve, and is no mistake unless a frame needs it
    if (child->is_cancelled) {
        json_decref(curves);
        return false;
    }
    answer(child, curves, NULL, 0);
    return true;
}

static bool run_script(Child *child, const Options *options) {
    Session *session = child->session;
    const Film *film = session_stage(session, options->operands.items[0]) ? stage_film(session->stage) : NULL;
    if (!film ||
        !limit_check(&options->limits, LIMIT_PIXELS, (double)film->width * film->height, &session->diags, (Span){0})) {
        answer(child, json_pack("{so*}", "names", preview_param_names(session->vm)), NULL, 0);
        return false;
    }
    answer(child,
           json_pack("{s{sisisfsfsisi}so}", "film", "width", film->width, "height", film->height, "fps", film->fps,
                     "duration", film->duration, "frames", stage_frame_count(session->stage), "samples", film->samples,
                     "params", preview_params(session->vm)),
           NULL, 0);
    return true;
}

static _Noreturn void run_child(Options options, json_t *settings, int socket) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    // A copy of a connection would keep it open after the server has closed it.
    for (int descriptor = STDERR_FILENO + 1; descriptor < FD_SETSIZE; descriptor++)
        if (descriptor != socket) close(descriptor);
    const char *name;
    json_t *setting;
    json_object_foreach(settings, name, setting) {
        array_push(&options.overrides, (Override){name, json_string_value(json_object_get(setting, "code"))});
    }
    Child child = {.socket = socket, .out = fdopen(socket, "w")};
    if (!child.out) _exit(1);
    child.session = session_create(&options);
    child.session->loader.unsaved = watch_import;
    child.session->loader.context = &child;
    child.session->studio->watcher = (Watcher){on_step, &child};
    ledger_set_observer(child.session->ledger, watch_file, &child);
    if (!run_script(&child, &options)) _exit(0);

    child.renderer = renderer_create(child.session->pool);
    for (PreviewJob job; recv(socket, &job, sizeof job, MSG_WAITALL) == (ssize_t)sizeof job;) {
        child.is_cancelled = false;
        if (job.kind == JOB_NONE || (job.kind == JOB_DRAW ? draw(&child, &job) : trace_curves(&child))) continue;
        graph_failed(child.session->vm->graph);
        answer(&child, json_object(), NULL, 0);
    }
    _exit(0);
}

// The parent

bool preview_worker_start(PreviewWorker *worker, const Options *options, json_t *settings) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    pid_t process = fork();
    if (process == 0) run_child(*options, settings, ends[1]);
    int error = errno;
    close(ends[1]);
    if (process > 0)
        *worker = (PreviewWorker){.process = process, .socket = ends[0]};
    else
        close(ends[0]);
    errno = error;
    return process > 0;
}

// If this fails, the worker has ended, which preview_worker_receive finds out.
void preview_worker_send(const PreviewWorker *worker, const PreviewJob *job) {
    send(worker->socket, job, sizeof *job, MSG_NOSIGNAL);
}

static bool take_message(Text *received, WorkerMessage *message) {
    Lengths lengths;
    if (received->length < sizeof lengths) return false;
    memcpy(&lengths, received->chars, sizeof lengths);
    size_t total = sizeof lengths + lengths.json + lengths.bytes;
    if (received->length < total) return false;
    const char *json = received->chars + sizeof lengths;
    *message = (WorkerMessage){json_loadb(json, lengths.json, JSON_ALLOW_NUL, NULL),
                               mem_copy(json + lengths.json, lengths.bytes + 1, 1), lengths.bytes};
    received->length -= total;
    memmove(received->chars, received->chars + total, received->length + 1);
    return true;
}

bool preview_worker_receive(PreviewWorker *worker, WorkerMessage *message) {
    while (worker->process) {
        if (take_message(&worker->received, message)) return true;
        char bytes[1 << 16];
        ssize_t count = recv(worker->socket, bytes, sizeof bytes, MSG_DONTWAIT);
        worker->has_ended = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
        if (count <= 0) break;
        text_add_bytes(&worker->received, bytes, (size_t)count);
    }
    return false;
}

void preview_worker_stop(PreviewWorker *worker) {
    if (worker->process) {
        kill(worker->process, SIGKILL);
        while (waitpid(worker->process, NULL, 0) < 0 && errno == EINTR) continue;
        close(worker->socket);
    }
    text_free(&worker->received);
    *worker = (PreviewWorker){0};
}
