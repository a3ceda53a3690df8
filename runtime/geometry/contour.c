#include "runtime/geometry/contour.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SLAB_LAYERS = 12, // of cubes; neighbouring slabs both sample the plane between them
    SAMPLES_AT_ONCE = 2048,
    ROOT_STEPS = 4,
};

// Keeps crossings off the samples, where those of several edges would coincide.
static const float END_MARGIN = 1e-3f;

// A cube's corner c is at (c & 1, c >> 1 & 1, c >> 2). Its edge 4 * c + axis leads from corner c up that axis.
typedef struct {
    uint8_t loop_count, sizes[4], edges[LOOP_MOST_CORNERS];
} CubeCase;

enum { EDGE_IDS = 32, NO_EDGE = 0xff };

static uint8_t edge_between(int a, int b) { return (uint8_t)(4 * (a & b) + ((a ^ b) >> 1)); }

// Cuts off each run of inside corners round one face. That depends on the face alone, so both of its cubes agree.
static void link_face(int inside, int axis, int side, uint8_t next[EDGE_IDS]) {
    int base = side << axis, u = 1 << (axis + 2 - side) % 3, v = 1 << (axis + 1 + side) % 3;
    const int ring[4] = {base, base | u, base | u | v, base | v}; // anticlockwise from outside the cube
    for (int i = 0; i < 4; i++) {
        int before = ring[(i + 3) % 4], last = i;
        if (!(inside >> ring[i] & 1) || (inside >> before & 1)) continue;
        while (inside >> ring[(last + 1) % 4] & 1) last = (last + 1) % 4;
        next[edge_between(before, ring[i])] = edge_between(ring[last], ring[(last + 1) % 4]);
    }
}

// `inside` has a bit for each corner.
static CubeCase cube_case(int inside) {
    uint8_t next[EDGE_IDS];
    memset(next, NO_EDGE, sizeof next);
    for (int face = 0; face < 6; face++) link_face(inside, face / 2, face % 2, next);
    CubeCase result = {0};
    for (int start = 0, count = 0; start < EDGE_IDS; start++) {
        if (next[start] == NO_EDGE) continue;
        for (int edge = start; next[edge] != NO_EDGE; result.sizes[result.loop_count]++) {
            result.edges[count] = (uint8_t)edge;
            edge = next[edge];
            next[result.edges[count++]] = NO_EDGE;
        }
        result.loop_count++;
    }
    return result;
}

// A stretch of a grid's edge that has the surface in it.
typedef struct {
    Float3 inside, outside; // the ends of the whole edge
    float low, high;        // shares of the way between them
    float low_value, high_value;
} Bracket;

// One plane of samples, with X fastest. Those on the walls count as outside whatever their values, which closes the
// surface.
typedef struct {
    size_t z;
    float *values;
    uint8_t *is_inside;
    uint32_t *crossings[3]; // on the edge that leads up each axis, if it has one
} Plane;

// The crossings are numbered plane by plane, so those of a slab's last plane are the first of the next slab, and
// `corners` can simply run on past its own.
typedef struct {
    Probe probe;
    ARRAY(Bracket) brackets;
    Contour contour;
} Slab;

typedef struct {
    size_t counts[3];
    float *coordinates[3];
    CubeCase cases[256];
    Slab *slabs;
    double most;
    atomic_size_t found;
} Lattice;

static Float3 place_of(const Lattice *lattice, size_t index, size_t z) {
    return (Float3){lattice->coordinates[0][index % lattice->counts[0]],
                    lattice->coordinates[1][index / lattice->counts[0]], lattice->coordinates[2][z]};
}

static Plane plane_create(const Lattice *lattice) {
    size_t area = lattice->counts[0] * lattice->counts[1];
    Plane plane = {.values = mem_alloc(area, sizeof(float)), .is_inside = mem_alloc(area, 1)};
    for (int axis = 0; axis < 3; axis++) plane.crossings[axis] = mem_alloc(area, sizeof(uint32_t));
    return plane;
}

static void plane_free(Plane *plane) {
    free(plane->values);
    free(plane->is_inside);
    for (int axis = 0; axis < 3; axis++) free(plane->crossings[axis]);
}

static void sample_plane(const Lattice *lattice, Probe *probe, Plane *plane, size_t z) {
    size_t width = lattice->counts[0], area = width * lattice->counts[1];
    Float3 places[SAMPLES_AT_ONCE];
    for (size_t first = 0, x = 0, y = 0; first < area; first += SAMPLES_AT_ONCE) {
        size_t count = area - first < SAMPLES_AT_ONCE ? area - first : SAMPLES_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            places[i] = (Float3){lattice->coordinates[0][x], lattice->coordinates[1][y], lattice->coordinates[2][z]};
            if (++x == width) x = 0, y++;
        }
        probe_values(probe, places, count, plane->values + first);
    }
    plane->z = z;
    memset(plane->is_inside, 0, area);
    if (z == 0 || z + 1 == lattice->counts[2]) return;
    const float *restrict values = plane->values;
    uint8_t *restrict is_inside = plane->is_inside;
    for (size_t row = width; row + width < area; row += width)
        for (size_t i = row + 1; i < row + width - 1; i++) is_inside[i] = values[i] < 0;
}

