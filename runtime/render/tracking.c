// Collisions are found by delta tracking against each block's greatest density, and transmittance by ratio tracking of
// what exceeds its least (Novak and others, 2014). A block whose range is too wide for that to be quick is integrated
// exactly, voxel by voxel, so no density can make a ray take long.
#include "runtime/render/tracking.h"

#include "lang/base/hash.h"

// A block is integrated if tracking could be expected to look into it more often than this.
#define MOST_LOOKS 12.0f
// Below this transmittance, a shadow ray plays Russian roulette.
#define FAINT 0.05f

enum { BISECTIONS = 14 };

typedef struct {
    float depth;  // the optical depth to the next event. It has no memory, so what is left serves the next volume.
    float choice; // uniform, for that event
    uint64_t seed;
} Tracker;

static Tracker tracker_begin(Float2 u) {
    return (Tracker){-lane_log(1 - u.x), u.y, (uint64_t)float_bits(u.x) << 32 | float_bits(u.y)};
}

static void tracker_advance(Tracker *tracker) {
    uint64_t bits = tracker->seed = hash_mix(tracker->seed, 0);
    tracker->depth = -lane_log(1 - (float)(int32_t)(bits >> 40) * 0x1p-24f);
    tracker->choice = (float)(int32_t)(bits & 0xffffff) * 0x1p-24f;
}

// Moves `at` to the next of the events that come `rate` times a metre. False if there is none before `end`.
static inline bool tracker_reach_event(Tracker *tracker, float rate, float *at, float end) {
    float available = rate * greater(end - *at, 0);
    if (tracker->depth >= available) {
        tracker->depth -= available;
        return false;
    }
    *at += tracker->depth / rate;
    return true;
}

static bool is_steep(GridRange range, const CellWalk *block) {
    return (range.most - range.least) * (block->to - block->from) > MOST_LOOKS;
}

// Where the optical depth from the start of a voxel reaches `depth`.
static float solve_in_voxel(const Passage *passage, const Grid *density, const CellWalk *voxel, float depth) {
    float low = voxel->from, high = voxel->to;
    for (int i = 0; i < BISECTIONS; i++) {
        float middle = (low + high) / 2;
        *(passage_voxel_integral(passage, density, voxel->from, middle) < depth ? &low : &high) = middle;
    }
    return low;
}

static bool collide_by_voxels(const Passage *passage, const Grid *density, const CellWalk *block, Tracker *tracker,
                              float *at) {
    CellWalk voxel = cell_walk_begin(passage, density, 1, block->from, block->to);
    do {
        float depth = passage_voxel_integral(passage, density, voxel.from, voxel.to);
        if (tracker->depth < depth) {
            *at = solve_in_voxel(passage, density, &voxel, tracker->depth);
            return true;
        }
        tracker->depth -= depth;
    } while (cell_walk_next(&voxel));
    return false;
}

static bool collide_in_block(const Passage *passage, const Grid *density, const CellWalk *block, Tracker *tracker,
                             float *at) {
    GridRange range = cell_walk_range(block, density);
    if (is_steep(range, block)) return collide_by_voxels(passage, density, block, tracker, at);
    for (*at = block->from; tracker_reach_event(tracker, range.most, at, block->to); tracker_advance(tracker)) {
        float threshold = tracker->choice * range.most;
        if (threshold < range.least || threshold < grid_number(density, passage_place(passage, *at))) return true;
    }
    return false;
}

static bool collide(const Passage *passage, const Grid *density, Tracker *tracker, float *at) {
    CellWalk block = cell_walk_begin(passage, density, BLOCK_SIDE, 0, passage->length);
    do {
        if (collide_in_block(passage, density, &block, tracker, at)) return true;
    } while (cell_walk_next(&block));
    return false;
}

// Each volume draws a collision of its own, and the nearest stands.
bool track_collision(const Medium *medium, const Segment *segment, Float2 u, Collision *collision) {
    Tracker tracker = tracker_begin(u);
    Segment clear = *segment;
    bool collided = false;
    for (const Volume *volume = medium->volumes; volume < medium->volumes + medium->count; volume++) {
        Passage passage;
        float at;
        if (!passage_find(volume, &clear, &passage) || !collide(&passage, &volume->density, &tracker, &at)) continue;
        clear.reach = passage.start + at;
        *collision =
            (Collision){clear.reach, grid_color(&volume->albedo, passage_place(&passage, at)), volume->anisotropy};
        collided = true;
        tracker_advance(&tracker);
    }
    return collided;
}

// A transmittance of share * exp(-depth).
typedef struct {
    float share, depth;
} Shadow;

static void shade_in_block(const Passage *passage, const Grid *density, const CellWalk *block, Tracker *tracker,
                           Shadow *shadow) {
    GridRange range = cell_walk_range(block, density);
    if (is_steep(range, block)) {
        shadow->depth += passage_depth(passage, density, block->from, block->to);
        return;
    }
    shadow->depth += range.least * (block->to - block->from);
    float excess = range.most - range.least;
    for (float at = block->from; shadow->share > 0 && tracker_reach_event(tracker, excess, &at, block->to);) {
        shadow->share *= saturate((range.most - grid_number(density, passage_place(passage, at))) / excess);
        if (shadow->share < FAINT) shadow->share = tracker->choice * FAINT < shadow->share ? FAINT : 0;
        tracker_advance(tracker);
    }
}

float track_transmittance(const Medium *medium, const Segment *segment, Float2 u) {
    Tracker tracker = tracker_begin(u);
    Shadow shadow = {1, 0};
    for (const Volume *volume = medium->volumes; volume < medium->volumes + medium->count; volume++) {
        Passage passage;
        if (!passage_find(volume, segment, &passage)) continue;
        CellWalk block = cell_walk_begin(&passage, &volume->density, BLOCK_SIDE, 0, passage.length);
        do {
            shade_in_block(&passage, &volume->density, &block, &tracker, &shadow);
            if (shadow.share == 0 || shadow.depth >= OPAQUE_DEPTH) return 0;
        } while (cell_walk_next(&block));
    }
    return shadow.share * lane_exp(-shadow.depth);
}

static Float3 sum_emission(const Passage *passage, const Grid *emission, float stride, float jitter) {
    if (!emission->values) return float3_scale(emission->constant, passage->length);
    float count = ceilf(passage->length * passage_voxel_rate(passage, emission) / stride) + 1;
    float step = passage->length / count;
    Float3 sum = grey(0);
    int next = 0;
    CellWalk block = cell_walk_begin(passage, emission, BLOCK_SIDE, 0, passage->length);
    do {
        int end = (int)ceilf(lesser(block.to / step, count) - jitter);
        for (int i = next; i < end && cell_walk_range(&block, emission).most > 0; i++)
            sum = float3_add(sum, grid_color(emission, passage_place(passage, ((float)i + jitter) * step)));
        next = end;
    } while (cell_walk_next(&block));
    return float3_scale(sum, step);
}

Float3 track_emission(const Medium *medium, const Segment *segment, float stride, float jitter) {
    Float3 sum = grey(0);
    for (const Volume *volume = medium->volumes; volume < medium->volumes + medium->count; volume++) {
        Passage passage;
        if (volume_emits(volume) && passage_find(volume, segment, &passage))
            sum = float3_add(sum, sum_emission(&passage, &volume->emission, stride, jitter));
    }
    return sum;
}
