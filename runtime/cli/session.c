#include "runtime/cli/session.h"

#include "editors/records.h"
#include "lang/base/hash.h"
#include "runtime/builtins/builtins.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/terminal.h"
#include "runtime/math/lanes.h"
#include "runtime/stage/nodes.h"
#include "runtime/system/usage.h"

#include <math.h>

static const Source *load_import(void *context, const Source *importer, const char *name, Span span) {
    Session *session = context;
    return loader_import(&session->loader, importer, name, span);
}

static bool run_extension(void *context, const Source *source, Span span, Value *out) {
    Session *session = context;
    cache_expect_code(session->cache);
    return bridge_import(session->bridge, source, span, out);
}

// A failure stays on the stream, where main finds it.
static void print_line(void *context, const char *line, size_t length) {
    Session *session = context;
    progress_hide(&session->progress);
    fwrite(line, 1, length, session->printed);
    fputc('\n', session->printed);
}

static bool watch_step(void *context, size_t done, size_t wanted) {
    Session *session = context;
    progress_simulate(&session->progress, done, wanted);
    return !interrupt_signal;
}

Session *session_create(const Options *options) {
    Session *session = mem_zeroed(1, sizeof *session);
    session->loader = (Loader){.sources = &session->sources, .diags = &session->diags, .limits = &options->limits};
    session->pool = pool_create(options->threads);
    char *folder = cache_default_folder();
    session->cache = cache_create(folder, options->limits.most[LIMIT_CACHE]);
    free(folder);
    session->studio = studio_create(session->pool, session->cache, (Watcher){watch_step, session});
    session->ledger = ledger_create();
    cache_use_ledger(session->cache, session->ledger);
    fonts_use_ledger(session->studio->fonts, session->ledger);
    session->nodes = stage_nodes();
    session->printed = stdout;
    session->vm = vm_create(&(Host){
        .sources = &session->sources,
        .diags = &session->diags,
        .limits = &options->limits,
        .builtins = builtin_groups,
        .builtin_group_count = builtin_group_count,
        .nodes = &session->nodes,
        .overrides = options->overrides.items,
        .override_count = options->overrides.count,
        .trust = options->trust,
        .interrupted = &interrupt_signal,
        .context = session,
        .load = load_import,
        .print = print_line,
        .studio = session->studio,
        .run_extension = run_extension,
        .ledger = session->ledger,
    });
    session->samplers = samplers_create(session->vm);
    session->bridge = bridge_create(session->vm, false, samplers_hook(session->samplers));
    return session;
}

void session_destroy(Session *session) {
    if (!session) return;
    progress_hide(&session->progress);
    session_report(session);
    if (session->stage) stage_destroy(session->stage);
    value_release(session->vm, session->scene);
    studio_destroy(session->studio, session->vm);
    samplers_destroy(session->samplers);
    bridge_destroy(session->bridge);
    vm_destroy(session->vm);
    ledger_destroy(session->ledger);
    cache_destroy(session->cache);
    pool_destroy(session->pool);
    loader_free(&session->loader);
    map_free(&session->shown_warnings);
    sources_free(&session->sources);
    free(session);
}

void session_abandon(Session *session) {
#ifdef SANITISED
    session_destroy(session); // so that true leaks show
#else
    progress_hide(&session->progress);
    session_report(session);
#endif
}

bool session_run(Session *session, const char *path) {
    ledger_set_script(session->ledger, path);
    const Source *source = loader_open(&session->loader, path);
    Value scene;
    if (!source || !vm_run(session->vm, source, &scene)) return false;
    session->scene = scene;
    return true;
}

bool session_stage(Session *session, const char *path) {
    if (session_run(session, path)) session->stage = stage_create(session->vm, session->scene.node);
    return session->stage != NULL;
}

static bool check_frame(Session *session, int frame) {
    bool sound = stage_check(session->stage, frame / stage_film(session->stage)->fps);
    session_report(session);
    return sound && !interrupt_signal;
}

bool session_check_frames(Session *session, const Frames *frames, double seconds) {
    // The first frame also builds what is still, so it says nothing about the pace of the rest.
    if (!check_frame(session, frames_at(frames, 0))) return false;
    double start = clock_seconds();
    size_t last = frames_total(frames) - 1;
    for (size_t place = 0, stride = 1, checked = 1; place < last; checked++) {
        place += stride;
        if (!check_frame(session, frames_at(frames, place))) return false;
        double spent = clock_seconds() - start, remaining = (double)(last - place);
        double affordable = spent > 0 ? (seconds - spent) / (spent / (double)checked) : remaining;
        stride = (size_t)ceil(remaining / fmax(affordable, 1));
    }
    return true;
}

static bool is_news(Session *session, const Diag *diag) {
    // Code that is interrupted fails with an error, which is no mistake of the script's.
    if (diag->severity == SEVERITY_ERROR) return !interrupt_signal;
    // A warning from the library is shown at the user's call, so the calls tell two of them apart.
    uint64_t key = hash_bytes(diag->span.start, diag->message, strlen(diag->message));
    for (size_t i = 0; i < diag->calls.count; i++) key = hash_mix(key, diag->calls.items[i].span.start);
    return map_insert(&session->shown_warnings, key)->number++ == 0;
}

void session_report(Session *session) {
    Diags news = {0}; // borrows its items
    for (size_t i = 0; i < session->diags.list.count; i++)
        if (is_news(session, &session->diags.list.items[i])) array_push(&news.list, session->diags.list.items[i]);
    if (news.list.count) progress_hide(&session->progress);
    for (size_t i = 0; session->reports && i < news.list.count; i++)
        json_array_append_new(session->reports, diag_json(&news.list.items[i], &session->sources));
    if (!session->reports) terminal_show(&news, &session->sources);
    array_free(&news.list);
    diags_free(&session->diags);
}

bool session_may_overwrite(Session *session, const char *path) {
    if (!loader_has_read(&session->loader, path) && !ledger_has_read(session->ledger, path)) return true;
    diag_error(&session->diags, (Span){0}, "this would overwrite `%s`, which the script reads", path);
    return diag_hint(&session->diags, "give the result another name");
}
