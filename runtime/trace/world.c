#include "runtime/trace/world.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "lang/base/pages.h"
#include "runtime/trace/layer.h"

// Merging into world space makes rays faster, and costs time and memory for each triangle of each use.
enum {
    MERGED_ANYWAY = 2048,  // primitives, over all the uses of a prototype
    SMALL_PROTOTYPE = 16,  // primitives
    MERGED_SMALL = 65536,  // primitives, over all the uses of a small prototype
    CHEAPER_THAN_COPY = 2, // spheres
    KEPT_FACETS = 4096,
};

struct Prototype {
    Part *parts;
    size_t part_count, triangle_count, sphere_count, plane_count, curves_count;
    Hierarchy hierarchy; // with a piece for each part
    bool is_built;
    bool moves_parts; // some part's transform is not the identity
};

Prototype *prototype_create(const Part *parts, size_t count) {
    Prototype *prototype = mem_zeroed(1, sizeof *prototype);
    prototype->parts = mem_copy(parts, count, sizeof *parts);
    prototype->part_count = count;
    for (size_t i = 0; i < count; i++) {
        Shape shape = parts[i].shape;
        if (shape.type == SHAPE_MESH) prototype->triangle_count += shape.mesh->triangle_count;
        prototype->moves_parts |= memcmp(&parts[i].transform, &AFFINE_IDENTITY, sizeof(Affine)) != 0;
        prototype->sphere_count += shape.type == SHAPE_SPHERE;
        prototype->curves_count += shape.curves != NULL;
        prototype->plane_count += shape.type == SHAPE_PLANE;
    }
    return prototype;
}

void prototype_destroy(Prototype *prototype) {
    if (!prototype) return;
    hierarchy_release(&prototype->hierarchy);
    free(prototype->parts);
    free(prototype);
}

const Part *prototype_parts(const Prototype *prototype, size_t *count) {
    *count = prototype->part_count;
    return prototype->parts;
}

// Reading a facet is faster than measuring it at each hit, and takes memory. Each use pays for one more.
static void keep_facets(Hierarchy *hierarchy, size_t uses) {
    size_t room = KEPT_FACETS + uses;
    for (size_t i = 0; i < hierarchy->pieces.count; i++) {
        Piece *piece = &hierarchy->pieces.items[i];
        if (piece->type != PIECE_MESH || piece->mesh->triangle_count > room) continue;
        Facet *facets = arena_alloc(&hierarchy->arena, piece->mesh->triangle_count, sizeof *facets);
        for (uint32_t j = 0; j < piece->mesh->triangle_count; j++) facets[j] = piece_facet(piece, j);
        piece->facets = facets;
        room -= piece->mesh->triangle_count;
    }
}

// A lone part is built in its shape's own space, so that its points need no copy; its transform goes to the copies.
static bool has_lone_part(const Prototype *prototype) { return prototype->part_count == 1; }

static bool prototype_build(Prototype *prototype, Tracer *tracer, size_t uses) {
    if (prototype->is_built) return true;
    Hierarchy *hierarchy = &prototype->hierarchy;
    for (uint32_t i = 0; i < prototype->part_count; i++) {
        const Part *part = &prototype->parts[i];
        Affine transform = has_lone_part(prototype) ? AFFINE_IDENTITY : part->transform;
        array_push(&hierarchy->pieces, piece_place(part->shape, &transform, &hierarchy->arena));
        array_last(&hierarchy->pieces).part = i;
    }
    if (uses > 1) keep_facets(hierarchy, uses);
    prototype->is_built = hierarchy_build(hierarchy, tracer);
    if (prototype->is_built)
        hierarchy_measure_girth(hierarchy);
    else
        hierarchy_release(hierarchy);
    return prototype->is_built;
}

static bool should_merge(const Prototype *prototype, size_t uses) {
    if (prototype->curves_count) return false;
    size_t primitives = prototype->triangle_count + prototype->sphere_count;
    if (prototype->triangle_count == 0 && (uses == 1 || primitives <= CHEAPER_THAN_COPY)) return true;
    return primitives * uses <= (primitives <= SMALL_PROTOTYPE ? MERGED_SMALL : MERGED_ANYWAY);
}

