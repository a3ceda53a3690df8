#include "runtime/stage/swarm.h"

#include "runtime/physics/particles.h"
#include "runtime/signal/reentry.h"
#include "runtime/stage/digest.h"
#include "runtime/stage/environs.h"
#include "runtime/stage/shapes.h"

#include <string.h>

static const double CHECKPOINT_SECONDS = 2;

// The properties that run as tapes, in the order of their FaultCause.
typedef enum { LAW_VELOCITY, LAW_LIFE, LAW_MASS, LAW_FORCE, LAW_DRAG, LAW_RADIUS, LAW_COUNT } LawId;
static const PropertyId law_properties[LAW_COUNT] = {Particles_velocity, Particles_life, Particles_mass,
                                                     Particles_force,    Particles_drag, Particles_radius};

// A step has at most two litters: the burst and the stream.
enum { MOST_LITTERS = 2 };

typedef struct {
    Formula formula;
    float *params[MOST_LITTERS];
} Law;

// How far the births have got.
typedef struct {
    double streamed; // the integral of `rate`: a particle is born whenever it leaves a whole number
    double has_burst;
} Tally;

typedef struct {
    Lab *lab;
    const Member *member;
    Tapes *tapes;
    Law laws[LAW_COUNT];
    bool is_steady, emitter_moves;
    Emitter *still_emitter;
    Environs *environs;
    History *history;
    Particles *particles;
    Tally tally;
} Swarm;

// All that the engine needs for one step.
typedef struct {
    const Surroundings *surroundings;
    double own_start, own_end; // of the step, on the node's clock
    ParticleRules rules;
    Litter litters[MOST_LITTERS];
    Emitter *emitters[2 * MOST_LITTERS];
    size_t emitter_count;
    Tally tally; // after it
} Plan;

static Shader shader_at(const Swarm *swarm, LawId id, size_t block, double own_time) {
    const Law *law = &swarm->laws[id];
    formula_params(&law->formula, swarm->lab->vm->graph, own_time, law->params[block]);
    return (Shader){law->formula.tape, law->params[block]};
}

// Begins a pass, and gives the node's own context.
static Context enter_at(const Swarm *swarm, Pass *pass, double time) {
    Context root = lab_begin(swarm->lab, pass, time), context = lab_parent(&root, swarm->member);
    lab_enter(&context, swarm->member->node);
    return context;
}

static bool find_own_time(const Swarm *swarm, double time, double *own) {
    Pass pass;
    Context root = lab_begin(swarm->lab, &pass, time);
    *own = lab_parent(&root, swarm->member).time;
    return pass_end(&pass, swarm->member->node->span);
}

typedef struct {
    Visitor visitor;
    Span span;
    ARRAY(EmitterPart) parts;
} Gatherer;

static void gather_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Gatherer *gatherer = (Gatherer *)visitor;
    Shape shape = placed->solid->shape;
    if (shape.type == SHAPE_PLANE) {
        pass_error(context->pass, gatherer->span, "particles cannot be born on an endless Plane: use a Rect");
    } else if (shape.type == SHAPE_SPHERE && !context->is_pliant) {
        Context pliant = *context;
        pliant.is_pliant = true;
        lower_shape(&pliant, placed->node, visitor);
    } else {
        array_push(&gatherer->parts, (EmitterPart){shape, placed->transform});
    }
}

// Leaves NULL if there is no place at that time. False with an error.
static bool make_emitter(const Swarm *swarm, double time, Emitter **emitter) {
    const Node *node = swarm->member->node;
    Value from = node_value(node, Particles_from);
    Pass pass;
    Context context = enter_at(swarm, &pass, time);
    Gatherer gatherer = {{.shape = gather_shape}, .span = node_span(node, Particles_from)};
    Curves origin = {.knot_count = 1, .knots = &(Knot){0}};
    if (from.type == TYPE_NODE)
        walk_node(&context, from.node, &gatherer.visitor);
    else
        array_push(&gatherer.parts, (EmitterPart){{SHAPE_CLOUD, .curves = &origin}, context.transform});
    *emitter = pass.failed ? NULL : emitter_create(gatherer.parts.items, gatherer.parts.count);
    array_free(&gatherer.parts);
    if (!*emitter && !swarm->emitter_moves)
        pass_error(&pass, gatherer.span, "`from` has no surface, curve or point for particles to be born on");
    return pass_end(&pass, node->span);
}

