// The child is a bare fork, so it has the open documents already. Each line that it writes is a whole report, which
// replaces the one before: one after the script has run, and one, marked `done`, after its frames have been checked.
#include "runtime/cli/evaluation.h"

#include "editors/lsp/diagnostics.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/session.h"
#include "runtime/scene/kinds.h"
#include "runtime/system/child.h"
#include "runtime/system/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEMORY_BYTES 2e9
#define GRACE_SECONDS 1.0
#define UNFINISHED                                                                                                     \
    "the rest was not evaluated, as it needs more time or memory than an editor gives; `anim check` runs it all"

enum { MOST_VALUE_BYTES = 200, FRAMES_CHECKED = 3 };

// The child

static const Source *find_unsaved(void *context, const char *path) {
    const Document *document = workspace_find_path(context, path);
    return document ? document->source : NULL;
}

static bool bar_step(void *context, size_t done, size_t wanted) {
    (void)done, (void)wanted;
    ((Studio *)context)->has_barred = true;
    return false;
}

static json_t *value_json(Vm *vm, Value value) {
    Text printed = {0}, varies = {0};
    if (value.type != TYPE_SIGNAL) value_print(vm, value, MOST_VALUE_BYTES, &printed);
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (value_inputs(value) >> input & 1)
            text_format(&varies, "%s%s", varies.length ? ", " : "", input_name(input));
    const char *type = value.type == TYPE_NODE     ? value.node->kind->name
                       : value.type == TYPE_OPAQUE ? value.opaque->class->name
                                                   : type_name(value_type(value));
    json_t *known = json_pack("{sssoss}", "type", type, "value", lsp_string(text_chars(&printed), printed.length),
                              "varies", text_chars(&varies));
    text_free(&printed);
    text_free(&varies);
    return known;
}

static json_t *values_json(Vm *vm, const Document *document) {
    json_t *values = json_object();
    for (const Ast *item = document->tree->items.first; item; item = item->next) {
        Value value;
        if ((item->kind == AST_LET || item->kind == AST_PARAM) && vm_main_value(vm, item->binding.name.text, &value))
            json_object_set_new(values, item->binding.name.text, value_json(vm, value));
    }
    return values;
}

static void send_report(Session *session, Workspace *workspace, const Document *document, const Source *main,
                        bool is_done, FILE *out) {
    // The error of a run that was cut short is no mistake of the script's, but it tells how far the run got.
    bool is_cut_short = interrupt_signal || session->studio->has_barred;
    Diags shown = {0}; // borrows its items
    Span reached = {0};
    for (size_t i = 0; i < session->diags.list.count; i++) {
        const Diag *diag = &session->diags.list.items[i];
        if (is_cut_short && diag->severity == SEVERITY_ERROR)
            reached = diag_shown_span(diag, &session->sources);
        else
            array_push(&shown.list, *diag);
    }
    json_t *list = diagnostics_json(workspace, document, &shown, &session->sources, main);
    array_free(&shown.list);
    if (!source_holds(main, reached.start)) reached = (Span){0};
    if (interrupt_signal && is_done)
        json_array_append_new(list, diagnostic_remark(source_range(main, reached), UNFINISHED));
    json_t *report =
        json_pack("{sososb}", "diagnostics", list, "values", values_json(session->vm, document), "done", is_done);
    json_dumpf(report, out, JSON_COMPACT);
    fputc('\n', out);
    fflush(out);
    json_decref(report);
}

static void check_frames(Session *session) {
    session->studio->holds_simulations = true;
    Stage *stage = stage_create(session->vm, session->scene.node);
    session->stage = stage;
    for (int i = 0, checked = -1; stage && i < FRAMES_CHECKED && !interrupt_signal; i++) {
        int frame = (int)((double)(stage_frame_count(stage) - 1) * i / (FRAMES_CHECKED - 1));
        if (frame != checked && !stage_check(stage, frame / stage_film(stage)->fps)) return;
        checked = frame;
    }
}

static _Noreturn void run_child(Server *server, const Options *given, int reports) {
    // Nothing that the script prints or reads may touch the protocol.
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (dup2(nowhere, stream) < 0) _exit(1);
    child_limit_self(server->evaluation_seconds + 2 * GRACE_SECONDS, MEMORY_BYTES);
    Options options = {.limits = given->limits, .threads = 1};
    Session *session = session_create(&options);
    session->loader.unsaved = find_unsaved;
    session->loader.context = &server->workspace;
    session->studio->cache = NULL;
    session->studio->bars_simulations = true;
    session->studio->watcher = (Watcher){bar_step, session->studio};

    const Document *document = server_next_stale(server);
    const Source *main = loader_add_unsaved(&session->loader, document->source, (Span){0});
    FILE *out = fdopen(reports, "w");
    if (!main || !out) _exit(1);
    Value scene;
    if (vm_run(session->vm, main, &scene)) {
        session->scene = scene;
        send_report(session, &server->workspace, document, main, false, out);
        check_frames(session);
    }
    send_report(session, &server->workspace, document, main, true, out);
    _exit(0);
}

// The parent

void evaluation_abandon(Evaluation *evaluation) {
    if (evaluation->process) {
        kill(evaluation->process, SIGKILL);
        while (waitpid(evaluation->process, NULL, 0) < 0 && errno == EINTR) continue;
        close(evaluation->reports);
    }
    text_free(&evaluation->received);
    json_decref(evaluation->last);
    *evaluation = (Evaluation){0};
}

static void finish(Evaluation *evaluation, Server *server) {
    if (!evaluation->last) evaluation->last = json_pack("{s[]}", "diagnostics");
    if (!json_is_true(json_object_get(evaluation->last, "done"))) {
        json_t *top = document_range(server_next_stale(server), (Span){0});
        json_array_append_new(json_object_get(evaluation->last, "diagnostics"), diagnostic_remark(top, UNFINISHED));
        server_report(server, evaluation->last);
    }
    server_evaluated(server);
    evaluation_abandon(evaluation);
}

void evaluation_start(Evaluation *evaluation, Server *server, const Options *options) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) {
        pid_t process = fork();
        if (process == 0) {
            close(ends[0]);
            run_child(server, options, ends[1]);
        }
        close(ends[1]);
        if (process > 0) {
            *evaluation = (Evaluation){
                .process = process, .reports = ends[0], .deadline = clock_seconds() + server->evaluation_seconds};
            return;
        }
        close(ends[0]);
    }
    finish(evaluation, server);
}

void evaluation_read(Evaluation *evaluation, Server *server) {
    char bytes[1 << 16];
    ssize_t count = read(evaluation->reports, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EINTR)) finish(evaluation, server);
    for (ssize_t i = 0; i < count; i++) {
        text_add_bytes(&evaluation->received, &bytes[i], 1);
        if (bytes[i] != '\n') continue;
        json_decref(evaluation->last);
        evaluation->last = json_loads(evaluation->received.chars, JSON_ALLOW_NUL, NULL);
        text_free(&evaluation->received);
        if (evaluation->last) server_report(server, evaluation->last);
    }
}

void evaluation_hurry(Evaluation *evaluation) {
    kill(evaluation->process, evaluation->is_hurried ? SIGKILL : SIGTERM);
    evaluation->is_hurried = true;
    evaluation->deadline = clock_seconds() + GRACE_SECONDS;
}
