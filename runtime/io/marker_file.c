#include "runtime/io/marker_file.h"

#include "lang/base/memory.h"

// Some programs write a gap as (0, 0, 0). That is so where the marker is otherwise many steps away from the origin.
static void turn_zeros_into_gaps(Markers *markers, size_t marker) {
    const double least_steps = 10, least_metres = 0.1;
    double nearest = INFINITY, travel = 0;
    size_t first = SIZE_MAX, last = 0;
    for (size_t frame = 0; frame < markers->frame_count; frame++) {
        Vec3 place = to_vec3(*marker_at(markers, frame, marker));
        if (!(vec3_length(place) > 0)) continue;
        if (first == SIZE_MAX) first = last = frame;
        nearest = fmin(nearest, vec3_length(place));
        travel += vec3_length(vec3_sub(place, to_vec3(*marker_at(markers, last, marker))));
        last = frame;
    }
    if (last <= first || nearest < least_metres + least_steps * travel / (double)(last - first)) return;
    for (size_t frame = 0; frame < markers->frame_count; frame++)
        if (float3_equal(*marker_at(markers, frame, marker), (Float3){0}))
            *marker_at(markers, frame, marker) = MARKER_GAP;
}

// A C3D file opens with a block number and 0x50. So does "P" in big-endian UTF-16, but there is no block 0.
bool marker_file_read(MarkerReading *reading) {
    bool is_c3d = reading->length >= 2 && reading->bytes[1] == 0x50 && reading->bytes[0] && reading->bytes[0] != '"';
    if (!(is_c3d ? c3d_read(reading) : trc_read(reading))) return false;
    for (size_t i = 0; i < reading->markers.count; i++) turn_zeros_into_gaps(&reading->markers, i);
    return true;
}

void marker_reading_free(MarkerReading *reading) {
    markers_free(&reading->markers);
    text_free(&reading->problem);
    text_free(&reading->warning);
}

double metres_in_unit(Word unit) {
    static const struct {
        const char *name;
        double metres;
    } units[] = {{"mm", 0.001},
                 {"millimeters", 0.001},
                 {"millimetres", 0.001},
                 {"cm", 0.01},
                 {"centimeters", 0.01},
                 {"centimetres", 0.01},
                 {"dm", 0.1},
                 {"m", 1},
                 {"meters", 1},
                 {"metres", 1},
                 {"in", 0.0254},
                 {"inches", 0.0254},
                 {"ft", 0.3048},
                 {"feet", 0.3048}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (word_is(unit, units[i].name)) return units[i].metres;
    return 0;
}
