// The surface is cut into zones, each with a ceiling on its density. Darts are thrown at the zones by area times
// ceiling, kept by the density where they land over that ceiling, and dropped if they crowd an earlier one.
#include "runtime/geometry/scatter.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"

#include <float.h>

enum {
    FIRST_ROUND = 1 << 10, // darts; each round has twice as many, up to...
    LARGEST_ROUND = 1 << 16,
    DARTS_PER_SITE = 40, // a search ends when this many for each site have been crowded out, and...
    SPARE_DARTS = 1 << 15,
    MISSES_PER_SITE = 1000, // ...or when this many for each have fallen short of the density, and...
    SPARE_MISSES = 1 << 22,
    ZONES = 1 << 13, // before they are cut where the density is high; a larger count then only adds sites
    MOST_CUTS = 24,  // halvings of a zone in one survey
    MOST_SURVEYS = 16,
    PROBES = 4, // in a zone
};

#define HEADROOM 1.1   // over the highest density seen in a zone
#define EXPLORING 0.25 // darts thrown evenly, for each that follows the ceilings, to find what the probes missed
#define SURPRISE 1.05  // growth in the ceilings' total that makes a search start again

// A part of one triangle. Points are weights, as in a Site.
typedef struct {
    uint32_t triangle;
    Float2 corners[3];
    Float2 peak; // where the ceiling was seen
    float ceiling;
    bool is_probed;
    double area;
} Zone;

typedef struct {
    Float3 position;
    uint32_t next; // in its cell, counted from 1
} Kept;

typedef struct {
    uint32_t zones[LARGEST_ROUND];
    Site sites[LARGEST_ROUND];
    Float3 positions[LARGEST_ROUND], normals[LARGEST_ROUND];
    float weights[LARGEST_ROUND];
    double bars[LARGEST_ROUND]; // a dart counts if its weight is over this
    size_t count;
} Round;

typedef struct {
    Pool *pool;
    const Scattering *scattering;
    double area;
    ARRAY(Zone) zones;
    ARRAY(double) odds; // by zone: the sum up to and including it
    double floor;       // added to every ceiling
    Sites *sites;
    ARRAY(Kept) kept; // by site
    Map cells;        // twice the spacing wide, each with its latest site, counted from 1
    uint64_t draws;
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

static Vec3 zone_corner(const Mesh *mesh, const Zone *zone, int i) {
    return to_vec3(site_position(mesh, (Site){zone->triangle, zone->corners[i % 3].x, zone->corners[i % 3].y}));
}

static Site zone_site(const Zone *zone, float u, float v) {
    const Float2 *c = zone->corners;
    return (Site){zone->triangle, c[0].x + u * (c[1].x - c[0].x) + v * (c[2].x - c[0].x),
                  c[0].y + u * (c[1].y - c[0].y) + v * (c[2].y - c[0].y)};
}

static void zone_triangles(Search *search) {
    const Mesh *mesh = search->scattering->mesh;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        Zone zone = {i, {{0, 0}, {1, 0}, {0, 1}}, .ceiling = search->scattering->density.tape ? 0 : 1};
        Vec3 a = zone_corner(mesh, &zone, 0);
        Vec3 across = vec3_cross(vec3_sub(zone_corner(mesh, &zone, 1), a), vec3_sub(zone_corner(mesh, &zone, 2), a));
        search->area += zone.area = vec3_length(across) / 2;
        if (zone.area > 0) array_push(&search->zones, zone);
    }
}

static bool is_left_of(Float2 from, Float2 to, Float2 point) {
    return ((double)to.x - from.x) * (point.y - from.y) > ((double)to.y - from.y) * (point.x - from.x);
}

// Cuts across the longest edge. The half that holds the peak keeps the ceiling.
static void halve_zone(Search *search, size_t index) {
    Zone first = search->zones.items[index];
    int edge = 0;
    double longest = 0;
    for (int i = 0; i < 3; i++) {
        const Mesh *mesh = search->scattering->mesh;
        double length = vec3_length(vec3_sub(zone_corner(mesh, &first, i + 1), zone_corner(mesh, &first, i)));
        if (length > longest) edge = i;
        longest = fmax(longest, length);
    }
    Float2 from = first.corners[edge], to = first.corners[(edge + 1) % 3], apex = first.corners[(edge + 2) % 3];
    Float2 middle = {(from.x + to.x) / 2, (from.y + to.y) / 2};
    first.area /= 2;
    first.is_probed = false;
    Zone second = first;
    first.corners[(edge + 1) % 3] = second.corners[edge] = middle;
    (is_left_of(apex, middle, first.peak) == is_left_of(apex, middle, from) ? &second : &first)->ceiling = 0;
    search->zones.items[index] = first;
    array_push(&search->zones, second);
}

static void add_dart(Search *search, size_t zone, Site site) {
    Round *round = search->round;
    const Scattering *scattering = search->scattering;
    size_t i = round->count++;
    round->zones[i] = (uint32_t)zone;
    round->sites[i] = site;
    round->positions[i] = site_position(scattering->mesh, site);
    round->weights[i] = 1;
    if (scattering->density.tape) round->normals[i] = site_normal(scattering->mesh, site);
}

