#include "runtime/io/png.h"

#include <errno.h>
#include <png.h>
#include <stb/stb_image.h>
#include <zlib.h>

// libpng's own handlers would print.
static void on_error(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static bool encode(png_structp png, png_infop info, const Bitmap *bitmap, FILE *stream) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Rendered noise barely compresses: these settings are four times as fast as the defaults, for 6% more bytes.
    png_set_compression_level(png, 1);
    png_set_compression_strategy(png, Z_RLE);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, (png_uint_32)bitmap->width, (png_uint_32)bitmap->height, bitmap->depth,
                 bitmap->channels == 4 ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_set_sRGB_gAMA_and_cHRM(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
    size_t row_size = (size_t)bitmap->width * (size_t)(bitmap->channels * bitmap->depth / 8);
    for (size_t y = 0; y < (size_t)bitmap->height; y++) png_write_row(png, bitmap->bytes + y * row_size);
    png_write_end(png, info);
    return true;
}

bool png_save(const Bitmap *bitmap, FILE *stream) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool done = info && encode(png, info, bitmap, stream);
    int error = ferror(stream) ? errno : ENOMEM;
    png_destroy_write_struct(&png, &info);
    if (!done) errno = error;
    return done;
}

Bitmap png_load_rgba(FILE *stream) {
    Bitmap bitmap = {.channels = 4, .depth = 8};
    bitmap.bytes = stbi_load_from_file(stream, &bitmap.width, &bitmap.height, NULL, bitmap.channels);
    return bitmap;
}
