// Files of motion capture markers: TRC and C3D, told apart by their contents.
#pragma once

#include "runtime/io/scanner.h"
#include "runtime/rig/markers.h"

enum { MOST_MARKERS = 10000 };

// Fill in the first three fields, and zero the rest.
typedef struct {
    const char *bytes; // borrowed, with a NUL after them
    size_t length;
    double most_bytes; // that the points may take
    Markers markers;   // on success, at least one marker and one frame
    Text problem;      // on failure: "line 3: ..." or "offset 512: ..."
    Text warning;      // or empty
} MarkerReading;

bool marker_file_read(MarkerReading *reading);
void marker_reading_free(MarkerReading *reading);

// For the formats.
bool trc_read(MarkerReading *reading);
bool c3d_read(MarkerReading *reading);
// The metres in a unit such as "mm"; 0 if it is not known.
double metres_in_unit(Word unit);
