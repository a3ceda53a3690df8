// A sweep upward. Between two levels no edges cross, so counting their windings from the left gives spans of inside.
// A span lasts for as long as the same two edges bound it, and is then a trapezoid, which is cut into triangles.
#include "runtime/geometry/region.h"

// Points are rounded to a grid with this many bits to each side of its centre. That bounds the slopes, and so the
// error in where two edges cross, which stays well below NEAR.
enum { GRID_BITS = 22 };
enum { VISITS_PER_TRIANGLE = 2 }; // to edges, for the sake of crossings, that count as one triangle
enum { MOVES_PER_EDGE = 8 };      // past which sorting by insertion does not pay
#define NEAR 0.125                // grid steps: places closer than this are one
#define SMOOTH_COSINE 0.9f        // a contour that turns by more than 26 degrees has a corner

// An edge that is not level.
typedef struct {
    Vec3 low, high;    // on the grid
    Float3 normals[2]; // at `low` and `high`, towards +X
    int winding;
    bool is_cutter;
    double order;           // its x half way to the next level
    double bottom_x, top_x; // at this level and the next
} Edge;

typedef struct {
    uint32_t first, last; // neighbouring points on one level
} Run;

typedef struct {
    const Edge *left, *right;
    double bottom_y;
    Run bottom;
    bool carries_on; // through the level that is being crossed
} Gap;

typedef ARRAY(Gap) Gaps;

// A point of the level that is being crossed.
typedef struct {
    double x;
    int cover; // of the stretch to its right: +1 for inside above it, -1 for inside below
} Stop;

typedef struct {
    Region *region;
    Vec3 centre;
    double step; // of the grid
    ARRAY(Edge) edges;
    ARRAY(double) levels;
    ARRAY(Edge *) active;
    Gaps below, above;
    ARRAY(Stop) stops;
    double visits; // that crossings have cost
} Sweep;

static int compare(double a, double b) { return (a > b) - (a < b); }
// Also for structs that start with a double.
static int by_value(const void *a, const void *b) { return compare(*(const double *)a, *(const double *)b); }
static int by_low(const void *a, const void *b) { return compare(((const Edge *)a)->low.y, ((const Edge *)b)->low.y); }

static int by_order(const void *a, const void *b) {
    const Edge *first = *(Edge *const *)a, *second = *(Edge *const *)b;
    return first->order != second->order ? compare(first->order, second->order) : (first > second) - (first < second);
}

// The step is a power of two, and the centre lies on the grid, so that round numbers stay as they are.
static void choose_grid(Sweep *sweep, const Outline *outline) {
    Vec3 low = {INFINITY, INFINITY, 0}, high = {-INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < outline->points.count; i++) {
        Vec3 point = {outline->points.items[i].x, outline->points.items[i].y, 0};
        low = vec3_min(low, point);
        high = vec3_max(high, point);
    }
    int exponent;
    frexp(fmax(high.x - low.x, high.y - low.y) / 2, &exponent);
    double step = sweep->step = ldexp(1, exponent - GRID_BITS);
    sweep->centre = (Vec3){round((low.x + high.x) / 2 / step) * step, round((low.y + high.y) / 2 / step) * step, 0};
}

static Vec3 on_grid(const Sweep *sweep, Float2 point) {
    return (Vec3){round((point.x - sweep->centre.x) / sweep->step), round((point.y - sweep->centre.y) / sweep->step),
                  0};
}

// To the right of an edge, at the end where it meets `neighbour`. The longer of the two has more say, so that a
// straight stroke stays flat where it runs into a curve.
static Float3 normal_beside(Vec3 along, Vec3 neighbour) {
    if (vec3_dot(vec3_normalize(along), vec3_normalize(neighbour)) > SMOOTH_COSINE) along = vec3_add(along, neighbour);
    return to_float3(vec3_normalize((Vec3){along.y, -along.x, 0}));
}

