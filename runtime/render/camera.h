// The rays that start paths. The pixel filter is applied by sampling it, so each path belongs to one pixel.
#pragma once

#include "runtime/render/sampler.h"
#include "runtime/render/snapshot.h"

// `pixels` are columns and rows, from the top left.
void camera_rays(const Camera *camera, const Film *film, const Sampler *sampler, const Float2s *pixels, size_t count,
                 Float3s *origins, Float3s *directions);
