// Infers a skeleton from markers, as the spanning tree whose edges change least in length.
#include "runtime/rig/clip.h"
#include "runtime/rig/marker_fit.h"

enum { MOST_COMPARED_FRAMES = 300 };

// A marker's link towards the root of the tree.
typedef struct {
    size_t parent; // itself at the root
    double cost, length;
    size_t children;
    int joint; // NO_JOINT until it has one
} Link;

// Among pairs that are about as rigid the nearer is better, and a pair that is seldom seen proves little.
static Link link_between(const Markers *markers, size_t marker, size_t parent) {
    double sum = 0, squares = 0, seen = 0, frames = 0;
    for (size_t frame = 0; frame < markers->frame_count; frame += 1 + markers->frame_count / MOST_COMPARED_FRAMES) {
        double apart =
            float3_length(float3_sub(*marker_at(markers, frame, marker), *marker_at(markers, frame, parent)));
        frames++;
        if (isnan(apart)) continue;
        sum += apart;
        squares += apart * apart;
        seen++;
    }
    if (seen == 0) return (Link){parent, INFINITY, NAN, 0, NO_JOINT};
    double mean = sum / seen, spread = sqrt(fmax(0, squares / seen - mean * mean));
    return (Link){parent, (spread + 0.02 * mean) * frames / seen, mean, 0, NO_JOINT};
}

// Prim's algorithm. `order` gets the markers, each after its parent.
static void grow_tree(const Markers *markers, size_t root, Link *links, size_t *order) {
    for (size_t i = 0; i < markers->count; i++) {
        order[i] = i == 0 ? root : i == root ? 0 : i;
        links[i] = (Link){root, INFINITY, NAN, 0, NO_JOINT};
    }
    for (size_t done = 1; done < markers->count; done++) {
        size_t best = done;
        for (size_t i = done; i < markers->count; i++) {
            Link link = link_between(markers, order[i], order[done - 1]);
            if (link.cost < links[order[i]].cost) links[order[i]] = link;
            if (links[order[i]].cost < links[order[best]].cost) best = i;
        }
        size_t next = order[best];
        order[best] = order[done];
        order[done] = next;
        links[links[next].parent].children++;
    }
}

// The deepest marker that has more than half of all the markers in its branch.
static size_t middle_of_tree(const Link *links, const size_t *order, size_t count) {
    size_t *below = mem_zeroed(count, sizeof *below), i = count - 1;
    for (; 2 * (below[order[i]] + 1) <= count; i--) below[links[order[i]].parent] += below[order[i]] + 1;
    free(below);
    return order[i];
}

// The rest pose is the fullest frame, with each bone at its mean length.
static Skeleton *build_skeleton(const Markers *markers, Link *links, const size_t *order) {
    Skeleton *skeleton = skeleton_create();
    size_t frame = markers_fullest_frame(markers);
    Vec3 *places = mem_alloc(markers->count, sizeof *places);
    Float3 *path = mem_alloc(markers->frame_count, sizeof *path);
    for (size_t i = 0; i < markers->count; i++) {
        Link *link = &links[order[i]];
        marker_bridge(markers, order[i], path);
        Trs rest = TRS_IDENTITY;
        rest.translate = places[order[i]] = to_vec3(path[frame]);
        if (i) rest.translate = vec3_sub(rest.translate, places[link->parent]);
        if (!isnan(link->length)) rest.translate = vec3_scale(vec3_normalize(rest.translate), link->length);
        link->joint = skeleton_add(skeleton, markers->names[order[i]], links[link->parent].joint, rest);
    }
    free(path);
    free(places);
    return skeleton;
}

// Bones that share a joint need not move as one. So the fit is made with a swivel at the start of each, whose turn
// then goes into the transform of the joint at its end.
static Trs *fit_with_swivels(Markers *markers, const Skeleton *skeleton, const Link *links, const size_t *order) {
    size_t count = markers->count;
    Skeleton *loose = skeleton_create();
    Tie *ties = mem_zeroed(count, sizeof *ties);
    for (size_t i = 0; i < count; i++) {
        size_t above = links[order[i]].parent;
        int parent = i ? ties[above].joint : NO_JOINT;
        if (i && links[above].children > 1) parent = skeleton_add(loose, "", parent, TRS_IDENTITY);
        ties[order[i]].joint = skeleton_add(loose, "", parent, skeleton->joints.items[i].rest);
    }
    Trs *fitted = fit_poses(markers, loose, ties), *poses = mem_alloc(markers->frame_count * count, sizeof *poses);
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        for (size_t i = 0; i < count; i++) {
            const Trs *own = &fitted[frame * loose->joints.count + (size_t)ties[order[i]].joint];
            Quat swivel = i && links[links[order[i]].parent].children > 1 ? own[-1].rotate : QUAT_IDENTITY;
            poses[frame * count + i] =
                (Trs){quat_rotate(swivel, own->translate), quat_mul(swivel, own->rotate), own->scale};
        }
    free(fitted);
    free(ties);
    skeleton_release(loose);
    return poses;
}

Movement *fit_inferred(Markers *markers) {
    Link *links = mem_alloc(markers->count, sizeof *links);
    size_t *order = mem_alloc(markers->count, sizeof *order);
    grow_tree(markers, 0, links, order);
    grow_tree(markers, middle_of_tree(links, order, markers->count), links, order);
    Skeleton *skeleton = build_skeleton(markers, links, order);
    Trs *poses = fit_with_swivels(markers, skeleton, links, order);
    Movement *clip = clip_from_poses(skeleton, poses, markers->frame_count, markers->rate);
    free(poses);
    skeleton_release(skeleton);
    free(order);
    free(links);
    return clip;
}