static void add_edge(Sweep *sweep, Vec3 before, Vec3 from, Vec3 to, Vec3 after, bool is_cutter) {
    Vec3 along = vec3_sub(to, from);
    if (along.y == 0) return;
    Float3 start = normal_beside(along, vec3_sub(from, before)), end = normal_beside(along, vec3_sub(after, to));
    Edge up = {from, to, {start, end}, .winding = 1, .is_cutter = is_cutter};
    Edge down = {to, from, {float3_scale(end, -1), float3_scale(start, -1)}, .winding = -1, .is_cutter = is_cutter};
    array_push(&sweep->edges, along.y > 0 ? up : down);
    array_push(&sweep->levels, from.y);
    array_push(&sweep->levels, to.y);
}

static void add_contour(Sweep *sweep, const Float2 *points, size_t length, bool is_cutter) {
    Vec3 *corners = mem_alloc(length, sizeof *corners);
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        Vec3 corner = on_grid(sweep, points[i]), next = on_grid(sweep, points[(i + 1) % length]);
        if (corner.x != next.x || corner.y != next.y) corners[count++] = corner;
    }
    for (size_t i = 0; i < count; i++)
        add_edge(sweep, corners[i], corners[(i + 1) % count], corners[(i + 2) % count], corners[(i + 3) % count],
                 is_cutter);
    free(corners);
}

static double share_at(const Edge *edge, double y) { return (y - edge->low.y) / (edge->high.y - edge->low.y); }
static double x_at(const Edge *edge, double y) {
    return edge->low.x + (edge->high.x - edge->low.x) * share_at(edge, y);
}

// From one level to the next, few edges change places.
static void sort_nearly_sorted(Edge **edges, size_t count) {
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        Edge *edge = edges[i];
        size_t place = i;
        for (; place && by_order(&edges[place - 1], &edge) > 0; place--) edges[place] = edges[place - 1];
        edges[place] = edge;
        moves += i - place;
        if (moves <= MOVES_PER_EDGE * count) continue;
        qsort(edges, count, sizeof(Edge *), by_order);
        return;
    }
}

static void sort_active(Sweep *sweep, double bottom, double top) {
    Edge **active = sweep->active.items;
    bool is_sorted = true;
    for (size_t i = 0; i < sweep->active.count; i++) {
        active[i]->order = x_at(active[i], (bottom + top) / 2);
        active[i]->top_x = x_at(active[i], top);
        is_sorted &= i == 0 || active[i - 1]->order <= active[i]->order;
    }
    if (!is_sorted) sort_nearly_sorted(active, sweep->active.count);
}

// Lowers `top` until no edges cross between it and `bottom`, and leaves them sorted from the left.
static double untangle(Sweep *sweep, double bottom, double top) {
    for (;;) {
        sort_active(sweep, bottom, top);
        double lowest = top;
        for (size_t i = 1; i < sweep->active.count; i++) {
            const Edge *left = sweep->active.items[i - 1], *right = sweep->active.items[i];
            double at_bottom = right->bottom_x - left->bottom_x, at_top = right->top_x - left->top_x;
            if (at_bottom > -NEAR / 2 && at_top > -NEAR / 2) continue;
            double crossing = bottom + (top - bottom) * at_bottom / (at_bottom - at_top);
            if (crossing > bottom && crossing < lowest) lowest = crossing;
        }
        if (lowest == top) return top;
        top = lowest;
        sweep->visits += (double)sweep->active.count;
    }
}

// Edges that lie on each other count as one, so that contours which abut have no boundary between them.
static void find_gaps(Sweep *sweep, double bottom) {
    const Edge *left = NULL;
    int winding = 0, cutting = 0;
    for (size_t i = 0; i < sweep->active.count; i++) {
        const Edge *edge = sweep->active.items[i];
        const Edge *next = i + 1 < sweep->active.count ? sweep->active.items[i + 1] : NULL;
        *(edge->is_cutter ? &cutting : &winding) += edge->winding;
        if (next && next->bottom_x - edge->bottom_x < NEAR && next->top_x - edge->top_x < NEAR) continue;
        bool is_inside = winding && !cutting;
        if (is_inside && !left) left = edge;
        if (is_inside || !left) continue;
        array_push(&sweep->above, (Gap){.left = left, .right = edge, .bottom_y = bottom});
        left = NULL;
    }
}

