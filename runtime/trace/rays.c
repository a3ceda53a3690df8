#include "runtime/trace/rays.h"

#include "runtime/trace/layer.h"

// `moments` is NULL in a layer that stands still.
static struct RTCRay ray_of(const Block *block, const float *moments, size_t i) {
    struct RTCRay ray = embree_ray(block_origin(block, i), block_direction(block, i), block->reach[i]);
    if (moments) ray.time = moments[i];
    return ray;
}

// Fills and returns `moments`, or returns NULL if the layer has no use for them.
static const float *load_moments(const Layer *layer, const Rays *rays, size_t first, size_t count, float *moments) {
    if (!layer->hierarchy.movers.count) return NULL;
    for (size_t i = 0; i < count; i++) moments[i] = rays->moment ? moment_inside(rays->moment[first + i]) : 0.5f;
    return moments;
}

static const Copy *copy_of(const Hierarchy *hierarchy, unsigned index) {
    if (index == RTC_INVALID_GEOMETRY_ID) return NULL;
    return hierarchy->movers.count ? &hierarchy->movers.items[index].copy : &hierarchy->copies.items[index];
}

static void intersect_sweep(const Layer *layer, uint32_t layer_index, Block *block, size_t count, Hit *restrict hits) {
    if (!layer->sweep.targets.count) return;
    sweep_block(&layer->sweep, block);
    uint8_t hitters[BLOCK_RAYS];
    size_t hit_count = 0;
    for (size_t i = 0; i < count; i++) {
        hitters[hit_count] = (uint8_t)i;
        hit_count += block->target[i] != NO_HIT;
    }
    for (size_t k = 0; k < hit_count; k++) {
        size_t i = hitters[k];
        const Target *target = &layer->sweep.targets.items[block->target[i]];
        Float3 from = float3_sub(block_origin(block, i), target->corner);
        Float3 offset = float3_step(from, block_direction(block, i), block->reach[i]);
        float u = float3_dot(offset, target->to_u), v = float3_dot(offset, target->to_v);
        // The second triangle of a pair counts from the opposite corner. A branch here would be a coin toss.
        int is_second = target->is_pair & (u + v > 1);
        Hit *hit = &hits[i];
        *hit = target->hit;
        hit->layer = layer_index;
        hit->triangle = target->hit.triangle + (uint32_t)is_second;
        hit->u = fabsf((float)is_second - u);
        hit->v = fabsf((float)is_second - v);
        hit->distance = block->reach[i];
        hit->facing = offset;
    }
}

static Hit hit_from_embree(const Hierarchy *hierarchy, uint32_t layer_index, const struct RTCRayHit *query) {
    const struct RTCHit *found = &query->hit;
    const Copy *copy = copy_of(hierarchy, found->instID[0]);
    const Piece *piece = hierarchy_piece_of(copy ? copy->hierarchy : hierarchy, found);
    return (Hit){.look = copy ? copy->first_look + piece->part : piece->look,
                 .layer = layer_index,
                 .instance = copy ? copy->instance : piece->instance,
                 .part = piece->part,
                 .triangle = piece->mesh || piece_has_knots(piece) ? found->primID : 0,
                 .u = found->u,
                 .v = found->v,
                 .distance = query->ray.tfar,
                 .facing = {found->Ng_x, found->Ng_y, found->Ng_z},
                 .moment = query->ray.time,
                 .piece = piece,
                 .copy = copy};
}

static void intersect_hierarchy(const Layer *layer, uint32_t layer_index, Block *block, const float *moments,
                                size_t count, Hit *hits) {
    const Hierarchy *hierarchy = &layer->hierarchy;
    if (!hierarchy->scene) return;
    block_test_bounds(block, &hierarchy->bounds);
    for (size_t i = 0; i < count; i++) {
        if (!block->enters[i]) continue;
        struct RTCRayHit query;
        query.ray = ray_of(block, moments, i);
        if (!embree_intersect(hierarchy->scene, &query)) continue;
        hits[i] = hit_from_embree(hierarchy, layer_index, &query);
        block->reach[i] = query.ray.tfar;
    }
}

static void intersect_moving_planes(const Layer *layer, uint32_t layer_index, Block *block, const float *moments,
                                    size_t count, Hit *hits) {
    for (size_t k = 0; k < layer->planes.count; k++) {
        MovingPlane plane = layer->planes.items[k];
        const Mover *mover = &layer->hierarchy.movers.items[plane.mover];
        for (size_t i = 0; i < count; i++) {
            struct RTCRay ray = ray_of(block, moments, i);
            float distance = mover_meet_plane(mover, plane.part, &ray);
            if (!(distance < ray.tfar)) continue;
            block->reach[i] = distance;
            hits[i] = (Hit){mover->copy.first_look + plane.part,
                            layer_index,
                            plane.mover,
                            plane.part,
                            .distance = distance,
                            .moment = ray.time,
                            .piece = &mover->copy.hierarchy->pieces.items[plane.part],
                            .copy = &mover->copy};
        }
    }
}

