// Darts are thrown evenly, kept in proportion to the density where they land, and dropped if they crowd an earlier one.
// Where that finds too few, because the density is nearly all in a small part, more are thrown near the ones it found.
#include "runtime/geometry/scatter.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"

#include <float.h>

enum {
    FIRST_ROUND = 1 << 12, // darts; each round has twice as many, up to...
    LARGEST_ROUND = 1 << 16,
    DARTS_PER_SITE = 40, // a search ends when it has thrown this many for each site, and...
    SPARE_DARTS = 1 << 16,
    BLIND_DARTS = 1 << 22, // ...or this many, with no site at all
    HOP_SCALES = 12,       // a hop spans its triangle, halved up to this many times
};

#define HEADROOM 1.25f // over the highest density seen, so that a slightly higher one does not start the search again

typedef struct {
    Float3 position;
    float weight;
    uint32_t next; // in its cell, counted from 1
} Kept;

typedef struct {
    Site sites[LARGEST_ROUND];
    Float3 positions[LARGEST_ROUND], normals[LARGEST_ROUND];
    float weights[LARGEST_ROUND];
    float bars[LARGEST_ROUND]; // a dart counts if its weight is over this
    size_t count;
} Round;

typedef struct {
    Pool *pool;
    const Scattering *scattering;
    double *areas; // by triangle: the sum up to and including it
    Sites *sites;
    ARRAY(Kept) kept; // by site
    Map cells;        // twice the spacing wide, each with its latest site, counted from 1
    uint64_t draws;
    float ceiling; // no density seen is higher
    Round *round;
} Search;

static Float3 blend(const Mesh *mesh, const Float3 *values, Site site) {
    const uint32_t *corners = mesh->triangles[site.triangle].corners;
    Vec3 first = to_vec3(values[corners[0]]);
    Vec3 along = vec3_step(first, vec3_sub(to_vec3(values[corners[1]]), first), site.u);
    return to_float3(vec3_step(along, vec3_sub(to_vec3(values[corners[2]]), first), site.v));
}

Float3 site_position(const Mesh *mesh, Site site) { return blend(mesh, mesh->points, site); }

Float3 site_normal(const Mesh *mesh, Site site) { return float3_normalize(blend(mesh, mesh->normals, site)); }

static double *sum_areas(const Mesh *mesh) {
    double *areas = mem_alloc(mesh->triangle_count, sizeof *areas), sum = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]);
        areas[i] = sum += vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(to_vec3(mesh->points[corners[2]]), a))) / 2;
    }
    return areas;
}

// In [0, 1).
static double draw(Search *search) {
    return (double)(hash_mix(search->scattering->seed, search->draws++) >> 11) * 0x1p-53;
}

static Site site_anywhere(Search *search) {
    size_t low = 0, high = search->scattering->mesh->triangle_count - 1;
    double area = draw(search) * search->areas[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (search->areas[middle] > area)
            high = middle;
        else
            low = middle + 1;
    }
    float u = (float)draw(search), v = (float)draw(search);
    return u + v > 1 ? (Site){(uint32_t)low, 1 - u, 1 - v} : (Site){(uint32_t)low, u, v};
}

// A hop is as likely as its reverse, and counts by the ratio of the densities, which keeps their proportions.
static Site site_nearby(Search *search, float *weight) {
    size_t from = (size_t)(draw(search) * (double)search->sites->count);
    Site start = search->sites->items[from], site = start;
    double reach = ldexp(2, -(int)(draw(search) * HOP_SCALES));
    site.u += (float)((draw(search) - 0.5) * reach);
    site.v += (float)((draw(search) - 0.5) * reach);
    bool is_inside = site.u >= 0 && site.v >= 0 && site.u + site.v <= 1;
    *weight = is_inside ? search->kept.items[from].weight : INFINITY;
    return is_inside ? site : start;
}

// False if the density is not finite somewhere.
static bool throw_round(Search *search, size_t count, bool hops) {
    const Scattering *scattering = search->scattering;
    Round *round = search->round;
    round->count = count;
    for (size_t i = 0; i < count; i++) {
        float scale = search->ceiling;
        round->sites[i] = hops ? site_nearby(search, &scale) : site_anywhere(search);
        round->bars[i] = scale * (float)draw(search);
        round->positions[i] = site_position(scattering->mesh, round->sites[i]);
        round->weights[i] = 1;
        if (scattering->density.tape) round->normals[i] = site_normal(scattering->mesh, round->sites[i]);
    }
    FieldPoints points = {count, .positions = round->positions, .normals = round->normals};
    return !scattering->density.tape ||
           field_run(search->pool, scattering->density, &points, 1, round->weights) == count;
}

