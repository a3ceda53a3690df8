// The cotangent Laplacian, solved by conjugate gradients over only the points that the heat reaches.
#include "runtime/rig/heat.h"

#define MOST_COTANGENT 1e3 // so that slivers do not make the system stiff
#define LEAST_CONDUCTANCE 1e-4
#define REACH 5.0f     // in lengths over which heat falls by e
#define TOLERANCE 1e-4 // of the residual, as a share of the first
#define RELAXATION 1.7

enum { MOST_ITERATIONS = 1000 };

typedef ARRAY(uint32_t) PointList;

// Row i has the links from starts[i] up to starts[i + 1], and those before middles[i] lead to earlier rows.
typedef struct {
    size_t count;
    uint32_t *starts, *middles;
    ARRAY(HeatLink) links;
    double *diagonal;
} System;

// Every edge comes once from each of its triangles.
static void merge_links(HeatGraph *graph) {
    uint32_t *places = mem_zeroed(graph->count, sizeof *places), kept = 0; // from 1
    for (size_t i = 0; i < graph->count; i++) {
        uint32_t first = graph->starts[i];
        graph->starts[i] = kept;
        for (uint32_t j = first; j < graph->starts[i + 1]; j++) {
            HeatLink link = graph->links[j];
            if (places[link.point] > graph->starts[i]) {
                graph->links[places[link.point] - 1].conductance += link.conductance;
            } else {
                graph->links[kept++] = link;
                places[link.point] = kept;
            }
        }
    }
    graph->starts[graph->count] = kept;
    // An obtuse triangle would give a negative one, and heat could overshoot.
    for (uint32_t i = 0; i < kept; i++)
        graph->links[i].conductance = fmaxf(graph->links[i].conductance, (float)LEAST_CONDUCTANCE);
    free(places);
}

static bool has_three_corners(const uint32_t c[3]) { return c[0] != c[1] && c[1] != c[2] && c[2] != c[0]; }

HeatGraph heat_graph_create(const Mesh *mesh) {
    size_t count = mesh->point_count;
    HeatGraph graph = {count, mem_zeroed(count + 1, sizeof(uint32_t)),
                       mem_alloc(6 * mesh->triangle_count, sizeof(HeatLink)), mem_zeroed(count, sizeof(double))};
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3 && has_three_corners(mesh->triangles[i].corners); j++)
            graph.starts[mesh->triangles[i].corners[j]] += 2;
    for (size_t i = 1; i <= count; i++) graph.starts[i] += graph.starts[i - 1];
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        for (int j = 0; j < 3 && has_three_corners(corners); j++) {
            uint32_t a = corners[(j + 1) % 3], b = corners[(j + 2) % 3];
            Vec3 apex = to_vec3(mesh->points[corners[j]]);
            Vec3 u = vec3_sub(to_vec3(mesh->points[a]), apex), v = vec3_sub(to_vec3(mesh->points[b]), apex);
            double twice_area = vec3_length(vec3_cross(u, v));
            double cotangent = fmax(fmin(vec3_dot(u, v) / twice_area, MOST_COTANGENT), -MOST_COTANGENT);
            graph.links[--graph.starts[a]] = (HeatLink){b, (float)(cotangent / 2)};
            graph.links[--graph.starts[b]] = (HeatLink){a, (float)(cotangent / 2)};
            if (isfinite(twice_area)) graph.areas[corners[j]] += twice_area / 6;
        }
    }
    merge_links(&graph);
    return graph;
}

void heat_graph_free(HeatGraph *graph) {
    free(graph->starts);
    free(graph->links);
    free(graph->areas);
}

// The points within REACH of the sources, and their neighbours, sources first. Sets their `rows`, counted from 1.
static PointList find_reached(const HeatGraph *graph, const Float3 *points, const float *rates, const Warmths *sources,
                              uint32_t *rows) {
    PointList reached = {0}, queue = {0};
    float *depths = mem_zeroed(graph->count, sizeof *depths);
    for (size_t i = 0; i < sources->count; i++) {
        array_push(&reached, sources->items[i].point);
        array_push(&queue, sources->items[i].point);
        rows[sources->items[i].point] = (uint32_t)reached.count;
    }
    for (size_t next = 0; next < queue.count; next++) {
        uint32_t from = queue.items[next];
        for (uint32_t j = graph->starts[from]; j < graph->starts[from + 1]; j++) {
            uint32_t to = graph->links[j].point;
            float depth = depths[from] + rates[to] * float3_length(float3_sub(points[to], points[from]));
            // Only a much shorter way is worth following again.
            if (rows[to] && !(depth < depths[to] - REACH / 16)) continue;
            if (!rows[to]) {
                array_push(&reached, to);
                rows[to] = (uint32_t)reached.count;
            }
            depths[to] = depth;
            if (depth < REACH) array_push(&queue, to);
        }
    }
    array_free(&queue);
    free(depths);
    return reached;
}

