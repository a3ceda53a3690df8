// Both kinds of skinning blend columns of four floats, one vector operation for each.
//
// A dual quaternion cannot scale. So each point blends the rigid moves that turn as its joints do and take it where
// they take it. For rigid joints that is the usual blend, and for scaled ones it does not depend on the origin.
#include "runtime/rig/skin.h"

#include "lang/base/aligned.h"
#include "runtime/geometry/deformation.h"
#include "runtime/math/lanes.h"

enum { POLAR_STEPS = 20 };

typedef float Column __attribute__((vector_size(4 * sizeof(float))));

typedef struct {
    Column x, y, z, origin;
} Matrix;

// A joint's carry, from the mesh's own space. Quaternions are stored x, y, z, w.
typedef struct {
    Matrix place;   // linear: gives the point; dual: the point times `turn`, which is twice the dual part
    Matrix stretch; // dual: what comes before the turn
    Column turn;
} Carrier;

typedef struct {
    const Mesh *rest;
    const Weights *weights;
    const Carrier *carriers;
    const Affine *to_rig;
    Mesh *posed;
} Job;

Weights *weights_create(const Influence *influences, size_t point_count, size_t width) {
    Weights *weights = mem_alloc(1, sizeof *weights);
    *weights = (Weights){point_count, mem_zeroed(point_count + 1, sizeof(uint32_t)), NULL};
    ARRAY(Influence) kept = {0};
    for (size_t i = 0; i < point_count; i++) {
        const Influence *row = influences + i * width;
        double sum = 0;
        for (size_t j = 0; j < width; j++) sum += row[j].weight > 0 ? fminf(row[j].weight, FLT_MAX) : 0;
        for (size_t j = 0; j < width; j++) {
            float share = row[j].weight > 0 ? (float)(fminf(row[j].weight, FLT_MAX) / sum) : 0;
            if (share > 0) array_push(&kept, (Influence){row[j].joint, share});
        }
        weights->starts[i + 1] = (uint32_t)kept.count;
    }
    weights->influences = mem_resize(kept.items, kept.count + 1, sizeof *kept.items);
    return weights;
}

void weights_destroy(Weights *weights) {
    if (!weights) return;
    free(weights->starts);
    free(weights->influences);
    free(weights);
}

static Column column_of(Vec3 v, double w) { return (Column){(float)v.x, (float)v.y, (float)v.z, (float)w}; }

static Matrix matrix_of(const Affine *m) {
    return (Matrix){column_of(m->x, 0), column_of(m->y, 0), column_of(m->z, 0), column_of(m->origin, 0)};
}

// The rotation of the polar decomposition, by Newton's method. A mirror is left in the stretch.
static Quat nearest_turn(Affine m) {
    for (int i = 0; i < POLAR_STEPS; i++) {
        double size = cbrt(affine_determinant(&m));
        if (!isnormal(size)) return QUAT_IDENTITY;
        m = affine_scaled(&m, (Vec3){1 / size, 1 / size, 1 / size});
        Affine cofactors = {vec3_cross(m.y, m.z), vec3_cross(m.z, m.x), vec3_cross(m.x, m.y), m.origin};
        m = affine_lerp(&m, &cofactors, 0.5);
        if (affine_stretch(&m) < 1 + 1e-12) break;
    }
    return quat_from_basis(m.x, m.y, m.z);
}

static Column times_turn(Vec3 v, Quat turn) {
    Quat product = quat_mul((Quat){0, v.x, v.y, v.z}, turn);
    return column_of(quat_vector(product), product.w);
}

static Carrier carrier_of(const Affine *carry, const Affine *to_rig, Skinning skinning) {
    Affine m = affine_mul(carry, to_rig);
    if (skinning == SKINNING_LINEAR) return (Carrier){.place = matrix_of(&m)};
    Quat turn = nearest_turn(*carry), back = quat_conjugate(turn);
    Affine stretch = {quat_rotate(back, m.x), quat_rotate(back, m.y), quat_rotate(back, m.z), {0, 0, 0}};
    return (Carrier){{times_turn(m.x, turn), times_turn(m.y, turn), times_turn(m.z, turn), times_turn(m.origin, turn)},
                     matrix_of(&stretch),
                     column_of(quat_vector(turn), turn.w)};
}

LANE_FUNCTION Float3 to_point(Column c) { return (Float3){c[0], c[1], c[2]}; }
LANE_FUNCTION Column apply(const Matrix *m, Float3 p) { return m->x * p.x + m->y * p.y + m->z * p.z + m->origin; }

LANE_FUNCTION float dot(Column a, Column b) {
    Column product = a * b;
    return (product[0] + product[1]) + (product[2] + product[3]);
}

// Of the first three numbers; the fourth is 0.
LANE_FUNCTION Column cross(Column a, Column b) {
    Column c = a * (Column){b[1], b[2], b[0], b[3]} - (Column){a[1], a[2], a[0], a[3]} * b;
    return (Column){c[1], c[2], c[0], c[3]};
}

LANE_FUNCTION void accumulate(Matrix *sum, const Matrix *m, float weight) {
    sum->x += m->x * weight;
    sum->y += m->y * weight;
    sum->z += m->z * weight;
    sum->origin += m->origin * weight;
}

