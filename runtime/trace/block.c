// The loops over a block have a fixed length and no branches, so that compilers vectorise them.
#include "runtime/trace/block.h"

#include "runtime/math/lanes.h"
#include "runtime/trace/placement.h"

LANE_FUNCTION float lesser(float a, float b) { return a < b ? a : b; }
LANE_FUNCTION float greater(float a, float b) { return a > b ? a : b; }

// By masks: a conditional store becomes a branch that skips when no lane hits, and that is a coin toss.
LANE_FUNCTION void shorten(Block *block, size_t i, bool is_on_surface, float distance, uint32_t target) {
    float reach = block->reach[i];
    float nearest = lesser((is_on_surface & (distance > 0)) ? distance : INFINITY, reach);
    block->reach[i] = nearest;
    block->target[i] ^=
        (block->target[i] ^ target) & (uint32_t)((int32_t)(float_bits(nearest) - float_bits(reach)) >> 31);
}

VECTORISED static void load(Block *restrict block, const Rays *restrict rays, size_t first) {
    const float farthest = (float)TRACE_REACH;
    for (int axis = 0; axis < 3; axis++) {
        const float *restrict origin = rays->origin[axis] + first, *restrict direction = rays->direction[axis] + first;
        memcpy(block->origin[axis], origin, sizeof block->origin[axis]);
        memcpy(block->direction[axis], direction, sizeof block->direction[axis]);
    }
    if (rays->reach)
        memcpy(block->reach, rays->reach + first, sizeof block->reach);
    else
        for (size_t i = 0; i < BLOCK_RAYS; i++) block->reach[i] = INFINITY;
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        Float3 origin = block_origin(block, i), direction = block_direction(block, i);
        bool is_valid = (fabsf(origin.x) <= farthest) & (fabsf(origin.y) <= farthest) & (fabsf(origin.z) <= farthest) &
                        (fabsf(float3_dot(direction, direction) - 1) < 0.5f) & (block->reach[i] > 0);
        block->reach[i] = is_valid ? lesser(block->reach[i], 4 * farthest) : 0;
    }
}

void block_load(Block *block, const Rays *rays, size_t first, size_t count) {
    if (count == BLOCK_RAYS) {
        load(block, rays, first);
        return;
    }
    float rows[7][BLOCK_RAYS] = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        memcpy(rows[axis], rays->origin[axis] + first, count * sizeof(float));
        memcpy(rows[3 + axis], rays->direction[axis] + first, count * sizeof(float));
    }
    if (rays->reach) memcpy(rows[6], rays->reach + first, count * sizeof(float));
    load(block, &(Rays){{rows[0], rows[1], rows[2]}, {rows[3], rows[4], rows[5]}, rays->reach ? rows[6] : NULL, NULL},
         0);
}

VECTORISED static void meet_patch(Block *restrict block, const Patch *restrict patch) {
    float half_u = 0.5f + patch->margin.x, half_v = 0.5f + patch->margin.y;
    float most = patch->most + patch->margin.x + patch->margin.y;
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        Float3 from = float3_sub(block_origin(block, i), patch->corner), direction = block_direction(block, i);
        float distance = -float3_dot(from, patch->normal) / float3_dot(direction, patch->normal);
        Float3 offset = float3_step(from, direction, distance);
        float u = float3_dot(offset, patch->to_u), v = float3_dot(offset, patch->to_v);
        float spread_u = distance * patch->spread.x, spread_v = distance * patch->spread.y;
        bool is_inside = (fabsf(u - 0.5f) <= half_u + spread_u) & (fabsf(v - 0.5f) <= half_v + spread_v) &
                         (u + v <= most + spread_u + spread_v);
        shorten(block, i, is_inside, distance, patch->target);
    }
}

// The stretch of a ray that is inside something, and the targets at its ends.
typedef struct {
    float near, far;
    uint32_t near_target, far_target;
} Stretch;

