// Reads PNG files of every colour type and depth, interlaced or not.
#include "lang/base/memory.h"
#include "runtime/io/decoders.h"

#include <png.h>
#include <string.h>

typedef struct {
    Decoding *decoding;
    size_t position;
} Reader;

static void on_error(png_structp png, png_const_charp message) {
    decoding_fail(png_get_error_ptr(png), "the PNG is damaged (%s)", message);
    png_longjmp(png, 1);
}

// libpng's own handler would print.
static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep out, size_t count) {
    Reader *reader = png_get_io_ptr(png);
    if (count > reader->decoding->length - reader->position) {
        decoding_fail(reader->decoding, "the PNG is cut short");
        png_longjmp(png, 1);
    }
    memcpy(out, reader->decoding->bytes + reader->position, count);
    reader->position += count;
}

static bool read_picture(png_structp png, png_infop info, Decoding *decoding) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Skips text and colour profiles, which may unpack to any size, but not the chunk that gives transparency.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, info);
    if (!decoding_set_size(decoding, png_get_image_width(png, info), png_get_image_height(png, info))) return false;

    png_set_expand(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    Picture *picture = &decoding->picture;
    picture->channels = png_get_channels(png, info);
    picture->format = png_get_bit_depth(png, info) == 16 ? TEXELS_16 : TEXELS_8;
    size_t height = (size_t)picture->height, row_bytes = png_get_rowbytes(png, info);
    picture->texels = mem_zeroed(height, row_bytes);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++) png_read_row(png, (png_bytep)picture->texels + y * row_bytes, NULL);
    png_read_end(png, NULL);
    return true;
}

static bool read_catching_errors(png_structp png, png_infop info, Reader *reader) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_read_fn(png, reader, read_bytes);
    return read_picture(png, info, reader->decoding);
}

bool png_decode(Decoding *decoding) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoding, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    Reader reader = {decoding, 0};
    bool done = info ? read_catching_errors(png, info, &reader) : decoding_fail(decoding, "libpng could not start");
    png_destroy_read_struct(&png, &info, NULL);
    return done;
}
