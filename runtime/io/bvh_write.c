#include "runtime/io/bvh_write.h"

#include "lang/base/text.h"

#include <errno.h>

enum { MOST_INDENT = 64 };
#define STILL_ENOUGH 1e-6 // as a share of the longest offset

typedef struct {
    int first_child, next_sibling; // or NO_JOINT
    Vec3 offset, tip;
    Quat unrest; // undoes its rotation at rest
    bool slides;
    Vec3 angles; // of the last frame written
} Bone;

typedef struct {
    const Take *take;
    const Joint *joints;
    size_t count, frames;
    Bone *bones;
    int first_root;
    ARRAY(int) order; // of the joints in the file
    FILE *stream;
} Writer;

static Quat rotation_of(const Affine *place) { return trs_from_affine(place).rotate; }

// In the space of its parent in the file.
static Trs local_pose(const Writer *writer, size_t frame, int joint) {
    const Affine *places = writer->take->places.items + frame * writer->count;
    Trs pose = {places[joint].origin, quat_mul(rotation_of(&places[joint]), writer->bones[joint].unrest), {1, 1, 1}};
    int parent = writer->joints[joint].parent;
    if (parent == NO_JOINT) return pose;
    Quat back = quat_conjugate(quat_mul(rotation_of(&places[parent]), writer->bones[parent].unrest));
    pose.translate = quat_rotate(back, vec3_sub(pose.translate, places[parent].origin));
    pose.rotate = quat_mul(back, pose.rotate);
    return pose;
}

static void measure_bones(Writer *writer) {
    Trs *pose = skeleton_rest_pose(writer->take->skeleton);
    Affine *rest = mem_alloc(writer->count, sizeof *rest);
    skeleton_place(writer->take->skeleton, pose, rest);
    double longest = 0;
    for (size_t i = 0; i < writer->count; i++) {
        const Joint *joint = &writer->joints[i];
        Vec3 offset = joint->parent == NO_JOINT ? rest[i].origin : vec3_sub(rest[i].origin, rest[joint->parent].origin);
        writer->bones[i] = (Bone){NO_JOINT,
                                  NO_JOINT,
                                  offset,
                                  affine_vector(&rest[i], joint->tip),
                                  quat_conjugate(rotation_of(&rest[i])),
                                  .slides = joint->parent == NO_JOINT};
        longest = fmax(longest, vec3_length(offset));
    }
    for (int i = (int)writer->count; i-- > 0;) {
        Bone *bone = &writer->bones[i];
        int parent = writer->joints[i].parent;
        int *first = parent == NO_JOINT ? &writer->first_root : &writer->bones[parent].first_child;
        bone->next_sibling = *first;
        *first = i;
        for (size_t frame = 0; frame < writer->frames && !bone->slides; frame++)
            bone->slides =
                vec3_length(vec3_sub(local_pose(writer, frame, i).translate, bone->offset)) > STILL_ENOUGH * longest;
    }
    free(rest);
    free(pose);
}

// Starts a line, and gives the stream.
static FILE *indented(const Writer *writer, int depth) {
    for (int i = 0; i < depth && i < MOST_INDENT; i++) fputc('\t', writer->stream);
    return writer->stream;
}

// Rounding error is left out, and so is the sign of zero.
static void write_vector(Vec3 v, const char *before, FILE *stream) {
    double noise = fmax(1e-9 * vec3_length(v), 1e-12);
    fprintf(stream, "%s%.9g %.9g %.9g", before, fabs(v.x) > noise ? v.x : 0, fabs(v.y) > noise ? v.y : 0,
            fabs(v.z) > noise ? v.z : 0);
}

static void open_block(const Writer *writer, int depth, Vec3 offset) {
    fputs("{\n", indented(writer, depth));
    write_vector(offset, "OFFSET ", indented(writer, depth + 1));
    fputc('\n', writer->stream);
}

static void open_joint(const Writer *writer, int depth, const char *name, const Bone *bone) {
    FILE *stream = writer->stream;
    fputs(depth ? "JOINT " : "ROOT ", indented(writer, depth));
    for (const char *c = *name ? name : "joint"; *c; c++)
        fputc((unsigned char)*c < ' ' || *c == '{' || *c == '}' || *c == '#' || *c == '\\' ? '_' : *c, stream);
    fputc('\n', stream);
    open_block(writer, depth, bone->offset);
    fprintf(indented(writer, depth + 1), "CHANNELS %s Zrotation Xrotation Yrotation\n",
            bone->slides ? "6 Xposition Yposition Zposition" : "3");
    if (bone->first_child != NO_JOINT) return;
    fputs("End Site\n", indented(writer, depth + 1));
    open_block(writer, depth + 1, bone->tip);
    fputs("}\n", indented(writer, depth + 1));
}

