#include "runtime/stage/export_texels.h"

#include "lang/base/memory.h"

#include <stdbool.h>

Float2 *uvs_fitted(const Mesh *mesh) {
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; mesh->uvs && i < mesh->point_count; i++)
        bounds_include(&box, (Vec3){mesh->uvs[i].x, mesh->uvs[i].y, 0});
    Vec3 size = vec3_sub(box.max, box.min);
    if (!(size.x > 0 && size.y > 0)) return NULL;
    Float2 *uvs = mem_alloc(mesh->point_count, sizeof *uvs);
    for (size_t i = 0; i < mesh->point_count; i++)
        uvs[i] =
            (Float2){(float)((mesh->uvs[i].x - box.min.x) / size.x), (float)((mesh->uvs[i].y - box.min.y) / size.y)};
    return uvs;
}

typedef struct {
    int size;
    Spot *spots;
    bool *is_set;
    uint32_t *order; // the texels that are set, as they were reached
    size_t count, overlaps;
} Sheet;

static void set_texel(Sheet *sheet, size_t texel, Spot spot) {
    if (sheet->is_set[texel]) return;
    sheet->is_set[texel] = true;
    sheet->spots[texel] = spot;
    sheet->order[sheet->count++] = (uint32_t)texel;
}

// False if the triangle has no area on the sheet.
static bool draw_triangle(Sheet *sheet, uint32_t triangle, const uint32_t *corners, const Float2 *uvs) {
    const double margin = 1e-4; // texels on an edge belong to both sides
    Vec3 at[3];
    for (int i = 0; i < 3; i++)
        at[i] = (Vec3){uvs[corners[i]].x * (double)sheet->size - 0.5, (1.0 - uvs[corners[i]].y) * sheet->size - 0.5, 0};
    Vec3 to_b = vec3_sub(at[1], at[0]), to_c = vec3_sub(at[2], at[0]);
    double area = vec3_cross(to_b, to_c).z;
    if (area == 0) return false;
    Vec3 least = vec3_min(at[0], vec3_min(at[1], at[2])), most = vec3_max(at[0], vec3_max(at[1], at[2]));
    for (int y = (int)fmax(ceil(least.y), 0); y <= most.y && y < sheet->size; y++)
        for (int x = (int)fmax(ceil(least.x), 0); x <= most.x && x < sheet->size; x++) {
            Vec3 offset = vec3_sub((Vec3){x, y, 0}, at[0]);
            double b = vec3_cross(offset, to_c).z / area, c = vec3_cross(to_b, offset).z / area;
            if (b < -margin || c < -margin || b + c > 1 + margin) continue;
            size_t texel = (size_t)y * (size_t)sheet->size + (size_t)x;
            sheet->overlaps += sheet->is_set[texel] && b > margin && c > margin && b + c < 1 - margin;
            set_texel(sheet, texel, (Spot){triangle, (float)b, (float)c});
        }
    return true;
}

// So that filtering never reaches an empty texel.
static void spread(Sheet *sheet) {
    size_t size = (size_t)sheet->size;
    for (size_t next = 0; next < sheet->count; next++) {
        size_t texel = sheet->order[next], x = texel % size, y = texel / size;
        Spot spot = sheet->spots[texel];
        if (x > 0) set_texel(sheet, texel - 1, spot);
        if (x + 1 < size) set_texel(sheet, texel + 1, spot);
        if (y > 0) set_texel(sheet, texel - size, spot);
        if (y + 1 < size) set_texel(sheet, texel + size, spot);
    }
}

static double doubled_area(const Mesh *mesh, const uint32_t *corners) {
    Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]);
    return vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(to_vec3(mesh->points[corners[2]]), a)));
}

Spot *texel_spots(const Mesh *mesh, const Float2 *uvs, int size, bool must_be_unique) {
    const double slack = 0.002; // the share of a surface that may be wrong
    size_t texels = (size_t)size * (size_t)size;
    Sheet sheet = {size, mem_alloc(texels, sizeof(Spot)), mem_zeroed(texels, sizeof(bool)),
                   .order = mem_alloc(texels, sizeof(uint32_t))};
    double area = 0, lost_area = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        area += doubled_area(mesh, corners);
        if (!draw_triangle(&sheet, i, corners, uvs)) lost_area += doubled_area(mesh, corners);
        if (must_be_unique && (double)sheet.overlaps > slack * (double)texels) break;
    }
    bool is_unique = (double)sheet.overlaps <= slack * (double)sheet.count && lost_area <= slack * area;
    bool ok = sheet.count && (is_unique || !must_be_unique);
    if (ok) spread(&sheet);
    free(sheet.is_set);
    free(sheet.order);
    if (ok) return sheet.spots;
    free(sheet.spots);
    return NULL;
}
