// Vectors, quaternions and transforms of Scalars: one definition for plain values and for signals. Angles are degrees.
#pragma once

#include "runtime/signal/scalar.h"

typedef struct {
    Scalar x, y, z;
} SVec3;

typedef struct {
    Scalar w, x, y, z;
} SQuat;

// By columns.
typedef struct {
    SVec3 x, y, z, origin;
} SAffine;

SVec3 svec3_add(Graph *graph, SVec3 a, SVec3 b);
SVec3 svec3_sub(Graph *graph, SVec3 a, SVec3 b);

// b, then a.
SQuat squat_mul(Graph *graph, SQuat a, SQuat b);
// `order` is three axes, upper case for intrinsic and lower case for extrinsic; the angles are in its order.
SQuat squat_euler(Graph *graph, const char *order, const Scalar angles[3]);
// Turns `forward` to `direction`, and the object's +Y as near to `up` as it can. Where direction is along up, the
// object's top goes to -Z when looking down and +Z when looking up. A zero direction gives no turn.
SQuat squat_look(Graph *graph, SVec3 direction, SVec3 forward, SVec3 up);

// T * R * S. The quaternion need not have unit length.
SAffine saffine_compose(Graph *graph, SVec3 translate, SQuat rotate, SVec3 scale);
// b, then a.
SAffine saffine_mul(Graph *graph, const SAffine *a, const SAffine *b);
SVec3 saffine_vector(Graph *graph, const SAffine *m, SVec3 v);
SVec3 saffine_point(Graph *graph, const SAffine *m, SVec3 p);
