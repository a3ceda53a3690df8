#include "runtime/render/cards.h"

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/render/cutouts.h"
#include "runtime/render/warp.h"

enum {
    CELLS = 6, // along each side of a card's mesh
    GRID = CELLS + 1,
    RAYS_PER_TEXEL = 4,
    MARGIN = 1, // texels around a picture that repeat its edge, so that filtering never reaches the next
};

static const double THIN = 1e-4;            // of the box's diagonal: a side this short has no extent
static const float GLASS_COVERAGE = 0.25f;  // cards cannot refract, so glass is mostly clear
static const float GRAZING = 0.45f;         // a cosine: surface at more of a slant is left to another axis
static const float NEARBY = 0.15f;          // of a slab's thickness
static const double GOLDEN = 0.61803398875; // its multiples spread evenly over 0..1

// Weighted sums over the hits near a point of a card's mesh.
typedef struct {
    double weight, depth;
    Vec3 normal;
} CardPoint;

typedef struct {
    Affine frame; // from the unit cube to the slab; the card's front faces the cube's +Z
    CardPoint grid[GRID][GRID];
    bool is_used[CELLS][CELLS];
    double sums[CHANNEL_COUNT], hits, unlit_hits;
} Card;

typedef struct {
    const Sitter *sitter;
    Cards *result;
    Card *cards;
} Bakery;

// One thread's work on one side of one card.
typedef struct {
    const Bakery *bakery;
    size_t index;
    bool is_back;
    Points points, light_points;
    Shaders shaders;
    Float3s origins, directions;
    Floats reach, thresholds, shares;
    Floats openness; // by lane of `points`
    Hit hits[BATCH];
} Shoot;

static CardTexel *texel_at(const Shoot *shoot, int x, int y) {
    const Cards *cards = shoot->bakery->result;
    size_t tile = (size_t)cards->width / 2;
    return &cards->atlas[(shoot->index * tile + (size_t)(y + MARGIN)) * 2 * tile + shoot->is_back * tile +
                         (size_t)(x + MARGIN)];
}

