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

// A camera in the form that makes rays. In its own space they go one metre down -Z.
typedef struct {
    Basis basis;
    Float3 eye;
    float shift, slope;   // of a ray, for each pixel from the centre: the first in a parallel view, or else the second
    float aperture, tilt; // the same for the way across the lens, so that rays meet again in the plane of focus
} View;

static View view_of(const Camera *camera, const Film *film) {
    const Affine *m = &camera->transform;
    double aperture = camera->focus > 0 ? camera->aperture : 0;
    return (View){.basis = {to_float3(m->x), to_float3(m->y), to_float3(m->z)},
                  .eye = to_float3(m->origin),
                  .shift = (float)(camera->ortho / film->height),
                  .slope = camera->ortho > 0 ? 0 : (float)(2 * tan(camera->fov / 2) / film->height),
                  .aperture = (float)aperture,
                  .tilt = aperture > 0 ? (float)(-aperture / camera->focus) : 0};
}

static double blend(double from, double to, double share) { return from + (to - from) * share; }

static Camera camera_at(const Camera *camera, float moment) {
    double steps = (double)moment * camera->segments;
    int first = steps < camera->segments ? (int)steps : camera->segments - 1;
    const Camera *from = &camera->path[first], *to = from + 1;
    double share = steps - first;
    return (Camera){.transform = affine_lerp(&from->transform, &to->transform, share),
                    .fov = blend(from->fov, to->fov, share),
                    .ortho = blend(from->ortho, to->ortho, share),
                    .aperture = blend(from->aperture, to->aperture, share),
                    .focus = blend(from->focus, to->focus, share)};
}

// Where each ray crosses the picture, in pixels up and right from its centre, and the unit disc of the lens.
typedef struct {
    Float2s picture, lens;
} Crossings;

VECTORISED static void centre_pixels(const Film *film, const Float2s *pixels, size_t count, Float2s *offsets) {
    Float2 centre = {(float)film->width / 2, (float)film->height / 2};
    FOR_LANES(i, count) {
        Float2 pixel = get2(pixels, i), offset = get2(offsets, i);
        set2(offsets, i, (Float2){pixel.x - centre.x + offset.x, centre.y - pixel.y - offset.y});
    }
}

VECTORISED static void warp_lens(Float2s *u, size_t count) { FOR_LANES(i, count) set2(u, i, warp_disc(get2(u, i))); }

LANE_FUNCTION void cast_ray(View view, const Crossings *crossings, size_t i, Float3s *origins, Float3s *directions) {
    Float2 p = get2(&crossings->picture, i), lens = get2(&crossings->lens, i);
    Float3 origin = {p.x * view.shift + lens.x * view.aperture, p.y * view.shift + lens.y * view.aperture, 0};
    Float3 direction = {p.x * view.slope + lens.x * view.tilt, p.y * view.slope + lens.y * view.tilt, -1};
    set3(origins, i, float3_add(view.eye, basis_to_world(view.basis, origin)));
    set3(directions, i, float3_normalize(basis_to_world(view.basis, direction)));
}

VECTORISED static void cast_rays(View view, const Crossings *crossings, size_t count, Float3s *origins,
                                 Float3s *directions) {
    FOR_LANES(i, count) cast_ray(view, crossings, i, origins, directions);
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
    Crossings crossings;
    camera_pixel_offsets(film, sampler, count, &crossings.picture);
    centre_pixels(film, pixels, count, &crossings.picture);
    if (camera->aperture > 0 || camera->path) {
        draw_places(film, sampler, DECISION_LENS, count, &crossings.lens);
        warp_lens(&crossings.lens, count);
    } else {
        crossings.lens = (Float2s){0};
    }
    if (!camera->path) {
        cast_rays(view_of(camera, film), &crossings, count, origins, directions);
        return;
    }
    Floats moments;
    camera_moments(film, sampler, count, &moments);
    for (size_t i = 0; i < padded(count); i++) {
        Camera now = camera_at(camera, i < count ? moments.at[i] : 0);
        cast_ray(view_of(&now, film), &crossings, i, origins, directions);
    }
}