static size_t block_size(size_t first, size_t count) { return count - first < BLOCK_RAYS ? count - first : BLOCK_RAYS; }

// Sweeps come first in both calls: they are cheap, and leave Embree fewer and shorter rays.

void world_intersect(const World *world, const Rays *rays, size_t count, bool coherent, Hit *hits) {
    (void)coherent;
    Block block;
    float room[BLOCK_RAYS];
    uint32_t layers = (uint32_t)world->layer_count;
    for (size_t first = 0; first < count; first += BLOCK_RAYS) {
        size_t size = block_size(first, count);
        block_load(&block, rays, first, size);
        for (size_t i = 0; i < size; i++) hits[first + i].look = NO_HIT;
        for (uint32_t i = 0; i < layers; i++) intersect_sweep(world->layers[i], i, &block, size, hits + first);
        for (uint32_t i = 0; i < layers; i++) {
            const float *moments = load_moments(world->layers[i], rays, first, size, room);
            intersect_moving_planes(world->layers[i], i, &block, moments, size, hits + first);
            intersect_hierarchy(world->layers[i], i, &block, moments, size, hits + first);
        }
    }
}

static void occlude_by_sweep(const Layer *layer, Block *block, size_t count, bool *blocked) {
    if (!layer->sweep.targets.count) return;
    sweep_block(&layer->sweep, block);
    for (size_t i = 0; i < count; i++) blocked[i] |= block->target[i] != NO_HIT;
}

static void occlude_by_moving_planes(const Layer *layer, const Block *block, const float *moments, size_t count,
                                     bool *blocked) {
    for (size_t k = 0; k < layer->planes.count; k++) {
        MovingPlane plane = layer->planes.items[k];
        for (size_t i = 0; i < count; i++) {
            struct RTCRay ray = ray_of(block, moments, i);
            blocked[i] |= mover_meet_plane(&layer->hierarchy.movers.items[plane.mover], plane.part, &ray) < ray.tfar;
        }
    }
}

static void occlude_by_hierarchy(const Layer *layer, Block *block, const float *moments, size_t count, bool *blocked) {
    if (!layer->hierarchy.scene) return;
    block_test_bounds(block, &layer->hierarchy.bounds);
    for (size_t i = 0; i < count; i++) {
        if (!block->enters[i] || blocked[i]) continue;
        struct RTCRay ray = ray_of(block, moments, i);
        blocked[i] = embree_occluded(layer->hierarchy.scene, &ray);
    }
}

void world_occluded(const World *world, const Rays *rays, size_t count, bool coherent, bool *blocked) {
    (void)coherent;
    Block block;
    float room[BLOCK_RAYS];
    for (size_t i = 0; i < count; i++) blocked[i] = false;
    for (size_t first = 0; first < count; first += BLOCK_RAYS) {
        size_t size = block_size(first, count);
        block_load(&block, rays, first, size);
        for (int i = 0; i < world->layer_count; i++) occlude_by_sweep(world->layers[i], &block, size, blocked + first);
        for (int i = 0; i < world->layer_count; i++) {
            const float *moments = load_moments(world->layers[i], rays, first, size, room);
            occlude_by_moving_planes(world->layers[i], &block, moments, size, blocked + first);
            occlude_by_hierarchy(world->layers[i], &block, moments, size, blocked + first);
        }
    }
}

Hit world_point(const World *world, uint32_t layer_index, uint32_t instance, uint32_t part, uint32_t triangle, float u,
                float v, Float3 on_sphere) {
    static const Piece nothing = {.type = PIECE_NOTHING};
    const Layer *layer = world->layers[layer_index];
    bool moves = layer_moves(layer);
    Slot slot = moves ? (Slot){instance, NO_HIT} : layer->slots[instance];
    const Copy *copy = slot.copy == NO_HIT ? NULL : copy_of(&layer->hierarchy, slot.copy);
    const Piece *piece = &nothing;
    if (copy) piece = &copy->hierarchy->pieces.items[part];
    if (slot.first_piece != NO_HIT) piece = &layer->hierarchy.pieces.items[slot.first_piece + part];
    Float3 facing = piece->type == PIECE_BALL ? placement_vector(&piece->placement, on_sphere) : on_sphere;
    uint32_t look = layer->instances[instance].first_look + part;
    return (Hit){look, layer_index, instance, part, triangle, u, v, INFINITY, facing, moves ? 0.5f : 0, piece, copy};
}

void hit_vitals(const Hit *hit, Vitals *vitals) {
    if (hit->piece->type != PIECE_CLOUD) return;
    const Vitals *all = hit->piece->curves->vitals;
    if (all)
        *vitals = all[hit->triangle];
    else
        vitals->index = (float)hit->triangle;
}