// Where a ray crosses the card, from 0 to 1. A texel's rays are a turned grid, in which no two share a row or a column.
static Vec3 ray_place(size_t ray, int resolution) {
    static const double offsets[RAYS_PER_TEXEL][2] = {{0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};
    size_t texel = ray / RAYS_PER_TEXEL, column = texel % (size_t)resolution, row = texel / (size_t)resolution;
    const double *offset = offsets[ray % RAYS_PER_TEXEL];
    return (Vec3){((double)column + offset[0]) / resolution, ((double)row + offset[1]) / resolution, 0};
}

static void bend_towards(Card *card, Vec3 place, Vec3 normal) {
    int column = (int)(place.x * CELLS), row = (int)(place.y * CELLS);
    card->is_used[row][column] = true;
    if (vec3_dot(normal, card->frame.z) < 0) normal = vec3_scale(normal, -1);
    // Each point of the mesh is drawn to the hit's tangent plane. The hit's own depth would flatten every slope.
    double rise = vec3_dot(normal, card->frame.z);
    double across = vec3_dot(normal, card->frame.x) / rise, up = vec3_dot(normal, card->frame.y) / rise;
    for (int y = row; y <= row + 1; y++) {
        for (int x = column; x <= column + 1; x++) {
            double nearness = (1 - fabs(place.x * CELLS - x)) * (1 - fabs(place.y * CELLS - y));
            double weight = nearness * nearness;
            double depth = place.z + across * (place.x - (double)x / CELLS) + up * (place.y - (double)y / CELLS);
            CardPoint *sums = &card->grid[y][x];
            *sums = (CardPoint){sums->weight + weight, sums->depth + weight * depth,
                                vec3_step(sums->normal, normal, weight)};
        }
    }
}

static void record_hit(Shoot *shoot, size_t lane, size_t ray, float distance) {
    const Points *points = &shoot->points;
    if (fabsf(float3_dot(get3(&points->normal, lane), get3(&points->view, lane))) < GRAZING) return;
    Card *card = &shoot->bakery->cards[shoot->index];
    int resolution = shoot->bakery->sitter->resolution;
    Vec3 place = ray_place(ray, resolution);
    double travel = distance / vec3_length(card->frame.z);
    place.z = shoot->is_back ? travel : 1 - travel;
    bend_towards(card, place, to_vec3(get3(&points->normal, lane)));

    float weight = mix(1, GLASS_COVERAGE, points->channels[CHANNEL_TRANSMISSION].at[lane]) / RAYS_PER_TEXEL;
    Float3 own = points_channel3(points, CHANNEL_COLOR, lane);
    Float3 inherited = float3_sub(points_channel3(&shoot->light_points, CHANNEL_COLOR, lane), own);
    // What hides the light bounces some of it back, and is taken to be of the same colour.
    float bounced = saturate(average(float3_step(own, inherited, 0.5f)));
    float shading = points->materials[lane]->unlit ? 1 : mix(bounced, 1, shoot->openness.at[lane]);
    CardTexel *texel = texel_at(shoot, (int)(place.x * resolution), (int)(place.y * resolution));
    texel->own = float3_step(texel->own, own, weight * shading);
    texel->inherited = float3_step(texel->inherited, inherited, weight * shading);
    texel->emission = float3_step(texel->emission, points_channel3(&shoot->light_points, CHANNEL_EMISSION, lane),
                                  weight * points->front.at[lane]);
    texel->coverage += weight;
    for (int channel = 0; channel < CHANNEL_OPACITY; channel++)
        card->sums[channel] += points->channels[channel].at[lane];
    card->hits++;
    card->unlit_hits += points->materials[lane]->unlit;
}

static void shade(Shoot *shoot, Points *points, const Snapshot *snapshot, const Rays *rays, const uint32_t *order,
                  size_t count) {
    for (size_t i = 0; i < count; i++) set3(&points->view, i, float3_scale(get3(&shoot->directions, 0), -1));
    points_locate(points, snapshot, rays, shoot->hits, order, count);
    points_shade(points, &shoot->shaders);
}

// Cards shade each other, but the small parts on one card cannot, so that is baked: a diffuse ray from each point
// either meets something nearby or does not. Uses `light_points` as working memory.
static void find_openness(Shoot *shoot, size_t first, const uint32_t *order) {
    const Points *points = &shoot->points;
    const Affine *frame = &shoot->bakery->cards[shoot->index].frame;
    float thickness = (float)vec3_length(frame->z);
    Float3s origins, directions;
    Floats reach;
    for (size_t i = 0; i < points->count; i++) {
        uint64_t bits = hash_mix(shoot->index, first + order[i]);
        float side = 2 * points->front.at[i] - 1;
        Float3 outside = float3_scale(get3(&points->facet, i), side);
        Float2 chance = {(float)(bits & 0xffff) / 0x10000, (float)(bits >> 48) / 0x10000};
        set3(&origins, i, float3_step(get3(&points->world, i), outside, points->clearance.at[i]));
        set3(&directions, i, basis_to_world(basis_about(outside), warp_cosine(chance)));
        reach.at[i] = NEARBY * thickness;
    }
    uint64_t traced = 0;
    Caster caster = {.snapshot = shoot->bakery->sitter->dark,
                     .shaders = &shoot->shaders,
                     .points = &shoot->light_points,
                     .rays = &traced};
    cutouts_transmittance(caster, &(Rays){COLUMNS(origins), COLUMNS(directions), reach.at, NULL}, points->count,
                          shoot->openness.at);
}

static void cast_batch(Shoot *shoot, size_t first, size_t count) {
    const Sitter *sitter = shoot->bakery->sitter;
    const Affine *frame = &shoot->bakery->cards[shoot->index].frame;
    Float3 direction = to_float3(vec3_scale(vec3_normalize(frame->z), shoot->is_back ? 1 : -1));
    for (size_t i = 0; i < count; i++) {
        Vec3 place = ray_place(first + i, sitter->resolution);
        place.z = !shoot->is_back;
        set3(&shoot->origins, i, to_float3(affine_point(frame, place)));
        set3(&shoot->directions, i, direction);
        shoot->reach.at[i] = (float)vec3_length(frame->z);
        shoot->thresholds.at[i] = (float)fmod((double)(first + i) * GOLDEN, 1);
    }
    Rays rays = {COLUMNS(shoot->origins), COLUMNS(shoot->directions), shoot->reach.at, NULL};
    uint64_t traced = 0;
    world_intersect(&sitter->dark->world, &rays, count, true, shoot->hits);
    cutouts_pass(
        (Caster){.snapshot = sitter->dark, .shaders = &shoot->shaders, .points = &shoot->points, .rays = &traced},
        &rays, shoot->thresholds.at, count, shoot->hits, shoot->shares.at);
    uint32_t order[BATCH];
    size_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (shoot->hits[i].look != NO_HIT) order[hit_count++] = i;
    if (!hit_count) return;
    shade(shoot, &shoot->points, sitter->dark, &rays, order, hit_count);
    find_openness(shoot, first, order);
    shade(shoot, &shoot->light_points, sitter->light, &rays, order, hit_count);
    for (size_t i = 0; i < hit_count; i++) record_hit(shoot, i, first + order[i], shoot->hits[order[i]].distance);
}

// Turns the sums into means, and fills the margin.
static void finish_picture(const Shoot *shoot) {
    int last = shoot->bakery->sitter->resolution - 1;
    for (int y = 0; y <= last; y++) {
        for (int x = 0; x <= last; x++) {
            CardTexel *texel = texel_at(shoot, x, y);
            float scale = ratio(1, texel->coverage);
            *texel = (CardTexel){float3_scale(texel->own, scale), float3_scale(texel->inherited, scale),
                                 float3_scale(texel->emission, scale), texel->coverage};
        }
        *texel_at(shoot, -1, y) = *texel_at(shoot, 0, y);
        *texel_at(shoot, last + 1, y) = *texel_at(shoot, last, y);
    }
    for (int x = -1; x <= last + 1; x++) {
        *texel_at(shoot, x, -1) = *texel_at(shoot, x, 0);
        *texel_at(shoot, x, last + 1) = *texel_at(shoot, x, last);
    }
}

static void bake_card(void *context, size_t index, int thread) {
    (void)thread;
    Shoot shoot = {.bakery = context, .index = index, .shaders.scratch = tape_scratch_create()};
    size_t resolution = (size_t)shoot.bakery->sitter->resolution, rays = resolution * resolution * RAYS_PER_TEXEL;
    for (int side = 0; side < 2; side++) {
        shoot.is_back = side;
        for (size_t first = 0; first < rays; first += BATCH) cast_batch(&shoot, first, next_batch(rays - first));
        finish_picture(&shoot);
    }
    tape_scratch_destroy(shoot.shaders.scratch);
}

// Gives how many cards there are. A flat box has one.
static size_t cut_slabs(const Sitter *sitter, Card *cards) {
    Vec3 size = vec3_sub(sitter->bounds.max, sitter->bounds.min);
    const Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const double sides[3] = {size.x, size.y, size.z}, least = THIN * vec3_length(size);
    size_t count = 0;
    for (int z = 0; z < 3; z++) {
        int x = (z + 1) % 3, y = (z + 2) % 3, layers = sides[z] > least ? sitter->layers : 1;
        if (sides[x] <= least || sides[y] <= least) continue;
        // The slabs reach past the box, so that its faces lie inside them.
        double thickness = (sides[z] + 2 * least) / layers;
        for (int i = 0; i < layers; i++)
            cards[count++].frame =
                (Affine){vec3_scale(axes[x], sides[x]), vec3_scale(axes[y], sides[y]), vec3_scale(axes[z], thickness),
                         vec3_step(sitter->bounds.min, axes[z], i * thickness - least)};
    }
    return count;
}

// The mesh has room. Each point is added when a cell first needs it.
static void add_card(const Bakery *bakery, size_t index, Mesh *mesh) {
    const Card *card = &bakery->cards[index];
    const Cards *result = bakery->result;
    double resolution = bakery->sitter->resolution, tile = resolution + 2 * MARGIN;
    uint32_t numbers[GRID][GRID] = {{0}}; // one more than the point's index
    for (int cell = 0; cell < CELLS * CELLS; cell++) {
        if (!card->is_used[cell / CELLS][cell % CELLS]) continue;
        uint32_t corners[4];
        for (int i = 0; i < 4; i++) {
            int x = cell % CELLS + i % 2, y = cell / CELLS + i / 2;
            if (!numbers[y][x]) {
                const CardPoint *sums = &card->grid[y][x];
                Vec3 place = {(double)x / CELLS, (double)y / CELLS,
                              sums->weight > 0 ? sums->depth / sums->weight : 0.5};
                size_t point = mesh->point_count++;
                const Bounds *box = &bakery->sitter->bounds;
                mesh->points[point] =
                    to_float3(vec3_min(vec3_max(affine_point(&card->frame, place), box->min), box->max));
                mesh->normals[point] =
                    to_float3(vec3_normalize(vec3_length(sums->normal) > 0 ? sums->normal : card->frame.z));
                mesh->uvs[point] =
                    (Float2){(float)((MARGIN + place.x * resolution) / result->width),
                             (float)(((double)index * tile + MARGIN + place.y * resolution) / result->height)};
                numbers[y][x] = (uint32_t)point + 1;
            }
            corners[i] = numbers[y][x] - 1;
        }
        mesh->triangles[mesh->triangle_count++] = (Triangle){{corners[0], corners[1], corners[3]}};
        mesh->triangles[mesh->triangle_count++] = (Triangle){{corners[0], corners[3], corners[2]}};
    }
}

static Mesh *join_cards(const Bakery *bakery, size_t count) {
    Mesh *mesh = mesh_create(count * GRID * GRID, count * CELLS * CELLS * 2);
    mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);
    mesh->uvs = mem_alloc(mesh->point_count, sizeof *mesh->uvs);
    mesh->point_count = mesh->triangle_count = 0;
    for (size_t i = 0; i < count; i++) add_card(bakery, i, mesh);
    return mesh;
}

