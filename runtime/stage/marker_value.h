// Markers as a script's values: a record of names to vec3 signals of time. What gives false has recorded an error.
#pragma once

#include "runtime/rig/markers.h"
#include "runtime/vm/vm.h"

// Gaps are bridged, and a marker that is never seen is left out.
Value value_of_markers(Vm *vm, const Markers *markers);
// Samples any such record from time 0, for markers_free, which is needed even on failure. A signal has a gap where it
// is not finite, or where a captured marker that it is made from has one. A `duration` of NaN stands for that of the
// capture, or if there is none, for as long as the signals move in their first ten seconds.
bool markers_of_value(Vm *vm, const Record *record, double duration, Span span, Markers *markers);
