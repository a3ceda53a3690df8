#include "runtime/render/denoise_library.h"

#include "lang/base/memory.h"
#include "runtime/system/library.h"

#include <math.h>
#include <string.h>

#ifdef __APPLE__
#define LIBRARY_NAME "libOpenImageDenoise.2.dylib"
#else
#define LIBRARY_NAME "libOpenImageDenoise.so.2"
#endif

enum { DEVICE_CPU = 1, FORMAT_FLOAT3 = 3, MOST_MEGABYTES = 512 };

// The part of the library's interface that is used: result, name after "oidn", parameters.
#define FUNCTIONS(F)                                                                                                   \
    F(void *, NewDevice, int type)                                                                                     \
    F(void, SetDeviceBool, void *device, const char *name, bool value)                                                 \
    F(void, SetDeviceInt, void *device, const char *name, int value)                                                   \
    F(void, CommitDevice, void *device)                                                                                \
    F(int, GetDeviceError, void *device, const char **message)                                                         \
    F(void, ReleaseDevice, void *device)                                                                               \
    F(void *, NewFilter, void *device, const char *type)                                                               \
    F(void, SetSharedFilterImage, void *filter, const char *name, void *pixels, int format, size_t width,              \
      size_t height, size_t offset, size_t pixel_stride, size_t row_stride)                                            \
    F(void, SetFilterBool, void *filter, const char *name, bool value)                                                 \
    F(void, SetFilterInt, void *filter, const char *name, int value)                                                   \
    F(void, CommitFilter, void *filter)                                                                                \
    F(void, ExecuteFilter, void *filter)                                                                               \
    F(void, ReleaseFilter, void *filter)

struct DenoiseLibrary {
#define FIELD(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(FIELD)
#undef FIELD
    void *device, *filter;
};

static bool find_functions(DenoiseLibrary *library) {
    void *handle = library_open(LIBRARY_NAME);
#define FIND(result, name, ...) &&library_find(handle, "oidn" #name, &library->name)
    return handle FUNCTIONS(FIND);
#undef FIND
}

static bool has_failed(DenoiseLibrary *library) { return library->GetDeviceError(library->device, NULL) != 0; }

static bool start(DenoiseLibrary *library, int threads) {
    library->device = library->NewDevice(DEVICE_CPU);
    if (!library->device) return false;
    library->SetDeviceInt(library->device, "numThreads", threads);
    library->SetDeviceBool(library->device, "setAffinity", false);
    library->CommitDevice(library->device);
    if (has_failed(library)) return false;
    library->filter = library->NewFilter(library->device, "RT");
    if (!library->filter) return false;
    library->SetFilterBool(library->filter, "hdr", true);
    library->SetFilterInt(library->filter, "maxMemoryMB", MOST_MEGABYTES);
    return !has_failed(library);
}

DenoiseLibrary *denoise_library_open(int threads) {
    DenoiseLibrary *library = mem_zeroed(1, sizeof *library);
    if (find_functions(library) && start(library, threads)) return library;
    denoise_library_close(library);
    return NULL;
}

void denoise_library_close(DenoiseLibrary *library) {
    if (!library) return;
    if (library->filter) library->ReleaseFilter(library->filter);
    if (library->device) library->ReleaseDevice(library->device);
    free(library);
}

static void attach(DenoiseLibrary *library, const char *name, const Image *image) {
    size_t width = (size_t)image->width, pixel_size = 4 * sizeof(float);
    library->SetSharedFilterImage(library->filter, name, image->pixels, FORMAT_FLOAT3, width, (size_t)image->height, 0,
                                  pixel_size, width * pixel_size);
}

bool denoise_library_run(DenoiseLibrary *library, Image *image, const Guides *guides) {
    Image clean = image_create(image->width, image->height);
    attach(library, "color", image);
    attach(library, "albedo", &guides->albedo);
    attach(library, "normal", &guides->normal);
    attach(library, "output", &clean);
    library->CommitFilter(library->filter);
    library->ExecuteFilter(library->filter);

    size_t count = 4 * (size_t)image->width * (size_t)image->height;
    bool done = !has_failed(library);
    for (size_t i = 0; done && i < count; i++) done = isfinite(clean.pixels[i]);
    for (size_t i = 0; done && i < count; i += 4)
        if (image->pixels[i + 3] > 0) memcpy(&image->pixels[i], &clean.pixels[i], 3 * sizeof(float));
    image_free(&clean);
    return done;
}
