#include "runtime/math/cells.h"

#define EACH_LANE for (int lane = 0; lane < CELL_LANES; lane++)

// The boxes along an axis that can matter, nearest first, so that the far ones are usually ruled out unopened.
enum { STEPS = 5 };
static const int box_offsets[STEPS] = {0, -1, 1, -2, 2};

// What the boxes at one offset along one axis have in common.
typedef struct {
    CellRow middle; // from the point
    CellRow gap;    // the least squared distance to a centre, along this axis
    uint32_t hash[CELL_LANES];
} Slab;

// A walk over the boxes around a block of points, axis within axis, that skips those out of every point's reach.
typedef struct {
    Slab slabs[MAX_NOISE_DIMENSIONS][STEPS];
    CellRow jitter;
    CellRow poison;                         // 0, or NaN for a point that is not finite
    CellRow reach;                          // squared; centres further than this no longer matter
    CellRow gaps[MAX_NOISE_DIMENSIONS + 1]; // summed over the axes before each
    int steps[MAX_NOISE_DIMENSIONS], axis, dimensions;

    // The centre of the current box.
    CellRow toward[MAX_NOISE_DIMENSIONS], squared_distance;
    uint32_t hash[CELL_LANES];
} Search;

LANE_FUNCTION void search_start(Search *restrict search, const CellQuery *restrict query, int dimensions) {
    uint32_t seeds[CELL_LANES], boxes[CELL_LANES];
    CellRow inside;
    EACH_LANE {
        float jitter = query->jitter[lane] > 0 ? query->jitter[lane] : 0;
        search->jitter[lane] = jitter < 1 ? jitter : 1;
        search->reach[lane] = INFINITY;
        search->poison[lane] = search->gaps[0][lane] = 0;
        seeds[lane] = random_scramble(random_key_bits(query->seed[lane]) + 0x85ebca6bu);
    }
    for (int axis = 0; axis < dimensions; axis++) {
        EACH_LANE {
            boxes[lane] = lane_noise_cell(query->point[axis][lane], &inside[lane]);
            search->poison[lane] += inside[lane] * 0;
            seeds[lane] = random_scramble(seeds[lane]); // so that the axes differ
        }
        for (int step = 0; step < STEPS; step++) {
            Slab *slab = &search->slabs[axis][step];
            int offset = box_offsets[step];
            EACH_LANE {
                slab->middle[lane] = (float)offset + 0.5f - inside[lane];
                float gap = fabsf(slab->middle[lane]) - search->jitter[lane] * 0.5f;
                gap = gap > 0 ? gap : 0;
                slab->gap[lane] = gap * gap;
                slab->hash[lane] = random_scramble((boxes[lane] + (uint32_t)offset) * 0x9e3779b1u + seeds[lane]);
            }
        }
    }
    search->dimensions = dimensions;
    search->axis = 0;
    search->steps[0] = -1;
}

// A number in [0, 1) from a box's hash: one for each axis, and one more for the id.
LANE_FUNCTION float box_random(uint32_t hash, int which) {
    static const uint32_t factors[] = {0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du, 0x27d4eb2fu, 0x165667b1u};
    return (float)(int32_t)((hash * factors[which]) >> 8) * 0x1p-24f;
}

// How far a box's centre is from its middle.
LANE_FUNCTION float box_stray(uint32_t hash, int axis, float jitter) {
    return (box_random(hash, axis) - 0.5f) * jitter;
}

LANE_FUNCTION void search_open_box(Search *search) {
    uint32_t hash[CELL_LANES] = {0};
    CellRow squared_distance = {0}, toward;
    for (int axis = 0; axis < search->dimensions; axis++) {
        const Slab *slab = &search->slabs[axis][search->steps[axis]];
        EACH_LANE hash[lane] += slab->hash[lane];
    }
    EACH_LANE hash[lane] ^= hash[lane] >> 15;
    for (int axis = 0; axis < search->dimensions; axis++) {
        const Slab *slab = &search->slabs[axis][search->steps[axis]];
        EACH_LANE {
            toward[lane] = slab->middle[lane] + box_stray(hash[lane], axis, search->jitter[lane]);
            squared_distance[lane] += toward[lane] * toward[lane];
        }
        memcpy(search->toward[axis], toward, sizeof toward);
    }
    memcpy(search->hash, hash, sizeof hash);
    memcpy(search->squared_distance, squared_distance, sizeof squared_distance);
}