static void match_gaps(Sweep *sweep, double y) {
    for (size_t i = 0, j = 0; i < sweep->below.count && j < sweep->above.count;) {
        Gap *below = &sweep->below.items[i], *above = &sweep->above.items[j];
        if (below->left == above->left && below->right == above->right) {
            below->carries_on = true;
            *above = *below;
            i++, j++;
        } else if (x_at(below->right, y) < x_at(above->right, y)) {
            i++;
        } else {
            j++;
        }
    }
}

static void add_stops(Sweep *sweep, const Gaps *gaps, double y) {
    for (size_t i = 0; i < gaps->count; i++) {
        if (gaps->items[i].carries_on) continue;
        array_push(&sweep->stops, (Stop){.x = x_at(gaps->items[i].left, y)});
        array_push(&sweep->stops, (Stop){.x = x_at(gaps->items[i].right, y)});
    }
}

// The stops become the region's latest points.
static void place_stops(Sweep *sweep, double y) {
    sweep->stops.count = 0;
    add_stops(sweep, &sweep->below, y);
    add_stops(sweep, &sweep->above, y);
    Stop *stops = sweep->stops.items;
    if (sweep->stops.count) qsort(stops, sweep->stops.count, sizeof *stops, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < sweep->stops.count; i++) {
        if (kept && stops[i].x - stops[kept - 1].x < NEAR) continue;
        stops[kept++] = stops[i];
        array_push(&sweep->region->points, to_float3(vec3_step(sweep->centre, (Vec3){stops[i].x, y, 0}, sweep->step)));
    }
    sweep->stops.count = kept;
}

