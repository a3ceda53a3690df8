// What has been entered: running it, keeping it, running it again, and the scene that it makes.
#include "lang/parse.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/repl.h"
#include "runtime/scene/property.h"
#include "runtime/vm/collections.h"

#include <string.h>

#define LABEL "<repl>"
enum { MOST_LIST_DEPTH = 16 };

void repl_open(Repl *repl, const Options *options) {
    *repl = (Repl){.options = options, .session = session_create(options)};
    repl->entries = entries_create(repl->session->vm);
}

void repl_close(Repl *repl) {
    for (size_t i = 0; i < repl->log.count; i++) value_release(repl->session->vm, repl->log.items[i].value);
    array_free(&repl->log);
    entries_destroy(repl->entries);
    session_destroy(repl->session);
    free(repl->failed_file);
}

// Files may have been edited since the last entry.
static Loader *fresh_loader(Repl *repl) {
    map_free(&repl->session->loader.files);
    return &repl->session->loader;
}

static bool find_final_item(Repl *repl, const Source *source, Span *span) {
    Diags *diags = &repl->session->diags;
    Arena tree = {0};
    const Ast *file = parse(&tree, source, &repl->options->limits, diags);
    bool ok = file != NULL;
    for (const Ast *item = file ? file->items.first : NULL; ok && item; item = item->next) {
        *span = item->span;
        if (item->kind != AST_PROPERTY) continue;
        diag_error(diags, item->span, "a property belongs inside the braces of a node or a record");
        ok = diag_hint(diags, "to name a value, write `let name = value`");
    }
    arena_release(&tree);
    return ok;
}

bool repl_enter(Repl *repl, const char *text, Value *value) {
    *value = value_nil();
    const Source *source = loader_add_text(fresh_loader(repl), LABEL, text);
    Logged entry = {0};
    if (!source || !find_final_item(repl, source, &entry.final_item)) return false;
    if (!entry.final_item.start) return true;
    entry.program = entries_run(repl->entries, source, ROLE_BLOCK, &entry.value);
    if (!entry.program) return false;
    if (!repl_is_nothing(entry.value)) entry.last = entries_bind(repl->entries, "_", entry.value);
    array_push(&repl->log, entry);
    *value = entry.value;
    return true;
}

bool repl_evaluate(Repl *repl, const char *text, Value *value) {
    const Source *source = loader_add_text(fresh_loader(repl), LABEL, text);
    return source && vm_eval(repl->session->vm, source, value);
}

static bool run_file(Repl *repl, const char *path) {
    const Source *source = loader_open(fresh_loader(repl), path);
    Logged entry = {.is_file = true};
    entry.program = source ? entries_run(repl->entries, source, ROLE_SCENE, &entry.value) : NULL;
    if (entry.program) array_push(&repl->log, entry);
    return entry.program != NULL;
}

bool repl_load(Repl *repl, const char *path) {
    if (strcmp(path, "-") == 0)
        return diag_error(&repl->session->diags, (Span){0}, "the REPL reads its entries from standard input");
    char *kept = mem_string(path);
    free(repl->failed_file);
    repl->failed_file = NULL;
    bool is_loaded = false;
    for (size_t i = 0; i < repl->log.count; i++)
        is_loaded |= repl->log.items[i].is_file && strcmp(repl->log.items[i].program->source->path, kept) == 0;
    bool done = is_loaded ? repl_reload(repl) : run_file(repl, kept);
    if (done || is_loaded)
        free(kept);
    else
        repl->failed_file = kept;
    return done;
}

// What was typed has printed once already.
static void retype(Repl *repl, const Logged *entry, FILE *nowhere) {
    Session *session = repl->session;
    Value value;
    if (nowhere) session->printed = nowhere;
    if (!repl_enter(repl, entry->program->source->text, &value))
        diag_note(&session->diags, (Span){0}, "this entry no longer works, and is left out");
    session->printed = stdout;
}

bool repl_reload(Repl *repl) {
    Repl fresh;
    repl_open(&fresh, repl->options);
    FILE *nowhere = fopen("/dev/null", "w");
    bool done = true;
    for (size_t i = 0; done && i < repl->log.count; i++) {
        const Logged *entry = &repl->log.items[i];
        if (entry->is_file)
            done = run_file(&fresh, entry->program->source->path);
        else
            retype(&fresh, entry, nowhere);
        session_report(fresh.session);
        done &= !interrupt_signal;
    }
    if (nowhere) fclose(nowhere);
    if (!done) {
        repl_close(&fresh);
        return diag_error(&repl->session->diags, (Span){0}, "nothing was reloaded");
    }
    char *failed_file = repl->failed_file;
    repl->failed_file = NULL;
    repl_close(repl);
    *repl = fresh;
    done = !failed_file || repl_load(repl, failed_file);
    free(failed_file);
    return done;
}

