#include "runtime/stage/texture.h"

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/math/lanes.h"
#include "runtime/math/srgb.h"
#include "runtime/signal/wide.h"

enum { CHUNK = 64, RGBA = 4 };

// Added to the alpha that weights a texel, so that where all are clear they still blend.
#define LEAST_WEIGHT 1e-12f

typedef struct {
    size_t references;
    Texture *texture;
    Sampling sampling;
} Sampler;

Texture *texture_create(Picture picture, uint64_t digest) {
    return mem_copy(&(Texture){.references = 1, .picture = picture, .digest = digest}, 1, sizeof(Texture));
}

void texture_release(Texture *texture) {
    if (--texture->references > 0) return;
    picture_free(&texture->picture);
    free(texture->from_srgb);
    free(texture);
}

// Along one axis, the two texels that each of a chunk of samples lies between, and the share of the second.
typedef struct {
    int32_t first[CHUNK], second[CHUNK];
    float share[CHUNK];
} Neighbours;

// Within 0..1, even for NaN.
LANE_FUNCTION float wrapped(float t, Wrap wrap) {
    if (wrap == WRAP_REPEAT) t -= lane_floor(t);
    if (wrap == WRAP_MIRROR) t = 1 - fabsf(t - 2 * lane_floor(t / 2) - 1);
    t = t > 0 ? t : 0;
    return t < 1 ? t : 1;
}

// Inlined for each way to wrap, so that the loop vectorises.
LANE_FUNCTION void locate(const float *restrict coordinates, size_t count, int size, Wrap wrap, float centre,
                          Neighbours *restrict out) {
    int last = size - 1, before_first = wrap == WRAP_REPEAT ? last : 0, after_last = wrap == WRAP_REPEAT ? 0 : last;
    for (size_t i = 0; i < count; i++) {
        float place = wrapped(coordinates[i], wrap) * (float)size - centre, whole = lane_floor(place);
        int index = (int)whole, inside = index < last ? index : last;
        out->first[i] = inside < 0 ? before_first : inside;
        out->second[i] = inside == last ? after_last : inside + 1;
        out->share[i] = place - whole;
    }
}

VECTORISED static void find_texel_neighbours(const float *coordinates, size_t count, int size, Wrap wrap,
                                             bool is_nearest, Neighbours *out) {
    float centre = is_nearest ? 0 : 0.5f;
    switch (wrap) {
    case WRAP_REPEAT: locate(coordinates, count, size, WRAP_REPEAT, centre, out); break;
    case WRAP_CLAMP: locate(coordinates, count, size, WRAP_CLAMP, centre, out); break;
    case WRAP_MIRROR: locate(coordinates, count, size, WRAP_MIRROR, centre, out); break;
    }
}

typedef float Rgba __attribute__((vector_size(RGBA * sizeof(float))));

LANE_FUNCTION float level_at(const Picture *picture, TexelFormat format, const float *from_srgb, size_t index) {
    int level = format == TEXELS_16 ? ((uint16_t *)picture->texels)[index] : ((uint8_t *)picture->texels)[index];
    return from_srgb ? from_srgb[level] : (float)level / (format == TEXELS_16 ? UINT16_MAX : UINT8_MAX);
}

// `y` counts from the bottom.
LANE_FUNCTION Rgba texel_at(const Picture *picture, TexelFormat format, const float *from_srgb, int x, int y) {
    size_t channels = (size_t)picture->channels;
    size_t index = ((size_t)(picture->height - 1 - y) * (size_t)picture->width + (size_t)x) * channels;
    if (format == TEXELS_RGBE) {
        const uint8_t *texel = (const uint8_t *)picture->texels + index;
        // The smallest exponents are below what a float holds.
        float scale = texel[3] > 9 ? float_from_bits((uint32_t)(texel[3] - 9) << 23) : 0;
        return (Rgba){texel[0], texel[1], texel[2], 1} * (Rgba){scale, scale, scale, 1};
    }
    size_t step = channels >= 3;
    return (Rgba){level_at(picture, format, from_srgb, index), level_at(picture, format, from_srgb, index + step),
                  level_at(picture, format, from_srgb, index + 2 * step),
                  channels % 2 ? 1 : level_at(picture, format, NULL, index + channels - 1)};
}

// In this form, equal texels give exactly their own value.
LANE_FUNCTION Rgba bilinear(const Rgba corners[4], float across, float up) {
    Rgba below = corners[0] + (corners[1] - corners[0]) * across,
         above = corners[2] + (corners[3] - corners[2]) * across;
    return below + (above - below) * up;
}

LANE_FUNCTION Rgba blend_by_alpha(const Rgba corners[4], float across, float up) {
    Rgba sum = {0};
    float total = 0;
    for (int i = 0; i < 4; i++) {
        float weight = (i % 2 ? across : 1 - across) * (i / 2 ? up : 1 - up) * (corners[i][3] + LEAST_WEIGHT);
        sum += corners[i] * weight;
        total += weight;
    }
    return sum / total;
}

