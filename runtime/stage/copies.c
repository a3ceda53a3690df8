#include "runtime/stage/copies.h"

#include "runtime/stage/capture.h"
#include "runtime/stage/crowd.h"

static void lag(Context *context, double delay) {
    context->time -= delay;
    context->frame_time -= delay;
    context->clock = s_sub(context->pass->vm->graph, context->clock, scalar(delay));
}

// Paints what lies beneath to take its badge from an instance.
static void await_badge(Context *context, const Copies *copies) {
    Paint *paint = &context->paint;
    paint->stamp.has_badge = false;
    if (!copies->is_tinted) return;
    paint->stamp.tinting = TINT_OF_INSTANCE;
    for (int i = 0; i < 3; i++) paint->color[i] = s_input(context->pass->vm->graph, INPUT_COLOR, i);
}

// Gives a paint that awaits a badge the one of a copy. What inner copies have given it stays.
static void stamp_with(Stamp *stamp, const Copies *copies, size_t copy) {
    Badge badge = copies_badge(copies, copy);
    bool takes_tint = copies->is_tinted && stamp->tinting == TINT_OF_INSTANCE;
    Float3 tint = takes_tint ? badge.tint : stamp->badge.tint;
    *stamp = (Stamp){stamp_badge(stamp, badge), true, takes_tint ? TINT_OF_STAMP : stamp->tinting};
    stamp->badge.tint = tint;
}

// `context` has the copy's transform and paint.
static void walk_posed(Context *context, const Pose *pose, Visitor *visitor) {
    lag(context, pose->delay);
    if (!pose->carried) {
        walk_node(context, pose->node, visitor);
        return;
    }
    const Node *node = pose->node;
    for (int level = 1;; level++, node = node->children[0]) {
        Context outer = *context;
        if (!context_enter(context, node)) return;
        context->transform = outer.transform;
        if (node->kind->id == KIND_Physics) context->enclosure.out = outer.transform;
        context->has_drifted = outer.has_drifted;
        context->steadying = outer.steadying;
        if (level == pose->carried) break;
    }
    walk_contents(context, node, visitor);
}

void walk_pose(const Context *context, const Crowd *crowd, const Pose *pose, Visitor *visitor) {
    Context inner = context_own_space(context);
    inner.eye = pose->eye;
    await_badge(&inner, crowd->copies);
    if (!context->pass->failed) walk_posed(&inner, pose, visitor);
}

typedef struct {
    Visitor visitor;
    double shapes, placements;
} Tally;

static void tally_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)context, (void)placed;
    ((Tally *)visitor)->shapes++;
    ((Tally *)visitor)->placements++;
}

static bool tally_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    (void)context;
    ((Tally *)visitor)->shapes += crowd->shapes;
    ((Tally *)visitor)->placements += crowd->placements;
    return true;
}

static bool tally_poses(const Context *context, Crowd *crowd) {
    const double placements_per_shape = 4; // that cost as much as spelling one out in a prototype
    double spelled_out = 0, placed_in_turn = 0;
    for (size_t i = 0; i < crowd->poses.count; i++) {
        Pose *pose = &crowd->poses.items[i];
        Tally tally = {.visitor = {.shape = tally_shape, .crowd = tally_crowd}};
        walk_pose(context, crowd, pose, &tally.visitor);
        pose->shapes = tally.shapes;
        crowd->shapes += pose->uses * tally.shapes;
        spelled_out += tally.shapes;
        placed_in_turn += pose->uses * tally.placements;
    }
    crowd->is_nested = spelled_out > MANY_SHAPES && placed_in_turn < placements_per_shape * spelled_out;
    crowd->placements = crowd->is_nested ? placed_in_turn : fmax((double)crowd->copies->count, spelled_out);
    return pass_check_limit(context->pass, LIMIT_INSTANCES, crowd->placements, crowd->copies->owner->span);
}

