#include "runtime/geometry/subdivide.h"

#include "lang/base/array.h"
#include "lang/base/map.h"

typedef struct {
    uint32_t from, to;
} Edge;

// How the polygons of one level are joined.
typedef struct {
    size_t point_count;
    ARRAY(uint32_t) sizes, corners; // as in Faces
    uint32_t *corner_edges;         // by corner: the edge to the next corner of its face
    ARRAY(Edge) edges;
} Net;

static void net_free(Net *net) {
    array_free(&net->sizes);
    array_free(&net->corners);
    array_free(&net->edges);
    free(net->corner_edges);
}

static int compare_starts(const void *left, const void *right) {
    uint32_t a = ((const Edge *)left)->from, b = ((const Edge *)right)->from;
    return (a > b) - (a < b);
}

// Adds the face that the edges go round, from its lowest point on. False unless they make one simple loop.
static bool add_outline(Net *net, Edge *edges, size_t count) {
    if (count < 3) return false;
    qsort(edges, count, sizeof *edges, compare_starts);
    size_t first = net->corners.count;
    const Edge *edge = edges;
    do {
        array_push(&net->corners, edge->from);
        edge = bsearch(&(Edge){.from = edge->to}, edges, count, sizeof *edges, compare_starts);
    } while (edge && edge != edges && net->corners.count < first + count);
    if (edge != edges || net->corners.count < first + count) {
        net->corners.count = first;
        return false;
    }
    array_push(&net->sizes, (uint32_t)count);
    return true;
}

static void add_triangles(Net *net, const Triangle *triangles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        array_push(&net->sizes, 3);
        for (int j = 0; j < 3; j++) array_push(&net->corners, triangles[i].corners[j]);
    }
}

// Without edges. A facet that touches itself is taken as its triangles.
static Net net_of_facets(const Mesh *mesh) {
    Net net = {.point_count = mesh->point_count};
    if (!mesh->inner_edges) {
        add_triangles(&net, mesh->triangles, mesh->triangle_count);
        return net;
    }
    ARRAY(Edge) outline = {0};
    for (size_t first = 0, end = 0; first < mesh->triangle_count; first = end) {
        outline.count = 0;
        do {
            const uint32_t *corners = mesh->triangles[end].corners;
            for (int i = 0; i < 3; i++)
                if (!(mesh->inner_edges[end] >> i & 1)) array_push(&outline, (Edge){corners[i], corners[(i + 1) % 3]});
        } while (++end < mesh->triangle_count && (mesh->inner_edges[end] & SAME_FACET));
        if (!add_outline(&net, outline.items, outline.count)) add_triangles(&net, &mesh->triangles[first], end - first);
    }
    array_free(&outline);
    return net;
}

static void find_edges(Net *net) {
    Map seen = {0};
    net->corner_edges = mem_alloc(net->corners.count, sizeof *net->corner_edges);
    for (size_t face = 0, first = 0; face < net->sizes.count; first += net->sizes.items[face++])
        for (size_t i = 0, size = net->sizes.items[face]; i < size; i++) {
            uint64_t a = net->corners.items[first + i], b = net->corners.items[first + (i + 1) % size];
            MapEntry *entry = map_insert(&seen, a < b ? a << 32 | b : b << 32 | a);
            if (!entry->number) {
                array_push(&net->edges, (Edge){(uint32_t)a, (uint32_t)b});
                entry->number = net->edges.count;
            }
            net->corner_edges[first + i] = (uint32_t)entry->number - 1;
        }
    map_free(&seen);
}

// The half of an edge that touches `point`, as an edge of the next level.
static uint32_t half_edge(const Net *net, uint32_t edge, uint32_t point) {
    return 2 * edge + (net->edges.items[edge].from != point);
}