LANE_FUNCTION Rgba blend(const Rgba corners[4], float across, float up) {
    Rgba plain = bilinear(corners, across, up);
    if (corners[0][3] == corners[1][3] && corners[0][3] == corners[2][3] && corners[0][3] == corners[3][3])
        return plain;
    Rgba weighted = blend_by_alpha(corners, across, up);
    return (Rgba){weighted[0], weighted[1], weighted[2], plain[3]};
}

// Inlined for each format, so that the loop does not ask which it is.
LANE_FUNCTION void gather(const Sampler *sampler, TexelFormat format, const Neighbours *x, const Neighbours *y,
                          size_t count, Rgba *out) {
    const Picture picture = sampler->texture->picture;
    const float *from_srgb = sampler->sampling.is_srgb ? sampler->texture->from_srgb : NULL;
    for (size_t i = 0; i < count; i++) {
        out[i] = texel_at(&picture, format, from_srgb, x->first[i], y->first[i]);
        if (sampler->sampling.is_nearest) continue;
        Rgba corners[] = {out[i], texel_at(&picture, format, from_srgb, x->second[i], y->first[i]),
                          texel_at(&picture, format, from_srgb, x->first[i], y->second[i]),
                          texel_at(&picture, format, from_srgb, x->second[i], y->second[i])};
        out[i] = blend(corners, x->share[i], y->share[i]);
    }
}

static void sample_chunk(const Sampler *sampler, const float *u, const float *v, size_t count, Rgba *out) {
    const Picture *picture = &sampler->texture->picture;
    const Sampling *sampling = &sampler->sampling;
    Neighbours x, y;
    find_texel_neighbours(u, count, picture->width, sampling->wrap_u, sampling->is_nearest, &x);
    find_texel_neighbours(v, count, picture->height, sampling->wrap_v, sampling->is_nearest, &y);
    switch (picture->format) {
    case TEXELS_8: gather(sampler, TEXELS_8, &x, &y, count, out); break;
    case TEXELS_16: gather(sampler, TEXELS_16, &x, &y, count, out); break;
    case TEXELS_RGBE: gather(sampler, TEXELS_RGBE, &x, &y, count, out); break;
    }
}

static void sample_batch(void *data, size_t count, const float *const *uv, float *const *rgba) {
    for (size_t start = 0; start < count; start += CHUNK) {
        size_t length = count - start < CHUNK ? count - start : CHUNK;
        const float *u = uv[0] + start, *v = uv[1] + start;
        Rgba samples[CHUNK];
        sample_chunk(data, u, v, length, samples);
        for (size_t i = 0; i < length; i++) {
            Rgba sample = samples[i] + (u[i] * 0 + v[i] * 0); // NaN unless both are finite
            for (int channel = 0; channel < RGBA; channel++) rgba[channel][start + i] = sample[channel];
        }
    }
}

static void sample_plain(void *data, const double *uv, double *rgba) {
    float u = (float)uv[0], v = (float)uv[1], out[RGBA];
    sample_batch(data, 1, (const float *[]){&u, &v}, (float *[]){&out[0], &out[1], &out[2], &out[3]});
    for (int channel = 0; channel < RGBA; channel++) rgba[channel] = out[channel];
}

static void sampler_retain(void *data) { ((Sampler *)data)->references++; }

static void sampler_release(void *data) {
    Sampler *sampler = data;
    if (--sampler->references > 0) return;
    texture_release(sampler->texture);
    free(sampler);
}

static float *tabulate_srgb(int highest) {
    float *table = mem_alloc((size_t)highest + 1, sizeof *table);
    for (int level = 0; level <= highest; level++) table[level] = (float)srgb_to_linear((double)level / highest);
    return table;
}

void texture_sample(Graph *graph, Texture *texture, Sampling sampling, const Scalar uv[2], Scalar rgba[4]) {
    static const ExternClass class = {"image", sample_plain, sample_batch, sampler_retain, sampler_release};
    const Picture *picture = &texture->picture;
    if (picture->format == TEXELS_RGBE) sampling.is_srgb = false;
    if (sampling.is_srgb && !texture->from_srgb)
        texture->from_srgb = tabulate_srgb(picture->format == TEXELS_16 ? UINT16_MAX : UINT8_MAX);
    Sampler *sampler = mem_copy(&(Sampler){1, texture, sampling}, 1, sizeof *sampler);
    texture->references++;
    unsigned options[] = {sampling.is_srgb, sampling.is_nearest, sampling.wrap_u, sampling.wrap_v};
    Extern function = {.class = &class,
                       .data = sampler,
                       .digest = hash_bytes(texture->digest, options, sizeof options),
                       .argument_count = 2,
                       .result_count = RGBA,
                       .resolution = (size_t)picture->width * (size_t)picture->height};
    s_extern(graph, &function, uv, rgba);
    sampler_release(sampler);
}
