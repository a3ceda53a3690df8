#include "runtime/stage/crowd.h"

#include "lang/base/hash.h"
#include "runtime/stage/deformer.h"
#include "runtime/stage/lod_node.h"
#include "runtime/stage/placement.h"
#include "runtime/stage/timed_shader.h"

// Delays round to steps from the least to the most, unless there are so few different ones that they need not.
typedef struct {
    bool rounds;
    double least, step;
} Phasing;

static Phasing phasing_of(const Copies *copies) {
    Map distinct = {0};
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; copies->delays && i < copies->count; i++) {
        least = fmin(least, copies->delays[i]);
        most = fmax(most, copies->delays[i]);
        if (distinct.count <= copies->phases) map_insert(&distinct, hash_mix(0, scalar(copies->delays[i] + 0.0).bits));
    }
    bool rounds = distinct.count > copies->phases;
    map_free(&distinct);
    if (copies->phases < 2) return (Phasing){rounds, (least + most) / 2, 0};
    return (Phasing){rounds, least, (most - least) / (double)(copies->phases - 1)};
}

static double phase_of(Phasing phasing, double delay) {
    if (!phasing.rounds) return delay + 0.0;
    return phasing.least + (phasing.step > 0 ? round((delay - phasing.least) / phasing.step) * phasing.step : 0);
}

// How many nodes, from the variant down, move all of it as one. Their motion can have each copy's exact delay.
static int carried_nodes(const Node *node) {
    for (int level = 1, carried = 0;; level++, node = node->children[0]) {
        if ((node->traits & TRAIT_OWN_MOTION) && node_is_transformed(node)) carried = level;
        bool only_holds = node->kind->id == KIND_Group || node->kind->id == KIND_Custom;
        if (!only_holds || node->child_count != 1 || node_is_deformer(node)) return carried;
    }
}

typedef struct {
    const float *delays;
    const uint32_t *members;
} Lags;

// A formula has no use for @age here, so that stands for the delay.
static void fill_lags(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const Lags *lags = context;
    for (size_t i = 0; i < count; i++) batch->rows[INPUT_AGE][0][i] = lags->delays[lags->members[first + i]];
}

static SAffine carried_formula(const Context *context, const Node *node, int carried) {
    Graph *graph = context->pass->vm->graph;
    Context lagging = *context;
    lagging.clock = s_sub(graph, s_input(graph, INPUT_TIME, 0), s_input(graph, INPUT_AGE, 0));
    SAffine formula = placement_signal(&lagging, node);
    while (--carried) {
        SAffine local = placement_signal(&lagging, node = node->children[0]);
        formula = saffine_mul(graph, &formula, &local);
    }
    return formula;
}

// Moves the copies of one variant by its carried nodes.
static void carry(const Context *context, const Copies *copies, uint32_t variant, int carried, Placement *transforms) {
    ARRAY(uint32_t) members = {0};
    for (uint32_t i = 0; i < copies->count; i++)
        if ((copies->variant_of ? copies->variant_of[i] : 0) == variant) array_push(&members, i);
    const Node *node = copies->variants[variant];
    SAffine formula = carried_formula(context, node, carried);
    FieldPoints points = {members.count, .fill = fill_lags, .context = &(Lags){copies->delays, members.items}};
    Placement *moves = mem_alloc(members.count, sizeof *moves);
    size_t fault = run_transforms(context->pass, &formula, context->time, &points, moves);
    if (fault < members.count)
        pass_error(context->pass, node->span, "this %s has no finite transform after a delay of %g s",
                   node_kind_name(node), copies->delays[members.items[fault]]);
    for (size_t i = 0; i < members.count; i++) {
        Placement *outer = &transforms[members.items[i]];
        *outer = (Placement){placement_vector(outer, moves[i].x), placement_vector(outer, moves[i].y),
                             placement_vector(outer, moves[i].z),
                             float3_add(placement_vector(outer, moves[i].origin), outer->origin)};
    }
    free(moves);
    array_free(&members);
}

// Gives `transforms` themselves if no variant is carried, and otherwise a new array.
static const Placement *carry_all(const Context *context, const Copies *copies, const Placement *transforms) {
    Placement *moved = NULL;
    for (uint32_t variant = 0; variant < copies->variant_count; variant++) {
        int carried = carried_nodes(copies->variants[variant]);
        if (!carried) continue;
        if (!moved) moved = mem_copy(transforms, copies->count, sizeof *moved);
        carry(context, copies, variant, carried, moved);
    }
    return moved ? moved : transforms;
}

static bool holds_lod(const Crowd *crowd) {
    for (size_t i = 0; i < crowd->poses.count; i++)
        if (crowd->poses.items[i].node->traits & TRAIT_LOD) return true;
    return false;
}

Crowd crowd_sort(const Context *context, const Copies *copies) {
    Crowd crowd = {copies, .pose_of = mem_alloc(copies->count, sizeof(uint32_t)), .transforms = copies->transforms};
    Phasing phasing = phasing_of(copies);
    Map known = {0};
    for (size_t i = 0; i < copies->count; i++) {
        uint32_t variant = copies->variant_of ? copies->variant_of[i] : 0;
        double delay = copies->delays ? phase_of(phasing, copies->delays[i]) : 0;
        MapEntry *entry = map_insert(&known, hash_mix(variant, scalar(delay).bits));
        if (!entry->number) {
            const Node *node = copies->variants[variant];
            array_push(&crowd.poses, (Pose){node, delay, .carried = phasing.rounds ? carried_nodes(node) : 0});
            entry->number = crowd.poses.count;
        }
        crowd.pose_of[i] = (uint32_t)entry->number - 1;
        crowd.poses.items[entry->number - 1].uses++;
    }
    map_free(&known);

    if (phasing.rounds) crowd.transforms = carry_all(context, copies, copies->transforms);
    if (!context->eye.is_open || !holds_lod(&crowd) || context->pass->failed) return crowd;
    const Placement *given = copies->frame_transforms ? copies->frame_transforms : copies->transforms;
    Context frame = context_of_frame(context);
    const Placement *carried = phasing.rounds ? carry_all(&frame, copies, given) : given;
    lod_split_poses(context, &crowd, carried);
    if (carried != given) free((Placement *)carried);
    return crowd;
}

void crowd_free(Crowd *crowd) {
    if (crowd->transforms != crowd->copies->transforms) free((Placement *)crowd->transforms);
    free(crowd->pose_of);
    array_free(&crowd->poses);
}
