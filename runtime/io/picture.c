#include "runtime/io/picture.h"

#include "lang/base/memory.h"
#include "runtime/io/decoders.h"

#include <string.h>

// Floats count texels exactly up to here.
enum { LONGEST_SIDE = 1 << 24 };

typedef struct {
    const char *name;
    size_t offset;
    const char *signature;
    size_t length;
    bool (*decode)(Decoding *decoding); // NULL for a format that is only recognised
} Format;

#define SIGNATURE(offset, text) offset, text, sizeof(text) - 1

static const Format formats[] = {
    {"PNG", SIGNATURE(0, "\x89PNG"), png_decode},
    {"JPEG", SIGNATURE(0, "\xff\xd8"), jpeg_decode},
    {"Radiance HDR", SIGNATURE(0, "#?"), hdr_decode},
    {"GIF", SIGNATURE(0, "GIF8"), NULL},
    {"WebP", SIGNATURE(8, "WEBP"), NULL},
    {"TIFF", SIGNATURE(0, "II*\0"), NULL},
    {"TIFF", SIGNATURE(0, "MM\0*"), NULL},
    {"OpenEXR", SIGNATURE(0, "v/1\x01"), NULL},
    {"BMP", SIGNATURE(0, "BM"), NULL},
    {"Photoshop", SIGNATURE(0, "8BPS"), NULL},
    {"AVIF", SIGNATURE(4, "ftypavif"), NULL},
    {"HEIC", SIGNATURE(4, "ftyphei"), NULL},
};

static bool holds(const Decoding *decoding, size_t offset, const char *signature, size_t length) {
    return decoding->length >= offset + length && memcmp(decoding->bytes + offset, signature, length) == 0;
}

static bool decode_by_signature(Decoding *decoding) {
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (!holds(decoding, format->offset, format->signature, format->length)) continue;
        if (format->decode) return format->decode(decoding);
        return decoding_fail(decoding, "%s is not supported; convert it to PNG, JPEG or Radiance HDR", format->name);
    }
    if (holds(decoding, SIGNATURE(0, "version https://git-lfs")))
        return decoding_fail(decoding, "it is only a Git LFS pointer; `git lfs pull` fetches the image");
    return decoding_fail(decoding, decoding->length ? "it is not a PNG, JPEG or Radiance HDR image" : "it is empty");
}

bool picture_decode(Decoding *decoding) {
    if (decode_by_signature(decoding)) return true;
    picture_free(&decoding->picture);
    return false;
}

static size_t texel_bytes(const Picture *picture) {
    return (size_t)picture->channels * (picture->format == TEXELS_16 ? 2 : 1);
}

size_t picture_bytes(const Picture *picture) {
    return (size_t)picture->width * (size_t)picture->height * texel_bytes(picture);
}

void picture_free(Picture *picture) {
    free(picture->texels);
    *picture = (Picture){0};
}

bool decoding_fail(Decoding *decoding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&decoding->problem, format, arguments);
    va_end(arguments);
    return false;
}

bool decoding_set_size(Decoding *decoding, uint32_t width, uint32_t height) {
    double pixels = (double)width * height;
    if (pixels > decoding->most_pixels) decoding->refused_pixels = pixels;
    if (pixels == 0 || pixels > decoding->most_pixels || width > LONGEST_SIDE || height > LONGEST_SIDE)
        return decoding_fail(decoding, "it is %u by %u pixels", width, height);
    decoding->picture.width = (int)width;
    decoding->picture.height = (int)height;
    return true;
}

void picture_orient(Picture *picture, Orientation orientation) {
    if (!orientation.transpose && !orientation.mirror_x && !orientation.mirror_y) return;
    size_t width = (size_t)(orientation.transpose ? picture->height : picture->width);
    size_t height = (size_t)(orientation.transpose ? picture->width : picture->height);
    size_t size = texel_bytes(picture);
    uint8_t *stored = picture->texels, *shown = mem_alloc(width * height, size);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            size_t across = orientation.mirror_x ? width - 1 - x : x, down = orientation.mirror_y ? height - 1 - y : y;
            size_t from = orientation.transpose ? across * height + down : down * width + across;
            memcpy(shown + (y * width + x) * size, stored + from * size, size);
        }
    free(stored);
    picture->texels = shown;
    picture->width = (int)width;
    picture->height = (int)height;
}
