// A batch of points at which volumes scatter light: what Scatterers are for surfaces.
#pragma once

#include "runtime/render/scatter.h"

typedef struct {
    Float3s heading; // of the path that came to the point
    Float3s albedo;
    Floats anisotropy;
} Motes;

// As scatter_evaluate and scatter_sample.
void motes_evaluate(const Motes *motes, const Float3s *directions, size_t count, Scattered *out);
void motes_sample(const Motes *motes, const Float2s *u, size_t count, Scattered *out);
