#include "runtime/math/cells.h"

// Left alone, compilers may unroll so short a loop first, and then fail to vectorise it.
#ifdef __clang__
#define LANE_LOOP _Pragma("clang loop vectorize(assume_safety)")
#else
#define LANE_LOOP _Pragma("GCC unroll 1")
#endif
#define EACH_LANE LANE_LOOP for (int lane = 0; lane < CELL_LANES; lane++)
#define EACH_AXIS UNROLLED_FOR(int axis = 0; axis < dimensions; axis++)

// The boxes along an axis that can matter, nearest first, so that the far ones are usually ruled out unopened.
enum { ADJACENT_STEPS = 3, STEPS = 5 };
static const int box_offsets[STEPS] = {0, -1, 1, -2, 2};

// What the boxes at one offset along one axis have in common.
typedef struct {
    _Alignas(sizeof(CellRow)) CellRow middle; // from the point
    CellRow gap;                              // the least squared distance to a centre, along this axis
    uint32_t hash[CELL_LANES];
    bool is_out_of_reach;
} Slab;

// A walk over the boxes around a block of points, axis within axis, that skips those out of every point's reach.
typedef struct {
    Slab slabs[MAX_NOISE_DIMENSIONS][STEPS];
    CellRow jitter;
    CellRow poison; // 0, or NaN for a point that is not finite
    CellRow reach;  // squared; centres further than this no longer matter
    int steps[MAX_NOISE_DIMENSIONS], axis;
} Search;

// The centre of one box, seen from one point.
typedef struct {
    float toward[MAX_NOISE_DIMENSIONS], squared_distance;
    uint32_t hash;
} Centre;