static void write_joints(Writer *writer, int depth) {
    for (int joint = writer->first_root; joint != NO_JOINT;) {
        open_joint(writer, depth++, writer->joints[joint].name, &writer->bones[joint]);
        array_push(&writer->order, joint);
        int next = writer->bones[joint].first_child;
        for (; next == NO_JOINT && joint != NO_JOINT; joint = writer->joints[joint].parent) {
            fputs("}\n", indented(writer, --depth));
            next = writer->bones[joint].next_sibling;
        }
        joint = next;
    }
}

static Vec3 unwrapped(Vec3 angles, Vec3 near) {
    Vec3 gap = vec3_sub(angles, near);
    return vec3_add(near, (Vec3){remainder(gap.x, 360), remainder(gap.y, 360), remainder(gap.z, 360)});
}

// Degrees about Z, X and Y, in that order: of all that give the rotation, the nearest to `near`, so that curves are
// smooth.
static Vec3 euler_angles(Quat turn, Vec3 near) {
    Affine m = trs_to_affine(&(Trs){{0, 0, 0}, turn, {1, 1, 1}});
    double level = hypot(m.y.x, m.y.y), x = atan2(m.y.z, level);
    double z = level > 1e-9 ? atan2(-m.y.x, m.y.y) : radians(near.x);
    Quat rest =
        quat_mul(quat_conjugate(quat_mul(quat_from_turn((Vec3){0, 0, z}), quat_from_turn((Vec3){x, 0, 0}))), turn);
    Vec3 angles = {degrees(z), degrees(x), degrees(2 * atan2(rest.y, rest.w))};
    Vec3 one = unwrapped(angles, near), other = unwrapped((Vec3){angles.x + 180, 180 - angles.y, angles.z + 180}, near);
    return vec3_length(vec3_sub(one, near)) <= vec3_length(vec3_sub(other, near)) ? one : other;
}

static void write_frame(Writer *writer, size_t frame) {
    for (size_t i = 0; i < writer->order.count; i++) {
        Bone *bone = &writer->bones[writer->order.items[i]];
        Trs pose = local_pose(writer, frame, writer->order.items[i]);
        bone->angles = euler_angles(pose.rotate, bone->angles);
        if (bone->slides) write_vector(pose.translate, i ? " " : "", writer->stream);
        write_vector(bone->angles, " ", writer->stream);
    }
    fputc('\n', writer->stream);
}

static bool fits_floats(const Take *take) {
    for (size_t i = 0; i < take->places.count; i++)
        if (!(vec3_length(take->places.items[i].origin) + affine_stretch(&take->places.items[i]) < 1e30)) return false;
    return true;
}

bool write_bvh(const Take *take, FILE *stream) {
    if (!fits_floats(take)) {
        errno = ERANGE;
        return false;
    }
    size_t count = take->skeleton->joints.count;
    Writer writer = {take,
                     take->skeleton->joints.items,
                     count,
                     take->places.count / count,
                     mem_zeroed(count, sizeof(Bone)),
                     NO_JOINT,
                     .stream = stream};
    measure_bones(&writer);
    bool adds_root = writer.bones[writer.first_root].next_sibling != NO_JOINT;
    fputs("HIERARCHY\n", stream);
    if (adds_root) {
        Text name = {0};
        text_add(&name, "root");
        while (skeleton_find(take->skeleton, name.chars) != NO_JOINT) text_add(&name, "_");
        open_joint(&writer, 0, name.chars, &(Bone){.first_child = writer.first_root, .slides = true});
        text_free(&name);
    }
    write_joints(&writer, adds_root);
    fprintf(stream, "%sMOTION\nFrames: %zu\nFrame Time: %.12g\n", adds_root ? "}\n" : "", writer.frames, 1 / take->fps);
    for (size_t frame = 0; frame < writer.frames; frame++) {
        if (adds_root) fputs("0 0 0 0 0 0 ", stream);
        write_frame(&writer, frame);
    }
    free(writer.bones);
    array_free(&writer.order);
    return !ferror(stream);
}

void take_free(Take *take) {
    skeleton_release(take->skeleton);
    array_free(&take->places);
}
