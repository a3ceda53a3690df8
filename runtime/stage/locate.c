// The queries that follow a name down the tree: `locate` and `impacts`.
#include "runtime/stage/body_signal.h"
#include "runtime/stage/placement.h"
#include "runtime/stage/poser.h"
#include "runtime/stage/queries.h"

#include <string.h>

typedef ARRAY(const Node *) Path;

static Poser *poser_in(const Node *node) {
    return node->kind->id == KIND_Posed ? poser_of(node_value(node, Posed_poser)) : NULL;
}

static bool has_joint(const Node *node, const String *name, Suggestion *others) {
    if (!poser_in(node)) return false;
    const Skeleton *skeleton = poser_skeleton(poser_in(node));
    for (size_t i = 0; others && i < skeleton->joints.count; i++) suggest_offer(others, skeleton->joints.items[i].name);
    return skeleton_find(skeleton, name->chars) != NO_JOINT;
}

// The Physics that a path has gone through.
typedef struct {
    const Node *node; // NULL until it has
    SAffine transform;
    Scalar clock;
    uint64_t path;
} Passage;

static bool follow_body(Vm *vm, const Passage *passage, SAffine *transform) {
    Lab *lab = lab_of(vm, passage->node);
    const Member *member = &lab->members.items[map_find(&lab->by_path, passage->path)->number];
    SAffine place;
    if (!body_signal(lab, member, passage->clock, &place)) return false;
    *transform = saffine_mul(vm->graph, &passage->transform, &place);
    return true;
}

// `shows` is whether nothing on the path is hidden.
static void heed_visibility(const Context *context, const Node *node, Scalar *shows) {
    if (!node_has_common(node, Group_visible)) return;
    Scalar visible;
    value_scalars(context->pass->vm, node_value(node, Group_visible), &visible);
    context_retime(context, &visible, 1);
    *shows = s_select(context->pass->vm->graph, *shows, visible, scalar(0));
}

static bool follow(Context *context, const Path *path, SAffine *transform, Scalar *shows) {
    Vm *vm = context->pass->vm;
    Passage passage = {0};
    *transform = placement_signal(context, path->items[0]);
    *shows = scalar(1);
    heed_visibility(context, path->items[0], shows);
    for (size_t i = 1; i < path->count; i++) {
        const Node *parent = path->items[i - 1], *node = path->items[i];
        if (parent->kind->id == KIND_Retimed) {
            Scalar clock;
            value_scalars(vm, node_value(parent, Retimed_time), &clock);
            context_retime(context, &clock, 1);
            context->clock = clock;
        }
        heed_visibility(context, node, shows);
        if (parent->kind->id == KIND_Physics) passage = (Passage){parent, *transform, context->clock, 0};
        passage.path = lab_path_to(passage.path, node);
        if (node->kind->id == KIND_Body && passage.node) {
            if (!follow_body(vm, &passage, transform)) return false;
        } else if (node_is_transformed(node)) {
            SAffine local = placement_signal(context, node);
            *transform = saffine_mul(vm->graph, transform, &local);
        }
    }
    return true;
}

// Goes on from the path's end to a node of the kind, if the end is nothing but a wrapping of one.
static bool unwrap(Path *path, KindId kind) {
    size_t count = path->count;
    for (const Node *node = array_last(path); node->kind->id != kind; node = array_last(path)) {
        if ((node->kind->id != KIND_Group && node->kind->id != KIND_Custom) || node->child_count != 1) {
            path->count = count;
            return false;
        }
        array_push(path, node->children[0]);
    }
    return true;
}

// `context` and `transform` are those of the Posed node.
static SAffine follow_joint(const Context *context, const SAffine *transform, Poser *poser, const String *name) {
    Graph *graph = context->pass->vm->graph;
    SAffine place = poser_locate(poser, graph, skeleton_find(poser_skeleton(poser), name->chars));
    Scalar parts[MAX_WIDTH];
    saffine_store(&place, parts);
    context_retime(context, parts, MAX_WIDTH);
    place = saffine_load(parts);
    return saffine_mul(graph, transform, &place);
}

// Of several nodes with one name, the answer is the first that shows at the time, or else the very first.
typedef struct {
    Context root;
    const String *name;
    Path path;
    bool is_found, failed;
    SAffine place;
    Scalar shows; // one of those so far does
} Search;