// The first index from `i` on at which the two differ, or `end`. Nearly all of a grid is passed over, by whole words.
static size_t next_difference(const uint8_t *a, const uint8_t *b, size_t i, size_t end) {
    while (i + sizeof(uint64_t) <= end && memcmp(a + i, b + i, sizeof(uint64_t)) == 0) i += sizeof(uint64_t);
    while (i < end && a[i] == b[i]) i++;
    return i;
}

// On the edges that lead from `plane` up an axis. They end in `far`, which is the same plane unless the axis is Z.
static void find_crossings(const Lattice *lattice, Slab *slab, Plane *plane, const Plane *far, int axis) {
    const size_t strides[3] = {1, lattice->counts[0], 0};
    size_t stride = strides[axis], end = lattice->counts[0] * lattice->counts[1] - stride;
    for (size_t i = 0; (i = next_difference(plane->is_inside, far->is_inside + stride, i, end)) < end; i++) {
        const Float3 places[2] = {place_of(lattice, i, plane->z), place_of(lattice, i + stride, far->z)};
        const float values[2] = {plane->values[i], far->values[i + stride]};
        int outer = plane->is_inside[i];
        plane->crossings[axis][i] = (uint32_t)slab->brackets.count;
        array_push(&slab->brackets, (Bracket){places[!outer], places[outer], 0, 1, values[!outer], values[outer]});
    }
}

static void add_cube(Contour *contour, const CubeCase *cube, const Plane planes[2], size_t index, size_t width) {
    const uint8_t *edge = cube->edges;
    for (int loop = 0; loop < cube->loop_count; loop++) {
        array_push(&contour->sizes, cube->sizes[loop]);
        for (int i = 0; i < cube->sizes[loop]; i++, edge++) {
            size_t corner = *edge / 4, sample = index + (corner & 1) + (corner >> 1 & 1) * width;
            array_push(&contour->corners, planes[corner >> 2].crossings[*edge % 4][sample]);
        }
    }
}

static void add_layer(const Lattice *lattice, Contour *contour, const Plane planes[2]) {
    size_t width = lattice->counts[0], end = width * (lattice->counts[1] - 1) - 1;
    const uint8_t *restrict low = planes[0].is_inside, *restrict high = planes[1].is_inside;
    uint8_t *restrict insides = mem_alloc(end, 1);
    // The cubes that wrap round from one row to the next have only walls for corners, so they are empty.
    for (size_t i = 0; i < end; i++)
        insides[i] = (uint8_t)(low[i] | low[i + 1] << 1 | low[i + width] << 2 | low[i + width + 1] << 3 | high[i] << 4 |
                               high[i + 1] << 5 | high[i + width] << 6 | high[i + width + 1] << 7);
    for (size_t i = 0; i < end; i++)
        if (insides[i] != 0 && insides[i] != 0xff) add_cube(contour, &lattice->cases[insides[i]], planes, i, width);
    free(insides);
}

static bool is_on_wall(const Bracket *bracket) { return bracket->high_value < 0; }

static float held(float share, float margin) {
    return share < margin ? margin : share > 1 - margin ? 1 - margin : share;
}

// By false position, kept a `margin` of the bracket from its ends.
static float root_of(const Bracket *bracket, float margin) {
    float share = held(bracket->low_value / (bracket->low_value - bracket->high_value), margin);
    return bracket->low + share * (bracket->high - bracket->low);
}

static Float3 point_of(const Bracket *bracket, float share) {
    return is_on_wall(bracket) ? bracket->outside : float3_lerp(bracket->inside, bracket->outside, share);
}

// The margin makes a step gain ground even where the field is far from straight.
static void narrow_brackets(Probe *probe, Bracket *brackets, size_t count) {
    float shares[SAMPLES_AT_ONCE], values[SAMPLES_AT_ONCE];
    Float3 places[SAMPLES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        shares[i] = root_of(&brackets[i], 0.125f);
        places[i] = probe_clamp(probe, point_of(&brackets[i], shares[i]));
    }
    probe_values(probe, places, count, values);
    for (size_t i = 0; i < count; i++) {
        Bracket *bracket = &brackets[i];
        if (is_on_wall(bracket)) continue;
        *(values[i] < 0 ? &bracket->low : &bracket->high) = shares[i];
        *(values[i] < 0 ? &bracket->low_value : &bracket->high_value) = values[i];
    }
}

