// Curves through keys, on Scalars. The keys lie in tables, so a formula's size does not depend on how many plain keys
// there are. A curve passes exactly through its keys.
#pragma once

#include "runtime/signal/algebra.h"

typedef enum {
    CURVE_LINEAR,
    CURVE_STEP,
    CURVE_SPLINE, // Catmull-Rom; squad for rotations
    CURVE_SMOOTH, // a cubic that never overshoots, at rest at both ends
} CurveShape;

// What happens outside the keys.
typedef enum { REPEAT_HOLD, REPEAT_CYCLE, REPEAT_MIRROR, REPEAT_EXTEND } CurveRepeat;

// Stretch i leads from key i to key i + 1. The last key starts a stretch that stays where it is.
typedef struct {
    CurveShape shape;
    CurveRepeat repeat;
    double tension;       // of a spline: 0 to 1
    size_t count;         // of keys: at least 2
    const double *times;  // strictly rising
    const bool *is_eased; // for each stretch: it is a straight blend, whatever the shape
} Curve;

typedef struct {
    Scalar stretch;
    Scalar elapsed;  // the share of the stretch's time: 0 to 1
    Scalar progress; // how far along the stretch the value is; the caller replaces it where a stretch is eased
    Scalar cycles;   // whole passes to add on, for REPEAT_EXTEND
} CurvePlace;

CurvePlace curve_locate(Graph *graph, const Curve *curve, Scalar time);

// In each of these `keys` holds the components of every key in turn, and `out` gets those of one value.

// Any value of `width` components, each by itself.
void curve_components(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, int width,
                      Scalar *out);
// Quaternions, along the shortest arcs.
void curve_rotation(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, Scalar out[4]);
// Transforms, whose rotation is blended apart from their translation, scale and shear.
void curve_transform(Graph *graph, const Curve *curve, const CurvePlace *place, const Scalar *keys, Scalar out[12]);
