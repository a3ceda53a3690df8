// Reads baseline and progressive JPEG files, and turns them the way that their camera was held.
#include "lang/base/memory.h"
#include "runtime/io/jpeg_check.h"

#include <limits.h>
#include <stb/stb_image.h>

enum { ORIENTATION_TAG = 0x112, ENTRY_BYTES = 12, VALUE_OFFSET = 8 };

// A number in the byte order that the structure's first byte gives; 0 if it lies outside.
static size_t tiff_number(JpegSegment tiff, size_t offset, size_t size) {
    if (offset > tiff.length || size > tiff.length - offset) return 0;
    size_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | tiff.bytes[offset + (tiff.bytes[0] == 'M' ? i : size - 1 - i)];
    return number;
}

static Orientation exif_orientation(JpegSegment tiff) {
    static const Orientation by_value[] = {
        [2] = {.mirror_x = true},
        [3] = {.mirror_x = true, .mirror_y = true},
        [4] = {.mirror_y = true},
        [5] = {.transpose = true},
        [6] = {.transpose = true, .mirror_x = true},
        [7] = {.transpose = true, .mirror_x = true, .mirror_y = true},
        [8] = {.transpose = true, .mirror_y = true},
    };
    size_t directory = tiff_number(tiff, 4, 4), count = tiff_number(tiff, directory, 2), value = 0;
    for (size_t i = 0, entry = directory + 2; i < count; i++, entry += ENTRY_BYTES)
        if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG) value = tiff_number(tiff, entry + VALUE_OFFSET, 2);
    return by_value[value < COUNT_OF(by_value) ? value : 0];
}

bool jpeg_decode(Decoding *decoding) {
    JpegSegment exif = {0};
    if (decoding->length > INT_MAX) return decoding_fail(decoding, "the JPEG is over 2 GB");
    if (!jpeg_check(decoding, &exif)) return false;
    Picture *picture = &decoding->picture;
    picture->format = TEXELS_8;
    // stb_image allocates with malloc.
    picture->texels = stbi_load_from_memory(decoding->bytes, (int)decoding->length, &picture->width, &picture->height,
                                            &picture->channels, 0);
    if (!picture->texels) return decoding_fail(decoding, "the JPEG is damaged");
    picture_orient(picture, exif_orientation(exif));
    return true;
}