static void add_piece(Layer *layer, uint32_t index, uint32_t part_index) {
    const Instance *instance = &layer->instances[index];
    const Part *part = &instance->prototype->parts[part_index];
    Affine transform =
        instance->prototype->moves_parts ? affine_mul(&instance->transform, &part->transform) : instance->transform;
    array_expect_more(&layer->hierarchy.pieces);
    array_push(&layer->hierarchy.pieces, piece_place(part->shape, &transform, &layer->hierarchy.arena));
    Piece *piece = &array_last(&layer->hierarchy.pieces);
    piece->instance = index;
    piece->part = part_index;
    piece->look = instance->first_look + part_index;
}

static void merge_instance(Layer *layer, uint32_t index) {
    layer->slots[index] = (Slot){NO_HIT, (uint32_t)layer->hierarchy.pieces.count};
    for (uint32_t i = 0; i < layer->instances[index].prototype->part_count; i++) add_piece(layer, index, i);
}

// What places the prototype's hierarchy, for an instance that `transform` places.
static Affine hierarchy_transform(const Prototype *prototype, const Affine *transform) {
    return has_lone_part(prototype) ? affine_mul(transform, &prototype->parts[0].transform) : *transform;
}

static void add_copy(Layer *layer, uint32_t index) {
    const Instance *instance = &layer->instances[index];
    const Prototype *prototype = instance->prototype;
    Affine transform = hierarchy_transform(prototype, &instance->transform);
    Copy copy = {.instance = index, .first_look = instance->first_look};
    if (!copy_place(&copy, &prototype->hierarchy, &transform)) return;
    layer->slots[index].copy = (uint32_t)layer->hierarchy.copies.count;
    array_push(&layer->hierarchy.copies, copy);
}

// No box holds a plane, so planes go into the layer itself.
static void copy_instance(Layer *layer, uint32_t index) {
    const Prototype *prototype = layer->instances[index].prototype;
    layer->slots[index] = (Slot){NO_HIT, NO_HIT};
    add_copy(layer, index);
    for (uint32_t i = 0; prototype->plane_count && i < prototype->part_count; i++)
        if (prototype->parts[i].shape.type == SHAPE_PLANE) add_piece(layer, index, i);
}

// The end of the run of instances that share a prototype with instance `first`.
static size_t run_end(const Layer *layer, size_t first) {
    size_t end = first + 1;
    while (end < layer->instance_count && layer->instances[end].prototype == layer->instances[first].prototype) end++;
    return end;
}

static bool place_instances(Layer *layer, Tracer *tracer) {
    layer->slots = mem_alloc(layer->instance_count, sizeof(Slot));
    Map uses = {0};
    for (size_t i = 0, end; i < layer->instance_count; i = end) {
        end = run_end(layer, i);
        map_insert(&uses, (uintptr_t)layer->instances[i].prototype)->number += end - i;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < layer->instance_count;) {
        Prototype *prototype = layer->instances[i].prototype;
        size_t use_count = map_find(&uses, (uintptr_t)prototype)->number, end = run_end(layer, i);
        if (should_merge(prototype, use_count)) {
            array_reserve(&layer->hierarchy.pieces, layer->hierarchy.pieces.count + (end - i) * prototype->part_count);
            while (i < end) merge_instance(layer, i++);
        } else {
            ok = prototype_build(prototype, tracer, use_count);
            while (ok && i < end) copy_instance(layer, i++);
        }
    }
    map_free(&uses);
    return ok;
}

