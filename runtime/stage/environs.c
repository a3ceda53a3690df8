#include "runtime/stage/environs.h"

#include "runtime/stage/body_obstacles.h"
#include "runtime/stage/figures.h"
#include "runtime/stage/timed_shader.h"

enum { BYTES_BETWEEN_TRIMS = 8 << 20 };

// A lab's colliders: those that never change are lowered once, for all engines.
typedef struct {
    Figures figures;
    ObstacleList still;
    ARRAY(const Member *) changing;
} Colliders;

struct Environs {
    Lab *lab;
    bool has_bodies, is_filled;
    Obstacles *obstacles;
    ObstacleList list;
    Figures before, after; // of the colliders that change
    TimedShader wind;
    Surroundings surroundings;
};

static void destroy_colliders(Vm *vm, void *state) {
    (void)vm;
    Colliders *colliders = state;
    figures_free(&colliders->figures);
    array_free(&colliders->still);
    array_free(&colliders->changing);
    free(colliders);
}

static Context enter_member(const Context *root, const Member *member) {
    Context context = lab_parent(root, member);
    lab_enter(&context, member->node);
    return context;
}

static bool comes_and_goes(const Node *node) { return node_value(node, Group_visible).type == TYPE_SIGNAL; }

static bool has_changing_presence(const Member *member) {
    for (size_t i = 0; i < member->ancestors.count; i++)
        if (comes_and_goes(member->ancestors.items[i])) return true;
    return false;
}

// False while a condition above it, such as an `if` on time, does not hold.
static bool is_present(const Context *root, const Member *member) {
    Context context = *root;
    for (size_t i = 0; i < member->ancestors.count; i++) {
        const Node *node = member->ancestors.items[i];
        if (comes_and_goes(node) && read_number(&context, node, Group_visible) == 0) return false;
        lab_enter(&context, node);
    }
    return true;
}

static bool changes(const Context *root, const Member *member) {
    const Node *node = member->node;
    return member->is_carried || has_changing_presence(member) || figures_move(root, node) ||
           value_is_animated(node_value(node, Collider_bounce)) ||
           value_is_animated(node_value(node, Collider_friction));
}

// Adds the collider's figures, and an obstacle at rest for each.
static void add_collider(ObstacleList *list, Figures *figures, const Context *root, const Member *member) {
    Context context = enter_member(root, member);
    size_t first = figures->list.count;
    figures_add(figures, &context, member->node);
    Obstacle obstacle = {.bounce = read_number(&context, member->node, Collider_bounce),
                         .friction = read_number(&context, member->node, Collider_friction),
                         .owner = (int)member->index};
    for (size_t i = first; i < figures->list.count; i++) {
        obstacle.before = obstacle.after = figures->list.items[i];
        obstacle.identity = hash_mix(hash_mix(KIND_Collider, member->index), i - first);
        array_push(list, obstacle);
    }
}

// NULL on an error.
static const Colliders *colliders_of(Lab *lab) {
    if (lab->colliders.state) return lab->colliders.state;
    Colliders *colliders = mem_zeroed(1, sizeof *colliders);
    Pass pass;
    Context root = lab_begin(lab, &pass, lab->start);
    for (size_t i = 0; i < lab->members.count && !pass.failed; i++) {
        const Member *member = &lab->members.items[i];
        if (member->node->kind->id != KIND_Collider) continue;
        if (changes(&root, member))
            array_push(&colliders->changing, member);
        else
            add_collider(&colliders->still, &colliders->figures, &root, member);
    }
    for (size_t i = 0; i < colliders->still.count; i++) colliders->still.items[i].is_still = true;
    if (pass_end(&pass, lab->node->span))
        lab->colliders = (LabSlot){colliders, destroy_colliders};
    else
        destroy_colliders(lab->vm, colliders);
    return lab->colliders.state;
}

static bool can_become(const Figure *a, const Figure *b) {
    if (a->form != b->form) return false;
    if (a->mesh == b->mesh) return true;
    return a->mesh->point_count == b->mesh->point_count && a->mesh->triangle_count == b->mesh->triangle_count &&
           memcmp(a->mesh->triangles, b->mesh->triangles, a->mesh->triangle_count * sizeof(Triangle)) == 0;
}

