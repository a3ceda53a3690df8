// Random places on a surface, by area and density, and no closer than a spacing. The same at any thread count.
#pragma once

#include "lang/base/array.h"
#include "runtime/geometry/field.h"
#include "runtime/geometry/mesh.h"

// A place that stays with its triangle when the mesh moves.
typedef struct {
    uint32_t triangle;
    float u, v; // the weights of the second and third corners
} Site;

typedef ARRAY(Site) Sites;

typedef struct {
    const Mesh *mesh; // with normals
    size_t count;
    double spacing; // in a straight line; may be 0
    Shader density; // one output, of @pos and @normal, which counts as 0 where it is negative; or no tape, for even
    uint64_t seed;
} Scattering;

typedef enum { SCATTER_DONE, SCATTER_NO_AREA, SCATTER_NO_DENSITY, SCATTER_NOT_FINITE } ScatterResult;

// Fills an empty array with `count` sites, or with fewer once the spacing leaves hardly any room.
ScatterResult scatter_sites(Pool *pool, const Scattering *scattering, Sites *sites);
Float3 site_position(const Mesh *mesh, Site site);
Float3 site_normal(const Mesh *mesh, Site site);
