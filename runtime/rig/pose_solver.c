#include "runtime/rig/pose_solver.h"

#include "runtime/rig/chain.h"

#include <string.h>

#define NO_FREEDOM (-1)
// A step that gains less than this share of the cost is the last.
#define LEAST_GAIN 1e-3

// One way in which a joint can move. Freedoms form a tree, as joints do, and two interact only if one is the other's
// ancestor, so the normal equations keep just those entries and factor with no fill-in (Featherstone, 2005).
typedef struct {
    int joint, parent;
    bool slides;
    Vec3 axis;    // in the joint's space, or for a slide in the space of the whole
    size_t depth; // how many ancestors it has
    size_t row;   // where its entries start: its own, then one for each ancestor going up
    Vec3 placed_axis;
} Freedom;

struct PoseSolver {
    const Skeleton *skeleton;
    const Pin *pins;
    size_t pin_count, entry_count;
    double size;
    ARRAY(Freedom) freedoms;
    int *last_freedom; // by joint
    Affine *places;
    Trs *trial;
    Vec3 *effects; // of each freedom above one pin
    double *matrix, *step;
};

static void add_freedom(PoseSolver *solver, int joint, bool slides, Vec3 axis) {
    int parent = solver->last_freedom[joint];
    size_t depth = parent == NO_FREEDOM ? 0 : solver->freedoms.items[parent].depth + 1;
    solver->last_freedom[joint] = (int)solver->freedoms.count;
    array_push(&solver->freedoms, (Freedom){joint, parent, slides, axis, depth, solver->entry_count, axis});
    solver->entry_count += depth + 1;
}

// Only a joint with a pin on it or below it has any.
static void list_freedoms(PoseSolver *solver) {
    static const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const Joint *joints = solver->skeleton->joints.items;
    bool *is_pinned = mem_zeroed(solver->skeleton->joints.count, sizeof *is_pinned);
    for (size_t i = 0; i < solver->pin_count; i++)
        for (int j = solver->pins[i].joint; j != NO_JOINT; j = joints[j].parent) is_pinned[j] = true;
    for (int j = 0; j < (int)solver->skeleton->joints.count; j++) {
        bool is_root = joints[j].parent == NO_JOINT;
        solver->last_freedom[j] = is_root ? NO_FREEDOM : solver->last_freedom[joints[j].parent];
        if (!is_pinned[j]) continue;
        for (int i = 0; i < 3 && is_root; i++) add_freedom(solver, j, true, vec3_scale(axes[i], solver->size));
        if (joint_is_hinge(&joints[j]))
            add_freedom(solver, j, false, joints[j].axis);
        else
            for (int i = 0; i < 3; i++) add_freedom(solver, j, false, axes[i]);
    }
    free(is_pinned);
}

PoseSolver *pose_solver_create(const Skeleton *skeleton, const Pin *pins, size_t pin_count, double size) {
    PoseSolver *solver = mem_alloc(1, sizeof *solver);
    *solver = (PoseSolver){.skeleton = skeleton, .pins = pins, .pin_count = pin_count, .size = size};
    solver->last_freedom = mem_alloc(skeleton->joints.count, sizeof(int));
    solver->places = mem_alloc(skeleton->joints.count, sizeof(Affine));
    solver->trial = mem_alloc(skeleton->joints.count, sizeof(Trs));
    list_freedoms(solver);
    solver->effects = mem_alloc(solver->freedoms.count, sizeof(Vec3));
    solver->step = mem_alloc(solver->freedoms.count, sizeof(double));
    solver->matrix = mem_alloc(solver->entry_count, sizeof(double));
    return solver;
}

void pose_solver_destroy(PoseSolver *solver) {
    if (!solver) return;
    array_free(&solver->freedoms);
    free(solver->last_freedom);
    free(solver->places);
    free(solver->trial);
    free(solver->effects);
    free(solver->step);
    free(solver->matrix);
    free(solver);
}

static Vec3 turn_between(const Trs *from, const Trs *to) {
    return quat_to_turn(quat_mul(quat_conjugate(from->rotate), to->rotate));
}