// By the inverse transpose. Where the surface has collapsed any direction will do, so it keeps the one it had.
LANE_FUNCTION Column carry_normal(const Matrix *m, Float3 normal) {
    Column yz = cross(m->y, m->z);
    Column carried = yz * normal.x + cross(m->z, m->x) * normal.y + cross(m->x, m->y) * normal.z;
    float square = dot(carried, carried);
    if (!(square >= FLT_MIN && square <= FLT_MAX)) return (Column){normal.x, normal.y, normal.z, 0};
    return carried * ((dot(m->x, yz) < 0 ? -1.0f : 1.0f) / sqrtf(square));
}

static void leave_at_rest(const Job *job, size_t i) {
    job->posed->points[i] = to_float3(affine_point(job->to_rig, to_vec3(job->rest->points[i])));
    if (job->rest->normals)
        job->posed->normals[i] = to_float3(affine_normal(job->to_rig, to_vec3(job->rest->normals[i])));
}

LANE_FUNCTION void blend_linear(const Job *job, size_t i, const Influence *first, const Influence *end) {
    Matrix place = {0};
    for (const Influence *each = first; each < end; each++)
        accumulate(&place, &job->carriers[each->joint].place, each->weight);
    job->posed->points[i] = to_point(apply(&place, job->rest->points[i]));
    if (job->rest->normals) job->posed->normals[i] = to_point(carry_normal(&place, job->rest->normals[i]));
}

LANE_FUNCTION void blend_dual(const Job *job, size_t i, const Influence *first, const Influence *end) {
    const Influence *heaviest = first;
    for (const Influence *each = first + 1; each < end; each++)
        if (each->weight > heaviest->weight) heaviest = each;
    Column side = job->carriers[heaviest->joint].turn, turn = {0}, dual = {0};
    Matrix stretch = {0};
    for (const Influence *each = first; each < end; each++) {
        const Carrier *carrier = &job->carriers[each->joint];
        float weight = copysignf(each->weight, dot(carrier->turn, side));
        turn += carrier->turn * weight;
        dual += apply(&carrier->place, job->rest->points[i]) * weight;
        accumulate(&stretch, &carrier->stretch, each->weight);
    }
    float scale = 1 / dot(turn, turn);
    job->posed->points[i] = to_point((dual * turn[3] - turn * dual[3] + cross(turn, dual)) * scale);
    if (!job->rest->normals) return;
    Column normal = carry_normal(&stretch, job->rest->normals[i]), twice = cross(turn, normal) * (2 * scale);
    job->posed->normals[i] = to_point(normal + twice * turn[3] + cross(turn, twice));
}

LANE_FUNCTION void skin_range(const Job *job, size_t first, size_t end, Skinning skinning) {
    const uint32_t *starts = job->weights->starts;
    const Influence *influences = job->weights->influences;
    for (size_t i = first; i < end; i++) {
        if (starts[i] == starts[i + 1])
            leave_at_rest(job, i);
        else if (skinning == SKINNING_DUAL)
            blend_dual(job, i, influences + starts[i], influences + starts[i + 1]);
        else
            blend_linear(job, i, influences + starts[i], influences + starts[i + 1]);
    }
}

static void skin_linear(void *job, size_t first, size_t end) { skin_range(job, first, end, SKINNING_LINEAR); }
static void skin_dual(void *job, size_t first, size_t end) { skin_range(job, first, end, SKINNING_DUAL); }

// Joints mirror the skin if they carry most of its weight through a mirror.
static bool is_mirrored(const Affine *to_rig, const Weights *weights, const Affine *carries, size_t joint_count) {
    bool has_mirror = false;
    for (size_t i = 0; i < joint_count; i++) has_mirror |= affine_determinant(&carries[i]) < 0;
    double mirrored = 0;
    for (size_t i = 0; has_mirror && i < weights->starts[weights->point_count]; i++)
        if (affine_determinant(&carries[weights->influences[i].joint]) < 0) mirrored += weights->influences[i].weight;
    return (2 * mirrored > (double)weights->point_count) != (affine_determinant(to_rig) < 0);
}

Mesh *skin_mesh(const Mesh *rest, const Affine *to_rig, const Weights *weights, const Affine *carries,
                size_t joint_count, Skinning skinning, Pool *pool) {
    Mesh *posed = mem_copy(rest, 1, sizeof *rest);
    posed->lender = rest;
    posed->rest = (Float3 *)mesh_rest(rest);
    posed->to_own = mesh_way_back(rest, to_rig);
    posed->points = mem_alloc(rest->point_count + 1, sizeof *posed->points);
    posed->points[rest->point_count] = (Float3){0, 0, 0};
    posed->normals = rest->normals ? mem_alloc(rest->point_count, sizeof *posed->normals) : NULL;
    if (is_mirrored(to_rig, weights, carries, joint_count)) mesh_reverse_borrowed(posed);

    Carrier *carriers = aligned_zeroed(joint_count, sizeof *carriers);
    for (size_t i = 0; i < joint_count; i++) carriers[i] = carrier_of(&carries[i], to_rig, skinning);
    pool_run_ranges(pool, rest->point_count, skinning == SKINNING_DUAL ? skin_dual : skin_linear,
                    &(Job){rest, weights, carriers, to_rig, posed});
    aligned_free(carriers);
    return posed;
}