LANE_FUNCTION void search_start(Search *restrict search, const CellQuery *restrict query, int dimensions) {
    uint32_t seeds[CELL_LANES], boxes[CELL_LANES];
    CellRow inside;
    EACH_LANE {
        float jitter = query->jitter[lane] > 0 ? query->jitter[lane] : 0;
        search->jitter[lane] = jitter < 1 ? jitter : 1;
        search->reach[lane] = INFINITY;
        search->poison[lane] = 0;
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
            slab->is_out_of_reach = false;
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
    search->axis = 0;
    search->steps[0] = -1;
}

// Picks by a mask of all ones or all zeros. Given `?:`, compilers skip the store of a value that stays, with a branch.
LANE_FUNCTION float choose(uint32_t mask, float yes, float no) {
    return float_from_bits((float_bits(yes) & mask) | (float_bits(no) & ~mask));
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

LANE_FUNCTION Centre search_centre(const Search *search, int dimensions, int lane) {
    Centre centre;
    centre.hash = 0;
    centre.squared_distance = 0;
    EACH_AXIS { centre.hash += search->slabs[axis][search->steps[axis]].hash[lane]; }
    centre.hash ^= centre.hash >> 15;
    EACH_AXIS {
        float middle = search->slabs[axis][search->steps[axis]].middle[lane];
        centre.toward[axis] = middle + box_stray(centre.hash, axis, search->jitter[lane]);
        centre.squared_distance += centre.toward[axis] * centre.toward[axis];
    }
    return centre;
}

// Whether any point reaches the current slab of an axis, within the current slabs of the axes from `first` on.
LANE_FUNCTION bool search_reaches(const Search *search, int first, int axis) {
    CellRow gap;
    EACH_LANE { gap[lane] = search->slabs[axis][search->steps[axis]].gap[lane]; }
    for (int outer = first; outer < axis; outer++) {
        EACH_LANE { gap[lane] += search->slabs[outer][search->steps[outer]].gap[lane]; }
    }
    int reached = 0;
    EACH_LANE { reached |= gap[lane] <= search->reach[lane] ? -1 : 0; }
    return reached;
}

// Some point of a block nearly always reaches the adjacent boxes, so they are not worth a test.
LANE_FUNCTION bool search_enters_slab(Search *search, int axis) {
    Slab *slab = &search->slabs[axis][search->steps[axis]];
    if (slab->is_out_of_reach) return false;
    bool is_adjacent = true;
    for (int outer = 0; outer <= axis; outer++) is_adjacent &= search->steps[outer] < ADJACENT_STEPS;
    if (is_adjacent || search_reaches(search, 0, axis)) return true;
    slab->is_out_of_reach = !search_reaches(search, axis, axis);
    return false;
}

// Moves to the next box within reach, or returns false.
LANE_FUNCTION bool search_next(Search *search, int dimensions) {
    int axis = search->axis;
    while (axis >= 0) {
        if (++search->steps[axis] == STEPS) {
            axis--;
        } else if (search_enters_slab(search, axis)) {
            if (axis + 1 == dimensions) break;
            search->steps[++axis] = -1;
        }
    }
    search->axis = axis;
    return axis >= 0;
}

LANE_FUNCTION void find(const CellQuery *restrict query, int dimensions, CellsFound *restrict found) {
    Search search;
    search_start(&search, query, dimensions);
    CellRow least, toward[MAX_NOISE_DIMENSIONS] = {{0}};
    uint32_t hash[CELL_LANES] = {0};
    EACH_LANE { least[lane] = INFINITY; }
    while (search_next(&search, dimensions)) {
        EACH_LANE {
            Centre centre = search_centre(&search, dimensions, lane);
            float best = least[lane], second = search.reach[lane];
            uint32_t is_nearer = centre.squared_distance < best ? ~0u : 0;
            float loser = choose(is_nearer, best, centre.squared_distance);
            search.reach[lane] = choose(loser < second ? ~0u : 0, loser, second);
            least[lane] = choose(is_nearer, centre.squared_distance, best);
            hash[lane] ^= (hash[lane] ^ centre.hash) & is_nearer;
            EACH_AXIS { toward[axis][lane] = choose(is_nearer, centre.toward[axis], toward[axis][lane]); }
        }
    }
    EACH_LANE {
        found->near[lane] = sqrtf(least[lane]) + search.poison[lane];
        found->second[lane] = sqrtf(search.reach[lane]) + search.poison[lane];
        found->id[lane] = box_random(hash[lane], MAX_NOISE_DIMENSIONS) + search.poison[lane];
        EACH_AXIS {
            float stray = box_stray(hash[lane], axis, search.jitter[lane]);
            float box = lane_floor(query->point[axis][lane] + (toward[axis][lane] - stray));
            found->centre[axis][lane] = box + 0.5f + stray;
            found->toward[axis][lane] = toward[axis][lane];
        }
    }
}

// The border is made of the planes halfway between the cell's centre and each other one.
LANE_FUNCTION void measure_edge(const CellQuery *restrict query, int dimensions, const CellRow *restrict toward,
                                float *restrict edge) {
    Search search;
    search_start(&search, query, dimensions);
    CellRow squared_near, near, least;
    EACH_LANE {
        squared_near[lane] = 0;
        EACH_AXIS { squared_near[lane] += toward[axis][lane] * toward[axis][lane]; }
        near[lane] = sqrtf(squared_near[lane]);
        least[lane] = INFINITY;
    }
    while (search_next(&search, dimensions)) {
        EACH_LANE {
            Centre other = search_centre(&search, dimensions, lane);
            float squared_apart = 0;
            EACH_AXIS {
                float apart = other.toward[axis] - toward[axis][lane];
                squared_apart += apart * apart;
            }
            // The cell's own centre gives 0 / 0, which is never the least.
            float to_plane = (other.squared_distance - squared_near[lane]) / (2 * sqrtf(squared_apart));
            least[lane] = choose(to_plane < least[lane] ? ~0u : 0, to_plane, least[lane]);
            float reach = near[lane] + 2 * least[lane];
            search.reach[lane] = reach * reach;
        }
    }
    EACH_LANE { edge[lane] = least[lane] + search.poison[lane]; }
}

// A constant count of dimensions lets each case unroll its axes, and so vectorise its lanes.
VECTORISED static void cells_find_in_lanes(const CellQuery *restrict query, int dimensions,
                                           CellsFound *restrict found) {
    switch (dimensions) {
    case 1: find(query, 1, found); break;
    case 2: find(query, 2, found); break;
    case 3: find(query, 3, found); break;
    default: find(query, 4, found);
    }
}

VECTORISED static void cells_measure_edge_in_lanes(const CellQuery *restrict query, int dimensions,
                                                   const CellRow *restrict toward, float *restrict edge) {
    switch (dimensions) {
    case 1: measure_edge(query, 1, toward, edge); break;
    case 2: measure_edge(query, 2, toward, edge); break;
    case 3: measure_edge(query, 3, toward, edge); break;
    default: measure_edge(query, 4, toward, edge);
    }
}

void cells_find(const CellQuery *query, int dimensions, CellsFound *found) {
    cells_find_in_lanes(query, dimensions, found);
}

void cells_measure_edge(const CellQuery *query, int dimensions, const CellRow *toward, CellRow edge) {
    cells_measure_edge_in_lanes(query, dimensions, toward, edge);
}
