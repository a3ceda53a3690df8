#include "runtime/render/passage.h"

// Narrows `from` and `to` to where one coordinate is between 0 and 1.
static void clip(double origin, double heading, double *from, double *to) {
    if (heading == 0) {
        if (origin < 0 || origin > 1) *to = 0;
        return;
    }
    double enters = ((heading < 0) - origin) / heading, leaves = ((heading > 0) - origin) / heading;
    *from = enters > *from ? enters : *from;
    *to = leaves < *to ? leaves : *to;
}

static Affine inward_at(const Volume *volume, float moment) {
    float share;
    const Affine *from = volume->path + grid_locate(moment, VOLUME_SEGMENTS, &share), *to = from + 1;
    return (Affine){vec3_lerp(from->x, to->x, share), vec3_lerp(from->y, to->y, share),
                    vec3_lerp(from->z, to->z, share), vec3_lerp(from->origin, to->origin, share)};
}

bool passage_find(const Volume *volume, const Segment *segment, Passage *passage) {
    Affine inward = volume->path ? inward_at(volume, segment->moment) : volume->inward;
    Vec3 origin = affine_point(&inward, to_vec3(segment->origin));
    Vec3 heading = affine_vector(&inward, to_vec3(segment->direction));
    double from = 0, to = segment->reach;
    clip(origin.x, heading.x, &from, &to);
    clip(origin.y, heading.y, &from, &to);
    clip(origin.z, heading.z, &from, &to);
    if (!(from < to && to < FLT_MAX)) return false;
    *passage =
        (Passage){to_float3(vec3_step(origin, heading, from)), to_float3(heading), (float)from, (float)(to - from)};
    return float3_is_finite(passage->entry) && float3_is_finite(passage->heading);
}

CellWalk cell_walk_begin(const Passage *passage, const Grid *grid, int side, float from, float end) {
    CellWalk walk = {.from = from, .to = end, .end = end};
    if (!grid->values) return walk;
    Float3 start = passage_place(passage, from);
    const float place[3] = {start.x, start.y, start.z};
    const float heading[3] = {passage->heading.x, passage->heading.y, passage->heading.z};
    for (int axis = 0; axis < 3; axis++) {
        float share, cells = (float)grid->voxels[axis] / (float)side, rate = heading[axis] * cells;
        walk.cell[axis] = grid_locate(place[axis], grid->voxels[axis], &share) / side;
        walk.counts[axis] = (grid->voxels[axis] + side - 1) / side;
        walk.steps[axis] = rate > 0 ? 1 : -1;
        walk.spacing[axis] = 1 / fabsf(rate);
        float gap = (float)(walk.cell[axis] + (rate > 0)) - place[axis] * cells;
        walk.borders[axis] = fabsf(rate) < FLT_MIN ? INFINITY : from + greater(gap / rate, 0);
        walk.to = lesser(walk.borders[axis], walk.to);
    }
    return walk;
}

static float depth_by_voxels(const Passage *passage, const Grid *density, float from, float to) {
    float depth = 0;
    CellWalk voxel = cell_walk_begin(passage, density, 1, from, to);
    do depth += passage_voxel_integral(passage, density, voxel.from, voxel.to);
    while (depth < OPAQUE_DEPTH && cell_walk_next(&voxel));
    return depth;
}

float passage_depth(const Passage *passage, const Grid *density, float from, float to) {
    float depth = 0;
    CellWalk block = cell_walk_begin(passage, density, BLOCK_SIDE, from, to);
    do {
        GridRange range = cell_walk_range(&block, density);
        depth += range.least == range.most ? range.least * (block.to - block.from)
                                           : depth_by_voxels(passage, density, block.from, block.to);
    } while (depth < OPAQUE_DEPTH && cell_walk_next(&block));
    return depth;
}