double cards_most_texels(int resolution, int layers) {
    double tile = resolution + 2 * MARGIN;
    return 2 * tile * 3 * layers * tile;
}

Cards cards_bake(Pool *pool, const Sitter *sitter) {
    Cards result = {0};
    Bakery bakery = {sitter, &result, mem_zeroed(3 * (size_t)sitter->layers, sizeof(Card))};
    size_t count = cut_slabs(sitter, bakery.cards);
    int tile = sitter->resolution + 2 * MARGIN;
    result.width = 2 * tile;
    result.height = (int)count * tile;
    result.atlas = mem_zeroed((size_t)result.width * (size_t)result.height, sizeof *result.atlas);
    pool_run(pool, count, bake_card, &bakery);

    double hits = 0, unlit_hits = 0;
    for (size_t i = 0; i < count; i++) {
        hits += bakery.cards[i].hits;
        unlit_hits += bakery.cards[i].unlit_hits;
    }
    for (size_t i = 0; hits > 0 && i < count; i++)
        for (int c = 0; c < CHANNEL_COUNT; c++) result.means[c] += (float)(bakery.cards[i].sums[c] / hits);
    result.is_unlit = 2 * unlit_hits > hits;
    if (hits > 0) result.mesh = join_cards(&bakery, count);
    free(bakery.cards);
    return result;
}
