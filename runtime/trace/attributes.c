#include "runtime/trace/attributes.h"

#include "runtime/trace/knots.h"

#define NO_EDGE ((float)TRACE_REACH)

// How many triangles to each side of a hit are searched for the edges of its facet.
enum { EDGE_SEARCH = 128 };

static Float3 own_position(const Piece *piece, const Hit *hit, const Spot *spot) {
    if (piece->type == PIECE_NOTHING) return (Float3){0, 0, 0};
    if (piece->type == PIECE_MESH)
        return interpolate(mesh_rest(piece->mesh), piece->mesh->triangles[hit->triangle].corners, hit->u, hit->v);
    if (piece_has_knots(piece)) return knots_position(hit);
    if (piece->type == PIECE_ELLIPSOID) return float3_normalize(hit->facing);
    Affine m = placement_affine(&piece->placement);
    if (piece->type == PIECE_BALL) {
        Vec3 out = vec3_scale(to_vec3(spot->facet), 1.0 / piece->radius);
        return to_float3((Vec3){vec3_dot(m.x, out), vec3_dot(m.y, out), vec3_dot(m.z, out)});
    }
    Affine inverse = affine_inverse(&m);
    Float3 on_plane = to_float3(affine_point(&inverse, to_vec3(spot->point)));
    return (Float3){on_plane.x, 0, on_plane.z};
}

static Vec3 rest_normal(const Mesh *mesh, size_t triangle) {
    const Float3 *points = mesh_rest(mesh);
    const uint32_t *corners = (mesh->lender ? mesh->lender : mesh)->triangles[triangle].corners;
    Vec3 first = to_vec3(points[corners[0]]);
    return vec3_cross(vec3_sub(to_vec3(points[corners[1]]), first), vec3_sub(to_vec3(points[corners[2]]), first));
}

static Float3 deformed_position(const Mesh *mesh, const Hit *hit) {
    Float3 point = interpolate(mesh->points, mesh->triangles[hit->triangle].corners, hit->u, hit->v);
    return mesh->to_own ? to_float3(affine_point(mesh->to_own, to_vec3(point))) : point;
}

static Float2 texture_position(const Piece *piece, const Hit *hit, Float3 pos) {
    if (piece->type == PIECE_PLANE) return (Float2){pos.x, -pos.z};
    if (piece->type == PIECE_CURVES) return segment_uv(hit);
    if (piece->type != PIECE_MESH) {
        float latitude = atan2f(pos.y, sqrtf(pos.x * pos.x + pos.z * pos.z));
        return (Float2){0.5f + atan2f(pos.x, pos.z) / (2 * PI_F), 0.5f + latitude / PI_F};
    }
    const Mesh *mesh = piece->mesh;
    const uint32_t *corners = mesh->triangles[hit->triangle].corners;
    if (!mesh->uvs) return projected_uv(rest_normal(mesh, hit->triangle), pos);
    Float2 a = mesh->uvs[corners[0]], b = mesh->uvs[corners[1]], c = mesh->uvs[corners[2]];
    return (Float2){a.x + (b.x - a.x) * hit->u + (c.x - a.x) * hit->v,
                    a.y + (b.y - a.y) * hit->u + (c.y - a.y) * hit->v};
}

static Float3 vertex_color(const Piece *piece, const Hit *hit) {
    const Mesh *mesh = piece->mesh;
    if (piece_has_knots(piece)) return knots_color(hit);
    if (!mesh || !mesh->colors) return (Float3){1, 1, 1};
    return interpolate(mesh->colors, mesh->triangles[hit->triangle].corners, hit->u, hit->v);
}

static double distance_to_segment(Vec3 start, Vec3 end) {
    Vec3 along = vec3_sub(end, start);
    double share = -vec3_dot(start, along) / vec3_dot(along, along);
    return vec3_length(vec3_step(start, along, fmin(fmax(share, 0), 1)));
}

static bool continues_facet(const Mesh *mesh, size_t triangle) {
    return mesh->inner_edges && triangle < mesh->triangle_count && (mesh->inner_edges[triangle] & SAME_FACET);
}

static float edge_distance(const Piece *piece, const Hit *hit, const Spot *spot) {
    const Mesh *mesh = piece->mesh;
    if (!mesh) return NO_EDGE;
    size_t first = hit->triangle, last = hit->triangle;
    while (first > 0 && hit->triangle - first < EDGE_SEARCH && continues_facet(mesh, first)) first--;
    while (last - hit->triangle < EDGE_SEARCH && continues_facet(mesh, last + 1)) last++;

    Affine to_world = hit->copy ? placement_affine(&hit->copy->placement) : AFFINE_IDENTITY;
    double nearest = NO_EDGE;
    for (size_t triangle = first; triangle <= last; triangle++) {
        unsigned inner = mesh->inner_edges ? mesh->inner_edges[triangle] : 0;
        Vec3 offsets[3];
        for (int i = 0; i < 3; i++) {
            Vec3 corner = to_vec3(piece->points[mesh->triangles[triangle].corners[i]]);
            offsets[i] = affine_vector(&to_world, vec3_sub(corner, to_vec3(spot->point)));
        }
        for (int i = 0; i < 3; i++)
            if (!(inner >> i & 1)) nearest = fmin(nearest, distance_to_segment(offsets[i], offsets[(i + 1) % 3]));
    }
    return (float)nearest;
}

void attributes_write(const Hit *hit, const Spot *spot, Inputs wanted, const Surfaces *out, size_t i) {
    const Piece *piece = hit->piece;
    if (wanted & (READS(POS) | READS(DEFORMED) | READS(UV))) {
        Float3 pos = own_position(piece, hit, spot);
        if (wanted & READS(POS)) store_float3(out->pos, i, pos);
        if (wanted & READS(DEFORMED))
            store_float3(out->deformed, i, piece->type == PIECE_MESH ? deformed_position(piece->mesh, hit) : pos);
        if (wanted & READS(UV)) {
            Float2 uv = texture_position(piece, hit, pos);
            out->uv[0][i] = uv.x;
            out->uv[1][i] = uv.y;
        }
    }
    if (wanted & READS(COLOR)) store_float3(out->color, i, vertex_color(piece, hit));
    if (wanted & READS(EDGE)) out->edge[i] = edge_distance(piece, hit, spot);
}