// Gives the round its weights, and raises the ceilings that they pass. False if one is not finite.
static bool weigh_round(Search *search) {
    Round *round = search->round;
    Shader density = search->scattering->density;
    FieldPoints points = {round->count, .positions = round->positions, .normals = round->normals};
    if (density.tape && field_run(search->pool, density, &points, 1, round->weights) < round->count) return false;
    for (size_t i = 0; i < round->count; i++) {
        Zone *zone = &search->zones.items[round->zones[i]];
        if (round->weights[i] <= zone->ceiling) continue;
        zone->ceiling = round->weights[i];
        zone->peak = (Float2){round->sites[i].u, round->sites[i].v};
    }
    return true;
}

static bool probe_zones(Search *search) {
    static const Float2 probes[PROBES] = {{0.03f, 0.02f}, {0.95f, 0.03f}, {0.02f, 0.95f}, {0.32f, 0.35f}};
    for (size_t i = 0; i < search->zones.count;) {
        for (search->round->count = 0; i < search->zones.count && search->round->count < LARGEST_ROUND; i++) {
            Zone *zone = &search->zones.items[i];
            for (int j = 0; !zone->is_probed && j < PROBES; j++)
                add_dart(search, i, zone_site(zone, probes[j].x, probes[j].y));
            zone->is_probed = true;
        }
        if (!weigh_round(search)) return false;
    }
    return true;
}

static double total_mass(const Search *search) {
    double mass = 0;
    for (size_t i = 0; i < search->zones.count; i++)
        mass += search->zones.items[i].area * search->zones.items[i].ceiling;
    return mass;
}

// Cuts the zones until none has much of the area, or of the density. False if that is not finite somewhere.
static bool survey(Search *search) {
    for (size_t i = 0; i < search->zones.count; i++)
        while (search->zones.items[i].area > 2 * search->area / ZONES) halve_zone(search, i);
    for (int cuts = 0; probe_zones(search); cuts++) {
        size_t count = search->zones.count;
        double most = 8 * total_mass(search) / ZONES;
        for (size_t i = 0; i < count && cuts < MOST_CUTS; i++)
            if (search->zones.items[i].area * search->zones.items[i].ceiling > most) halve_zone(search, i);
        if (search->zones.count == count) return true;
    }
    return false;
}

static double zone_bound(const Search *search, size_t zone) {
    return search->scattering->density.tape ? HEADROOM * search->zones.items[zone].ceiling + search->floor : 1;
}

static void set_odds(Search *search) {
    search->floor = fmax(EXPLORING * total_mass(search) / search->area, FLT_MIN);
    search->odds.count = 0;
    double sum = 0;
    for (size_t i = 0; i < search->zones.count; i++)
        array_push(&search->odds, sum += search->zones.items[i].area * zone_bound(search, i));
}

// In [0, 1).
static double draw(Search *search) {
    return (double)(hash_mix(search->scattering->seed, search->draws++) >> 11) * 0x1p-53;
}

static void throw_dart(Search *search) {
    size_t low = 0, high = search->zones.count - 1;
    double choice = draw(search) * search->odds.items[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (search->odds.items[middle] > choice)
            high = middle;
        else
            low = middle + 1;
    }
    float u = (float)draw(search), v = (float)draw(search);
    const Zone *zone = &search->zones.items[low];
    search->round->bars[search->round->count] = zone_bound(search, low) * draw(search);
    add_dart(search, low, u + v > 1 ? zone_site(zone, 1 - u, 1 - v) : zone_site(zone, u, v));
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

// Starts from no sites, and stops early once the ceilings' total is over `most_mass`. False as weigh_round.
static bool throw_darts(Search *search, double most_mass) {
    Sites *sites = search->sites;
    Round *round = search->round;
    sites->count = search->kept.count = 0;
    map_free(&search->cells);
    size_t wanted = search->scattering->count, misses = 0, hits = 0, size = FIRST_ROUND;
    while (sites->count < wanted && hits < DARTS_PER_SITE * sites->count + SPARE_DARTS &&
           misses < MISSES_PER_SITE * sites->count + SPARE_MISSES && total_mass(search) <= most_mass) {
        set_odds(search);
        for (round->count = 0; round->count < size;) throw_dart(search);
        if (!weigh_round(search)) return false;
        for (size_t i = 0; i < size && sites->count < wanted; i++) {
            bool is_hit = round->weights[i] > round->bars[i];
            if (is_hit) keep_if_clear(search, round->sites[i], (Kept){round->positions[i], 0});
            ++*(is_hit ? &hits : &misses);
        }
        if (size < LARGEST_ROUND) size *= 2;
    }
    return true;
}

static ScatterResult run_search(Search *search) {
    zone_triangles(search);
    if (!(search->area > 0 && isfinite(search->area))) return SCATTER_NO_AREA;
    for (int surveys = 1;; surveys++) {
        if (search->scattering->density.tape && !survey(search)) return SCATTER_NOT_FINITE;
        double most_mass = surveys < MOST_SURVEYS ? SURPRISE * total_mass(search) : INFINITY;
        if (!throw_darts(search, most_mass)) return SCATTER_NOT_FINITE;
        if (total_mass(search) <= most_mass) return search->sites->count ? SCATTER_DONE : SCATTER_NO_DENSITY;
    }
}

ScatterResult scatter_sites(Pool *pool, const Scattering *scattering, Sites *sites) {
    if (!scattering->count) return SCATTER_DONE;
    Search search = {pool, scattering, .sites = sites, .round = mem_alloc(1, sizeof(Round))};
    ScatterResult result = run_search(&search);
    free(search.round);
    array_free(&search.zones);
    array_free(&search.odds);
    array_free(&search.kept);
    map_free(&search.cells);
    return result;
}
