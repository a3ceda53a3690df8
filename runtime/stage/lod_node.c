#include "runtime/stage/lod_node.h"

#include "lang/base/hash.h"
#include "runtime/vm/collections.h"

#include <string.h>

// One of the distances of one Lod.
typedef struct {
    Vec3 origin;
    double distance;
} LodSite;

typedef struct LodSites {
    ARRAY(LodSite) all;
} LodSites;

void walk_lod(const Context *context, const Node *node, Visitor *visitor) {
    const Eye *eye = &context->eye;
    context->pass->has_used_eye |= eye->is_open;
    // The frame's own time decides, so that the choice holds through a shutter.
    Context frame = context_of_frame(context);
    Vec3 origin = affine_point(&eye->to_world, context_steadied(context, &context->transform).origin);
    Value distances = node_value(node, Lod_distances);
    size_t count = distances.type == TYPE_LIST ? list_count(distances.list) : 1, level = 0;
    for (; eye->is_open && level < count; level++) {
        Scalar limit;
        Value item = distances.type == TYPE_LIST ? list_get(distances.list, level) : distances;
        read_value(&frame, node, Lod_distances, item, 1, &limit);
        if (eye->sites) {
            array_push(&eye->sites->all, (LodSite){origin, limit.number});
            walk_node(context, node->children[level], visitor);
        } else if (vec3_length(origin) < limit.number) {
            break;
        }
    }
    if (level < node->child_count) walk_node(context, node->children[level], visitor);
}

static void ignore_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    (void)visitor, (void)context, (void)placed;
}

// Its poses have been walked by the time that a crowd is offered.
static bool ignore_crowd(Visitor *visitor, const Context *context, const Crowd *crowd) {
    (void)visitor, (void)context, (void)crowd;
    return true;
}

// In the space of a copy.
static LodSites survey(const Context *context, const Crowd *crowd, Pose pose) {
    LodSites sites = {0};
    pose.eye = (Eye){true, AFFINE_IDENTITY, &sites};
    if (pose.node->traits & TRAIT_LOD)
        walk_pose(context, crowd, &pose, &(Visitor){.shape = ignore_shape, .crowd = ignore_crowd});
    return sites;
}

static uint64_t digest_choices(uint64_t digest, const LodSites *sites, const Affine *to_world) {
    for (size_t i = 0; i < sites->all.count; i++) {
        const LodSite *site = &sites->all.items[i];
        if (vec3_length(affine_point(to_world, site->origin)) < site->distance) digest = hash_mix(digest, i + 1);
    }
    return digest;
}

void lod_split_poses(const Context *context, Crowd *crowd, const Placement *transforms) {
    Pose *whole = crowd->poses.items;
    size_t whole_count = crowd->poses.count;
    LodSites *sites = mem_alloc(whole_count, sizeof *sites);
    for (size_t i = 0; i < whole_count; i++) sites[i] = survey(context, crowd, whole[i]);

    memset(&crowd->poses, 0, sizeof crowd->poses);
    Eye owners = context_own_space(context).eye;
    Map known = {0};
    for (size_t i = 0; i < crowd->copies->count; i++) {
        uint32_t old = crowd->pose_of[i];
        Affine own = placement_affine(&transforms[i]), to_world = affine_mul(&owners.to_world, &own);
        // A survey for outer copies has to meet the Lod of every one of these.
        uint64_t digest = owners.sites && sites[old].all.count
                              ? hash_mix(hash_mix(KIND_Lod, old), i + 1)
                              : digest_choices(hash_mix(KIND_Lod, old), &sites[old], &to_world);
        MapEntry *entry = map_insert(&known, digest);
        if (!entry->number) {
            Pose pose = whole[old];
            pose.uses = 0;
            pose.eye = (Eye){true, to_world, owners.sites};
            array_push(&crowd->poses, pose);
            entry->number = crowd->poses.count;
        }
        crowd->pose_of[i] = (uint32_t)entry->number - 1;
        crowd->poses.items[entry->number - 1].uses++;
    }
    map_free(&known);
    for (size_t i = 0; i < whole_count; i++) array_free(&sites[i].all);
    free(sites);
    free(whole);
}
