// Forces, projection and advection. Advection is by limited second-order fluxes, an axis at a time: it keeps edges
// sharp, conserves the smoke, and lets none through a wall.
#include "runtime/physics/smoke_state.h"

static const float MOST_CELLS_A_SWEEP = 0.9f, MOST_CELLS_A_STEP = 500;
static const float TOLERANCE = 1e-3f, LEAST_TOLERANCE = 1e-6f; // of divergence: as a share of the speed, and outright

typedef struct {
    const Smoke *smoke;
    uint32_t *speeds; // by run
    float lift[3], swirl;
} Stirring;

// The curl at the cells' centres goes to `flow`, and its length to spare[0].
VECTORISED static void smoke_find_curl(void *context, size_t index, int thread) {
    (void)thread;
    const Smoke smoke = *((const Stirring *)context)->smoke;
    FOR_ROWS (row, &smoke.lattice, smoke.runs.items[index])
        FOR_CELLS (i, row) {
            float square = 0;
            UNROLLED_FOR(int axis = 0; axis < 3; axis++) {
                const float *v = smoke.velocity[(axis + 1) % 3] + i, *w = smoke.velocity[(axis + 2) % 3] + i;
                ptrdiff_t y = smoke.lattice.stride[(axis + 1) % 3], z = smoke.lattice.stride[(axis + 2) % 3];
                float curl = ((w[y] + w[y + z] - w[-y] - w[z - y]) - (v[z] + v[y + z] - v[-z] - v[y - z])) / 4;
                smoke.flow[axis][i] = curl;
                square += curl * curl;
            }
            smoke.spare[0][i] = sqrtf(square);
        }
}

// Replaces the curl by the acceleration at the cells' centres.
VECTORISED static void smoke_find_forces(void *context, size_t index, int thread) {
    (void)thread;
    const Stirring stirring = *(const Stirring *)context;
    const Smoke smoke = *stirring.smoke;
    ptrdiff_t y = smoke.lattice.stride[1], z = smoke.lattice.stride[2];
    FOR_ROWS (row, &smoke.lattice, smoke.runs.items[index])
        FOR_CELLS (i, row) {
            const float *length = smoke.spare[0] + i;
            Float3 inward = {length[1] - length[-1], length[y] - length[-y], length[z] - length[-z]};
            Float3 push = float3_cross(inward, (Float3){smoke.flow[0][i], smoke.flow[1][i], smoke.flow[2][i]});
            float scale = stirring.swirl / (float3_length(inward) + 1e-12f), density = smoke.density[i];
            smoke.flow[0][i] = push.x * scale + stirring.lift[0] * density;
            smoke.flow[1][i] = push.y * scale + stirring.lift[1] * density;
            smoke.flow[2][i] = push.z * scale + stirring.lift[2] * density;
        }
}

VECTORISED static void smoke_accelerate(void *context, size_t index, int thread) {
    (void)thread;
    const Smoke smoke = *((const Stirring *)context)->smoke;
    for (int axis = 0; axis < 3; axis++) {
        ptrdiff_t back = smoke.lattice.stride[axis];
        const float *force = smoke.flow[axis], *solid = smoke.solid_velocity[axis], *wind = smoke.wind[axis];
        float *velocity = smoke.velocity[axis];
        FOR_ROWS (row, &smoke.lattice, smoke.runs.items[index])
            FOR_CELLS (i, row) {
                int here = smoke.kinds[i], behind = smoke.kinds[i - back];
                float loose = velocity[i] + (force[i] + force[i - back]) / 2;
                float held = (solid[i] + solid[i - back]) * (here == behind ? 0.5f : 1.0f) - wind[i];
                velocity[i] = (here | behind) & CELL_SOLID ? held : here | behind ? loose : 0;
            }
    }
}

VECTORISED static void smoke_find_inflow(void *context, size_t index, int thread) {
    (void)thread;
    const Smoke smoke = *((const Stirring *)context)->smoke;
    FOR_ROWS (row, &smoke.lattice, smoke.runs.items[index])
        FOR_CELLS (i, row) {
            float inflow = 0;
            UNROLLED_FOR(int axis = 0; axis < 3; axis++) {
                ptrdiff_t next = i + smoke.lattice.stride[axis];
                inflow += (smoke.velocity[axis][i] - smoke.velocity[axis][next]) +
                          (smoke.wind[axis][i] - smoke.wind[axis][next]);
            }
            smoke.spare[0][i] = smoke.kinds[i] == CELL_FLUID ? inflow : 0;
        }
}

VECTORISED static void smoke_project(void *context, size_t index, int thread) {
    (void)thread;
    const Stirring *stirring = context;
    const Smoke smoke = *stirring->smoke;
    uint32_t speed = 0;
    for (int axis = 0; axis < 3; axis++) {
        ptrdiff_t back = smoke.lattice.stride[axis];
        float *velocity = smoke.velocity[axis], *flow = smoke.flow[axis], *wind = smoke.wind[axis];
        FOR_ROWS (row, &smoke.lattice, smoke.runs.items[index])
            FOR_CELLS (i, row) {
                float drop = smoke.pressure[i - back] - smoke.pressure[i];
                velocity[i] += (smoke.kinds[i] | smoke.kinds[i - back]) == CELL_FLUID ? drop : 0;
                flow[i] = velocity[i] + wind[i];
                speed = larger_magnitude(speed, flow[i]);
            }
    }
    stirring->speeds[index] = speed;
}

