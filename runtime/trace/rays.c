#include "runtime/trace/rays.h"

#include "runtime/trace/layer.h"

static struct RTCRay embree_ray(const Block *block, size_t i) {
    return (struct RTCRay){.org_x = block->origin[0][i],
                           .org_y = block->origin[1][i],
                           .org_z = block->origin[2][i],
                           .dir_x = block->direction[0][i],
                           .dir_y = block->direction[1][i],
                           .dir_z = block->direction[2][i],
                           .tfar = block->reach[i],
                           .mask = UINT32_MAX};
}

// Fills in whose piece was hit.
static inline void identify(Hit *hit, const Layer *layer, uint32_t layer_index, uint32_t copy, uint32_t piece_index) {
    const Piece *piece = &layer_hierarchy(layer, copy)->pieces.items[piece_index];
    hit->layer = layer_index;
    hit->copy = copy;
    hit->piece = piece_index;
    hit->part = piece->part;
    hit->instance = copy == NO_HIT ? piece->instance : layer->copies.items[copy].instance;
    hit->look = copy == NO_HIT ? piece->look : layer->copies.items[copy].first_look + piece->part;
}

static void intersect_sweep(const Layer *layer, uint32_t layer_index, Block *block, size_t count, Hit *hits) {
    if (!layer->sweep.targets.count) return;
    block_sweep(block, &layer->sweep);
    for (size_t i = 0; i < count; i++) {
        if (block->target[i] == NO_HIT) continue;
        const Target *target = &layer->sweep.targets.items[block->target[i]];
        Hit *hit = &hits[i];
        identify(hit, layer, layer_index, NO_HIT, target->piece);
        // The second triangle of a pair counts from the opposite corner. Arithmetic, since a branch would be a coin
        // toss.
        uint32_t is_second = target->is_pair & (block->u[i] + block->v[i] > 1);
        hit->triangle = target->triangle + is_second;
        hit->u = fabsf((float)is_second - block->u[i]);
        hit->v = fabsf((float)is_second - block->v[i]);
        hit->distance = block->reach[i];
    }
}

static void intersect_hierarchy(const Layer *layer, uint32_t layer_index, Block *block, size_t count, Hit *hits) {
    const Hierarchy *hierarchy = &layer->hierarchy;
    if (!hierarchy->scene) return;
    block_test_box(block, &hierarchy->bounds, layer->farthest_origin);
    for (size_t i = 0; i < count; i++) {
        if (!block->enters[i]) continue;
        struct RTCRayHit query = {embree_ray(block, i),
                                  {.geomID = RTC_INVALID_GEOMETRY_ID, .instID = {RTC_INVALID_GEOMETRY_ID}}};
        embree_intersect(hierarchy->scene, &query);
        const struct RTCHit *found = &query.hit;
        if (found->geomID == RTC_INVALID_GEOMETRY_ID) continue;
        bool in_copy = found->instID[0] != RTC_INVALID_GEOMETRY_ID;
        uint32_t copy = in_copy ? found->instID[0] - hierarchy_first_copy_id(hierarchy) : NO_HIT;
        Hit *hit = &hits[i];
        identify(hit, layer, layer_index, copy, hierarchy_piece_of(layer_hierarchy(layer, copy), found));
        hit->triangle = found->geomID >= GEOMETRY_FIRST_MESH ? found->primID : 0;
        hit->u = found->u;
        hit->v = found->v;
        hit->facing = (Float3){found->Ng_x, found->Ng_y, found->Ng_z};
        hit->distance = block->reach[i] = query.ray.tfar;
    }
}

static size_t block_size(size_t first, size_t count) { return count - first < BLOCK_RAYS ? count - first : BLOCK_RAYS; }

// Sweeps come first in both calls: they are cheap, and leave Embree fewer and shorter rays.

void world_intersect(const World *world, const Rays *rays, size_t count, bool coherent, Hit *hits) {
    (void)coherent;
    Block block = {0};
    uint32_t layers = (uint32_t)world->layer_count;
    for (size_t first = 0; first < count; first += BLOCK_RAYS) {
        size_t size = block_size(first, count);
        block_load(&block, rays, first, size);
        for (size_t i = 0; i < size; i++) hits[first + i] = (Hit){.look = NO_HIT, .distance = INFINITY};
        for (uint32_t i = 0; i < layers; i++) intersect_sweep(world->layers[i], i, &block, size, hits + first);
        for (uint32_t i = 0; i < layers; i++) intersect_hierarchy(world->layers[i], i, &block, size, hits + first);
    }
}

static void occlude_by_sweep(const Layer *layer, Block *block, size_t count, bool *blocked) {
    if (!layer->sweep.targets.count) return;
    block_sweep(block, &layer->sweep);
    for (size_t i = 0; i < count; i++) blocked[i] |= block->target[i] != NO_HIT;
}

static void occlude_by_hierarchy(const Layer *layer, Block *block, size_t count, bool *blocked) {
    if (!layer->hierarchy.scene) return;
    block_test_box(block, &layer->hierarchy.bounds, layer->farthest_origin);
    for (size_t i = 0; i < count; i++) {
        if (!block->enters[i] || blocked[i]) continue;
        struct RTCRay ray = embree_ray(block, i);
        embree_occluded(layer->hierarchy.scene, &ray);
        blocked[i] = ray.tfar < 0;
    }
}

void world_occluded(const World *world, const Rays *rays, size_t count, bool coherent, bool *blocked) {
    (void)coherent;
    Block block = {0};
    for (size_t i = 0; i < count; i++) blocked[i] = false;
    for (size_t first = 0; first < count; first += BLOCK_RAYS) {
        size_t size = block_size(first, count);
        block_load(&block, rays, first, size);
        for (int i = 0; i < world->layer_count; i++) occlude_by_sweep(world->layers[i], &block, size, blocked + first);
        for (int i = 0; i < world->layer_count; i++)
            occlude_by_hierarchy(world->layers[i], &block, size, blocked + first);
    }
}

Hit world_point(const World *world, uint32_t layer_index, uint32_t instance, uint32_t part, uint32_t triangle, float u,
                float v, Float3 on_sphere) {
    const Layer *layer = world->layers[layer_index];
    Slot slot = layer->slots[instance];
    uint32_t look = layer->instances[instance].first_look + part;
    uint32_t piece_index = slot.copy != NO_HIT ? part : slot.first_piece != NO_HIT ? slot.first_piece + part : NO_HIT;
    Hit hit = {look, layer_index, instance, part, triangle, u, v, 0, on_sphere, piece_index, slot.copy};
    if (piece_index == NO_HIT) return hit;
    const Piece *piece = &layer_hierarchy(layer, slot.copy)->pieces.items[piece_index];
    if (piece->type == PIECE_BALL) {
        Affine m = placement_affine(&piece->placement);
        hit.facing = to_float3(affine_vector(&m, to_vec3(on_sphere)));
    }
    return hit;
}
