// The body of noise.h, for the type Real. F(name) is a function's name at that precision.

// Splits a coordinate into its lattice cell and the offset inside it. Cells beyond 32 bits are all cell 0.
LANE_FUNCTION uint32_t F(noise_cell)(Real x, Real *offset) {
    Real cell = F(floor)(x);
    *offset = x - cell;
    return (uint32_t)(int32_t)(F(fabs)(cell) < (Real)0x1p31 ? cell : 0);
}

// Blends the values at a cell's corners, overwriting them. Bit k of a corner's number is its side along axis k.
LANE_FUNCTION Real F(noise_blend)(Real *corners, const Real *offsets, int dimensions) {
    int corner_count = 1 << dimensions;
    UNROLLED_FOR(int axis = 0; axis < dimensions; axis++) {
        Real t = offsets[axis], weight = t * t * t * (t * (t * 6 - 15) + 10);
        // Each axis halves the corners that matter. The compiler drops the work on the others, and a
        // count that does not depend on the axis lets every compiler unroll.
        UNROLLED_FOR(int i = 0; i < corner_count; i += 2) {
            corners[i / 2] = corners[i] + weight * (corners[i + 1] - corners[i]);
        }
    }
    return corners[0];
}

// Bends the rare values that would leave -1..1 back inside it, without a crease.
LANE_FUNCTION Real F(noise_saturate)(Real x) {
    const Real level = (Real)1.499; // just short of the cubic's peak, so that rounding cannot pass 1
    x = x > level ? level : x;
    x = x < -level ? -level : x;
    return x - x * x * x * (Real)(4.0 / 27);
}

LANE_FUNCTION Real F(gradient_noise)(const Real *point, int dimensions, float seed) {
    const Real gains[MAX_NOISE_DIMENSIONS] = {2, (Real)1.55, (Real)1.43, (Real)1.41};
    uint32_t seed_hash = random_scramble(random_key_bits(seed) + 0x9e3779b9u), hashes[MAX_NOISE_DIMENSIONS][2];
    Real offsets[MAX_NOISE_DIMENSIONS], corners[1 << MAX_NOISE_DIMENSIONS];
    UNROLLED_FOR(int axis = 0; axis < dimensions; axis++) {
        uint32_t cell = F(noise_cell)(point[axis], &offsets[axis]);
        hashes[axis][0] = noise_axis_hash(cell, 0, axis, seed_hash);
        hashes[axis][1] = noise_axis_hash(cell, 1, axis, seed_hash);
    }
    int corner_count = 1 << dimensions;
    UNROLLED_FOR(int corner = 0; corner < corner_count; corner++) {
        uint32_t hash = 0;
        UNROLLED_FOR(int axis = 0; axis < dimensions; axis++) { hash ^= hashes[axis][(corner >> axis) & 1]; }
        hash *= 0x846ca68bu;
        // Each component of the gradient leads with seven bits of its own, so gradients point every way.
        Real height = (Real)-0.0; // adding to -0 costs nothing
        UNROLLED_FOR(int axis = 0; axis < dimensions; axis++) {
            height += (Real)(int32_t)(hash << (7 * axis)) * (offsets[axis] - (Real)((corner >> axis) & 1));
        }
        corners[corner] = height;
    }
    Real blended = F(noise_blend)(corners, offsets, dimensions);
    return F(noise_saturate)(blended * (gains[dimensions - 1] * (Real)0x1p-31));
}

// The height at (x, y, z) of a slope towards the middle of one of a cube's twelve edges.
LANE_FUNCTION Real F(perlin_slope)(int32_t hash, Real x, Real y, Real z) {
    Real first = hash & 8 ? y : x, second = (hash & 13) == 12 ? x : z;
    second = hash & 12 ? second : y;
    return (hash & 1 ? -first : first) + (hash & 2 ? -second : second);
}

LANE_FUNCTION Real F(perlin_noise)(const Real point[3]) {
    int32_t cells[3];
    Real offsets[3], corners[8];
    UNROLLED_FOR(int axis = 0; axis < 3; axis++) {
        cells[axis] = (int32_t)(F(noise_cell)(point[axis], &offsets[axis]) & 255);
    }
    UNROLLED_FOR(int corner = 0; corner < 8; corner++) {
        int32_t hash = 0;
        Real from_corner[3];
        UNROLLED_FOR(int axis = 0; axis < 3; axis++) {
            int side = (corner >> axis) & 1;
            hash = perlin_permutation[(hash + cells[axis] + side) & 255];
            from_corner[axis] = offsets[axis] - (Real)side;
        }
        corners[corner] = F(perlin_slope)(hash, from_corner[0], from_corner[1], from_corner[2]);
    }
    return F(noise_blend)(corners, offsets, 3);
}
