// A script from its bytes to a checked first frame: lexer, parser, compiler, VM, built-ins and stage, under small
// limits.
#include "runtime/builtins/builtins.h"
#include "runtime/cli/library.h"
#include "runtime/stage/nodes.h"
#include "runtime/stage/stage.h"
#include "runtime/stage/studio.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    Sources sources;
    Diags diags;
} Run;

static Limits small_limits(void) {
    Limits limits = limits_default();
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) limits.most[limit] = fmin(limits.most[limit], 2000);
    limits.most[LIMIT_SOURCE] = 1e6;
    limits.most[LIMIT_MEMORY] = 4e6;
    limits.most[LIMIT_NESTING] = 100;
    limits.most[LIMIT_CALLS] = 200;
    limits.most[LIMIT_SIMULATION] = 30;
    return limits;
}

static const Source *load_library(void *context, const Source *importer, const char *name, Span span) {
    (void)importer;
    Run *run = context;
    for (size_t i = 0; i < run->sources.files.count; i++) {
        const Source *source = run->sources.files.items[i];
        if (source->is_library && strcmp(source->path, name) == 0) return source;
    }
    for (const LibraryFile *file = library_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return sources_add(&run->sources, name, file->text, strlen(file->text), true);
    diag_error(&run->diags, span, "cannot find `%s` in the library", name);
    return NULL;
}

static void discard_line(void *context, const char *line, size_t length) { (void)context, (void)line, (void)length; }

static bool check_script(Vm *vm, const Source *source) {
    Value scene;
    if (!vm_run(vm, source, &scene)) return false;
    Stage *stage = stage_create(vm, scene.node);
    bool ok = stage && stage_check(stage, 0);
    if (stage) stage_destroy(stage);
    value_release(vm, scene);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Run run = {0};
    Limits limits = small_limits();
    NodeApi nodes = stage_nodes();
    Pool *pool = pool_create(1);
    Studio *studio = studio_create(pool, NULL, (Watcher){0});
    Vm *vm = vm_create(&(Host){.sources = &run.sources,
                               .diags = &run.diags,
                               .limits = &limits,
                               .builtins = builtin_groups,
                               .builtin_group_count = builtin_group_count,
                               .nodes = &nodes,
                               .context = &run,
                               .load = load_library,
                               .print = discard_line,
                               .studio = studio});
    bool ok = check_script(vm, sources_add(&run.sources, "input.anim", (const char *)data, size, false));
    assert(ok || run.diags.error_count);
    Text shown = {0};
    diags_format(&run.diags, &run.sources, false, &shown);
    text_free(&shown);
    studio_destroy(studio, vm);
    vm_destroy(vm);
    pool_destroy(pool);
    diags_free(&run.diags);
    sources_free(&run.sources);
    return 0;
}
