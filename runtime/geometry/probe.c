#include "runtime/geometry/probe.h"

#include "lang/base/memory.h"

static const float MOST_VALUE = 1e30f;   // stands for infinity, and leaves room for a difference
static const float STEP_OF_HALF = 2e-4f; // any less, and the rounding of floats shows in reflections

enum { GRADIENTS_AT_ONCE = 1 << 13, TAPS = 6 };

void probe_values(Probe *probe, const Float3 *points, size_t count, float *values) {
    FieldPoints inputs = {.count = count, .positions = points};
    for (size_t i = field_run(probe->pool, probe->shader, &inputs, 1, values); i < count; i++) {
        if (isnan(values[i]) && !probe->saw_nan) {
            probe->saw_nan = true;
            probe->nan_place = points[i];
        }
        values[i] = fmaxf(fminf(values[i], MOST_VALUE), -MOST_VALUE);
    }
}

static void probe_some_gradients(Probe *probe, const Float3 *points, size_t count, Vec3 *gradients) {
    static const Float3 directions[TAPS] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    float step = STEP_OF_HALF * fmaxf(probe->half.x, fmaxf(probe->half.y, probe->half.z));
    Float3 *taps = mem_alloc(TAPS * count, sizeof *taps);
    float *values = mem_alloc(TAPS * count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        for (int j = 0; j < TAPS; j++)
            taps[TAPS * i + j] = probe_clamp(probe, float3_step(points[i], directions[j], step));
    probe_values(probe, taps, TAPS * count, values);
    for (size_t i = 0; i < count; i++) {
        const Float3 *at = &taps[TAPS * i];
        const float *value = &values[TAPS * i];
        gradients[i] = (Vec3){(value[0] - value[1]) / ((double)at[0].x - at[1].x),
                              (value[2] - value[3]) / ((double)at[2].y - at[3].y),
                              (value[4] - value[5]) / ((double)at[4].z - at[5].z)};
    }
    free(taps);
    free(values);
}

void probe_gradients(Probe *probe, const Float3 *points, size_t count, Vec3 *gradients) {
    for (size_t first = 0; first < count; first += GRADIENTS_AT_ONCE)
        probe_some_gradients(probe, points + first,
                             count - first < GRADIENTS_AT_ONCE ? count - first : GRADIENTS_AT_ONCE, gradients + first);
}