LANE_FUNCTION bool search_reaches_slab(Search *search) {
    int axis = search->axis, reached = 0;
    const Slab *slab = &search->slabs[axis][search->steps[axis]];
    CellRow gap;
    EACH_LANE {
        gap[lane] = search->gaps[axis][lane] + slab->gap[lane];
        reached |= gap[lane] <= search->reach[lane] ? -1 : 0;
    }
    memcpy(search->gaps[axis + 1], gap, sizeof gap);
    return reached;
}

// Opens the next box within reach, or returns false.
LANE_FUNCTION bool search_next(Search *search) {
    while (search->axis >= 0) {
        if (++search->steps[search->axis] == STEPS) {
            search->axis--;
        } else if (search_reaches_slab(search)) {
            if (search->axis + 1 == search->dimensions) {
                search_open_box(search);
                return true;
            }
            search->steps[++search->axis] = -1;
        }
    }
    return false;
}

VECTORISED static void cells_find_in_lanes(const CellQuery *restrict query, int dimensions,
                                           CellsFound *restrict found) {
    Search search;
    search_start(&search, query, dimensions);
    CellRow least, toward[MAX_NOISE_DIMENSIONS] = {{0}};
    uint32_t hash[CELL_LANES] = {0};
    EACH_LANE least[lane] = INFINITY;
    while (search_next(&search)) {
        for (int axis = 0; axis < dimensions; axis++) {
            EACH_LANE {
                float kept = toward[axis][lane], candidate = search.toward[axis][lane];
                toward[axis][lane] = search.squared_distance[lane] < least[lane] ? candidate : kept;
            }
        }
        EACH_LANE {
            float candidate = search.squared_distance[lane], best = least[lane], second = search.reach[lane];
            float loser = candidate < best ? best : candidate;
            hash[lane] ^= (hash[lane] ^ search.hash[lane]) & (candidate < best ? ~0u : 0);
            search.reach[lane] = loser < second ? loser : second;
            least[lane] = candidate < best ? candidate : best;
        }
    }
    EACH_LANE {
        found->near[lane] = sqrtf(least[lane]) + search.poison[lane];
        found->second[lane] = sqrtf(search.reach[lane]) + search.poison[lane];
        found->id[lane] = box_random(hash[lane], MAX_NOISE_DIMENSIONS) + search.poison[lane];
    }
    for (int axis = 0; axis < dimensions; axis++) {
        EACH_LANE {
            float stray = box_stray(hash[lane], axis, search.jitter[lane]);
            float box = lane_floor(query->point[axis][lane] + (toward[axis][lane] - stray));
            found->centre[axis][lane] = box + 0.5f + stray;
            found->toward[axis][lane] = toward[axis][lane];
        }
    }
}

// The border is made of the planes halfway between the cell's centre and each other one.
VECTORISED static void cells_measure_edge_in_lanes(const CellQuery *restrict query, int dimensions,
                                                   const CellRow *restrict toward, float *restrict edge) {
    Search search;
    search_start(&search, query, dimensions);
    CellRow squared_near = {0}, near, least;
    for (int axis = 0; axis < dimensions; axis++)
        EACH_LANE squared_near[lane] += toward[axis][lane] * toward[axis][lane];
    EACH_LANE {
        near[lane] = sqrtf(squared_near[lane]);
        least[lane] = INFINITY;
    }
    while (search_next(&search)) {
        CellRow squared_apart = {0};
        for (int axis = 0; axis < dimensions; axis++) {
            EACH_LANE {
                float apart = search.toward[axis][lane] - toward[axis][lane];
                squared_apart[lane] += apart * apart;
            }
        }
        EACH_LANE {
            // The cell's own centre gives 0 / 0, which is never the least.
            float to_plane = (search.squared_distance[lane] - squared_near[lane]) / (2 * sqrtf(squared_apart[lane]));
            least[lane] = to_plane < least[lane] ? to_plane : least[lane];
            float reach = near[lane] + 2 * least[lane];
            search.reach[lane] = reach * reach;
        }
    }
    EACH_LANE edge[lane] = least[lane] + search.poison[lane];
}

void cells_find(const CellQuery *query, int dimensions, CellsFound *found) {
    cells_find_in_lanes(query, dimensions, found);
}

void cells_measure_edge(const CellQuery *query, int dimensions, const CellRow *toward, CellRow edge) {
    cells_measure_edge_in_lanes(query, dimensions, toward, edge);
}