// The next level has the old points, then one for each edge, then one for each face. Its edges are the halves of the
// old ones, then a spoke for each old corner. Each old corner becomes a quadrilateral.
static Net net_refined(const Net *net) {
    uint32_t edge_points = (uint32_t)net->point_count, face_points = edge_points + (uint32_t)net->edges.count;
    uint32_t spokes = 2 * (uint32_t)net->edges.count;
    Net fine = {.point_count = face_points + net->sizes.count,
                .corner_edges = mem_alloc(4 * net->corners.count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < net->edges.count; i++) {
        array_push(&fine.edges, (Edge){net->edges.items[i].from, edge_points + i});
        array_push(&fine.edges, (Edge){net->edges.items[i].to, edge_points + i});
    }
    for (uint32_t face = 0, first = 0; face < net->sizes.count; first += net->sizes.items[face++])
        for (uint32_t end = first + net->sizes.items[face], before = end - 1, at = first; at < end; before = at++) {
            uint32_t point = net->corners.items[at], out = net->corner_edges[at], in = net->corner_edges[before];
            const uint32_t corners[] = {point, edge_points + out, face_points + face, edge_points + in};
            const uint32_t edges[] = {half_edge(net, out, point), spokes + at, spokes + before,
                                      half_edge(net, in, point)};
            array_push(&fine.edges, (Edge){corners[1], corners[2]});
            array_push(&fine.sizes, 4);
            for (int i = 0; i < 4; i++) {
                fine.corner_edges[fine.corners.count] = edges[i];
                array_push(&fine.corners, corners[i]);
            }
        }
    return fine;
}

// What lies round an old point.
typedef struct {
    Float3 faces, neighbours, border_neighbours; // sums
    uint32_t face_count, edge_count, border_count;
} Star;

static Float3 moved_point(Float3 point, const Star *star) {
    if (star->border_count == 2 && star->face_count > 1)
        return float3_step(float3_scale(point, 0.75f), star->border_neighbours, 0.125f);
    if (star->border_count || star->edge_count < 2) return point;
    float valence = (float)star->edge_count;
    Float3 around = float3_step(float3_scale(star->neighbours, 1 / valence), star->faces, 1 / (float)star->face_count);
    return float3_step(point, float3_step(around, point, -2), 1 / valence);
}

static void add_neighbour(Star *star, Float3 neighbour, bool is_border) {
    star->neighbours = float3_add(star->neighbours, neighbour);
    star->edge_count++;
    if (!is_border) return;
    star->border_neighbours = float3_add(star->border_neighbours, neighbour);
    star->border_count++;
}

// From a value for each point of the net to one for each point of the next level, and a spare.
static Float3 *refined_values(const Net *net, const Float3 *values) {
    Float3 *fine = mem_zeroed(net->point_count + net->edges.count + net->sizes.count + 1, sizeof *fine);
    Float3 *on_edges = fine + net->point_count, *on_faces = on_edges + net->edges.count;
    Star *stars = mem_zeroed(net->point_count, sizeof *stars);
    uint32_t *faces_at_edge = mem_zeroed(net->edges.count, sizeof *faces_at_edge);
    for (size_t face = 0, first = 0; face < net->sizes.count; first += net->sizes.items[face++]) {
        size_t end = first + net->sizes.items[face];
        Float3 sum = {0, 0, 0};
        for (size_t i = first; i < end; i++) sum = float3_add(sum, values[net->corners.items[i]]);
        on_faces[face] = float3_scale(sum, 1 / (float)(end - first));
        for (size_t i = first; i < end; i++) {
            Star *star = &stars[net->corners.items[i]];
            star->faces = float3_add(star->faces, on_faces[face]);
            star->face_count++;
            on_edges[net->corner_edges[i]] = float3_add(on_edges[net->corner_edges[i]], on_faces[face]);
            faces_at_edge[net->corner_edges[i]]++;
        }
    }
    for (size_t i = 0; i < net->edges.count; i++) {
        Edge edge = net->edges.items[i];
        bool is_border = faces_at_edge[i] != 2;
        Float3 ends = float3_add(values[edge.from], values[edge.to]);
        on_edges[i] = is_border ? float3_scale(ends, 0.5f) : float3_scale(float3_add(ends, on_edges[i]), 0.25f);
        add_neighbour(&stars[edge.from], values[edge.to], is_border);
        add_neighbour(&stars[edge.to], values[edge.from], is_border);
    }
    for (size_t i = 0; i < net->point_count; i++) fine[i] = moved_point(values[i], &stars[i]);
    free(stars);
    free(faces_at_edge);
    return fine;
}

// With no points. Quadrilaterals are always cut the same way, so that a moving cage keeps its triangles.
static Mesh *mesh_of_quadrilaterals(const Net *net) {
    enum { MIDDLE_EDGE = 2 };
    Mesh *mesh = mesh_create(0, 2 * net->sizes.count);
    free(mesh->points);
    mesh->point_count = net->point_count;
    mesh->inner_edges = mem_alloc(mesh->triangle_count, sizeof *mesh->inner_edges);
    for (size_t i = 0; i < net->sizes.count; i++) {
        const uint32_t *corners = &net->corners.items[4 * i];
        mesh->triangles[2 * i] = (Triangle){{corners[1], corners[2], corners[0]}};
        mesh->triangles[2 * i + 1] = (Triangle){{corners[3], corners[0], corners[2]}};
        mesh->inner_edges[2 * i] = MIDDLE_EDGE;
        mesh->inner_edges[2 * i + 1] = MIDDLE_EDGE | SAME_FACET;
    }
    return mesh;
}

// NULL for NULL.
static Float3 *widened(const Float2 *uvs, size_t count) {
    Float3 *wide = uvs ? mem_alloc(count, sizeof *wide) : NULL;
    for (size_t i = 0; wide && i < count; i++) wide[i] = (Float3){uvs[i].x, uvs[i].y, 0};
    return wide;
}

// Frees `wide`. NULL for NULL.
static Float2 *narrowed(Float3 *wide, size_t count) {
    Float2 *uvs = wide ? mem_alloc(count, sizeof *uvs) : NULL;
    for (size_t i = 0; uvs && i < count; i++) uvs[i] = (Float2){wide[i].x, wide[i].y};
    free(wide);
    return uvs;
}

double mesh_subdivided_triangles(const Mesh *cage, int levels) {
    Net net = net_of_facets(cage);
    double triangles = 2 * (double)net.corners.count * pow(4, levels - 1);
    net_free(&net);
    return triangles;
}

Mesh *mesh_subdivide(const Mesh *cage, int levels) {
    enum { POINTS, COLORS, REST, UVS, CHANNEL_COUNT };
    Float3 *channels[CHANNEL_COUNT] = {cage->points, cage->colors, cage->rest, widened(cage->uvs, cage->point_count)};
    Net net = net_of_facets(cage);
    find_edges(&net);
    for (int level = 0; level < levels; level++) {
        for (int i = 0; i < CHANNEL_COUNT; i++) {
            Float3 *coarse = channels[i];
            if (coarse) channels[i] = refined_values(&net, coarse);
            if (level > 0 || i == UVS) free(coarse);
        }
        Net fine = net_refined(&net);
        net_free(&net);
        net = fine;
    }
    Mesh *mesh = mesh_of_quadrilaterals(&net);
    net_free(&net);
    mesh->points = channels[POINTS];
    mesh->colors = channels[COLORS];
    mesh->rest = channels[REST];
    mesh->uvs = narrowed(channels[UVS], mesh->point_count);
    mesh_smooth(mesh);
    return mesh;
}