static bool find_emitter(const Swarm *swarm, Plan *plan, double time, const Emitter **emitter) {
    *emitter = swarm->still_emitter;
    if (*emitter) return true;
    Emitter **made = &plan->emitters[plan->emitter_count++];
    bool ok = make_emitter(swarm, time, made);
    *emitter = *made;
    return ok;
}

// From the node's clock to the simulation's, within the step.
static double time_in_step(const Plan *plan, double own_time) {
    double span = plan->own_end - plan->own_start, share = span > 0 ? (own_time - plan->own_start) / span : 0;
    return plan->surroundings->time + fmin(fmax(share, 0), 1) * plan->surroundings->seconds;
}

static bool check_number(const Swarm *swarm, double count, PropertyId id) {
    const Host *host = &swarm->lab->vm->host;
    return limit_check(host->limits, LIMIT_PARTICLES, count, host->diags, node_span(swarm->member->node, id));
}

// The times are on the node's clock.
static bool add_litter(const Swarm *swarm, Plan *plan, PropertyId cause, double count, double first, double last) {
    if (count < 1) return true;
    if (!check_number(swarm, count, cause)) return false;
    size_t block = plan->rules.litter_count;
    Litter *litter = &plan->litters[block];
    double middle = (first + last) / 2;
    *litter = (Litter){(size_t)count,
                       time_in_step(plan, first),
                       time_in_step(plan, last),
                       .velocity = shader_at(swarm, LAW_VELOCITY, block, middle),
                       .life = shader_at(swarm, LAW_LIFE, block, middle),
                       .mass = shader_at(swarm, LAW_MASS, block, middle),
                       .seed = scalar(node_value(swarm->member->node, Particles_seed).number + 0.0).bits};
    if (!find_emitter(swarm, plan, litter->first_time, &litter->first)) return false;
    if (last > first && !find_emitter(swarm, plan, litter->last_time, &litter->last)) return false;
    if (!litter->last) litter->last = litter->first;
    if (litter->first) plan->rules.litter_count++;
    return true;
}

static bool plan_stream(const Swarm *swarm, Plan *plan, double start) {
    const double rounding = 1e-6; // of the integral, which must not add a particle at `stop`
    const Node *node = swarm->member->node;
    Value stop = node_value(node, Particles_stop);
    double from = fmax(plan->own_start, start),
           to = fmin(plan->own_end, stop.type == TYPE_NIL ? INFINITY : stop.number);
    if (!(to > from) || !node_property(node, Particles_rate)) return true;
    Pass pass;
    Context context = enter_at(swarm, &pass, time_in_step(plan, (from + to) / 2));
    double rate = read_number(&context, node, Particles_rate), before = plan->tally.streamed;
    if (!pass_end(&pass, node->span)) return false;
    plan->tally.streamed += rate * (to - from);
    double first = ceil(before - rounding), end = ceil(plan->tally.streamed - rounding);
    return add_litter(swarm, plan, Particles_rate, end - first, from + (first - before) / rate,
                      from + (end - 1 - before) / rate);
}

static bool plan_births(const Swarm *swarm, Plan *plan) {
    const double rounding = 1e-10; // seconds: a burst on the border of two steps belongs to the later
    const Node *node = swarm->member->node;
    double start = node_property(node, Particles_start) ? node_value(node, Particles_start).number : swarm->lab->start;
    if (!plan->tally.has_burst && start < plan->own_end - rounding) {
        plan->tally.has_burst = 1;
        double when = fmax(start, plan->own_start);
        if (!add_litter(swarm, plan, Particles_burst, node_value(node, Particles_burst).number, when, when))
            return false;
    }
    return plan_stream(swarm, plan, start);
}