// From rest, on the turn of the circle that is nearest the middle of its limits.
static double hinge_angle(const Joint *joint, const Trs *now) {
    double angle = vec3_dot(turn_between(&joint->rest, now), joint->axis), middle = (joint->least + joint->most) / 2;
    return isfinite(middle) ? middle + remainder(angle - middle, 2 * PI) : angle;
}

// A root has no rest that it should return to.
static double rest_weight(const Joint *joint, const Habit *habit) {
    return joint->parent == NO_JOINT ? 0 : habit->rest_weight;
}

// Leaves the pose's places in the solver.
static double cost_of(PoseSolver *solver, const Habit *habit, const Trs *pose) {
    skeleton_place(solver->skeleton, pose, solver->places);
    double cost = 0;
    for (size_t i = 0; i < solver->pin_count; i++) {
        const Pin *pin = &solver->pins[i];
        Vec3 miss = vec3_sub(pin->target, affine_point(&solver->places[pin->joint], pin->offset));
        cost += pin->weight * vec3_dot(miss, miss);
    }
    for (size_t j = 0; j < solver->skeleton->joints.count; j++) {
        const Joint *joint = &solver->skeleton->joints.items[j];
        Vec3 turn = turn_between(&habit->near[j], &pose[j]), bend = turn_between(&joint->rest, &pose[j]);
        Vec3 travel = vec3_scale(vec3_sub(pose[j].translate, habit->near[j].translate), 1 / solver->size);
        cost += habit->near_weight * (vec3_dot(turn, turn) + vec3_dot(travel, travel)) +
                rest_weight(joint, habit) * vec3_dot(bend, bend);
    }
    return cost;
}

static void add_habit(PoseSolver *solver, const Habit *habit, const Trs *pose) {
    Vec3 pull = {0};
    for (size_t i = 0; i < solver->freedoms.count; i++) {
        Freedom *freedom = &solver->freedoms.items[i];
        const Joint *joint = &solver->skeleton->joints.items[freedom->joint];
        const Trs *now = &pose[freedom->joint], *near = &habit->near[freedom->joint];
        solver->matrix[freedom->row] = habit->near_weight + (freedom->slides ? 0 : rest_weight(joint, habit));
        if (freedom->slides) {
            pull = vec3_scale(vec3_sub(near->translate, now->translate),
                              habit->near_weight / (solver->size * solver->size));
        } else {
            const Affine *place = &solver->places[freedom->joint];
            freedom->placed_axis = affine_normal(place, freedom->axis);
            if (affine_determinant(place) < 0) freedom->placed_axis = vec3_scale(freedom->placed_axis, -1);
            if (!i || freedom[-1].joint != freedom->joint || freedom[-1].slides)
                pull = vec3_step(vec3_scale(turn_between(now, near), habit->near_weight),
                                 turn_between(now, &joint->rest), rest_weight(joint, habit));
        }
        solver->step[i] = vec3_dot(pull, freedom->axis);
    }
}

static void add_pin(PoseSolver *solver, const Pin *pin) {
    const Freedom *freedoms = solver->freedoms.items;
    Vec3 point = affine_point(&solver->places[pin->joint], pin->offset), *effect = solver->effects;
    for (int i = solver->last_freedom[pin->joint]; i != NO_FREEDOM; i = freedoms[i].parent) {
        Vec3 lever = vec3_sub(point, solver->places[freedoms[i].joint].origin);
        *effect++ = freedoms[i].slides ? freedoms[i].axis : vec3_cross(freedoms[i].placed_axis, lever);
    }
    effect = solver->effects;
    for (int i = solver->last_freedom[pin->joint]; i != NO_FREEDOM; i = freedoms[i].parent, effect++) {
        Vec3 weighted = vec3_scale(*effect, pin->weight);
        solver->step[i] += vec3_dot(weighted, vec3_sub(pin->target, point));
        for (size_t up = 0; up <= freedoms[i].depth; up++)
            solver->matrix[freedoms[i].row + up] += vec3_dot(weighted, effect[up]);
    }
}

