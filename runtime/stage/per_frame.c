#include "runtime/stage/per_frame.h"

#include "lang/base/hash.h"
#include "runtime/scene/membership.h"
#include "runtime/scene/subtree.h"

// A tree's summary, counting the contents of the `per_frame` nodes in it.
typedef struct {
    double weight, depth;
    bool has_light;
} Tally;

// What a function gave for one time.
typedef struct {
    Asset asset;
    Node *root;
    Tally tally;
} Contents;

static const Contents *contents_of(const Context *context, const Node *node);

// Adds the contents that lie beneath a node, which is `level` nodes down, to a tally.
static void tally_contents(const Context *parent, const Node *node, double level, Tally *tally) {
    if (!(node->traits & TRAIT_PER_FRAME)) return;
    Context context = *parent;
    if (!context_enter(&context, node)) return;
    Pass *pass = context.pass;
    pass->studio->per_frame_nesting++;
    const Contents *contents = node->kind->id == KIND_PerFrame ? contents_of(&context, node) : NULL;
    bool had_light = tally->has_light;
    for (uint32_t i = 0; i < node->child_count; i++) tally_contents(&context, node->children[i], level + 1, tally);
    if (node->kind->id == KIND_Overlay) tally->has_light = had_light;
    pass->studio->per_frame_nesting--;
    if (!contents) return;
    tally->weight += contents->tally.weight;
    tally->depth = fmax(tally->depth, level + contents->tally.depth);
    tally->has_light |= contents->tally.has_light;
    pass_check_limit(pass, LIMIT_NESTING, tally->depth, node->span);
    pass_check_limit(pass, LIMIT_INSTANCES, tally->weight, node->span);
}

static Tally tally_tree(const Context *parent, const Node *tree) {
    Tally tally = {tree->weight, tree->depth, tree->traits & TRAIT_LIGHT};
    tally_contents(parent, tree, 1, &tally);
    return tally;
}

// Says of the error that was just recorded which call it came from.
static void blame_call(const Context *context, const Node *node) {
    Pass *pass = context->pass;
    Diags *diags = pass->vm->host.diags;
    pass->failed = true;
    if (!diags->list.count) return;
    Diag *error = &array_last(&diags->list);
    Text message = {0};
    text_add(&message, error->message);
    pass_name_frame(pass, &message);
    free(error->message);
    error->message = message.chars;
    if (!error->span.start) error->span = node->span;
    // An error that passes out through calls within calls needs only the innermost.
    const char *const note = "this `per_frame` called its function with";
    if (!error->notes.count || strncmp(array_last(&error->notes).message, note, strlen(note)) != 0)
        diag_note(diags, node->span, "%s %.6g", note, context->frame_time);
}

static bool call_function(Vm *vm, const Node *node, double time, Value *root) {
    Value given;
    if (!vm_call(vm, node_value(node, PerFrame_function), (Value[]){value_number(time)}, 1, &given)) return false;
    bool ok = subtree_of(vm, given, node->span, root);
    value_release(vm, given);
    if (!ok) return false;
    bool is_whole = check_no_loose_member(vm, root->node);
    if (is_whole && !(root->node->traits & TRAIT_FILM)) return true;
    value_release(vm, *root);
    if (!is_whole) return false;
    vm_error_at(vm, node->span, "a Film cannot be inside `per_frame`");
    return diag_hint(vm->host.diags, "its settings hold for every frame, so put it outside");
}

static void contents_destroy(Vm *vm, Asset *asset) { value_release(vm, value_of(&((Contents *)asset)->root->object)); }

static Contents *contents_create(const Context *context, const Node *node) {
    Pass *pass = context->pass;
    Vm *vm = pass->vm;
    if (!pass_check_limit(pass, LIMIT_NESTING, (double)pass->studio->per_frame_nesting, node->span)) return NULL;
    size_t bytes_before = vm->bytes;
    Value root;
    pass->studio->per_frame_calls++;
    bool ok = call_function(vm, node, context->frame_time, &root);
    pass->studio->per_frame_calls--;
    if (!ok) {
        blame_call(context, node);
        return NULL;
    }
    size_t bytes = sizeof(Contents) + (vm->bytes > bytes_before ? vm->bytes - bytes_before : 0);
    Tally tally = tally_tree(context, root.node);
    if (pass->failed) {
        value_release(vm, root);
        return NULL;
    }
    Contents *contents = mem_alloc(1, sizeof *contents);
    *contents = (Contents){
        {.destroy = contents_destroy, .source = node_value(node, PerFrame_function), .bytes = bytes}, root.node, tally};
    return contents;
}

static const Contents *contents_of(const Context *context, const Node *node) {
    if (context->pass->failed) return NULL;
    Assets *assets = &context->pass->studio->assets;
    uint64_t digest = hash_pointer(KIND_PerFrame, node_value(node, PerFrame_function).object);
    digest = hash_mix(digest, scalar(context->frame_time).bits);
    Contents *contents = assets_find(assets, digest);
    if (contents) return contents;
    contents = contents_create(context, node);
    if (contents) assets_add(assets, digest, &contents->asset);
    return contents;
}

Children per_frame_children(const Context *context, const Node *node) {
    const Contents *contents = contents_of(context, node);
    return contents ? (Children){&contents->root, 1} : (Children){0};
}

bool per_frame_expand(const Context *context, const Node *tree) { return tally_tree(context, tree).has_light; }