// One quantity, along one axis.
typedef struct {
    const Smoke *smoke;
    int axis;
    ptrdiff_t stagger; // from a velocity's face to the cell behind it; 0 for the density
    float share;       // of the step
    const float *from;
    const float *swelling; // what fills the room that the flow along this axis alone makes
    float *to;
} Carrying;

// The monotonised central slope.
LANE_FUNCTION float limited_slope(float before, float after) {
    float least = 2 * (fabsf(before) < fabsf(after) ? fabsf(before) : fabsf(after)), mean = (before + after) / 2;
    return before * after > 0 ? copysignf(fabsf(mean) < least ? fabsf(mean) : least, mean) : 0;
}

// What crosses the face below q[0], when the air there goes `travel` cells.
LANE_FUNCTION float flux(const float *q, ptrdiff_t stride, float travel) {
    float far_low = q[-2 * stride], low = q[-stride], high = q[0], far_high = q[stride];
    float slope = limited_slope(travel > 0 ? low - far_low : far_high - high, high - low);
    return travel * (travel > 0 ? low : high) + fabsf(travel) * (1 - fabsf(travel)) / 2 * slope;
}

VECTORISED static void smoke_carry(void *context, size_t index, int thread) {
    (void)thread;
    const Carrying job = *(const Carrying *)context;
    const Lattice lattice = job.smoke->lattice;
    const float *flow = job.smoke->flow[job.axis], half = job.share / 2, least = job.stagger ? -INFINITY : 0;
    ptrdiff_t stride = lattice.stride[job.axis];
    FOR_ROWS (row, &lattice, job.smoke->runs.items[index])
        FOR_CELLS (i, row) {
            float in = (flow[i] + flow[i - job.stagger]) * half;
            float out = (flow[i + stride] + flow[i + stride - job.stagger]) * half;
            float value = job.from[i] + (flux(job.from + i, stride, in) - flux(job.from + i + stride, stride, out)) +
                          job.swelling[i] * (out - in);
            job.to[i] = value < least ? least : value;
        }
}

// The density swells by its value before all three sweeps, so that those terms cancel and its total is kept.
static void carry(const Smoke *smoke, float *values, ptrdiff_t stagger, float share, Pool *pool) {
    float *stages[] = {values, smoke->spare[0], smoke->spare[1], values};
    for (int i = 0; i < 3; i++) {
        int axis = smoke->memory.sweeps % 2 ? 2 - i : i;
        Carrying job = {smoke, axis, stagger, share, stages[i], stagger ? stages[i] : values, stages[i + 1]};
        pool_run(pool, smoke->runs.count, smoke_carry, &job);
    }
}

// Gives the highest speed.
static float stir(Smoke *smoke, Vec3 lift, float swirl, Pool *pool) {
    size_t count = smoke->runs.count;
    Stirring stirring = {
        smoke, mem_alloc(count, sizeof(uint32_t)), {(float)lift.x, (float)lift.y, (float)lift.z}, swirl};
    pool_run(pool, count, smoke_find_curl, &stirring);
    pool_run(pool, count, smoke_find_forces, &stirring);
    pool_run(pool, count, smoke_accelerate, &stirring);
    pool_run(pool, count, smoke_find_inflow, &stirring);
    PressureProblem problem = {&smoke->runs, smoke->kinds, smoke->spare[0], smoke->pressure,
                               LEAST_TOLERANCE + TOLERANCE * fminf(smoke->memory.speed, 1)};
    smoke->iterations = pressure_solve(smoke->solver, &problem, pool);
    pool_run(pool, count, smoke_project, &stirring);
    uint32_t speed = 0;
    for (size_t i = 0; i < count; i++) speed = larger_magnitude(speed, float_from_bits(stirring.speeds[i]));
    free(stirring.speeds);
    return float_from_bits(speed);
}

bool smoke_flow(Smoke *smoke, Vec3 lift, float swirl, Pool *pool) {
    smoke->memory.speed = stir(smoke, lift, swirl, pool);
    if (!(smoke->memory.speed <= MOST_CELLS_A_STEP)) return false;
    int parts = (int)ceilf(smoke->memory.speed / MOST_CELLS_A_SWEEP);
    for (int part = 0; part < parts; part++, smoke->memory.sweeps++) {
        carry(smoke, smoke->density, 0, 1 / (float)parts, pool);
        for (int axis = 0; axis < 3; axis++)
            carry(smoke, smoke->velocity[axis], smoke->lattice.stride[axis], 1 / (float)parts, pool);
    }
    return true;
}