// For flying through `share` of a step. Free it whether this fails or not.
static bool plan_step(const Swarm *swarm, size_t step, double share, Plan *plan) {
    const Node *node = swarm->member->node;
    *plan = (Plan){environs_at(swarm->environs, step), .tally = swarm->tally};
    double time = lab_time(swarm->lab, step), end = lab_time(swarm->lab, step + 1);
    if (!plan->surroundings || !find_own_time(swarm, time, &plan->own_start) ||
        !find_own_time(swarm, end, &plan->own_end))
        return false;
    Pass pass;
    Context context = enter_at(swarm, &pass, time + share / 2 * (end - time));
    plan->rules = (ParticleRules){
        .force = shader_at(swarm, LAW_FORCE, 0, context.time),
        .drag = shader_at(swarm, LAW_DRAG, 0, context.time),
        .radius = shader_at(swarm, LAW_RADIUS, 0, plan->own_start + share * (plan->own_end - plan->own_start)),
        .collide = (Collide)node_choice(node, Particles_collide),
        .bounce = read_number(&context, node, Particles_bounce),
        .friction = read_number(&context, node, Particles_friction),
        .is_steady = swarm->is_steady,
        .litters = plan->litters};
    return pass_end(&pass, node->span) && plan_births(swarm, plan);
}

static void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->emitter_count; i++) emitter_destroy(plan->emitters[i]);
}

// True if there is no fault.
static bool report(const Swarm *swarm, ParticleFault fault, double time) {
    const Lab *lab = swarm->lab;
    const Node *node = swarm->member->node;
    if (fault.cause == FAULT_NONE) return true;
    if (fault.cause == FAULT_BLOWN_UP)
        return lab_error(lab, time, node_span(node, Particles_force), "particle %.0f has blown up", fault.index);
    if (fault.cause == FAULT_WIND)
        return lab_error(lab, time, node_span(lab->node, Physics_wind), "`wind` is NaN or infinite for particle %.0f",
                         fault.index);
    PropertyId id = law_properties[fault.cause - FAULT_VELOCITY];
    return lab_error(lab, time, node_span(node, id), "`%s` is %s for particle %.0f", property_specs[id].name,
                     id == Particles_mass ? "not a finite number above 0" : "NaN or infinite", fault.index);
}

static bool begin(void *self) {
    Swarm *swarm = self;
    particles_clear(swarm->particles);
    swarm->tally = (Tally){0};
    return true;
}

static bool advance(void *self, size_t step) {
    Swarm *swarm = self;
    Plan plan;
    bool ok = plan_step(swarm, step, 1, &plan) &&
              report(swarm, particles_step(swarm->particles, &plan.rules, plan.surroundings), plan.surroundings->time);
    swarm->tally = plan.tally;
    plan_free(&plan);
    if (graph_failed(swarm->lab->vm->graph)) return false;
    if (!ok || !plan.rules.litter_count) return ok;
    double most = swarm->lab->vm->host.limits->most[LIMIT_PARTICLES];
    return !particles_exceed(swarm->particles, lab_time(swarm->lab, step + 1), most) ||
           check_number(swarm, floor(most) + 1, Particles_rate);
}

static void save(void *self, Bytes *out) {
    const Swarm *swarm = self;
    bytes_append(out, &swarm->tally, sizeof swarm->tally);
    particles_save(swarm->particles, out);
}

static bool restore(void *self, const unsigned char *bytes, size_t length, size_t step) {
    (void)step;
    Swarm *swarm = self;
    memcpy(&swarm->tally, bytes, sizeof swarm->tally);
    return particles_restore(swarm->particles, bytes + sizeof swarm->tally, length - sizeof swarm->tally);
}

static void swarm_destroy(Vm *vm, void *state) {
    Swarm *swarm = state;
    history_destroy(swarm->history);
    environs_destroy(swarm->environs);
    particles_destroy(swarm->particles);
    emitter_destroy(swarm->still_emitter);
    for (Law *law = swarm->laws; law < swarm->laws + LAW_COUNT; law++) {
        formula_destroy(swarm->tapes, vm->graph, &law->formula);
        for (int i = 0; i < MOST_LITTERS; i++) free(law->params[i]);
    }
    free(swarm);
}