// An eye that is given in the context's own space, in the one where the walk began.
static Eye eye_outside(const Context *context, const Eye *own) {
    Affine steadied = context_steadied(context, &context->transform);
    if (!own->is_open || !isnormal(affine_determinant(&steadied))) return context->eye;
    Affine back = affine_inverse(&steadied);
    return (Eye){true, affine_mul(&own->to_world, &back), own->sites};
}

static void walk_each_copy(const Context *context, const Crowd *crowd, Visitor *visitor) {
    for (size_t i = 0; i < crowd->copies->count && !context->pass->failed; i++) {
        Context inner = *context;
        inner.transform = crowd_transform(context, crowd, i);
        await_badge(&inner, crowd->copies);
        stamp_with(&inner.paint.stamp, crowd->copies, i);
        const Pose *pose = &crowd->poses.items[crowd->pose_of[i]];
        inner.eye = eye_outside(&inner, &pose->eye);
        walk_posed(&inner, pose, visitor);
    }
}

typedef struct {
    Visitor visitor;
    ARRAY(Captive) shapes;
} Recorder;

static void record_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Captive captive = {*placed, *context};
    captive.context.paint = *placed->paint;
    array_push(&((Recorder *)visitor)->shapes, captive);
}

static void replay_each_copy(const Context *context, const Crowd *crowd, Visitor *visitor) {
    Recorder recorder = {.visitor = {.shape = record_shape, .measures_volumes = visitor->measures_volumes}};
    size_t *starts = mem_zeroed(crowd->poses.count + 1, sizeof *starts);
    for (size_t i = 0; i < crowd->poses.count; i++) {
        walk_pose(context, crowd, &crowd->poses.items[i], &recorder.visitor);
        starts[i + 1] = recorder.shapes.count;
    }
    Context inner = *context;
    for (size_t i = 0; i < crowd->copies->count; i++) {
        inner.transform = crowd_transform(context, crowd, i);
        for (size_t j = starts[crowd->pose_of[i]]; j < starts[crowd->pose_of[i] + 1] && !context->pass->failed; j++) {
            Captive captive = recorder.shapes.items[j];
            stamp_with(&captive.context.paint.stamp, crowd->copies, i);
            captive_visit(&captive, &inner, visitor);
        }
    }
    free(starts);
    array_free(&recorder.shapes);
}

static void walk_crowd(const Context *context, const Crowd *crowd, Visitor *visitor) {
    if (visitor->crowd && visitor->crowd(visitor, context, crowd)) return;
    if (!(visitor->crowd && crowd->is_nested) &&
        !pass_check_limit(context->pass, LIMIT_INSTANCES, crowd->shapes, crowd->copies->owner->span))
        return;
    // What is bent under a `detail` is cut by the size of each copy.
    if (crowd->is_nested || (context->is_pliant && context->detail > 0))
        walk_each_copy(context, crowd, visitor);
    else
        replay_each_copy(context, crowd, visitor);
}

void walk_copies(const Context *context, const Copies *copies, Visitor *visitor) {
    if (!copies->count || context->pass->failed) return;
    Crowd crowd = crowd_sort(context, copies);
    if (!context->pass->failed && tally_poses(context, &crowd)) walk_crowd(context, &crowd, visitor);
    crowd_free(&crowd);
}

void copies_visit(const Context *context, const Copies *copies, uint32_t traits, NodeVisit *visit, void *state) {
    for (size_t i = 0; i < copies->count && !context->pass->failed; i++) {
        const Node *variant = copies->variants[copies->variant_of ? copies->variant_of[i] : 0];
        if (!(variant->traits & traits)) continue;
        Context inner = *context;
        Affine own = placement_affine(&copies->transforms[i]);
        inner.transform = affine_mul(&context->transform, &own);
        if (copies->delays) lag(&inner, copies->delays[i]);
        visit(state, &inner, variant);
    }
}
