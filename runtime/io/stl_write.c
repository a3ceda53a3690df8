#include "runtime/io/model_flat.h"
#include "runtime/io/model_writers.h"

#include <errno.h>

static void write_facets(void *stream, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    (void)node, (void)part;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        const Float3 *points = mesh->points;
        const Float3 facet[] = {facet_normal(mesh, i), points[corners[0]], points[corners[1]], points[corners[2]]};
        const uint16_t attributes = 0;
        fwrite(facet, sizeof facet, 1, stream);
        fwrite(&attributes, sizeof attributes, 1, stream);
    }
}

bool write_stl(const Model *model, FILE *stream) {
    size_t count = model_flat_size(model).triangles;
    if (count > UINT32_MAX) {
        errno = EFBIG;
        return false;
    }
    fprintf(stream, "%-80s", "anim");
    write_uint32((uint32_t)count, stream);
    return model_flatten(model, write_facets, stream) && !ferror(stream);
}