// Gives the obstacles from `first` on their figures at the step's start. That is a sample of its end, so that both have
// the same shapes and triangles. One that has no match, such as an Implicit, is at rest within each step.
static void add_beginnings(Environs *environs, size_t first, const Context *end, const Member *member) {
    Pass pass;
    Context root = lab_begin(environs->lab, &pass, environs->surroundings.time);
    pass.is_sample = true;
    root.frame_time = end->time;
    root.detail = end->detail;
    Context context = enter_member(&root, member);
    Figures *figures = &environs->before;
    size_t start = figures->list.count, count = environs->list.count - first;
    figures_add(figures, &context, member->node);
    if (!pass_end(&pass, member->node->span) || figures->list.count - start != count) return;
    for (size_t i = 0; i < count; i++) {
        Obstacle *obstacle = &environs->list.items[first + i];
        const Figure *before = &figures->list.items[start + i];
        if (can_become(before, &obstacle->after)) obstacle->before = *before;
    }
}

static bool add_changing(Environs *environs, const Colliders *colliders, size_t step) {
    Lab *lab = environs->lab;
    Pass pass;
    Context root = lab_begin(lab, &pass, lab_time(lab, step + 1));
    for (size_t i = 0; i < colliders->changing.count && !pass.failed; i++) {
        const Member *member = colliders->changing.items[i];
        if (!is_present(&root, member)) continue;
        size_t first = environs->list.count;
        add_collider(&environs->list, &environs->after, &root, member);
        if (!pass.failed) add_beginnings(environs, first, &root, member);
    }
    return pass_end(&pass, lab->node->span);
}

static bool fill_obstacles(Environs *environs, size_t step) {
    const Colliders *colliders = colliders_of(environs->lab);
    if (!colliders) return false;
    ObstacleList *list = &environs->list;
    if (!environs->is_filled) list->count = 0;
    for (size_t i = list->count; i < colliders->still.count; i++) array_push(list, colliders->still.items[i]);
    bool was_all_still = environs->is_filled && list->count == colliders->still.count;
    list->count = colliders->still.count;

    // The obstacles may look at their old meshes until they have been given the new ones.
    Figures old_before = environs->before, old_after = environs->after;
    environs->before = environs->after = (Figures){0};
    bool ok = add_changing(environs, colliders, step) &&
              (!environs->has_bodies || bodies_obstacles(environs->lab, step, list));
    if (!ok || !was_all_still || list->count != colliders->still.count)
        obstacles_set(environs->obstacles, list->items, ok ? list->count : 0, environs->surroundings.seconds);
    figures_free(&old_before);
    figures_free(&old_after);
    environs->is_filled = ok;
    return ok;
}

// Both are read in the middle of the step, which is exact for one that changes steadily.
static bool read_forces(Environs *environs) {
    Lab *lab = environs->lab;
    Surroundings *surroundings = &environs->surroundings;
    Pass pass;
    Context root = lab_begin(lab, &pass, surroundings->time + surroundings->seconds / 2);
    surroundings->gravity = read_vec3(&root, lab->node, Physics_gravity);
    Value wind = node_value(lab->node, Physics_wind);
    if (!(value_inputs(wind) & READS(POS)))
        surroundings->wind = read_vec3(&root, lab->node, Physics_wind);
    else if (environs->wind.shader.tape)
        formula_params(&environs->wind.formula, lab->vm->graph, root.time, (float *)environs->wind.shader.params);
    else
        environs->wind = timed_shader_create(&pass, wind, 3, root.time);
    surroundings->wind_shader = environs->wind.shader;
    return pass_end(&pass, lab->node->span);
}

Environs *environs_create(Lab *lab, bool has_bodies) {
    Environs *environs = mem_alloc(1, sizeof *environs);
    *environs = (Environs){.lab = lab, .has_bodies = has_bodies, .obstacles = obstacles_create()};
    environs->surroundings =
        (Surroundings){.seconds = 1 / lab->rate, .obstacles = environs->obstacles, .pool = lab->studio->pool};
    return environs;
}

void environs_destroy(Environs *environs) {
    if (!environs) return;
    const Pass pass = {.vm = environs->lab->vm, .studio = environs->lab->studio};
    if (environs->wind.shader.tape) timed_shader_destroy(&pass, &environs->wind);
    obstacles_destroy(environs->obstacles);
    array_free(&environs->list);
    figures_free(&environs->before);
    figures_free(&environs->after);
    free(environs);
}

const Surroundings *environs_at(Environs *environs, size_t step) {
    Lab *lab = environs->lab;
    if (lab->workshop.assets.bytes_since_trim > BYTES_BETWEEN_TRIMS) assets_trim(&lab->workshop.assets, lab->vm);
    environs->surroundings.time = lab_time(lab, step);
    return fill_obstacles(environs, step) && read_forces(environs) ? &environs->surroundings : NULL;
}