// A hinge that is pressed against a limit is made too stiff to move, so that the other joints do the work.
static void add_damping(PoseSolver *solver, const Trs *pose, double damping) {
    for (size_t i = 0; i < solver->freedoms.count; i++) {
        const Freedom *freedom = &solver->freedoms.items[i];
        const Joint *joint = &solver->skeleton->joints.items[freedom->joint];
        solver->matrix[freedom->row] += damping;
        if (freedom->slides || !joint_is_hinge(joint)) continue;
        double angle = hinge_angle(joint, &pose[freedom->joint]);
        if (solver->step[i] > 0 ? angle > joint->most - 1e-9 : angle < joint->least + 1e-9)
            solver->matrix[freedom->row] *= 1e12;
    }
}

// Eliminates from the leaves to the roots, and substitutes back. `step` goes from right-hand side to solution.
static void solve_equations(PoseSolver *solver) {
    const Freedom *freedoms = solver->freedoms.items;
    double *step = solver->step;
    for (size_t k = solver->freedoms.count; k-- > 0;) {
        double *row = &solver->matrix[freedoms[k].row];
        size_t up = 1;
        for (int i = freedoms[k].parent; i != NO_FREEDOM; i = freedoms[i].parent, up++) {
            double factor = row[up] / row[0], *above = &solver->matrix[freedoms[i].row];
            for (size_t j = 0; j <= freedoms[i].depth; j++) above[j] -= factor * row[up + j];
            step[i] -= factor * step[k];
        }
    }
    for (size_t k = 0; k < solver->freedoms.count; k++) {
        const double *row = &solver->matrix[freedoms[k].row];
        size_t up = 1;
        for (int i = freedoms[k].parent; i != NO_FREEDOM; i = freedoms[i].parent) step[k] -= row[up++] * step[i];
        step[k] /= row[0];
    }
}

static void take_step(const PoseSolver *solver, Trs *pose) {
    for (size_t i = 0; i < solver->freedoms.count; i++) {
        const Freedom *freedom = &solver->freedoms.items[i];
        const Joint *joint = &solver->skeleton->joints.items[freedom->joint];
        Trs *now = &pose[freedom->joint];
        if (freedom->slides) {
            now->translate = vec3_step(now->translate, freedom->axis, solver->step[i]);
        } else if (joint_is_hinge(joint)) {
            double angle = fmin(fmax(hinge_angle(joint, now) + solver->step[i], joint->least), joint->most);
            now->rotate = quat_mul(joint->rest.rotate, quat_axis_angle(joint->axis, angle));
        } else {
            Vec3 turn = {solver->step[i], solver->step[i + 1], solver->step[i + 2]};
            now->rotate = quat_normalize(quat_mul(now->rotate, quat_from_turn(turn)));
            i += 2;
        }
    }
}

double pose_solver_run(PoseSolver *solver, const Habit *habit, int steps, Trs *pose) {
    size_t bytes = solver->skeleton->joints.count * sizeof *pose;
    double cost = cost_of(solver, habit, pose), damping = 0;
    for (int step = 0; step < steps; step++) {
        memset(solver->matrix, 0, solver->entry_count * sizeof *solver->matrix);
        add_habit(solver, habit, pose);
        for (size_t i = 0; i < solver->pin_count; i++) add_pin(solver, &solver->pins[i]);
        add_damping(solver, pose, damping);
        solve_equations(solver);
        memcpy(solver->trial, pose, bytes);
        take_step(solver, solver->trial);
        double after = cost_of(solver, habit, solver->trial), gain = cost - after;
        bool is_settled = fabs(gain) <= LEAST_GAIN * cost;
        if (gain >= 0) {
            memcpy(pose, solver->trial, bytes);
            cost = after;
            damping /= 3;
        } else {
            damping = fmax(damping * 8, 1e-3 * solver->size * solver->size);
            skeleton_place(solver->skeleton, pose, solver->places);
        }
        if (is_settled) break;
    }
    return cost;
}