static uint32_t stop_at(const Sweep *sweep, double x) {
    size_t low = 0, high = sweep->stops.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(sweep->stops.items[middle].x <= x ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static uint32_t first_stop_point(const Sweep *sweep) {
    return (uint32_t)(sweep->region->points.count - sweep->stops.count);
}

// The points of the level that the gap reaches.
static Run cover_stops(Sweep *sweep, const Gap *gap, double y, int cover) {
    uint32_t first = stop_at(sweep, x_at(gap->left, y)), last = stop_at(sweep, x_at(gap->right, y));
    if (last < first) last = first;
    for (uint32_t i = first; i < last; i++) sweep->stops.items[i].cover += cover;
    return (Run){first_stop_point(sweep) + first, first_stop_point(sweep) + last};
}

static Float3 normal_at(const Edge *edge, double y, float side) {
    return float3_scale(float3_normalize(float3_lerp(edge->normals[0], edge->normals[1], (float)share_at(edge, y))),
                        side);
}

static void add_trapezoid(Region *region, const Gap *gap, Run top, double top_y) {
    Run bottom = gap->bottom;
    for (uint32_t i = bottom.first; i < bottom.last; i++)
        array_push(&region->triangles, (Triangle){{i, i + 1, top.first}});
    for (uint32_t i = top.first; i < top.last; i++) array_push(&region->triangles, (Triangle){{i + 1, i, bottom.last}});
    Rim left = {{top.first, bottom.first}, {normal_at(gap->left, top_y, -1), normal_at(gap->left, gap->bottom_y, -1)}};
    Rim right = {{bottom.last, top.last}, {normal_at(gap->right, gap->bottom_y, 1), normal_at(gap->right, top_y, 1)}};
    array_push(&region->rims, left);
    array_push(&region->rims, right);
}

static void add_level_rims(Sweep *sweep) {
    const Float3 up = {0, 1, 0}, down = {0, -1, 0};
    for (uint32_t i = 0; i < sweep->stops.count; i++) {
        uint32_t point = first_stop_point(sweep) + i;
        if (sweep->stops.items[i].cover > 0) array_push(&sweep->region->rims, (Rim){{point, point + 1}, {down, down}});
        if (sweep->stops.items[i].cover < 0) array_push(&sweep->region->rims, (Rim){{point + 1, point}, {up, up}});
    }
}

// Ends the gaps below that do not carry on, and starts the new ones above.
static void cross_level(Sweep *sweep, double y) {
    match_gaps(sweep, y);
    place_stops(sweep, y);
    for (size_t i = 0; i < sweep->below.count; i++) {
        const Gap *gap = &sweep->below.items[i];
        if (!gap->carries_on) add_trapezoid(sweep->region, gap, cover_stops(sweep, gap, y, -1), y);
    }
    sweep->below.count = 0;
    for (size_t i = 0; i < sweep->above.count; i++) {
        Gap gap = sweep->above.items[i];
        if (!gap.carries_on) gap.bottom = cover_stops(sweep, &gap, y, 1);
        gap.carries_on = false;
        array_push(&sweep->below, gap);
    }
    sweep->above.count = 0;
    add_level_rims(sweep);
}

// `next` is the first edge that has not been active yet.
static void update_active(Sweep *sweep, size_t *next, double y) {
    size_t kept = 0;
    for (size_t i = 0; i < sweep->active.count; i++) {
        Edge *edge = sweep->active.items[i];
        edge->bottom_x = edge->top_x;
        if (edge->high.y > y) sweep->active.items[kept++] = edge;
    }
    sweep->active.count = kept;
    for (; *next < sweep->edges.count && sweep->edges.items[*next].low.y <= y; ++*next) {
        Edge *edge = &sweep->edges.items[*next];
        edge->bottom_x = x_at(edge, y);
        array_push(&sweep->active, edge);
    }
}

static bool run_sweep(Sweep *sweep, double most_triangles) {
    qsort(sweep->edges.items, sweep->edges.count, sizeof(Edge), by_low);
    qsort(sweep->levels.items, sweep->levels.count, sizeof(double), by_value);
    double y = sweep->levels.items[0];
    for (size_t level = 1, next_edge = 0; level < sweep->levels.count; level++)
        while (y < sweep->levels.items[level]) {
            update_active(sweep, &next_edge, y);
            double top = untangle(sweep, y, sweep->levels.items[level]);
            find_gaps(sweep, y);
            cross_level(sweep, y);
            if (fmax((double)sweep->region->triangles.count, sweep->visits / VISITS_PER_TRIANGLE) > most_triangles)
                return false;
            y = top;
        }
    cross_level(sweep, y);
    return true;
}

static bool is_level(const Rim *rim) { return rim->normals[0].x == 0 && rim->normals[1].x == 0; }

// The sweep has no level edges, so they take their normals from the slanted ones that they join smoothly.
static void smooth_level_rims(Region *region) {
    Float3 *slanted = mem_zeroed(region->points.count, sizeof *slanted);
    for (size_t i = 0; i < region->rims.count; i++) {
        const Rim *rim = &region->rims.items[i];
        for (int end = 0; end < 2 && !is_level(rim); end++) slanted[rim->ends[end]] = rim->normals[end];
    }
    for (size_t i = 0; i < region->rims.count; i++) {
        Rim *rim = &region->rims.items[i];
        if (!is_level(rim)) continue;
        for (int end = 0; end < 2; end++)
            if (float3_dot(slanted[rim->ends[end]], rim->normals[end]) > SMOOTH_COSINE)
                rim->normals[end] = slanted[rim->ends[end]];
    }
    free(slanted);
}

bool region_fill(Region *region, const Outline *outline, double most_triangles) {
    if (!outline->points.count) return true;
    Sweep sweep = {.region = region};
    choose_grid(&sweep, outline);
    for (size_t i = 0, start = 0; i < outline->ends.count; start = outline->ends.items[i++])
        add_contour(&sweep, &outline->points.items[start], outline->ends.items[i] - start,
                    i + outline->cutters >= outline->ends.count);
    bool fits = !sweep.edges.count || run_sweep(&sweep, most_triangles);
    if (fits) smooth_level_rims(region);
    array_free(&sweep.edges);
    array_free(&sweep.levels);
    array_free(&sweep.active);
    array_free(&sweep.below);
    array_free(&sweep.above);
    array_free(&sweep.stops);
    return fits;
}

void region_free(Region *region) {
    array_free(&region->points);
    array_free(&region->triangles);
    array_free(&region->rims);
}
