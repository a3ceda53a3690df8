// Casts a script's rays at a node.
#include "runtime/stage/queries.h"

#include "lang/base/hash.h"
#include "runtime/stage/arrangement.h"
#include "runtime/trace/rays.h"

// Rough figures, which only decide when the studio is tidied.
enum { BYTES_PER_LAYER = 1 << 16, BYTES_PER_INSTANCE = 400 };

// A node, arranged for rays.
typedef struct {
    Asset asset;
    Arrangement arrangement;
    ARRAY(Value) names; // by instance; retained
} Target;

typedef struct {
    Visitor visitor;
    Target *target;
} Aimer;

static void aim_at_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Target *target = ((Aimer *)visitor)->target;
    if (!is_within_reach(&placed->transform, &placed->solid->bounds)) return;
    Instance instance = {.prototype = solid_prototype(placed->solid), .transform = placed->transform};
    holds_add(&target->arrangement.holds, &placed->solid->asset);
    array_push(&target->arrangement.instances, instance);
    array_push(&target->names, context->name ? value_retain(value_of(&context->name->object)) : value_nil());
}

static void target_destroy(Vm *vm, Asset *asset) {
    Target *target = (Target *)asset;
    arrangement_free(&target->arrangement);
    for (size_t i = 0; i < target->names.count; i++) value_release(vm, target->names.items[i]);
    array_free(&target->names);
}

static bool target_build(Vm *vm, const Node *node, Target *target) {
    if (!walk_query(vm, node, &(Aimer){{.shape = aim_at_shape}, target}.visitor)) return false;
    Pass pass;
    pass_begin(&pass, vm, 0, 0);
    arrangement_build(&target->arrangement, NULL, &pass, node->span);
    return pass_end(&pass, node->span);
}

static const Target *target_of(Vm *vm, const Node *node) {
    Assets *assets = &vm->host.studio->assets;
    uint64_t digest = hash_pointer(hash_bytes(0, "target", 6), node);
    Target *target = assets_find(assets, digest);
    if (target) return target;
    target = mem_zeroed(1, sizeof *target);
    if (!target_build(vm, node, target)) {
        target_destroy(vm, &target->asset);
        free(target);
        return NULL;
    }
    target->asset = (Asset){.destroy = target_destroy,
                            .source = value_of((Object *)&node->object),
                            .bytes = BYTES_PER_LAYER + BYTES_PER_INSTANCE * target->names.count};
    assets_add(assets, digest, &target->asset);
    return target;
}

#define COMPONENTS(v)                                                                                                  \
    { &(v).x, &(v).y, &(v).z }

bool query_raycast(Vm *vm, const Node *node, Vec3 origin, Vec3 direction, Strike *strike) {
    const Target *target = target_of(vm, node);
    *strike = (Strike){0};
    if (!target || !target->arrangement.layer) return target != NULL;

    World world = {{target->arrangement.layer}, 1};
    Float3 from = to_float3(origin), along = to_float3(direction), point, facet, normal;
    Rays rays = {.origin = COMPONENTS(from), .direction = COMPONENTS(along)};
    Hit hit;
    world_intersect(&world, &rays, 1, false, &hit);
    if (hit.look == NO_HIT) return true;

    float clearance;
    Surfaces surface = {COMPONENTS(point), COMPONENTS(facet), COMPONENTS(normal), &clearance,
                        .uv = {&strike->uv.x, &strike->uv.y}};
    world_surfaces(&world, &rays, &hit, (const uint32_t[]){0}, 1, READS(UV), &surface);
    Value name = target->names.items[hit.instance];
    strike->is_hit = true;
    strike->distance = hit.distance;
    strike->point = vec3_step(origin, direction, hit.distance);
    strike->normal = to_vec3(normal);
    strike->name = name.type == TYPE_STRING ? name.string : NULL;
    return true;
}