static void add_match(Search *search) {
    Graph *graph = search->root.pass->vm->graph;
    Path *path = &search->path;
    size_t depth = path->count;
    const Node *named = array_last(path);
    if (named->kind->id == KIND_Custom && !unwrap(path, KIND_Body)) array_push(path, named->children[0]);
    Context context = search->root;
    SAffine place;
    Scalar shows, parts[MAX_WIDTH], earlier[MAX_WIDTH];
    search->failed = !follow(&context, path, &place, &shows);
    path->count = depth;
    if (search->failed) return;
    if (has_joint(named, search->name, NULL)) place = follow_joint(&context, &place, poser_in(named), search->name);
    Scalar takes_over = search->is_found ? s_select(graph, search->shows, scalar(0), shows) : scalar(1);
    saffine_store(&place, parts);
    saffine_store(&search->place, earlier);
    for (int i = 0; i < MAX_WIDTH; i++) parts[i] = s_select(graph, takes_over, parts[i], earlier[i]);
    search->place = saffine_load(parts);
    search->shows = s_select(graph, shows, scalar(1), search->shows);
    search->is_found = true;
}

static bool has_name(const Node *node, const String *name, Suggestion *others) {
    if (has_joint(node, name, others)) return true;
    if (!node_has_common(node, Group_name)) return false;
    if (others) suggest_offer(others, node_value(node, Group_name).string->chars);
    return string_equal(node_value(node, Group_name).string, name);
}

static bool is_copier(const Node *node) { return node->kind->id == KIND_Instances || node->kind->id == KIND_Particles; }

static void search_in(Search *search, const Node *node) {
    bool is_settled = scalar_is_plain(search->shows) && search->shows.number != 0;
    if (is_settled || search->failed || !(node->traits & TRAIT_NAME)) return;
    array_push(&search->path, node);
    if (has_name(node, search->name, NULL))
        add_match(search);
    else if (!is_copier(node))
        for (uint32_t i = 0; i < node->child_count; i++) search_in(search, node->children[i]);
    search->path.count--;
}

// Offers every name, and tells whether the one that is wanted is there after all.
static bool offer_names(const Node *node, const String *name, Suggestion *others) {
    if (!(node->traits & TRAIT_NAME)) return false;
    bool found = has_name(node, name, others);
    for (uint32_t i = 0; !found && i < node->child_count; i++) found = offer_names(node->children[i], name, others);
    return found;
}

static void explain_absence(Vm *vm, const Node *node, const String *name) {
    Suggestion suggestion = {.word = name->chars};
    if (offer_names(node, name, &suggestion)) {
        vm_error_at(vm, vm_argument_span(vm, 1), "\"%s\" is copied by Instances or Particles, so it has no one place",
                    name->chars);
        diag_hint(vm->host.diags, "for its place within a copy, ask `locate` of the child that is copied");
        return;
    }
    vm_error_at(vm, vm_argument_span(vm, 1), "nothing in this %s is named \"%s\"", node_kind_name(node), name->chars);
    suggest_hint(&suggestion, vm->host.diags);
    if (!suggestion.best && (node->traits & TRAIT_PER_FRAME))
        diag_hint(vm->host.diags, "`locate` cannot see into `per_frame`: use it inside the function");
}

bool query_locate(Vm *vm, const Node *node, const String *name, SAffine *transform) {
    // The pass is not ended, since the answer is among its temporaries.
    Pass pass;
    Search search = {pass_begin(&pass, vm, 0, 0), name, .shows = scalar(0)};
    search_in(&search, node);
    array_free(&search.path);
    if (!search.is_found && !search.failed) explain_absence(vm, node, name);
    *transform = search.place;
    return search.is_found && !search.failed;
}

static void place_impact(Graph *graph, const SAffine *formula, Impact *impact) {
    Scalar parts[MAX_WIDTH];
    double numbers[MAX_WIDTH];
    saffine_store(formula, parts);
    for (int i = 0; i < MAX_WIDTH; i++) numbers[i] = scalar_at(graph, parts[i], impact->time);
    Affine transform;
    memcpy(&transform, numbers, sizeof transform);
    impact->point = affine_point(&transform, impact->point);
    impact->normal = affine_normal(&transform, impact->normal);
}

bool query_impacts(Vm *vm, const Node *node, const String *name, double until, Impacts *impacts) {
    Path path = {0};
    array_push(&path, node);
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    SAffine transform;
    bool ok = unwrap(&path, KIND_Physics);
    if (node->kind->id == KIND_Retimed)
        vm_error_at(vm, vm_argument_span(vm, 0), "`impacts` needs the Physics as it was before `at` retimed it");
    else if (!ok)
        vm_error_at(vm, vm_argument_span(vm, 0), "`impacts` needs a Physics, not this %s", node_kind_name(node));
    Scalar shows;
    ok = ok && follow(&root, &path, &transform, &shows) &&
         bodies_impacts(lab_of(vm, array_last(&path)), name, vm_argument_span(vm, 1), until, impacts);
    for (size_t i = 0; ok && i < impacts->count; i++) place_impact(vm->graph, &transform, &impacts->items[i]);
    array_free(&path);
    return pass_end(&pass, node->span) && ok;
}
