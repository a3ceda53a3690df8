#include "runtime/io/marker_file.h"

#include "lang/base/memory.h"

// A C3D file opens with a block number and 0x50. So does "P" in big-endian UTF-16, but there is no block 0.
bool marker_file_read(MarkerReading *reading) {
    bool is_c3d = reading->length >= 2 && reading->bytes[1] == 0x50 && reading->bytes[0] && reading->bytes[0] != '"';
    return is_c3d ? c3d_read(reading) : trc_read(reading);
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
