// The readers of BVH, TRC and C3D, and the first use of what they give.
#include "runtime/io/bvh.h"
#include "runtime/io/marker_file.h"
#include "tests/fuzz/fuzz.h"

static void try_bvh(const char *bytes, size_t length) {
    Text problem = {0}, warnings = {0};
    Movement *movement = read_bvh(bytes, length, &problem, &warnings);
    assert(!movement == (problem.length > 0));
    if (movement) {
        Trs *pose = mem_alloc(movement->skeleton->joints.count, sizeof *pose);
        for (int third = -1; third <= 4; third++)
            movement_pose(movement, movement->skeleton, movement->duration / 3 * third, pose);
        free(pose);
    }
    movement_release(movement);
    text_free(&problem);
    text_free(&warnings);
}

static void try_markers(const char *bytes, size_t length) {
    MarkerReading reading = {.bytes = bytes, .length = length, .most_bytes = 1e5};
    bool ok = marker_file_read(&reading);
    assert(ok == (reading.problem.length == 0));
    if (ok) {
        Markers *markers = &reading.markers;
        assert(markers->count && markers->frame_count && markers->rate > 0 && isfinite(markers->rate));
        Float3 *path = mem_alloc(markers->frame_count, sizeof *path);
        marker_bridge(markers, 0, path);
        free(path);
        markers_denoise(markers);
    }
    marker_reading_free(&reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = terminated_copy(data, size);
    try_bvh(bytes, size);
    try_markers(bytes, size);
    free(bytes);
    return 0;
}
