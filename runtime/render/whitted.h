// Whitted's method, which draws no random numbers. A point takes light from the centre of every light and from an
// ambient term, and its ray branches into a reflection, a refraction and what goes straight on through a cut-out.
//
// It runs in the path tracer's wavefront. Branches wait on a stack, and the newest go first, which keeps it short.
#pragma once

#include "runtime/render/wavefront.h"

// A surface that is less opaque than this is passed as if it were not there.
#define WHITTED_LEAST_OPACITY 1e-3f

// Makes a wave of the branches that wait.
void whitted_resume(Wavefront *wavefront);
// Branches through the batch's points, which the paths in `order` hit, and leaves those paths the share that stops.
void whitted_split_at_cutouts(Wavefront *wavefront, const uint32_t *order);
// Lights the batch's scatterers, and branches from them.
void whitted_shade(Wavefront *wavefront, const uint32_t *order);
// Lights the batch's motes, which scatter only once.
void whitted_light_motes(Wavefront *wavefront);