// Points with no row are held at 0.
static System system_create(const HeatGraph *graph, const float *rates, const PointList *reached,
                            const uint32_t *rows) {
    size_t count = reached->count;
    System system = {count, mem_zeroed(count + 1, sizeof(uint32_t)), mem_alloc(count, sizeof(uint32_t)),
                     .diagonal = mem_alloc(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        uint32_t point = reached->items[i];
        const HeatLink *first = graph->links + graph->starts[point], *end = graph->links + graph->starts[point + 1];
        system.diagonal[i] = graph->areas[point] * rates[point] * rates[point];
        for (const HeatLink *link = first; link < end; link++) {
            system.diagonal[i] += link->conductance;
            if (rows[link->point] && rows[link->point] <= i)
                array_push(&system.links, (HeatLink){rows[link->point] - 1, link->conductance});
        }
        system.middles[i] = (uint32_t)system.links.count;
        for (const HeatLink *link = first; link < end; link++)
            if (rows[link->point] > i) array_push(&system.links, (HeatLink){rows[link->point] - 1, link->conductance});
        system.starts[i + 1] = (uint32_t)system.links.count;
    }
    return system;
}

static void system_free(System *system) {
    free(system->starts);
    free(system->middles);
    free(system->diagonal);
    array_free(&system->links);
}

static inline double inflow(const System *system, uint32_t first, uint32_t end, const double *values) {
    double sum = 0;
    for (uint32_t j = first; j < end; j++)
        sum += system->links.items[j].conductance * values[system->links.items[j].point];
    return sum;
}

// Symmetric over-relaxation. Gives the dot product of the residual and the guess.
static double precondition(const System *system, const double *residual, double *guess) {
    for (size_t i = 0; i < system->count; i++)
        guess[i] = (residual[i] + inflow(system, system->starts[i], system->middles[i], guess)) *
                   (RELAXATION / system->diagonal[i]);
    double product = 0;
    for (size_t i = system->count; i-- > 0;) {
        guess[i] +=
            inflow(system, system->middles[i], system->starts[i + 1], guess) * (RELAXATION / system->diagonal[i]);
        product += guess[i] * residual[i];
    }
    return product;
}

// `residual` starts as the right-hand side. The caller frees the solution.
static double *solve(const System *system, double *residual) {
    size_t count = system->count;
    double *solution = mem_zeroed(count, sizeof *solution), *guess = mem_alloc(count, sizeof *guess);
    double error = precondition(system, residual, guess), goal = error * TOLERANCE * TOLERANCE;
    double *direction = mem_copy(guess, count, sizeof *direction), *flow = mem_alloc(count, sizeof *flow);
    for (int iteration = 0; iteration < MOST_ITERATIONS && error > goal; iteration++) {
        double curvature = 0;
        for (size_t i = 0; i < count; i++) {
            flow[i] = system->diagonal[i] * direction[i] -
                      inflow(system, system->starts[i], system->starts[i + 1], direction);
            curvature += flow[i] * direction[i];
        }
        if (!(curvature > 0)) break;
        double step = error / curvature, before = error;
        for (size_t i = 0; i < count; i++) {
            solution[i] += step * direction[i];
            residual[i] -= step * flow[i];
        }
        error = precondition(system, residual, guess);
        for (size_t i = 0; i < count; i++) direction[i] = guess[i] + error / before * direction[i];
    }
    free(guess);
    free(direction);
    free(flow);
    return solution;
}

Warmths heat_spread(const HeatGraph *graph, const Float3 *points, const float *rates, const Warmths *sources) {
    Warmths warmed = {0};
    if (sources->count == 0) return warmed;
    uint32_t *rows = mem_zeroed(graph->count, sizeof *rows);
    PointList reached = find_reached(graph, points, rates, sources, rows);
    System system = system_create(graph, rates, &reached, rows);
    double *supply = mem_zeroed(reached.count, sizeof *supply);
    for (size_t i = 0; i < sources->count; i++) {
        Warmth source = sources->items[i];
        supply[i] = graph->areas[source.point] * rates[source.point] * rates[source.point] * source.temperature;
    }
    double *temperatures = solve(&system, supply);
    for (size_t i = 0; i < reached.count; i++) array_push(&warmed, (Warmth){reached.items[i], (float)temperatures[i]});
    free(temperatures);
    free(supply);
    system_free(&system);
    array_free(&reached);
    free(rows);
    return warmed;
}
