// Casts a script's rays at a node.
#include "runtime/stage/queries.h"

#include "lang/base/hash.h"
#include "runtime/math/quat.h"
#include "runtime/stage/arrangement.h"
#include "runtime/stage/moulds.h"
#include "runtime/trace/rays.h"

// Rough figures, which only decide when the studio is tidied.
enum { BYTES_PER_LAYER = 1 << 16, BYTES_PER_INSTANCE = 400 };

// A node, arranged for rays.
typedef struct {
    Asset asset;
    Arrangement arrangement;
    ARRAY(Value) names; // by look; retained
} Target;

typedef struct {
    Visitor visitor;
    Target *target;
} Aimer;

static void name_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)placed;
    Value name = context->name ? value_retain(value_of(&context->name->object)) : value_nil();
    array_push(&((Aimer *)visitor)->target->names, name);
}

static void aim_at(Target *target, Instance instance, const Bounds *bounds) {
    if (is_within_reach(&instance.transform, bounds)) array_push(&target->arrangement.instances, instance);
}

static void aim_at_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Target *target = ((Aimer *)visitor)->target;
    Instance instance = {solid_prototype(placed->solid), placed->transform, (uint32_t)target->names.count, NULL};
    holds_add(&target->arrangement.holds, &placed->solid->asset);
    aim_at(target, instance, &placed->solid->bounds);
    name_shape(visitor, context, placed);
}

static bool aim_at_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    if (crowd->is_nested) return false;
    Target *target = ((Aimer *)visitor)->target;
    uint32_t first_name = (uint32_t)target->names.count;
    Aimer namer = {{.shape = name_shape}, target};
    Moulds moulds;
    moulds_make(&moulds, context, crowd, &namer.visitor, target->arrangement.instances.count);
    for (size_t i = 0; i < moulds.all.count; i++)
        arrangement_hold(&target->arrangement, context, crowd->copies->owner, moulds.all.items[i].asset,
                         moulds.all.items[i].triangles);
    for (size_t i = 0; i < crowd->copies->count && !context->pass->failed; i++) {
        Affine transform = crowd_transform(context, crowd, i);
        for (const Mould *end, *mould = moulds_of(&moulds, crowd, i, &end); mould < end; mould++) {
            Affine placed = affine_mul(&transform, &mould->transform);
            aim_at(target, (Instance){mould->prototype, placed, first_name + mould->first_shape, NULL}, mould->bounds);
        }
    }
    moulds_free(&moulds);
    return true;
}

static void target_destroy(Vm *vm, Asset *asset) {
    Target *target = (Target *)asset;
    arrangement_free(&target->arrangement);
    for (size_t i = 0; i < target->names.count; i++) value_release(vm, target->names.items[i]);
    array_free(&target->names);
}

static bool target_build(Vm *vm, const Node *node, Target *target) {
    if (!walk_query(vm, node, &(Aimer){{.shape = aim_at_shape, .crowd = aim_at_crowd}, target}.visitor)) return false;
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
                            .bytes = BYTES_PER_LAYER + BYTES_PER_INSTANCE * target->arrangement.instances.count};
    assets_add(assets, digest, &target->asset);
    return target;
}

#define COMPONENTS(v)                                                                                                  \
    { &(v).x, &(v).y, &(v).z }

static Hit cast(const World *world, Float3 from, Float3 along) {
    Hit hit;
    world_intersect(world, &(Rays){.origin = COMPONENTS(from), .direction = COMPONENTS(along)}, 1, false, &hit);
    if (hit.look == NO_HIT) hit.distance = INFINITY;
    return hit;
}

// A ray can slip between triangles where they meet, and scripts aim at just such places. So three more pass a hair's
// breadth around it, and if two of those stop well before it does, the second stands for it.
static Hit cast_closely(const World *world, Vec3 origin, Vec3 direction, Float3 *from, Float3 *along) {
    const double hair = 2e-6; // as a share of the lengths involved
    const Vec3 slant = {0.5377, 0.7311, -0.4199}, other = {0.8, -0.6, 0};
    Vec3 side = vec3_normalize(vec3_cross(direction, fabs(vec3_dot(direction, slant)) < 0.9 ? slant : other));
    double shift = hair * vec3_length(origin);
    *from = to_float3(origin);
    *along = to_float3(direction);
    Hit hit = cast(world, *from, *along);
    for (int i = 0, stopped = 0; i < 3; i++) {
        side = quat_rotate(quat_axis_angle(direction, radians(120)), side);
        Float3 start = to_float3(vec3_step(origin, side, shift)), way = to_float3(vec3_step(direction, side, hair));
        Hit beside = cast(world, start, way);
        if (!(beside.distance > 16 * shift && beside.distance < 0.999f * hit.distance) || ++stopped < 2) continue;
        *from = start;
        *along = way;
        return beside;
    }
    return hit;
}

bool query_raycast(Vm *vm, const Node *node, Vec3 origin, Vec3 direction, Strike *strike) {
    const Target *target = target_of(vm, node);
    *strike = (Strike){0};
    if (!target || !target->arrangement.layer) return target != NULL;

    World world = {{target->arrangement.layer}, 1};
    Float3 from, along, point, facet, normal;
    Rays rays = {.origin = COMPONENTS(from), .direction = COMPONENTS(along)};
    Hit hit = cast_closely(&world, origin, direction, &from, &along);
    if (hit.look == NO_HIT) return true;

    float clearance;
    Surfaces surface = {COMPONENTS(point), COMPONENTS(facet), COMPONENTS(normal), &clearance,
                        .uv = {&strike->uv.x, &strike->uv.y}};
    world_surfaces(&world, &rays, &hit, (const uint32_t[]){0}, 1, READS(UV), &surface);
    Value name = target->names.items[hit.look];
    strike->is_hit = true;
    strike->distance = hit.distance;
    strike->point = vec3_step(origin, direction, hit.distance);
    strike->normal = to_vec3(normal);
    strike->name = name.type == TYPE_STRING ? name.string : NULL;
    return true;
}
