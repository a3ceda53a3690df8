#include "runtime/render/marching.h"

enum {
    FEWEST_STEPS = 16,
    MOST_STEPS = 256,
    STOPS_IN_GRID = 12, // fewer than in an even volume, since each one's shadow rays march too
};

typedef struct {
    float depth;  // optical, of all volumes
    float caught; // the share of the ray's light that this volume stops here
} Step;

static float depth_except(const Medium *medium, const Volume *left_out, const Segment *segment) {
    float depth = 0;
    for (const Volume *volume = medium->volumes; volume < medium->volumes + medium->count; volume++) {
        Passage passage;
        if (volume != left_out && passage_find(volume, segment, &passage))
            depth += passage_depth(&passage, &volume->density, 0, passage.length);
    }
    return depth;
}

float march_transmittance(const Medium *medium, const Segment *segment) {
    return lane_exp(-depth_except(medium, NULL, segment));
}

// The mean transmittance from the start of an even stretch to each of its points.
static float mean_transmittance(float depth) { return depth > 0 ? -expm1f(-depth) / depth : 1; }

// The share of the way through an even stretch by which `share` of the light that it stops has been stopped.
static float way_through(float depth, float share) {
    return depth > 0 ? saturate(-log1pf(share * expm1f(-depth)) / depth) : share;
}

static void place_stops(const Volume *volume, const Passage *passage, const Step *steps, int step_count, March *march) {
    float total = 0, passed = 0, length = passage->length / (float)step_count;
    for (int i = 0; i < step_count; i++) total += steps[i].caught;
    size_t wanted = volume->density.values ? STOPS_IN_GRID : MOST_STOPS;
    float share = total / (float)wanted;
    for (int i = 0; i < step_count; passed += steps[i++].caught) {
        while (march->stop_count < wanted) {
            float rest = ((float)march->stop_count + 0.5f) * share - passed;
            if (!(rest < steps[i].caught)) break;
            float at = ((float)i + way_through(steps[i].depth, saturate(rest / steps[i].caught))) * length;
            Float3 albedo = float3_scale(grid_color(&volume->albedo, passage_place(passage, at)), share);
            march->stops[march->stop_count++] = (Collision){passage->start + at, albedo, volume->anisotropy};
        }
    }
}

bool march_volume(const Medium *medium, const Volume *volume, const Segment *segment, March *march) {
    Passage passage;
    if (!passage_find(volume, segment, &passage)) return false;
    float rate =
        greater(passage_voxel_rate(&passage, &volume->density), passage_voxel_rate(&passage, &volume->emission));
    int step_count = (int)lesser(greater(rate * passage.length, FEWEST_STEPS), MOST_STEPS);
    float length = passage.length / (float)step_count;
    float clear =
        march_transmittance(medium, &(Segment){segment->origin, segment->direction, passage.start, segment->moment});
    Step steps[MOST_STEPS];
    march->emission = grey(0);
    march->stop_count = 0;
    for (int i = 0; i < step_count; i++) {
        float from = (float)i * length, own = passage_depth(&passage, &volume->density, from, from + length);
        Segment stretch = {float3_step(segment->origin, segment->direction, passage.start + from), segment->direction,
                           length, segment->moment};
        float depth = own + depth_except(medium, volume, &stretch), seen = clear * mean_transmittance(depth);
        Float3 emission = grid_color(&volume->emission, passage_place(&passage, from + length / 2));
        march->emission = float3_step(march->emission, emission, seen * length);
        steps[i] = (Step){depth, seen * own};
        clear *= lane_exp(-depth);
    }
    place_stops(volume, &passage, steps, step_count, march);
    return true;
}