// Of the cell that is `shift` spacings from a position.
static uint64_t cell_key(Float3 position, double spacing, Vec3 shift) {
    Vec3 at = vec3_scale(vec3_step(to_vec3(position), shift, spacing), 0.5 / spacing);
    const double cell[3] = {floor(at.x) + 0.0, floor(at.y) + 0.0, floor(at.z) + 0.0};
    return hash_bytes(0, cell, sizeof cell);
}

static bool is_cell_clear(const Search *search, uint64_t key, Float3 position) {
    const MapEntry *cell = map_find(&search->cells, key);
    double spacing = search->scattering->spacing;
    for (size_t i = cell ? cell->number : 0; i; i = search->kept.items[i - 1].next) {
        Vec3 gap = vec3_sub(to_vec3(search->kept.items[i - 1].position), to_vec3(position));
        if (vec3_dot(gap, gap) < spacing * spacing) return false;
    }
    return true;
}

static void keep_if_clear(Search *search, Site site, Kept kept) {
    double spacing = search->scattering->spacing;
    if (spacing > 0) {
        uint64_t own = cell_key(kept.position, spacing, (Vec3){0, 0, 0});
        if (!is_cell_clear(search, own, kept.position)) return;
        for (int corner = 0; corner < 8; corner++) {
            Vec3 shift = {corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1};
            uint64_t key = cell_key(kept.position, spacing, shift);
            if (key != own && !is_cell_clear(search, key, kept.position)) return;
        }
        MapEntry *cell = map_insert(&search->cells, own);
        kept.next = (uint32_t)cell->number;
        cell->number = search->kept.count + 1;
    }
    array_push(&search->kept, kept);
    array_push(search->sites, site);
}

// If the round has a density above the ceiling, all that was kept under the old one is dropped.
static bool raise_ceiling(Search *search) {
    float highest = 0;
    for (size_t i = 0; i < search->round->count; i++) highest = fmaxf(highest, search->round->weights[i]);
    if (highest <= search->ceiling) return false;
    search->ceiling = fminf(highest * HEADROOM, FLT_MAX);
    search->sites->count = search->kept.count = search->draws = 0;
    map_free(&search->cells);
    return true;
}

static bool throw_darts(Search *search, bool hops) {
    Sites *sites = search->sites;
    const Round *round = search->round;
    size_t wanted = search->scattering->count, before = sites->count, thrown = 0, size = FIRST_ROUND;
    while (sites->count < wanted &&
           thrown < (sites->count ? DARTS_PER_SITE * (sites->count - before) + SPARE_DARTS : BLIND_DARTS)) {
        if (!throw_round(search, size, hops)) return false;
        if (!hops && raise_ceiling(search)) {
            thrown = 0;
            continue;
        }
        for (size_t i = 0; i < size && sites->count < wanted; i++)
            if (round->weights[i] > round->bars[i])
                keep_if_clear(search, round->sites[i], (Kept){round->positions[i], round->weights[i], 0});
        thrown += size;
        if (size < LARGEST_ROUND) size *= 2;
    }
    return true;
}

static ScatterResult run_search(Search *search) {
    const Scattering *scattering = search->scattering;
    double area = search->areas[scattering->mesh->triangle_count - 1];
    if (!(area > 0 && isfinite(area))) return SCATTER_NO_AREA;
    if (!throw_darts(search, false)) return SCATTER_NOT_FINITE;
    if (!search->sites->count) return SCATTER_NO_DENSITY;
    return !scattering->density.tape || throw_darts(search, true) ? SCATTER_DONE : SCATTER_NOT_FINITE;
}

ScatterResult scatter_sites(Pool *pool, const Scattering *scattering, Sites *sites) {
    if (!scattering->count) return SCATTER_DONE;
    if (!scattering->mesh->triangle_count) return SCATTER_NO_AREA;
    Search search = {pool,
                     scattering,
                     sum_areas(scattering->mesh),
                     sites,
                     .ceiling = scattering->density.tape ? 0 : 1,
                     .round = mem_alloc(1, sizeof(Round))};
    ScatterResult result = run_search(&search);
    free(search.round);
    free(search.areas);
    array_free(&search.kept);
    map_free(&search.cells);
    return result;
}
