#include "runtime/stage/smoke_node.h"

#include "runtime/stage/digest.h"
#include "runtime/stage/environs.h"
#include "runtime/stage/timed_shader.h"

enum { CHECKPOINT_STRIDE = 60 };

// Its History counts the smoke's own steps, each of which is `stride` of the lab's.
typedef struct {
    Lab *lab;
    const Member *member;
    size_t stride;
    Environs *environs;
    Smoke *smoke;
    History *history;
} Plume;

SmokeBox smoke_node_box(const Node *node) {
    Value size = node_value(node, Smoke_size);
    Vec3 sides = size.type == TYPE_NUMBER ? (Vec3){size.number, size.number, size.number}
                                          : (Vec3){size.vector[0], size.vector[1], size.vector[2]};
    return smoke_box(sides, (int)node_value(node, Smoke_resolution).number);
}

static bool plume_begin(void *self) {
    Plume *plume = self;
    smoke_destroy(plume->smoke);
    plume->smoke = smoke_create(smoke_node_box(plume->member->node));
    return true;
}

static bool report(const Plume *plume, SmokeFault fault, double time) {
    const Lab *lab = plume->lab;
    const Node *node = plume->member->node;
    switch (fault) {
    case SMOKE_BAD_SOURCE: return lab_error(lab, time, node_span(node, Smoke_source), "`source` gives NaN or infinity");
    case SMOKE_BAD_WIND:
        return lab_error(lab, time, node_span(lab->node, Physics_wind), "`wind` gives NaN or infinity");
    case SMOKE_TOO_FAST: return lab_error(lab, time, node->span, "the air in this Smoke moves too fast to simulate");
    default: return true;
    }
}

// The obstacles are those of the last of the lab's steps, and the settings are read in the middle of them all.
static bool plume_advance(void *self, size_t step) {
    Plume *plume = self;
    Lab *lab = plume->lab;
    const Node *node = plume->member->node;
    const Surroundings *last = environs_at(plume->environs, (step + 1) * plume->stride - 1);
    if (!last) return false;
    Surroundings surroundings = *last;
    surroundings.time = lab_time(lab, step * plume->stride);
    surroundings.seconds *= (double)plume->stride;

    Pass pass;
    Context root = lab_begin(lab, &pass, surroundings.time + surroundings.seconds / 2);
    Context context = lab_parent(&root, plume->member);
    lab_enter(&context, node);
    Value formula = node_value(node, Smoke_source);
    TimedShader source = timed_shader_create(&pass, formula, 1, context.time);
    SmokeSettings settings = {.place = context.transform,
                              .source = source.shader,
                              .source_changes = (value_inputs(formula) & READS(TIME)) != 0,
                              .buoyancy = read_number(&context, node, Smoke_buoyancy),
                              .vorticity = read_number(&context, node, Smoke_vorticity),
                              .fade = read_number(&context, node, Smoke_fade)};
    // A box that is scaled flat has no room for anything to happen in.
    bool runs = !pass.failed && isnormal(affine_determinant(&settings.place));
    SmokeFault fault = runs ? smoke_step(plume->smoke, &settings, &surroundings) : SMOKE_FINE;
    timed_shader_destroy(&pass, &source);
    return pass_end(&pass, node->span) && report(plume, fault, root.time);
}

static void plume_record(void *self, Bytes *out) { smoke_record(((Plume *)self)->smoke, out); }

static void plume_save(void *self, Bytes *out) { smoke_save(((Plume *)self)->smoke, out); }

static bool plume_restore(void *self, const unsigned char *bytes, size_t length, size_t step) {
    (void)length, (void)step;
    plume_begin(self);
    smoke_restore(((Plume *)self)->smoke, bytes);
    return true;
}

static const SimulationClass plume_class = {plume_begin, plume_advance, plume_record, plume_save, plume_restore};

static void plume_destroy(Vm *vm, void *state) {
    (void)vm;
    Plume *plume = state;
    history_destroy(plume->history);
    smoke_destroy(plume->smoke);
    environs_destroy(plume->environs);
    free(plume);
}

static Plume *plume_of(Lab *lab, Member *member) {
    if (member->slot.state) return member->slot.state;
    Plume *plume = mem_alloc(1, sizeof *plume);
    *plume = (Plume){lab, member, smoke_stride(lab->rate), .environs = environs_create(lab, true)};
    Simulation simulation = {&plume_class, plume, hash_mix(node_digest(lab->vm, lab->node), member->index),
                             .record_stride = 1, .checkpoint_stride = CHECKPOINT_STRIDE};
    plume->history = history_create(lab->studio->cache, &simulation, lab->studio->watcher);
    member->slot = (LabSlot){plume, plume_destroy};
    return plume;
}

Grid smoke_node_density(const Context *context, const Node *node) {
    Meeting meeting;
    if (!lab_meet(context, node, &meeting)) return (Grid){0};
    Plume *plume = plume_of(meeting.lab, meeting.member);
    double steps = lab_steps(meeting.lab, meeting.time) / (double)plume->stride, share = steps - floor(steps);
    SmokeBox box = smoke_node_box(node);
    Grid grid = grid_create((int[]){box.cells[0] - 1, box.cells[1] - 1, box.cells[2] - 1}, 1);
    memset(grid.values, 0, smoke_box_count(&box) * sizeof(float));
    for (size_t later = 0; later <= (share > 0); later++) {
        const Bytes *record = history_record(plume->history, (size_t)steps + later);
        if (!record) {
            grid_free(&grid);
            lab_fail(context->pass);
            return (Grid){0};
        }
        smoke_record_add(&box, record, (float)(later ? share : 1 - share), grid.values);
    }
    return grid;
}

Grid smoke_grid_times(const Grid *density, const Grid *factor, int width, float most, Pool *pool) {
    Grid product = grid_create(density->voxels, width);
    const float constant[3] = {factor->constant.x, factor->constant.y, factor->constant.z};
    size_t count = ((size_t)density->voxels[0] + 1) * (density->voxels[1] + 1) * (density->voxels[2] + 1);
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < width; k++) {
            float scale = !factor->values ? constant[k] : factor->values[factor->width == 1 ? i : 3 * i + k];
            float value = density->values[i] * scale;
            product.values[i * width + k] = value < most ? value : most;
        }
    }
    grid_measure(&product, pool);
    return product;
}
