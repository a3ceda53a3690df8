// Heat that spreads over a mesh: each point is drawn towards its neighbours' temperature, and towards one of its own.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/mesh.h"

typedef struct {
    uint32_t point;
    float conductance;
} HeatLink;

// Owns its arrays.
typedef struct {
    size_t count;
    uint32_t *starts; // point i has the links from starts[i] up to starts[i + 1]
    HeatLink *links;
    double *areas; // the share of the surface at each point
} HeatGraph;

typedef struct {
    uint32_t point;
    float temperature;
} Warmth;

typedef ARRAY(Warmth) Warmths;

HeatGraph heat_graph_create(const Mesh *mesh);
void heat_graph_free(HeatGraph *graph);

// Solves rate² (t - own) = the Laplacian of t, where `rates` says, by point, how quickly a difference dies away with
// distance. `sources` lists the points whose own temperature is not 0, each once; they have an area and a rate.
// Gives the points near enough to be warmed, for array_free. Safe on any thread.
Warmths heat_spread(const HeatGraph *graph, const Float3 *points, const float *rates, const Warmths *sources);
