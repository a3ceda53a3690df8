// The rays that start paths. The pixel filter is applied by sampling it, so each path belongs to one pixel.
#pragma once

#include "runtime/render/sampler.h"
#include "runtime/render/snapshot.h"

// When each path is cast, as in Rays.moment. It depends on the sampler's keys and samples alone.
void camera_moments(const Film *film, const Sampler *sampler, size_t count, Floats *moments);
// `pixels` are columns and rows, from the top left.
void camera_rays(const Camera *camera, const Film *film, const Sampler *sampler, const Float2s *pixels, size_t count,
                 Float3s *origins, Float3s *directions);
// Where each sample falls, from its pixel's corner, spread as the film's filter is.
void camera_pixel_offsets(const Film *film, const Sampler *sampler, size_t count, Float2s *offsets);
