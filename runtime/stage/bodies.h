// The history of a lab's bodies, which are simulated together. All is in the Physics' space and on its clock, and each
// function gives false with an error.
#pragma once

#include "runtime/stage/lab.h"

typedef struct {
    double time, speed;
    Vec3 point, normal; // which points at the body that was asked about
    const Member *other;
} Impact;

typedef ARRAY(Impact) Impacts;

// Sets the bodies and links up, and so checks them, without simulating. Gives the digest of their history.
bool bodies_prepare(Lab *lab, uint64_t *digest);
// The whole transform of a Body: by its keys while it is held, and then between the two nearest steps.
bool bodies_place(Lab *lab, const Member *member, double time, Affine *place);
// Appends a body's hits, in order. `span` is where the name was written.
bool bodies_impacts(Lab *lab, const String *name, Span span, double until, Impacts *impacts);