typedef ARRAY(Node *) Nodes;

// False if the value holds anything but nil and what can stand in a file.
static bool gather(Value value, int depth, Nodes *nodes) {
    if (value.type == TYPE_NODE) {
        array_push(nodes, value.node);
        return value.node->kind->is_placed || value.node->kind->id == KIND_Film || value.node->kind->id == KIND_Canvas;
    }
    if (value.type != TYPE_LIST || depth == MOST_LIST_DEPTH) return value.type == TYPE_NIL;
    for (size_t i = 0; i < list_count(value.list) && !interrupt_signal; i++)
        if (!gather(list_get(value.list, i), depth + 1, nodes)) return false;
    return true;
}

bool repl_is_nothing(Value value) {
    if (value.type == TYPE_LIST && !list_count(value.list)) return false;
    Nodes nodes = {0};
    bool is_nothing = gather(value, 0, &nodes) && !nodes.count;
    array_free(&nodes);
    return is_nothing;
}

// Looking at a node twice does not double it, and a Camera or a Sky takes the place of the one before.
static bool replaces(Value later, Value earlier) {
    if (later.type != earlier.type) return false;
    if (later.object == earlier.object) return true;
    if (later.type != TYPE_NODE || later.node->kind != earlier.node->kind) return false;
    KindId id = later.node->kind->id;
    return id == KIND_Camera || id == KIND_Sky;
}

bool repl_stands(const Repl *repl, size_t index) {
    const Logged *entry = &repl->log.items[index];
    if (entry->is_file) return true;
    Nodes nodes = {0};
    bool stands = gather(entry->value, 0, &nodes) && nodes.count;
    array_free(&nodes);
    for (size_t i = 0; stands && i < repl->log.count; i++) {
        const Logged *other = &repl->log.items[i];
        if (!other->is_file) {
            stands = i <= index || !replaces(other->value, entry->value);
            continue;
        }
        for (size_t k = 0; k < other->value.node->child_count; k++)
            stands &= entry->value.object != &other->value.node->children[k]->object;
    }
    return stands;
}

static void note_duration(const Node *node, double *seconds) {
    if (node->kind->id == KIND_Film && node_property(node, Film_duration))
        *seconds = node_value(node, Film_duration).number;
}

double repl_duration(const Repl *repl) {
    double seconds = 0;
    for (size_t i = 0; i < repl->log.count; i++) {
        Value value = repl->log.items[i].value;
        if (value.type != TYPE_NODE) continue;
        note_duration(value.node, &seconds);
        for (size_t k = 0; k < value.node->child_count; k++) note_duration(value.node->children[k], &seconds);
    }
    return seconds;
}

static bool make_group(Repl *repl, Nodes *nodes, Value *group) {
    const NodeApi *api = &repl->session->nodes;
    NodeBody body = {.children = nodes->items, .child_count = nodes->count};
    bool done = api->make(repl->session->vm, api->group, &body, group);
    array_free(nodes);
    return done;
}

bool repl_scene(Repl *repl, Value *scene) {
    Nodes nodes = {0};
    for (size_t i = 0; i < repl->log.count; i++) {
        const Logged *entry = &repl->log.items[i];
        if (entry->is_file)
            for (size_t k = 0; k < entry->value.node->child_count; k++)
                array_push(&nodes, entry->value.node->children[k]);
        else if (repl_stands(repl, i))
            gather(entry->value, 0, &nodes);
    }
    if (nodes.count) return make_group(repl, &nodes, scene);
    diag_error(&repl->session->diags, (Span){0}, "the scene is empty");
    return diag_hint(&repl->session->diags, "enter a node, such as `Sphere {}`, or `:load` a script");
}

bool repl_group(Repl *repl, Value nodes, Value *group) {
    Nodes found = {0};
    if (gather(nodes, 0, &found) && found.count) return make_group(repl, &found, group);
    array_free(&found);
    return diag_error(&repl->session->diags, (Span){0}, "expected nodes that can stand in a scene, not %s",
                      nodes.type == TYPE_NODE ? nodes.node->kind->name : described(nodes).text);
}