LANE_FUNCTION Stretch clip(Stretch stretch, float origin, float direction, Slab slab) {
    float per_step = 1 / direction, low = (slab.low - origin) * per_step, high = (slab.high - origin) * per_step;
    bool rises = per_step > 0;
    float near = rises ? low : high, far = rises ? high : low;
    uint32_t near_target = rises ? slab.low_target : slab.high_target;
    uint32_t far_target = near_target ^ slab.low_target ^ slab.high_target;
    return (Stretch){greater(near, stretch.near), lesser(far, stretch.far),
                     near > stretch.near ? near_target : stretch.near_target,
                     far < stretch.far ? far_target : stretch.far_target};
}

LANE_FUNCTION Stretch clip_to_slab(Stretch stretch, Float3 origin, Float3 direction, Slab slab) {
    return clip(stretch, float3_dot(origin, slab.normal), float3_dot(direction, slab.normal), slab);
}

VECTORISED static void meet_brick(Block *restrict block, const Brick *restrict brick) {
    Slab a = brick->slabs[0], b = brick->slabs[1], c = brick->slabs[2];
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        Float3 origin = block_origin(block, i), direction = block_direction(block, i);
        Stretch inside = {-INFINITY, INFINITY, a.low_target, a.low_target};
        inside = clip_to_slab(inside, origin, direction, a);
        inside = clip_to_slab(inside, origin, direction, b);
        inside = clip_to_slab(inside, origin, direction, c);
        bool starts_outside = inside.near > 0;
        shorten(block, i, inside.near <= inside.far, starts_outside ? inside.near : inside.far,
                starts_outside ? inside.near_target : inside.far_target);
    }
}

// Measuring from the ray's nearest approach to the centre keeps a distant ball accurate.
VECTORISED static void meet_ball(Block *restrict block, const Ball *restrict ball) {
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        Float3 toward = float3_sub(ball->center, block_origin(block, i)), direction = block_direction(block, i);
        float middle = float3_dot(toward, direction);
        Float3 aside = float3_step(toward, direction, -middle);
        float half_chord = sqrtf(ball->radius * ball->radius - float3_dot(aside, aside)); // NaN for a miss
        shorten(block, i, true, middle > half_chord ? middle - half_chord : middle + half_chord, ball->target);
    }
}

VECTORISED static void meet_plane(Block *restrict block, const Plane *restrict plane) {
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        float below = plane->height - float3_dot(block_origin(block, i), plane->normal);
        shorten(block, i, true, below / float3_dot(block_direction(block, i), plane->normal), plane->target);
    }
}

void block_meet_patches(Block *block, const Patch *patches, size_t count) {
    for (size_t i = 0; i < count; i++) meet_patch(block, &patches[i]);
}

void block_meet_bricks(Block *block, const Brick *bricks, size_t count) {
    for (size_t i = 0; i < count; i++) meet_brick(block, &bricks[i]);
}

void block_meet_balls(Block *block, const Ball *balls, size_t count) {
    for (size_t i = 0; i < count; i++) meet_ball(block, &balls[i]);
}

void block_meet_planes(Block *block, const Plane *planes, size_t count) {
    for (size_t i = 0; i < count; i++) meet_plane(block, &planes[i]);
}

VECTORISED static void test_bounds(Block *block, Float3 min, Float3 max) {
    for (size_t i = 0; i < BLOCK_RAYS; i++) {
        Float3 origin = block_origin(block, i), direction = block_direction(block, i);
        Stretch inside = {.far = block->reach[i]};
        inside = clip(inside, origin.x, direction.x, (Slab){.low = min.x, .high = max.x});
        inside = clip(inside, origin.y, direction.y, (Slab){.low = min.y, .high = max.y});
        inside = clip(inside, origin.z, direction.z, (Slab){.low = min.z, .high = max.z});
        block->enters[i] = (inside.near <= inside.far * (float)(1 + 16 * ROUNDING)) & (block->reach[i] > 0);
    }
}

void block_test_bounds(Block *block, const Bounds *box) {
    test_bounds(block, to_float3(box->min), to_float3(box->max));
}
