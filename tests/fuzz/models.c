// The readers of glTF, GLB, OBJ, MTL, PLY and STL. What follows DIVIDER in an input is the file side.mtl beside it.
#include "runtime/io/model_flat.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

#define DIVIDER "\n--side--\n"

enum { MOST_TRIANGLES = 2000 };

static void write_side_file(const char *bytes, size_t length) {
    FILE *stream = fopen("side.mtl", "wb");
    assert(stream);
    fwrite(bytes, 1, length, stream);
    fclose(stream);
}

static void check_corners(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    (void)state, (void)node, (void)part;
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++) assert(mesh->triangles[i].corners[corner] < mesh->point_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *start = (const char *)data, *divider = memmem(start, size, DIVIDER, strlen(DIVIDER));
    size_t length = divider ? (size_t)(divider - start) : size;
    if (divider) write_side_file(divider + strlen(DIVIDER), size - length - strlen(DIVIDER));
    char *bytes = terminated_copy(data, length);
    // The name matters only when the content does not tell the format.
    ModelReading reading = {.path = bytes[0] ? "input.obj" : "input.stl",
                            .bytes = bytes,
                            .length = length,
                            .most_triangles = MOST_TRIANGLES};
    bool ok = model_read(&reading);
    assert(ok == (reading.problem.length == 0));
    if (ok && model_flat_size(&reading.model).triangles <= MOST_TRIANGLES)
        model_flatten(&reading.model, check_corners, NULL);
    model_reading_free(&reading);
    free(bytes);
    if (divider) remove("side.mtl");
    return 0;
}
