#include "runtime/render/camera.h"

#include "runtime/render/warp.h"

#define GAUSSIAN_DEVIATION 0.42f // pixels
#define GAUSSIAN_KEPT 0.998f     // the share of it inside the cut-off, which is 1.5 pixels out

// Turns points of the unit square into positions in a pixel whose corner is (0, 0).
VECTORISED static void warp_gaussian(Float2s *u, size_t count) {
    FOR_LANES(i, count) {
        Float2 p = warp_disc(get2(u, i));
        float share = p.x * p.x + p.y * p.y;
        float stretch = GAUSSIAN_DEVIATION * safe_root(ratio(-2 * lane_log(1 - GAUSSIAN_KEPT * share), share));
        set2(u, i, (Float2){0.5f + p.x * stretch, 0.5f + p.y * stretch});
    }
}

// The rays of a pinhole or parallel view, in the camera's space, with directions that go one metre down -Z.
VECTORISED static void project_pixels(const Camera *camera, const Film *film, const Float2s *pixels,
                                      const Float2s *offsets, size_t count, Float3s *origins, Float3s *directions) {
    float shift = (float)(camera->ortho / film->height);
    float slope = camera->ortho > 0 ? 0 : (float)(2 * tan(camera->fov / 2) / film->height);
    Float2 centre = {(float)film->width / 2, (float)film->height / 2};
    FOR_LANES(i, count) {
        float x = pixels->x.at[i] - centre.x + offsets->x.at[i], y = centre.y - pixels->y.at[i] - offsets->y.at[i];
        set3(origins, i, (Float3){x * shift, y * shift, 0});
        set3(directions, i, (Float3){x * slope, y * slope, -1});
    }
}

// Moves each ray across the lens, and aims it at the point where it met the plane of focus.
VECTORISED static void defocus(const Camera *camera, const Float2s *u, size_t count, Float3s *origins,
                               Float3s *directions) {
    float aperture = (float)camera->aperture, tilt = (float)(-camera->aperture / camera->focus);
    FOR_LANES(i, count) {
        Float2 p = warp_disc(get2(u, i));
        set3(origins, i, float3_step(get3(origins, i), (Float3){p.x, p.y, 0}, aperture));
        set3(directions, i, float3_step(get3(directions, i), (Float3){p.x, p.y, 0}, tilt));
    }
}

VECTORISED static void place_rays(const Affine *transform, size_t count, Float3s *origins, Float3s *directions) {
    Basis basis = {to_float3(transform->x), to_float3(transform->y), to_float3(transform->z)};
    Float3 eye = to_float3(transform->origin);
    FOR_LANES(i, count) {
        set3(origins, i, float3_add(eye, basis_to_world(basis, get3(origins, i))));
        set3(directions, i, float3_normalize(basis_to_world(basis, get3(directions, i))));
    }
}

// Whitted's picture has no noise, so its one sample is at the middle of the pixel, the lens and the shutter.
static void draw_places(const Film *film, const Sampler *sampler, Decision decision, size_t count, Float2s *u) {
    if (film->method == METHOD_WHITTED && film->samples == 1)
        for (size_t i = 0; i < padded(count); i++) set2(u, i, (Float2){0.5f, 0.5f});
    else
        sampler_draw(sampler, decision, count, u);
}

void camera_moments(const Film *film, const Sampler *sampler, size_t count, Floats *moments) {
    Float2s u;
    draw_places(film, sampler, DECISION_MOMENT, count, &u);
    *moments = u.x;
}

void camera_pixel_offsets(const Film *film, const Sampler *sampler, size_t count, Float2s *offsets) {
    draw_places(film, sampler, DECISION_PIXEL, count, offsets);
    if (film->filter == FILTER_GAUSSIAN) warp_gaussian(offsets, count);
}

void camera_rays(const Camera *camera, const Film *film, const Sampler *sampler, const Float2s *pixels, size_t count,
                 Float3s *origins, Float3s *directions) {
    Float2s u;
    camera_pixel_offsets(film, sampler, count, &u);
    project_pixels(camera, film, pixels, &u, count, origins, directions);
    if (camera->aperture > 0 && camera->focus > 0) {
        draw_places(film, sampler, DECISION_LENS, count, &u);
        defocus(camera, &u, count, origins, directions);
    }
    place_rays(&camera->transform, count, origins, directions);
}