static void compile_laws(Swarm *swarm) {
    Vm *vm = swarm->lab->vm;
    for (LawId id = 0; id < LAW_COUNT; id++) {
        Law *law = &swarm->laws[id];
        Scalar outputs[3];
        int width = id == LAW_VELOCITY || id == LAW_FORCE ? 3 : 1;
        value_spread(vm, node_value(swarm->member->node, law_properties[id]), width, outputs);
        law->formula = formula_create(swarm->tapes, vm->graph, outputs, (size_t)width);
        for (int i = 0; i < MOST_LITTERS; i++) law->params[i] = mem_alloc(law->formula.param_count + 1, sizeof(float));
    }
}

static bool is_animated(const Node *node, PropertyId id) { return value_is_animated(node_value(node, id)); }

static bool emitter_moves(const Member *member) {
    Value from = node_value(member->node, Particles_from);
    bool moves = member->is_carried || (from.type == TYPE_NODE && (from.node->traits & TRAIT_MOTION));
    for (PropertyId id = 0; id < COMMON_COUNT; id++)
        moves |= !property_specs[id].only_shades && node_has_common(member->node, id) && is_animated(member->node, id);
    return moves;
}

static bool is_steady(const Lab *lab, const Node *node) {
    for (size_t i = 0; i < lab->members.count && node_choice(node, Particles_collide) != COLLIDE_NONE; i++) {
        const Member *other = &lab->members.items[i];
        bool may_appear = other->is_carried || (other->node->traits & (TRAIT_MOTION | TRAIT_OWN_MOTION | TRAIT_HIDDEN));
        if (other->node->kind->id == KIND_Collider && may_appear) return false;
    }
    return !is_animated(node, Particles_force) && !is_animated(node, Particles_drag) &&
           !is_animated(node, Particles_radius) && !is_animated(lab->node, Physics_gravity) &&
           !is_animated(lab->node, Physics_wind);
}

static Swarm *swarm_create(Lab *lab, const Member *member) {
    static const SimulationClass class = {.begin = begin, .advance = advance, .save = save, .restore = restore};
    const Node *node = member->node;
    Swarm *swarm = mem_alloc(1, sizeof *swarm);
    *swarm = (Swarm){lab,
                     member,
                     lab->studio->tapes,
                     .is_steady = is_steady(lab, node),
                     .emitter_moves = emitter_moves(member),
                     .environs = environs_create(lab, node_choice(node, Particles_collide) != COLLIDE_NONE),
                     .particles = particles_create()};
    compile_laws(swarm);
    Simulation simulation = {&class, swarm, hash_mix(node_digest(lab->vm, lab->node), member->index),
                             .checkpoint_stride = (size_t)ceil(CHECKPOINT_SECONDS * lab->rate)};
    swarm->history = history_create(lab->studio->cache, &simulation, lab->studio->watcher);
    if (swarm->emitter_moves || make_emitter(swarm, lab->start, &swarm->still_emitter)) return swarm;
    swarm_destroy(lab->vm, swarm);
    return NULL;
}

Curves *swarm_cloud(Lab *lab, Member *member, double steps) {
    if (!member->slot.state) member->slot = (LabSlot){swarm_create(lab, member), swarm_destroy};
    Swarm *swarm = member->slot.state;
    size_t step = (size_t)steps;
    if (!swarm || !history_seek(swarm->history, step)) return NULL;
    double share = steps - (double)step;
    Curves *cloud = NULL;
    Plan plan;
    if (plan_step(swarm, step, share, &plan)) {
        double time = plan.surroundings->time + share * plan.surroundings->seconds;
        report(swarm, particles_view(swarm->particles, &plan.rules, plan.surroundings, time, &cloud), time);
    }
    plan_free(&plan);
    return cloud;
}
