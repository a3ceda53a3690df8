// The reader of Radiance HDR, the checker that stands before stb_image's JPEG decoder, and our use of libpng.
#include "runtime/io/picture.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_PIXELS = 20000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Decoding decoding = {.bytes = data, .length = size, .most_pixels = MOST_PIXELS};
    bool ok = picture_decode(&decoding);
    assert(ok == (decoding.problem.length == 0));
    if (ok) {
        const Picture *picture = &decoding.picture;
        assert(picture->width > 0 && picture->height > 0 && picture->width * picture->height <= MOST_PIXELS);
        free(mem_copy(picture->texels, picture_bytes(picture), 1)); // ASan sees if any are missing
    }
    picture_free(&decoding.picture);
    text_free(&decoding.problem);
    return 0;
}