// Instances that deform alike share one prototype, which `known` has under a digest.
static Prototype *deformed_prototype(Layer *layer, const Prototype *rigid, const Motion *motion, Map *known) {
    uint64_t digest = hash_pointer(0, rigid);
    for (uint32_t i = 0; i <= motion->segments; i++)
        digest = hash_pointer(digest, motion->forms ? (const void *)motion->forms[i] : motion->curve_forms[i]);
    MapEntry *entry = map_insert(known, digest);
    if (entry->pointer) return entry->pointer;
    Prototype *prototype = entry->pointer = prototype_create(rigid->parts, 1);
    Hierarchy *hierarchy = &prototype->hierarchy;
    hierarchy->segments = motion->segments;
    if (motion->forms) {
        hierarchy->forms = arena_alloc(&hierarchy->arena, motion->segments + 1, sizeof(const Mesh *));
        for (uint32_t i = 0; i <= motion->segments; i++) hierarchy->forms[i] = motion->forms[i];
    } else {
        hierarchy->curve_forms = arena_alloc(&hierarchy->arena, motion->segments + 1, sizeof(const Curves *));
        for (uint32_t i = 0; i <= motion->segments; i++) hierarchy->curve_forms[i] = motion->curve_forms[i];
    }
    array_push(&layer->deformed, prototype);
    return prototype;
}

static void add_mover(Layer *layer, uint32_t index, const Prototype *prototype, const Motion *motion) {
    Placement *poses = arena_alloc(&layer->hierarchy.arena, motion->segments + 1, sizeof *poses);
    for (uint32_t i = 0; i <= motion->segments; i++) {
        Affine m = hierarchy_transform(prototype, &motion->transforms[i]);
        poses[i] = (Placement){to_float3(m.x), to_float3(m.y), to_float3(m.z), to_float3(m.origin)};
    }
    Mover mover = {.copy = {.scene = prototype->hierarchy.scene,
                            .hierarchy = &prototype->hierarchy,
                            .instance = index,
                            .first_look = layer->instances[index].first_look},
                   .poses = poses,
                   .segments = motion->segments};
    mover_enclose(&mover);
    array_push(&layer->hierarchy.movers, mover);
    for (uint32_t i = 0; prototype->plane_count && i < prototype->part_count; i++)
        if (prototype->hierarchy.pieces.items[i].type == PIECE_PLANE)
            array_push(&layer->planes, (MovingPlane){index, i});
}

static bool place_movers(Layer *layer, const Motion *motions, Tracer *tracer) {
    Map deformed = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < layer->instance_count; i++) {
        Prototype *prototype = layer->instances[i].prototype;
        if (motions[i].forms || motions[i].curve_forms)
            prototype = deformed_prototype(layer, prototype, &motions[i], &deformed);
        ok = prototype_build(prototype, tracer, 1);
        if (ok) add_mover(layer, i, prototype, &motions[i]);
    }
    map_free(&deformed);
    return ok;
}

static bool layer_build(Layer *layer, const Motion *motions, Tracer *tracer) {
    if (!(motions ? place_movers(layer, motions, tracer) : place_instances(layer, tracer))) return false;
    keep_facets(&layer->hierarchy, 1);
    sweep_gather(&layer->sweep, layer->hierarchy.pieces.items, layer->hierarchy.pieces.count);
    layer->hierarchy.is_layer = true;
    return hierarchy_build(&layer->hierarchy, tracer);
}

Layer *layer_create(Tracer *tracer, const Instance *instances, size_t count) {
    return layer_create_moving(tracer, instances, NULL, count);
}

Layer *layer_create_moving(Tracer *tracer, const Instance *instances, const Motion *motions, size_t count) {
    Layer *layer = mem_alloc(1, sizeof *layer);
    *layer = (Layer){.instances = instances, .instance_count = count};
    if (layer_build(layer, motions, tracer)) return layer;
    layer_destroy(layer);
    return NULL;
}

bool layer_moves(const Layer *layer) { return layer->hierarchy.movers.count > 0; }

void layer_destroy(Layer *layer) {
    if (!layer) return;
    hierarchy_release(&layer->hierarchy);
    sweep_release(&layer->sweep);
    for (size_t i = 0; i < layer->deformed.count; i++) prototype_destroy(layer->deformed.items[i]);
    array_free(&layer->deformed);
    array_free(&layer->planes);
    free(layer->slots);
    free(layer);
}

const Instance *layer_instances(const Layer *layer, size_t *count) {
    *count = layer->instance_count;
    return layer->instances;
}