static void add_crossings(Slab *slab, Bracket *brackets, size_t count) {
    Float3 places[SAMPLES_AT_ONCE];
    Vec3 gradients[SAMPLES_AT_ONCE];
    for (int step = 0; step < ROOT_STEPS; step++) narrow_brackets(&slab->probe, brackets, count);
    for (size_t i = 0; i < count; i++) places[i] = point_of(&brackets[i], held(root_of(&brackets[i], 0), END_MARGIN));
    probe_gradients(&slab->probe, places, count, gradients);
    for (size_t i = 0; i < count; i++) {
        const Bracket *bracket = &brackets[i];
        bool has_slope = !is_on_wall(bracket) && vec3_dot(gradients[i], gradients[i]) > 0;
        Vec3 outward = has_slope ? gradients[i] : to_vec3(float3_sub(bracket->outside, bracket->inside));
        array_push(&slab->contour.crossings,
                   (Crossing){places[i], to_float3(vec3_normalize(outward)), is_on_wall(bracket)});
    }
}

static bool is_hopeless(Lattice *lattice, const Slab *slab) {
    return slab->probe.saw_nan || (double)atomic_load(&lattice->found) > lattice->most;
}

// Returns how many of the brackets are the slab's own.
static size_t march(Lattice *lattice, Slab *slab, size_t first_z) {
    Plane planes[2] = {plane_create(lattice), plane_create(lattice)};
    size_t own = 0;
    for (size_t z = first_z; z <= first_z + SLAB_LAYERS && z < lattice->counts[2] && !is_hopeless(lattice, slab); z++) {
        Plane spare = planes[0];
        planes[0] = planes[1];
        planes[1] = spare;
        sample_plane(lattice, &slab->probe, &planes[1], z);
        if (z > first_z) find_crossings(lattice, slab, &planes[0], &planes[1], 2);
        atomic_fetch_add(&lattice->found, slab->brackets.count - own);
        own = slab->brackets.count;
        for (int axis = 0; axis < 2; axis++) find_crossings(lattice, slab, &planes[1], &planes[1], axis);
        if (z > first_z) add_layer(lattice, &slab->contour, planes);
    }
    plane_free(&planes[0]);
    plane_free(&planes[1]);
    return own;
}

static void trace_slab(void *context, size_t index, int thread) {
    (void)thread;
    Lattice *lattice = context;
    Slab *slab = &lattice->slabs[index];
    size_t count = march(lattice, slab, index * SLAB_LAYERS);
    for (size_t first = 0; first < count && !is_hopeless(lattice, slab); first += SAMPLES_AT_ONCE)
        add_crossings(slab, slab->brackets.items + first,
                      count - first < SAMPLES_AT_ONCE ? count - first : SAMPLES_AT_ONCE);
    array_free(&slab->brackets);
}

// A wall, the middles of the cells, and the other wall. Round numbers, which shapes favour, fall between the samples.
static float *coordinates_of(int cells, float half) {
    float *coordinates = mem_alloc((size_t)cells + 2, sizeof *coordinates);
    for (int i = 1; i <= cells; i++) coordinates[i] = (float)((2.0 * i - 1 - cells) / cells * half);
    coordinates[0] = -half;
    coordinates[cells + 1] = half;
    return coordinates;
}

static void append(Contour *whole, const Contour *part) {
    uint32_t offset = (uint32_t)whole->crossings.count;
    for (size_t i = 0; i < part->crossings.count; i++) array_push(&whole->crossings, part->crossings.items[i]);
    for (size_t i = 0; i < part->sizes.count; i++) array_push(&whole->sizes, part->sizes.items[i]);
    for (size_t i = 0; i < part->corners.count; i++) array_push(&whole->corners, offset + part->corners.items[i]);
}

size_t contour_trace(Contour *contour, Probe *probe, const int cells[3], double most) {
    size_t slab_count = (size_t)cells[2] / SLAB_LAYERS + 1;
    Lattice lattice = {.slabs = mem_zeroed(slab_count, sizeof(Slab)), .most = most};
    const float halves[3] = {probe->half.x, probe->half.y, probe->half.z};
    for (int axis = 0; axis < 3; axis++) {
        lattice.counts[axis] = (size_t)cells[axis] + 2;
        lattice.coordinates[axis] = coordinates_of(cells[axis], halves[axis]);
    }
    for (size_t i = 0; i < COUNT_OF(lattice.cases); i++) lattice.cases[i] = cube_case((int)i);
    for (size_t i = 0; i < slab_count; i++) lattice.slabs[i].probe = *probe;
    pool_run(probe->pool, slab_count, trace_slab, &lattice);

    size_t found = lattice.found;
    for (size_t i = 0; i < slab_count && !probe->saw_nan; i++) *probe = lattice.slabs[i].probe;
    for (size_t i = 0; i < slab_count; i++) {
        if (!probe->saw_nan && (double)found <= most) append(contour, &lattice.slabs[i].contour);
        contour_free(&lattice.slabs[i].contour);
    }
    for (int axis = 0; axis < 3; axis++) free(lattice.coordinates[axis]);
    free(lattice.slabs);
    return found;
}

void contour_free(Contour *contour) {
    array_free(&contour->crossings);
    array_free(&contour->sizes);
    array_free(&contour->corners);
}
